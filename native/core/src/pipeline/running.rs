//! The running pipelines of one JavaScript environment.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::FutureExt;

use super::run::{Summary, run};
use super::{Context, Pipeline, runtime};
use crate::error::{Error, Result};
use crate::pool::{Event, Pool, lock};
use crate::value::Value;

/// The least time between two reports of progress.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(50);
/// A run of fewer bytes that is over at once reports only its end.
const SMALL_RUN: u64 = 64 * 1024;

/// Starts pipelines, and stops them by their id.
pub struct Pipelines {
    running: Mutex<HashMap<u64, Arc<Context>>>,
    report: Box<dyn Fn(Event) + Send + Sync>,
}

impl Pipelines {
    /// Makes a set that passes its events to `report`.
    pub fn new(report: impl Fn(Event) + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self { running: Mutex::default(), report: Box::new(report) })
    }

    /// Starts a pipeline. Once every part of it is at rest, it sends [`Event::Finished`] with
    /// its summary. One that is over at once sends no event, and its summary is returned.
    pub fn start(
        self: &Arc<Self>,
        id: u64,
        mut pipeline: Pipeline,
        pool: Pool,
        niceness: u8,
    ) -> Result<Option<Value>> {
        if let Some(bytes) = pipeline.run_at_once()? {
            return Ok(Some(Summary { ended: true, bytes }.into()));
        }
        let runtime = runtime()?;
        let context = Arc::new(Context::new(pool, niceness));
        lock(&self.running).insert(id, Arc::clone(&context));
        let pipelines = Arc::clone(self);
        runtime.spawn(async move {
            let started = Instant::now();
            let mut due = started;
            let progress = |bytes| {
                if Instant::now() >= due
                    && (bytes >= SMALL_RUN || started.elapsed() >= PROGRESS_INTERVAL)
                {
                    due = Instant::now() + PROGRESS_INTERVAL;
                    (pipelines.report)(Event::Progress { id, bytes });
                }
            };
            // A panic drops every part of the run, so nothing half-changed is left to see.
            let result = AssertUnwindSafe(run(pipeline, &context, progress)).catch_unwind();
            let result =
                result.await.unwrap_or_else(|_| Err(Error::internal("a pipeline panicked")));
            let result = result.map(Value::from);
            lock(&pipelines.running).remove(&id);
            let (waited, ran) = (Duration::ZERO, started.elapsed());
            (pipelines.report)(Event::Finished { id, result, waited, ran });
        });
        Ok(None)
    }

    /// Makes a pipeline read no more, and with `abort` write no more either.
    pub fn stop(&self, id: u64, abort: bool) {
        if let Some(context) = lock(&self.running).get(&id) {
            if abort { &context.abort } else { &context.stop }.cancel();
        }
    }

    /// Aborts every pipeline.
    pub fn abort_all(&self) {
        lock(&self.running).values().for_each(|context| context.abort.cancel());
    }
}
