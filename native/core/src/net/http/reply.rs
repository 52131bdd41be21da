//! A response in the form in which hyper takes it.

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};

use bytes::Bytes;
use hyper::body::{Frame, SizeHint};
use hyper::header::{HeaderName, HeaderValue};
use hyper::{HeaderMap, StatusCode};
use tokio::sync::mpsc::Receiver;

use super::link::Link;
use crate::error::{Error, Result};

pub type Response = hyper::Response<Body>;

/// A status and its headers.
#[derive(Default)]
pub struct Head(pub StatusCode, pub HeaderMap);

impl Head {
    /// Reads lines of `name:value`, which JavaScript has checked.
    pub fn read(status: u32, lines: &str) -> Result<Self> {
        let status = StatusCode::from_u16(status as u16).map_err(Error::internal)?;
        let mut headers = HeaderMap::new();
        for (name, value) in lines.lines().filter_map(|line| line.split_once(':')) {
            let value = value.chars().map(|character| character as u8).collect::<Bytes>();
            let name = HeaderName::from_bytes(name.as_bytes()).map_err(Error::internal)?;
            let value = HeaderValue::from_maybe_shared(value).map_err(Error::internal)?;
            headers.try_append(name, value).map_err(Error::internal)?;
        }
        Ok(Self(status, headers))
    }

    pub fn with(self, content: Content, link: Arc<Link>) -> Response {
        let mut response = Response::new(Body { content, link });
        (*response.status_mut(), *response.headers_mut()) = (self.0, self.1);
        response
    }
}

pub enum Content {
    /// What is left of a body that was given at once.
    Whole(Bytes),
    /// Chunks until the sender goes.
    Stream(Receiver<Bytes>),
}

pub struct Body {
    content: Content,
    link: Arc<Link>,
}

impl hyper::body::Body for Body {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<std::result::Result<Frame<Bytes>, Infallible>>> {
        let bytes = match &mut self.content {
            Content::Whole(bytes) => {
                Poll::Ready(Some(std::mem::take(bytes)).filter(|b| !b.is_empty()))
            }
            Content::Stream(chunks) => chunks.poll_recv(context),
        };
        // The body must not seem to end, and an error would make hyper drop what it has buffered.
        if matches!(bytes, Poll::Ready(None)) && self.link.unfinished.load(Relaxed) {
            self.link.abandoned.store(true, Relaxed);
            return Poll::Pending;
        }
        bytes.map(|bytes| bytes.map(|bytes| Ok(Frame::data(bytes))))
    }

    fn is_end_stream(&self) -> bool {
        matches!(&self.content, Content::Whole(bytes) if bytes.is_empty())
    }

    fn size_hint(&self) -> SizeHint {
        match &self.content {
            Content::Whole(bytes) => SizeHint::with_exact(bytes.len() as u64),
            Content::Stream(_) => SizeHint::new(),
        }
    }
}

impl Drop for Body {
    fn drop(&mut self) {
        self.link.finished.fetch_add(1, Relaxed);
    }
}
