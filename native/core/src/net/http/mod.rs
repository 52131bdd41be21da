//! The HTTP/1.1 server.

mod connection;
mod exchange;
mod framing;
mod head;
mod link;
mod reply;
mod wire;

use std::time::Duration;

use hyper::StatusCode;

pub use self::connection::serve;
pub use self::exchange::Exchange;
use crate::error::{Error, Kind, Result};
use crate::value::Args;

/// The most header lines in a request.
const MAX_HEADERS: usize = 1000;

/// A server's options, which `docs/networking.md` explains.
#[derive(Clone, Copy)]
pub struct Limits {
    header_size: usize,
    body_size: u64,
    headers_timeout: Duration,
    request_timeout: Duration,
    keep_alive_timeout: Duration,
    write_timeout: Duration,
}

impl Limits {
    /// Reads the fields in their order.
    pub fn read(mut args: Args, write_timeout: Duration) -> Result<Self> {
        Ok(Self {
            header_size: args.take::<u32>()? as usize,
            body_size: args.take::<f64>()? as u64,
            headers_timeout: args.take()?,
            request_timeout: args.take()?,
            keep_alive_timeout: args.take()?,
            write_timeout,
        })
    }
}

/// Why a request is not served. The text follows "The request" and never quotes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Refusal(StatusCode, &'static str);

impl Refusal {
    const fn bad(problem: &'static str) -> Self {
        Self(StatusCode::BAD_REQUEST, problem)
    }

    fn error(self) -> Error {
        let kind = match self.0.as_u16() {
            408 => Kind::Timeout,
            413 | 431 => Kind::TooLarge,
            _ => Kind::InvalidArgument,
        };
        Error::new(kind, format!("The request {}", self.1))
    }

    fn response(self) -> String {
        format!("HTTP/1.1 {}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n", self.0)
    }
}
