//! Turns the core's results and errors into JavaScript values.

use std::time::Duration;

use napi::Env;
use napi::bindgen_prelude::{BufferSlice, External, JsObjectValue, Object, ToNapiValue, Unknown};
use napi_derive::napi;
use nexus_core::error::{Detail, Error, Result};
use nexus_core::value::Value;

/// Results up to this size are copied into V8. Handing over the allocation instead costs a
/// finalizer, and the memory comes back only after a turn of the event loop.
const COPY_LIMIT: usize = 256 * 1024;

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
        Value::External(external) => External::new(external).into_unknown(env),
        Value::Record(fields) => {
            let mut object = Object::new(env)?;
            for (name, value) in fields {
                object.set_named_property(name, to_js(env, value)?)?;
            }
            object.into_unknown(env)
        }
        Value::List(items) => {
            let items = items.into_iter().map(|item| to_js(env, item));
            items.collect::<napi::Result<Vec<_>>>()?.into_unknown(env)
        }
    }
}

/// An error, from which `lib/native/failure.js` makes JavaScript's.
#[napi(object, object_from_js = false)]
pub struct Failure {
    /// The `code` of a `NexusError`.
    pub code: &'static str,
    /// What went wrong.
    pub message: String,
    /// Where in the input the trouble starts.
    pub offset: Option<f64>,
    /// The system's number for the error, if a system call failed.
    pub errno: Option<i32>,
    /// That system call.
    pub syscall: Option<&'static str>,
    /// The file that it was made on.
    pub path: Option<String>,
}

impl From<Error> for Failure {
    fn from(Error { kind, message, detail }: Error) -> Self {
        let (code, (offset, errno, syscall, path)) = (kind.code(), Default::default());
        let plain = Self { code, message, offset, errno, syscall, path };
        match detail {
            None => plain,
            Some(Detail::Offset(offset)) => Self { offset: Some(offset as f64), ..plain },
            Some(Detail::System { errno, call, path }) => {
                Self { errno: Some(errno), syscall: Some(call), path: Some(path), ..plain }
            }
        }
    }
}

/// Whether a task succeeded, and its value or its [`Failure`].
pub fn outcome(env: &Env, result: Result<Value>) -> napi::Result<(bool, Unknown<'_>)> {
    match result.and_then(|value| to_js(env, value).map_err(Error::internal)) {
        Ok(value) => Ok((true, value)),
        Err(failure) => Ok((false, Failure::from(failure).into_unknown(env)?)),
    }
}

/// JavaScript's unit of time.
pub fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}
