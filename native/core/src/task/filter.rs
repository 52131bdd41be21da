//! The filters as tasks: a chunk at a time for streams, or a whole input at once.

use serde::Deserialize;

use crate::args::{Data, Shared};
use crate::cancel::Cancel;
use crate::error::{Error, Kind, Result};
use crate::filter::{Spec, Stage};
use crate::value::{External, Value, record};

/// The largest result in one piece, which every supported Node can hold in a Buffer.
const LARGEST_RESULT: usize = i32::MAX as usize;

#[derive(Deserialize)]
pub struct StageArgs {
    stage: Shared<Stage>,
}

#[derive(Deserialize)]
pub struct FeedArgs {
    stage: Shared<Stage>,
    input: Data,
    /// Whether to convert all of the input, and not just do one step.
    whole: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OnceArgs {
    filter: Spec,
    input: Data,
    /// Whether the result is a string.
    as_text: bool,
}

/// Gives the [`Stage`] of a new filter.
pub fn open(spec: Spec) -> Result<Value> {
    Ok(Value::External(External::new(spec.open()?)))
}

/// Gives the output, and how many bytes of the input it took.
pub fn feed(args: FeedArgs, cancel: &Cancel) -> Result<Value> {
    let FeedArgs { stage: Shared(stage), input: Data(input), whole } = args;
    let mut output = Vec::new();
    let taken = if whole {
        feed_all(&stage, &input, &mut output, cancel)?;
        input.len()
    } else {
        stage.step(&input, &mut output)?
    };
    Ok(record! { output: output, taken: taken })
}

/// Gives what a stage can pass on without ending its stream.
pub fn flush(args: StageArgs) -> Result<Value> {
    let mut output = Vec::new();
    args.stage.0.flush(&mut output)?;
    Ok(output.into())
}

/// Ends a stage's stream, and gives its tail.
pub fn finish(args: StageArgs) -> Result<Value> {
    let mut output = Vec::new();
    args.stage.0.finish(&mut output)?;
    Ok(output.into())
}

/// Gives the digest of a finished stage, if it has one.
pub fn digest(args: StageArgs) -> Value {
    args.stage.0.digest().into()
}

/// Frees a stage whose stream was given up.
pub fn discard(args: StageArgs) -> Value {
    args.stage.0.discard();
    Value::Nothing
}

/// Takes a whole input through a new filter.
pub fn once(args: OnceArgs, cancel: &Cancel) -> Result<Value> {
    let stage = args.filter.open()?;
    let mut output = Vec::new();
    feed_all(&stage, &args.input.0, &mut output, cancel)?;
    stage.finish(&mut output)?;
    if args.as_text {
        return String::from_utf8(output).map(Value::Text).map_err(Error::internal);
    }
    Ok(output.into())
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
