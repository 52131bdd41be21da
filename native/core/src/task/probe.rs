//! Tasks that let tests and benchmarks exercise the pool of the very binary that ships.
//! No public function reaches them.

use std::fmt;
use std::time::Instant;

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::cancel::Cancel;
use crate::error::Result;
use crate::value::Value;

#[derive(Deserialize)]
pub struct EchoArgs {
    value: Option<Echo>,
}

/// Any value but an object, as it came.
struct Echo(Value);

impl<'de> Deserialize<'de> for Echo {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        input.deserialize_any(Unchanged).map(Self)
    }
}

struct Unchanged;

impl<'de> Visitor<'de> for Unchanged {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any value but an object")
    }

    fn visit_bool<E>(self, flag: bool) -> std::result::Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> std::result::Result<Value, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose());
        items
            .map(|item| item.map(|Echo(value)| value))
            .collect::<std::result::Result<_, _>>()
            .map(Value::List)
    }

    fn visit_u64<E>(self, number: u64) -> std::result::Result<Value, E> {
        Ok(number.into())
    }

    fn visit_f64<E>(self, number: f64) -> std::result::Result<Value, E> {
        Ok(Value::Number(number))
    }

    fn visit_str<E>(self, text: &str) -> std::result::Result<Value, E> {
        Ok(text.into())
    }

    fn visit_byte_buf<E>(self, bytes: Vec<u8>) -> std::result::Result<Value, E> {
        Ok(bytes.into())
    }
}

#[derive(Deserialize)]
pub struct SpinArgs {
    /// In milliseconds.
    value: f64,
}

/// Gives back its argument.
pub fn echo(args: EchoArgs) -> Value {
    args.value.map_or(Value::Nothing, |Echo(value)| value)
}

/// Keeps a thread busy for a time.
pub fn spin(args: SpinArgs, cancel: &Cancel) -> Result<Value> {
    let start = Instant::now();
    while start.elapsed().as_secs_f64() * 1000.0 < args.value {
        cancel.check()?;
    }
    Ok(Value::Nothing)
}
