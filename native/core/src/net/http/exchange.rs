//! One request and its response, as JavaScript and pipelines use them.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use hyper::Version;
use hyper::header::CONNECTION;
use tokio::sync::{mpsc, oneshot};

use super::body::BodyBuffer;
use super::head::Head;
use super::response::{Content, Response, ResponseHead};
use super::state::{ConnectionState, aborted, disconnected};
use crate::error::{Error, Kind, Result};
use crate::net::io::{Readable, Writable};
use crate::pipeline::Chunk;
use crate::pool::lock;

/// How far the response has come.
enum Progress {
    Unsent(oneshot::Sender<Response>, ResponseHead),
    /// The number is the bytes that the Content-Length still calls for.
    Streaming(mpsc::Sender<Bytes>, Option<u64>),
    Complete,
    Abandoned,
}

pub struct Exchange {
    body: Option<Arc<BodyBuffer>>,
    is_head: bool,
    keep_alive: bool,
    progress: Mutex<Progress>,
    connection: Arc<ConnectionState>,
}

impl Exchange {
    /// Gives the exchange, and the future from which hyper takes its response.
    pub fn new(
        head: &Head,
        body: Option<Arc<BodyBuffer>>,
        connection: Arc<ConnectionState>,
    ) -> (Arc<Self>, impl Future<Output = Result<Response>> + use<>) {
        let (sender, response) = oneshot::channel();
        let exchange = Self {
            body,
            is_head: head.method == "HEAD",
            keep_alive: head.keep_alive,
            progress: Mutex::new(Progress::Unsent(sender, ResponseHead::default())),
            connection: Arc::clone(&connection),
        };
        let version = if head.is_http_11 { Version::HTTP_11 } else { Version::HTTP_10 };
        let response = async move {
            let mut response: Response = response.await.map_err(|_| disconnected())?;
            *response.version_mut() = version;
            connection.started.fetch_add(1, Relaxed);
            Ok(response)
        };
        (Arc::new(exchange), response)
    }

    /// Whether the head of the response has been sent.
    pub fn started(&self) -> bool {
        !matches!(*lock(&self.progress), Progress::Unsent(..))
    }

    pub fn is_complete(&self) -> bool {
        matches!(*lock(&self.progress), Progress::Complete)
    }

    /// Fails once the connection has ended.
    pub fn check(&self) -> Result<()> {
        if self.connection.closed.is_cancelled() {
            return Err(self.connection.error_or(disconnected));
        }
        Ok(())
    }

    /// Ends the connection.
    pub fn abort(&self) {
        self.connection.closed.cancel();
    }

    /// Sets the head of the response, unless that has been sent.
    pub fn set_head(&self, status: u16, lines: &str) -> Result<()> {
        let mut new = ResponseHead::parse(status, lines)?;
        if let Some(hint) = &self.connection.keep_alive
            && self.keep_alive
            && !new.headers.contains_key(CONNECTION)
        {
            new.headers.entry("keep-alive").or_insert_with(|| hint.clone());
        }
        if let Progress::Unsent(_, head) = &mut *lock(&self.progress) {
            *head = new;
        }
        Ok(())
    }

    /// Sends the head with a whole body. It is no error if the client has left.
    pub fn send(&self, body: Vec<u8>) {
        self.commit(&mut lock(&self.progress), Content::Whole(body.into()), Progress::Complete);
    }

    /// Notes that JavaScript has let go. The rest of the request's body is skipped, and unless the
    /// response is complete, the connection ends once what there is of it has gone out.
    pub fn release(&self) {
        if let Some(body) = &self.body {
            body.discard(self.connection.error_or(aborted));
        }
        let progress = &mut *lock(&self.progress);
        if !matches!(progress, Progress::Complete) {
            *progress = Progress::Abandoned;
        }
    }

    /// Moves on to `next`, and gives hyper the response if it does not have it yet.
    fn commit(&self, progress: &mut Progress, content: Content, next: Progress) {
        if let Progress::Unsent(sender, head) = std::mem::replace(progress, next) {
            sender.send(head.with(content, Arc::clone(&self.connection))).ok();
        }
    }

    fn is_bodiless(&self, head: &ResponseHead) -> bool {
        self.is_head || matches!(head.status.as_u16(), 204 | 304)
    }

    /// Sends the head if need be, and gives where a chunk of this size goes, if anywhere.
    fn reserve(&self, size: u64) -> Result<Option<mpsc::Sender<Bytes>>> {
        let progress = &mut *lock(&self.progress);
        let too_long = || wrong_length("longer");
        if let Progress::Unsent(_, head) = progress {
            if self.is_bodiless(head) {
                return self.check().map(|()| None);
            }
            let length = head.declared_length();
            if length.is_some_and(|length| size > length) {
                return Err(too_long());
            }
            let (sender, chunks) = mpsc::channel(1);
            self.connection.streaming.store(true, Relaxed);
            self.commit(progress, Content::Stream(chunks), Progress::Streaming(sender, length));
        }
        let (sender, left) = match progress {
            Progress::Streaming(sender, left) => (sender, left),
            Progress::Abandoned => return Err(self.connection.error_or(aborted)),
            _ => return Err(too_long()),
        };
        let sender = sender.clone();
        if let Some(left) = left {
            *left = left.checked_sub(size).ok_or_else(too_long)?;
            // hyper needs no more, and may go on to the next request or close.
            if *left == 0 {
                self.connection.streaming.store(false, Relaxed);
                *progress = Progress::Complete;
            }
        }
        Ok(Some(sender))
    }
}

fn wrong_length(how: &str) -> Error {
    Error::new(Kind::InvalidState, format!("The response's body is {how} than its Content-Length"))
}

/// Lends a pipeline's chunk to hyper without a copy.
struct SharedChunk(Chunk);

impl AsRef<[u8]> for SharedChunk {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Readable for Exchange {
    fn read(self: Arc<Self>) -> BoxFuture<'static, Result<Option<Vec<u8>>>> {
        Box::pin(async move {
            let Some(body) = &self.body else { return Ok(None) };
            body.read().await
        })
    }
}

impl Writable for Exchange {
    fn write(self: Arc<Self>, chunk: Chunk) -> BoxFuture<'static, Result<()>> {
        Box::pin(async move {
            let Some(sender) = self.reserve(chunk.len() as u64)? else { return Ok(()) };
            sender.send(Bytes::from_owner(SharedChunk(chunk))).await.map_err(|_| {
                // hyper may let go of a body before the connection knows why.
                self.connection.close(Some(disconnected()));
                self.connection.error_or(disconnected)
            })
        })
    }

    fn end(&self) -> Result<()> {
        let progress = &mut *lock(&self.progress);
        if matches!(progress, Progress::Complete) {
            return Ok(());
        }
        self.check()?;
        match progress {
            Progress::Unsent(_, head) if self.is_bodiless(head) => {}
            Progress::Unsent(_, head) if head.declared_length().unwrap_or(0) == 0 => {}
            Progress::Streaming(_, None) => self.connection.streaming.store(false, Relaxed),
            Progress::Abandoned => return Err(self.connection.error_or(aborted)),
            _ => return Err(wrong_length("shorter")),
        }
        self.commit(progress, Content::Whole(Bytes::new()), Progress::Complete);
        Ok(())
    }

    fn takes_whole(&self) -> bool {
        matches!(&*lock(&self.progress), Progress::Unsent(_, head) if !self.is_bodiless(head))
    }

    fn write_whole(&self, bytes: Vec<u8>) -> bool {
        let progress = &mut *lock(&self.progress);
        let Progress::Unsent(_, head) = progress else { return false };
        let fits = head.declared_length().is_none_or(|length| length == bytes.len() as u64);
        let accepted = fits && self.check().is_ok();
        if accepted {
            self.commit(progress, Content::Unsized(bytes.into()), Progress::Complete);
        }
        accepted
    }
}
