//! The filters as tasks: a chunk at a time for streams, or a whole input at once.

use std::sync::Arc;

use crate::cancel::Cancel;
use crate::error::{Error, Kind, Result};
use crate::filter::{self, Stage};
use crate::value::{Args, Data, Handle, Value};

/// The largest result in one piece, which every supported Node can hold in a Buffer.
const LARGEST_RESULT: usize = i32::MAX as usize;

/// Takes a filter's name and arguments, and gives its [`Stage`].
pub fn open(args: Args, _: &Cancel) -> Result<Value> {
    Ok(Value::Handle(Handle::new(filter::open(args)?)))
}

/// Takes a stage, bytes, and whether to convert them all or do just one step. Gives
/// `[output, bytes taken]`.
pub fn feed(mut args: Args, cancel: &Cancel) -> Result<Value> {
    let (stage, input): (Arc<Stage>, Vec<u8>) = (args.take()?, args.take()?);
    let mut output = Vec::new();
    let taken = if args.take()? {
        feed_all(&stage, &input, &mut output, cancel)?;
        input.len()
    } else {
        stage.step(&input, &mut output)?
    };
    Ok(Value::List(vec![Value::Bytes(output), Value::Number(taken as f64)]))
}

/// Takes a stage, and gives its tail.
pub fn finish(mut args: Args, _: &Cancel) -> Result<Value> {
    let mut output = Vec::new();
    args.take::<Arc<Stage>>()?.finish(&mut output)?;
    Ok(Value::Bytes(output))
}

/// Takes a finished stage, and gives its digest if it has one.
pub fn digest(mut args: Args, _: &Cancel) -> Result<Value> {
    Ok(args.take::<Arc<Stage>>()?.digest().map_or(Value::Nothing, Value::Bytes))
}

/// Takes a stage whose stream was given up.
pub fn discard(mut args: Args, _: &Cancel) -> Result<Value> {
    args.take::<Arc<Stage>>()?.discard();
    Ok(Value::Nothing)
}

/// Takes the input, whether the result is a string, and then a filter's name and arguments.
pub fn once(mut args: Args, cancel: &Cancel) -> Result<Value> {
    let (Data(input), as_text) = (args.take()?, args.take()?);
    let stage = filter::open(args)?;
    let mut output = Vec::new();
    feed_all(&stage, &input, &mut output, cancel)?;
    stage.finish(&mut output)?;
    if as_text {
        return String::from_utf8(output).map(Value::Text).map_err(Error::internal);
    }
    Ok(Value::Bytes(output))
}

fn feed_all(stage: &Stage, mut input: &[u8], output: &mut Vec<u8>, cancel: &Cancel) -> Result<()> {
    while !input.is_empty() {
        cancel.check()?;
        input = &input[stage.step(input, output)?..];
        if output.len() > LARGEST_RESULT {
            let message = format!("The result would pass {LARGEST_RESULT} bytes. Use a stream");
            return Err(Error::new(Kind::TooLarge, message));
        }
    }
    Ok(())
}
