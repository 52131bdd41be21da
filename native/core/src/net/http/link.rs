//! What a connection shares with its exchanges.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use hyper::header::HeaderValue;
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Kind};
use crate::net::listener::Seat;

pub fn left() -> Error {
    Error::new(Kind::Disconnected, "The client left before the exchange was complete")
}

pub fn cut_short() -> Error {
    Error::new(Kind::Closed, "The connection was closed before the exchange was complete")
}

pub struct Link {
    /// Fires when the connection has ended, and makes it end.
    pub over: CancellationToken,
    /// The responses that hyper has been given, and those that it is done with.
    pub started: AtomicU64,
    pub finished: AtomicU64,
    /// A streamed response has begun and not been ended. Dropping its sender publishes the change.
    pub unfinished: AtomicBool,
    /// Such a response has been given up, and hyper has taken all that there is of it.
    pub abandoned: AtomicBool,
    pub fault: OnceLock<Error>,
    /// Tells clients when to stop reusing the connection, so that they do not race its closing.
    pub keep_alive: Option<HeaderValue>,
    _seat: Seat,
}

impl Link {
    pub fn new(over: CancellationToken, seat: Seat, idle: Duration) -> Self {
        let hint = (idle < Duration::MAX).then(|| format!("timeout={}", idle.as_secs()));
        Self {
            over,
            started: AtomicU64::new(0),
            finished: AtomicU64::new(0),
            unfinished: AtomicBool::new(false),
            abandoned: AtomicBool::new(false),
            fault: OnceLock::new(),
            keep_alive: hint.and_then(|hint| hint.try_into().ok()),
            _seat: seat,
        }
    }

    pub fn end(&self, fault: Option<Error>) {
        fault.map(|error| self.fault.set(error));
        self.over.cancel();
    }

    /// For when hyper has let go of a body, which it may do before the connection knows why.
    pub fn broken(&self) -> Error {
        self.end(Some(left()));
        self.fault()
    }

    /// For a call on an exchange that JavaScript has let go of, perhaps because of a fault.
    pub fn given_up(&self) -> Error {
        self.fault.get().cloned().unwrap_or_else(cut_short)
    }

    pub fn fault(&self) -> Error {
        self.fault.get().cloned().unwrap_or_else(left)
    }
}
