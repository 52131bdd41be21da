//! TCP, UDP and the HTTP/1.1 server, on tokio. The README beside this file gives the reasoning.

mod address;
mod calls;
mod ends;
mod http;
mod listener;
mod tcp;
mod udp;

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

pub use self::calls::CALLS;
use self::ends::End;
use crate::error::{Error, Result};
use crate::pipeline::{Sink, Source, runtime};
use crate::pool::{Event, lock};
use crate::value::Value;

/// One owner's sockets and requests, which it knows by number.
pub struct Network {
    ends: Mutex<HashMap<u64, End>>,
    last_number: AtomicU64,
    /// Fires when the owner has gone.
    over: CancellationToken,
    report: Box<dyn Fn(Event) + Send + Sync>,
}

impl Network {
    /// Makes one that passes its events to `report`. It starts no thread until it is used.
    pub fn new(report: impl Fn(Event) + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self {
            ends: Mutex::default(),
            last_number: AtomicU64::new(0),
            over: CancellationToken::new(),
            report: Box::new(report),
        })
    }

    /// Writes what a TCP socket takes without waiting, and gives the count. It leaves errors to the
    /// write that follows.
    pub fn try_write(&self, number: u64, bytes: &[u8]) -> usize {
        if let Ok(End::Tcp(socket)) = self.find(number) { socket.try_write(bytes) } else { 0 }
    }

    /// A TCP socket or a request's body, as the source of a pipeline.
    pub fn source(&self, number: u64) -> Result<Box<dyn Source>> {
        Ok(Box::new(self.find(number)?.inlet()?))
    }

    /// A socket or a response, as a sink of a pipeline.
    pub fn sink(&self, number: u64) -> Result<Box<dyn Sink>> {
        Ok(Box::new(self.find(number)?.outlet()?))
    }

    /// Closes everything, without waiting.
    pub fn shut_down(&self) {
        self.over.cancel();
        let ends = std::mem::take(&mut *lock(&self.ends));
        drop(ends);
    }

    fn add(&self, end: End) -> u64 {
        let number = self.last_number.fetch_add(1, Ordering::Relaxed) + 1;
        lock(&self.ends).insert(number, end);
        number
    }

    fn find(&self, number: u64) -> Result<End> {
        lock(&self.ends).get(&number).cloned().ok_or_else(|| Error::internal("no such socket"))
    }

    fn remove(&self, number: u64) -> Option<End> {
        lock(&self.ends).remove(&number)
    }

    fn tell(&self, id: u64, result: Result<Value>) {
        (self.report)(Event::News { id, result });
    }

    /// Runs `work` for as long as the owner lives.
    fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) -> Result<()> {
        runtime()?.spawn(self.over.clone().run_until_cancelled_owned(work));
        Ok(())
    }

    /// Runs `work`, and tells its outcome under `id`.
    fn start(
        self: &Arc<Self>,
        id: u64,
        work: impl Future<Output = Result<Value>> + Send + 'static,
    ) -> Result<Value> {
        let network = Arc::clone(self);
        self.spawn(async move {
            // A panic drops the work, so nothing half-changed is left to see.
            let result = AssertUnwindSafe(work).catch_unwind().await;
            let result = result.unwrap_or_else(|_| Err(Error::internal("a socket panicked")));
            let (waited, ran) = Default::default();
            (network.report)(Event::Finished { id, result, waited, ran });
        })?;
        Ok(Value::Nothing)
    }
}

/// Reports a failed call on a socket, which has no path to name.
fn failed(call: &'static str) -> impl Fn(std::io::Error) -> Error {
    move |cause| Error::system(&cause, call, "")
}
