//! What a connection shares with its exchanges.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use hyper::header::HeaderValue;
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Kind};

pub fn disconnected() -> Error {
    Error::new(Kind::Disconnected, "The client left before the exchange was complete")
}

pub fn aborted() -> Error {
    Error::new(Kind::Closed, "The connection was closed before the exchange was complete")
}

pub struct ConnectionState {
    /// Fires when the connection has ended. Firing it ends the connection.
    pub closed: CancellationToken,
    /// How many responses hyper has been given.
    pub started: AtomicU64,
    /// How many responses hyper is done with.
    pub finished: AtomicU64,
    /// A streamed response has begun and not been ended. Dropping its sender publishes the change.
    pub streaming: AtomicBool,
    /// Such a response has been given up, and hyper has taken all that there is of it.
    pub abandoned: AtomicBool,
    /// Tells clients when to stop reusing the connection, so that they do not race its closing.
    pub keep_alive: Option<HeaderValue>,
    error: OnceLock<Error>,
    _permit: OwnedSemaphorePermit,
}

impl ConnectionState {
    pub fn new(closed: CancellationToken, permit: OwnedSemaphorePermit, idle: Duration) -> Self {
        let hint = (idle < Duration::MAX).then(|| format!("timeout={}", idle.as_secs()));
        Self {
            closed,
            started: AtomicU64::new(0),
            finished: AtomicU64::new(0),
            streaming: AtomicBool::new(false),
            abandoned: AtomicBool::new(false),
            keep_alive: hint.and_then(|hint| hint.try_into().ok()),
            error: OnceLock::new(),
            _permit: permit,
        }
    }

    /// Ends the connection. Only the first error is kept.
    pub fn close(&self, error: Option<Error>) {
        error.map(|error| self.error.set(error));
        self.closed.cancel();
    }

    /// The error that ended the connection, or else the one that `fallback` makes.
    pub fn error_or(&self, fallback: fn() -> Error) -> Error {
        self.error.get().cloned().unwrap_or_else(fallback)
    }
}
