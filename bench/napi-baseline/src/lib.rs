//! Gives a number back by way of libuv's thread pool, which is how napi-rs runs work off the loop.

use napi::bindgen_prelude::AsyncTask;
use napi::{Env, Result, Task};
use napi_derive::napi;

pub struct Echo(f64);

impl Task for Echo {
    type Output = f64;
    type JsValue = f64;

    fn compute(&mut self) -> Result<f64> {
        Ok(self.0)
    }

    fn resolve(&mut self, _: Env, output: f64) -> Result<f64> {
        Ok(output)
    }
}

#[napi]
pub fn echo(value: f64) -> AsyncTask<Echo> {
    AsyncTask::new(Echo(value))
}
