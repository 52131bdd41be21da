//! The results that go back to JavaScript.

use std::any::Any;
use std::sync::Arc;

/// A result, in the shape that JavaScript will see.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// `undefined`.
    Nothing,
    /// A boolean.
    Bool(bool),
    /// A number.
    Number(f64),
    /// A string.
    Text(String),
    /// A `Buffer`.
    Bytes(Vec<u8>),
    /// An array.
    List(Vec<Value>),
    /// An object with these properties.
    Record(Vec<(&'static str, Value)>),
    /// A Rust object that JavaScript holds and hands back.
    External(External),
}

/// A shared object of any type. It comes back from JavaScript as an
/// [`args::Shared`](crate::args::Shared).
#[derive(Clone, Debug)]
pub struct External(pub(crate) Arc<dyn Any + Send + Sync>);

impl External {
    /// Wraps an object.
    pub fn new(object: impl Any + Send + Sync) -> Self {
        Self(Arc::new(object))
    }
}

impl PartialEq for External {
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
            Self::Record(fields) => fields.iter().map(|(_, value)| value.size()).sum(),
            Self::Nothing | Self::Bool(_) | Self::Number(_) | Self::External(_) => 0,
        }
    }
}

/// Makes a [`Value::Record`] from `name: value` pairs. The names are JavaScript's.
macro_rules! record {
    ($($name:ident: $value:expr),* $(,)?) => {
        $crate::value::Value::Record(vec![$((stringify!($name), $value.into())),*])
    };
}
pub(crate) use record;

macro_rules! into_value {
    ($($source:ty: |$input:pat_param| $result:expr;)*) => {$(
        impl From<$source> for Value {
            fn from($input: $source) -> Self {
                $result
            }
        }
    )*};
}

into_value! {
    (): |()| Value::Nothing;
    bool: |flag| Value::Bool(flag);
    u8: |number| Value::Number(number.into());
    u16: |number| Value::Number(number.into());
    u32: |number| Value::Number(number.into());
    // Counts of bytes and of sockets stay far below 2^53, so they are exact.
    u64: |number| Value::Number(number as f64);
    usize: |number| Value::Number(number as f64);
    &str: |text| Value::Text(text.into());
    String: |text| Value::Text(text);
    Vec<u8>: |bytes| Value::Bytes(bytes);
    Vec<Value>: |items| Value::List(items);
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::Nothing, Into::into)
    }
}
