//! The reasons for which a request is not served.

use hyper::StatusCode;

use crate::error::{Error, Kind};

/// A status, and a text that follows "The request" and never quotes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rejection(pub StatusCode, pub &'static str);

impl Rejection {
    pub const LARGE_BODY: Self =
        Self(StatusCode::PAYLOAD_TOO_LARGE, "has a body beyond maxBodySize");
    pub const SLOW_HEAD: Self =
        Self(StatusCode::REQUEST_TIMEOUT, "did not send its headers within the headersTimeout");
    pub const SLOW_BODY: Self =
        Self(StatusCode::REQUEST_TIMEOUT, "did not send its body within the requestTimeout");

    pub const fn bad(problem: &'static str) -> Self {
        Self(StatusCode::BAD_REQUEST, problem)
    }

    /// What the program is told.
    pub fn error(self) -> Error {
        let kind = match self.0.as_u16() {
            408 => Kind::Timeout,
            413 | 431 => Kind::TooLarge,
            _ => Kind::InvalidArgument,
        };
        Error::new(kind, format!("The request {}", self.1))
    }

    /// What the client is told.
    pub fn response(self) -> String {
        format!("HTTP/1.1 {}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n", self.0)
    }
}
