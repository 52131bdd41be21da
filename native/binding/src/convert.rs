//! JavaScript values to core values, and back.

use std::time::Duration;

use napi::bindgen_prelude::{
    Array, BufferSlice, External, ExternalRef, FromNapiValue, JsValue, ToNapiValue,
    Uint8ArraySlice, Unknown,
};
use napi::{Env, ValueType};
use nexus_core::error::{Detail, Error, Result};
use nexus_core::value::{Args, Handle, Value};

/// Results up to this size are copied into V8. Handing over the allocation instead costs a
/// finalizer, and the memory comes back only after a turn of the event loop.
const COPY_LIMIT: usize = 256 * 1024;

/// Copies a task's arguments, so that nothing JavaScript does afterwards can reach them.
pub fn args(array: &Array) -> Result<Args> {
    list(array).map(Args::new)
}

fn list(array: &Array) -> Result<Vec<Value>> {
    let mut items = Vec::with_capacity(array.len() as usize);
    for index in 0..array.len() {
        let item = array.get::<Unknown>(index).map_err(Error::internal)?;
        items.push(item.map_or(Ok(Value::Nothing), from_js)?);
    }
    Ok(items)
}

/// Only arrays built by `lib/` come here, so they are shallow and have no cycles or getters.
fn from_js(value: Unknown) -> Result<Value> {
    Ok(match value.get_type().map_err(Error::internal)? {
        ValueType::Undefined | ValueType::Null => Value::Nothing,
        ValueType::Boolean => Value::Bool(cast(value)?),
        ValueType::Number => Value::Number(cast(value)?),
        ValueType::String => Value::Text(cast(value)?),
        ValueType::External => Value::Handle((*cast::<ExternalRef<Handle>>(value)?).clone()),
        _ if value.is_array().map_err(Error::internal)? => Value::List(list(&cast(value)?)?),
        _ => {
            let view: Uint8ArraySlice = cast(value)?;
            let mut bytes = Vec::new();
            bytes.try_reserve_exact(view.len())?;
            bytes.extend_from_slice(&view);
            Value::Bytes(bytes)
        }
    })
}

fn cast<T: FromNapiValue>(value: Unknown) -> Result<T> {
    T::from_unknown(value).map_err(Error::internal)
}

fn to_js(env: &Env, value: Value) -> napi::Result<Unknown<'_>> {
    match value {
        Value::Nothing => ().into_unknown(env),
        Value::Bool(flag) => flag.into_unknown(env),
        Value::Number(number) => number.into_unknown(env),
        Value::Text(text) => text.into_unknown(env),
        Value::Bytes(bytes) if bytes.len() <= COPY_LIMIT => {
            BufferSlice::copy_from(env, bytes)?.into_unknown(env)
        }
        Value::Bytes(mut bytes) => {
            bytes.shrink_to_fit();
            BufferSlice::from_data(env, bytes)?.into_unknown(env)
        }
        Value::Handle(handle) => External::new(handle).into_unknown(env),
        Value::List(items) => {
            let items = items.into_iter().map(|item| to_js(env, item));
            items.collect::<napi::Result<Vec<_>>>()?.into_unknown(env)
        }
    }
}

/// An error as `[code, message, offset, [errno, call, subject]]`. The last two may be null.
pub type Failure = (&'static str, String, Option<f64>, Option<(i32, &'static str, String)>);

/// Lays an error out for `lib/native/failure.js`.
pub fn error(error: Error) -> Failure {
    let (offset, system) = match error.detail {
        None => (None, None),
        Some(Detail::Offset(offset)) => (Some(offset as f64), None),
        Some(Detail::System { errno, call, subject }) => (None, Some((errno, call, subject))),
    };
    (error.kind.code(), error.message, offset, system)
}

/// Whether a task succeeded, and its value or its [`error`].
pub fn outcome(env: &Env, result: Result<Value>) -> napi::Result<(bool, Unknown<'_>)> {
    match result.and_then(|value| to_js(env, value).map_err(Error::internal)) {
        Ok(value) => Ok((true, value)),
        Err(failure) => Ok((false, error(failure).into_unknown(env)?)),
    }
}

/// JavaScript's unit of time.
pub fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}
