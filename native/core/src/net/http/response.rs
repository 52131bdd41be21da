//! A response in the form in which hyper takes it.

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};

use bytes::Bytes;
use hyper::body::{Frame, SizeHint};
use hyper::header::{CONTENT_LENGTH, HeaderName, HeaderValue};
use hyper::{HeaderMap, StatusCode};
use tokio::sync::mpsc::Receiver;

use super::head::decimal;
use super::state::ConnectionState;
use crate::error::{Error, Result};

pub type Response = hyper::Response<Body>;

/// A status and its headers.
#[derive(Default)]
pub struct ResponseHead {
    pub status: StatusCode,
    pub headers: HeaderMap,
}

impl ResponseHead {
    /// Reads lines of `name:value`, which JavaScript has checked.
    pub fn parse(status: u16, lines: &str) -> Result<Self> {
        let status = StatusCode::from_u16(status).map_err(Error::internal)?;
        let mut headers = HeaderMap::new();
        for (name, value) in lines.lines().filter_map(|line| line.split_once(':')) {
            let value = value.chars().map(|character| character as u8).collect::<Bytes>();
            let name = HeaderName::from_bytes(name.as_bytes()).map_err(Error::internal)?;
            let value = HeaderValue::from_maybe_shared(value).map_err(Error::internal)?;
            headers.try_append(name, value).map_err(Error::internal)?;
        }
        Ok(Self { status, headers })
    }

    /// The value of `Content-Length`, if there is one.
    pub fn declared_length(&self) -> Option<u64> {
        decimal(self.headers.get(CONTENT_LENGTH)?.as_bytes())
    }

    pub fn with(self, content: Content, connection: Arc<ConnectionState>) -> Response {
        let mut response = Response::new(Body { content, connection });
        (*response.status_mut(), *response.headers_mut()) = (self.status, self.headers);
        response
    }
}

pub enum Content {
    /// What is left of a body that was given at once.
    Whole(Bytes),
    /// The same, for a body that has to be framed as a stream would be.
    Unsized(Bytes),
    /// Chunks until the sender goes.
    Stream(Receiver<Bytes>),
}

pub struct Body {
    content: Content,
    connection: Arc<ConnectionState>,
}

impl hyper::body::Body for Body {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<std::result::Result<Frame<Bytes>, Infallible>>> {
        let bytes = match &mut self.content {
            Content::Whole(bytes) | Content::Unsized(bytes) => {
                Poll::Ready(Some(std::mem::take(bytes)).filter(|b| !b.is_empty()))
            }
            Content::Stream(chunks) => chunks.poll_recv(context),
        };
        // The body must not seem to end, and an error would make hyper drop what it has buffered.
        if matches!(bytes, Poll::Ready(None)) && self.connection.streaming.load(Relaxed) {
            self.connection.abandoned.store(true, Relaxed);
            return Poll::Pending;
        }
        bytes.map(|bytes| bytes.map(|bytes| Ok(Frame::data(bytes))))
    }

    fn is_end_stream(&self) -> bool {
        matches!(&self.content, Content::Whole(bytes) | Content::Unsized(bytes) if bytes.is_empty())
    }

    fn size_hint(&self) -> SizeHint {
        match &self.content {
            Content::Whole(bytes) => SizeHint::with_exact(bytes.len() as u64),
            Content::Unsized(_) | Content::Stream(_) => SizeHint::new(),
        }
    }
}

impl Drop for Body {
    fn drop(&mut self) {
        self.connection.finished.fetch_add(1, Relaxed);
    }
}
