//! The process's tokio runtime.

use std::sync::Mutex;

use tokio::runtime::{Builder, Runtime};

use crate::error::{Error, Kind, Result};
use crate::pool::{at_normal_priority, available_cores, lock};

/// File calls beyond this many at once wait for a thread.
const BLOCKING_THREADS: usize = 64;
const MOST_WORKERS: usize = 8;

/// Starts the runtime at first use. It is never dropped: it serves every environment, and dropping
/// it would wait for its threads.
pub fn runtime() -> Result<&'static Runtime> {
    static RUNTIME: Mutex<Option<&'static Runtime>> = Mutex::new(None);
    let mut slot = lock(&RUNTIME);
    if let Some(runtime) = *slot {
        return Ok(runtime);
    }
    let mut builder = Builder::new_multi_thread();
    // These threads only move bytes for JavaScript, whose own thread needs a core. Spare ones spend
    // their time waking each other.
    builder
        .worker_threads((available_cores() / 2).clamp(1, MOST_WORKERS))
        .max_blocking_threads(BLOCKING_THREADS);
    // tokio panics when the system refuses a thread.
    let built = at_normal_priority(move || {
        builder.enable_all().thread_name("nexus-io").build().map_err(Error::internal)
    });
    let runtime =
        built.map_err(|_| Error::new(Kind::NoResources, "Could not start I/O threads"))?;
    Ok(*slot.insert(Box::leak(Box::new(runtime))))
}
