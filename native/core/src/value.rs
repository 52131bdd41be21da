//! The values that cross between JavaScript and a task.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use crate::error::{Error, Result};

/// An argument or a result. It owns its bytes, so JavaScript cannot change them under a task.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// `undefined` or `null`.
    Nothing,
    /// A boolean.
    Bool(bool),
    /// A number.
    Number(f64),
    /// A string.
    Text(String),
    /// A `Uint8Array` coming in, a `Buffer` going out.
    Bytes(Vec<u8>),
    /// An array.
    List(Vec<Value>),
    /// A Rust object that JavaScript holds and hands back.
    Handle(Handle),
}

/// A shared object of any type. [`Args::take`] gives it as an `Arc` of that type.
#[derive(Clone, Debug)]
pub struct Handle(Arc<dyn Any + Send + Sync>);

impl Handle {
    /// Wraps an object.
    pub fn new(object: impl Any + Send + Sync) -> Self {
        Self(Arc::new(object))
    }
}

impl PartialEq for Handle {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Value {
    /// The bytes of text and binary data held.
    pub fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            Self::List(items) => items.iter().map(Self::size).sum(),
            Self::Nothing | Self::Bool(_) | Self::Number(_) | Self::Handle(_) => 0,
        }
    }
}

/// Positional arguments, read from first to last.
///
/// JavaScript has already checked what the user passed, so a mismatch here is an internal error.
#[derive(Debug)]
pub struct Args(std::vec::IntoIter<Value>);

impl Args {
    /// Wraps a list of arguments.
    pub fn new(values: Vec<Value>) -> Self {
        Self(values.into_iter())
    }

    /// Takes the next argument. Past the end there is [`Value::Nothing`].
    pub fn take<T: FromValue>(&mut self) -> Result<T> {
        T::from_value(self.0.next().unwrap_or(Value::Nothing)).ok_or_else(|| {
            Error::internal(format_args!("expected a {} argument", std::any::type_name::<T>()))
        })
    }
}

/// A type that [`Args::take`] can give.
pub trait FromValue: Sized {
    /// Converts, or gives `None` for a value of another type or out of range.
    fn from_value(value: Value) -> Option<Self>;
}

macro_rules! from_value {
    ($($target:ty: $pattern:pat => $result:expr;)*) => {$(
        impl FromValue for $target {
            fn from_value(value: Value) -> Option<Self> {
                if let $pattern = value { $result } else { None }
            }
        }
    )*};
}

from_value! {
    bool: Value::Bool(flag) => Some(flag);
    f64: Value::Number(number) => Some(number);
    u8: Value::Number(number) => (f64::from(number as u8) == number).then_some(number as u8);
    u32: Value::Number(number) => (f64::from(number as u32) == number).then_some(number as u32);
    u64: Value::Number(number) => (number as u64 as f64 == number).then_some(number as u64);
    // From milliseconds, with `Infinity` as the longest.
    Duration: Value::Number(number) =>
        Some(Duration::try_from_secs_f64(number / 1000.0).unwrap_or(Duration::MAX));
    String: Value::Text(text) => Some(text);
    Vec<u8>: Value::Bytes(bytes) => Some(bytes);
    Args: Value::List(items) => Some(Args::new(items));
    Vec<Args>: Value::List(items) => items.into_iter().map(Args::from_value).collect();
}

impl FromValue for Value {
    fn from_value(value: Value) -> Option<Self> {
        Some(value)
    }
}

impl<T: Any + Send + Sync> FromValue for Arc<T> {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::Handle(handle) = value { handle.0.downcast().ok() } else { None }
    }
}

impl<T: Any + Send + Sync> FromValue for Vec<Arc<T>> {
    fn from_value(value: Value) -> Option<Self> {
        let Value::List(items) = value else { return None };
        items.into_iter().map(Arc::from_value).collect()
    }
}

/// Bytes, or a string as UTF-8.
pub struct Data(pub Vec<u8>);

impl FromValue for Data {
    fn from_value(value: Value) -> Option<Self> {
        match value {
            Value::Text(text) => Some(Self(text.into_bytes())),
            value => Vec::from_value(value).map(Self),
        }
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value) -> Option<Self> {
        match value {
            Value::Nothing => Some(None),
            value => T::from_value(value).map(Some),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_must_be_whole_and_in_range() {
        for number in [-1.0, 0.5, 256.0, f64::NAN] {
            assert_eq!(u8::from_value(Value::Number(number)), None);
        }
        assert_eq!(u8::from_value(Value::Number(255.0)), Some(255));
    }

    #[test]
    fn a_missing_argument_is_none_or_an_error() {
        let mut args = Args::new(vec![]);
        assert_eq!(args.take::<Option<f64>>(), Ok(None));
        assert!(args.take::<f64>().is_err());
    }
}
