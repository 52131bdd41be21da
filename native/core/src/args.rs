//! The types of arguments that serde has no form for.
//!
//! Arguments come from JavaScript as an object, whose properties are read by name into a struct that
//! derives `Deserialize`. An enum is a string, or an object that names its variant in `kind`.
//! JavaScript has already checked what the user passed, so a mismatch here is an internal error.

use std::any::Any;
use std::cell::Cell;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::de::{self, Deserialize, Deserializer, Visitor};

use crate::error::Error;
use crate::value::External;

impl de::Error for Error {
    fn custom<T: fmt::Display>(problem: T) -> Self {
        Self::internal(problem)
    }
}

/// Bytes, or a string as UTF-8. They are a copy, so JavaScript cannot change them under a task.
pub struct Data(pub Vec<u8>);

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Owned;

        impl Visitor<'_> for Owned {
            type Value = Data;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("bytes or a string")
            }

            fn visit_byte_buf<E>(self, bytes: Vec<u8>) -> Result<Data, E> {
                Ok(Data(bytes))
            }

            fn visit_str<E>(self, text: &str) -> Result<Data, E> {
                Ok(Data(text.into()))
            }

            fn visit_string<E>(self, text: String) -> Result<Data, E> {
                Ok(Data(text.into_bytes()))
            }
        }

        input.deserialize_byte_buf(Owned)
    }
}

/// Reads milliseconds, with `Infinity` as the longest duration. It is for `deserialize_with`.
pub fn milliseconds<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    Ok(Duration::try_from_secs_f64(f64::deserialize(input)? / 1000.0).unwrap_or(Duration::MAX))
}

/// Reads a limit, with `Infinity` as the largest number. It is for `deserialize_with`.
pub fn limit<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    Ok(f64::deserialize(input)? as u64)
}

/// The object inside an [`External`] that JavaScript has handed back.
pub struct Shared<T>(pub Arc<T>);

thread_local! {
    /// serde's data model has no place for a pointer, so one waits here for the length of a visit.
    static VISITING: Cell<Option<External>> = const { Cell::new(None) };
}

/// Gives an [`External`] to a visitor. Only that of [`Shared`] can see it.
pub fn visit_external<'de, V: Visitor<'de>>(
    external: External,
    visitor: V,
) -> Result<V::Value, Error> {
    VISITING.set(Some(external));
    let value = visitor.visit_unit();
    VISITING.set(None);
    value
}

impl<'de, T: Any + Send + Sync> Deserialize<'de> for Shared<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Opaque;

        impl Visitor<'_> for Opaque {
            type Value = Option<External>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a Rust object")
            }

            fn visit_unit<E>(self) -> Result<Self::Value, E> {
                Ok(VISITING.take())
            }
        }

        let object = input.deserialize_any(Opaque)?.and_then(|external| external.0.downcast().ok());
        let expected = std::any::type_name::<T>();
        object.map(Self).ok_or_else(|| de::Error::custom(format_args!("expected a {expected}")))
    }
}

#[cfg(test)]
mod tests {
    use serde::de::value::F64Deserializer;

    use super::*;

    #[test]
    fn infinity_is_the_largest_limit_and_the_longest_time() {
        let number = F64Deserializer::<Error>::new;
        assert_eq!(limit(number(f64::INFINITY)), Ok(u64::MAX));
        assert_eq!(milliseconds(number(f64::INFINITY)), Ok(Duration::MAX));
        assert_eq!(milliseconds(number(1500.0)), Ok(Duration::from_millis(1500)));
    }
}
