//! The tokio tasks of one JavaScript environment, and their way back to it.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result};
use crate::pipeline::runtime;
use crate::pool::Event;
use crate::value::Value;

/// Runs tasks until their environment has gone. Clones share everything.
#[derive(Clone)]
pub struct Scope {
    cancelled: CancellationToken,
    report: Arc<dyn Fn(Event) + Send + Sync>,
}

impl Scope {
    pub fn new(report: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { cancelled: CancellationToken::new(), report: Arc::new(report) }
    }

    /// Drops every task, without waiting.
    pub fn cancel(&self) {
        self.cancelled.cancel();
    }

    /// Sends an event or an error of the listener that JavaScript knows by `id`.
    pub fn notify(&self, id: u64, result: Result<Value>) {
        (self.report)(Event::Listener { id, result });
    }

    /// Runs `work` in the background.
    pub fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) -> Result<()> {
        runtime()?.spawn(self.cancelled.clone().run_until_cancelled_owned(work));
        Ok(())
    }

    /// Runs `work` in the background, and reports its outcome under `id`.
    pub fn spawn_call<T: Into<Value>>(
        &self,
        id: u64,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<()> {
        let report = Arc::clone(&self.report);
        self.spawn(async move {
            // A panic drops the work, so nothing half-changed is left to see.
            let result = AssertUnwindSafe(work).catch_unwind().await;
            let result = result.unwrap_or_else(|_| Err(Error::internal("a socket panicked")));
            let (waited, ran) = Default::default();
            report(Event::Finished { id, result: result.map(Into::into), waited, ran });
        })
    }
}
