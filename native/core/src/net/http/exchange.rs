//! One request and its response, as JavaScript and pipelines use them.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use hyper::body::{Body, Incoming};
use hyper::header::{CONNECTION, CONTENT_LENGTH};
use hyper::{Method, Request};
use tokio::sync::{mpsc, oneshot};

use super::head;
use super::link::{Link, left};
use super::reply::{Content, Head, Response};
use crate::error::{Error, Kind, Result};
use crate::net::ends::{Inlet, Outlet};
use crate::pipeline::Chunk;
use crate::pool::lock;

enum Reply {
    Unsent(oneshot::Sender<Response>, Head),
    /// With the bytes that the Content-Length still calls for.
    Streaming(mpsc::Sender<Bytes>, Option<u64>),
    Complete,
    Abandoned,
}

pub struct Exchange {
    body: Option<tokio::sync::Mutex<Incoming>>,
    /// The client holds its body back until that is asked for.
    withheld: AtomicBool,
    /// JavaScript has let go, so a reader that is left would share the body with `discard`.
    released: AtomicBool,
    is_head: bool,
    persistent: bool,
    reply: Mutex<Reply>,
    link: Arc<Link>,
}

impl Exchange {
    pub fn new(
        request: Request<Incoming>,
        head: &head::Head,
        link: Arc<Link>,
    ) -> (Arc<Self>, impl Future<Output = Result<Response>> + use<>) {
        let (sender, response) = oneshot::channel();
        let exchange = Self {
            is_head: request.method() == Method::HEAD,
            body: (head.length != Some(0)).then(|| request.into_body().into()),
            withheld: head.expects.into(),
            released: AtomicBool::new(false),
            persistent: head.persistent,
            reply: Mutex::new(Reply::Unsent(sender, Head::default())),
            link: Arc::clone(&link),
        };
        let response = async move {
            let response = response.await.map_err(|_| left())?;
            link.started.fetch_add(1, Relaxed);
            Ok(response)
        };
        (Arc::new(exchange), response)
    }

    pub fn has_body(&self) -> bool {
        self.body.is_some()
    }

    pub fn started(&self) -> bool {
        !matches!(*lock(&self.reply), Reply::Unsent(..))
    }

    pub fn complete(&self) -> bool {
        matches!(*lock(&self.reply), Reply::Complete)
    }

    pub fn check(&self) -> Result<()> {
        if self.link.over.is_cancelled() { Err(self.link.fault()) } else { Ok(()) }
    }

    pub fn cut(&self) {
        self.link.over.cancel();
    }

    /// Sets the head, unless it has been sent.
    pub fn prepare(&self, status: u32, lines: &str) -> Result<()> {
        let mut new = Head::read(status, lines)?;
        if let Some(hint) = &self.link.keep_alive
            && self.persistent
            && !new.1.contains_key(CONNECTION)
        {
            new.1.entry("keep-alive").or_insert_with(|| hint.clone());
        }
        if let Reply::Unsent(_, head) = &mut *lock(&self.reply) {
            *head = new;
        }
        Ok(())
    }

    /// Sends the head with a whole body. It is no error if the client has left.
    pub fn send(&self, body: Vec<u8>) -> Result<()> {
        self.commit(&mut lock(&self.reply), Content::Whole(body.into()), Reply::Complete);
        Ok(())
    }

    /// Reads the rest of the body, so that the connection can carry another request.
    pub async fn discard(self: Arc<Self>) {
        if !self.withheld.load(Relaxed) {
            while let Ok(Some(_)) = self.next().await {}
        }
    }

    /// Unless the response is complete, the connection ends once what there is of it has gone out.
    pub fn release(&self) {
        self.released.store(true, Relaxed);
        let reply = &mut *lock(&self.reply);
        if !matches!(reply, Reply::Complete) {
            *reply = Reply::Abandoned;
        }
    }

    fn commit(&self, reply: &mut Reply, content: Content, next: Reply) {
        if let Reply::Unsent(sender, head) = std::mem::replace(reply, next) {
            sender.send(head.with(content, Arc::clone(&self.link))).ok();
        }
    }

    fn bodiless(&self, head: &Head) -> bool {
        self.is_head || matches!(head.0.as_u16(), 204 | 304)
    }

    /// Sends the head if need be, and gives where a chunk of this size goes, if anywhere.
    fn admit(&self, size: u64) -> Result<Option<mpsc::Sender<Bytes>>> {
        let reply = &mut *lock(&self.reply);
        let too_long = || wrong_length("longer");
        if let Reply::Unsent(_, head) = reply {
            if self.bodiless(head) {
                return self.check().map(|()| None);
            }
            let length = declared_length(head);
            if length.is_some_and(|length| size > length) {
                return Err(too_long());
            }
            let (sender, chunks) = mpsc::channel(1);
            self.link.unfinished.store(true, Relaxed);
            self.commit(reply, Content::Stream(chunks), Reply::Streaming(sender, length));
        }
        let (sender, left) = match reply {
            Reply::Streaming(sender, left) => (sender, left),
            Reply::Abandoned => return Err(self.link.given_up()),
            _ => return Err(too_long()),
        };
        let sender = sender.clone();
        if let Some(left) = left {
            *left = left.checked_sub(size).ok_or_else(too_long)?;
            // hyper needs no more, and may go on to the next request or close.
            if *left == 0 {
                self.link.unfinished.store(false, Relaxed);
                *reply = Reply::Complete;
            }
        }
        Ok(Some(sender))
    }

    async fn next(&self) -> Result<Option<Bytes>> {
        let Some(body) = &self.body else { return Ok(None) };
        let mut body = body.lock().await;
        self.withheld.store(false, Relaxed);
        while !body.is_end_stream() {
            match poll_fn(|context| Pin::new(&mut *body).poll_frame(context)).await {
                Some(Ok(frame)) => match frame.into_data() {
                    Ok(bytes) if !bytes.is_empty() => return Ok(Some(bytes)),
                    _ => {}
                },
                None if self.link.fault.get().is_none() => break,
                // The wire has passed the framing, so this is nearly always a lost connection.
                _ => return Err(self.link.broken()),
            }
        }
        Ok(None)
    }
}

fn declared_length(head: &Head) -> Option<u64> {
    head::number(head.1.get(CONTENT_LENGTH)?.as_bytes(), 10)
}

fn wrong_length(how: &str) -> Error {
    Error::new(Kind::InvalidState, format!("The response's body is {how} than its Content-Length"))
}

/// Lends a pipeline's chunk to hyper without a copy.
struct Shared(Chunk);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Inlet for Exchange {
    fn read(self: Arc<Self>) -> BoxFuture<'static, Result<Option<Vec<u8>>>> {
        Box::pin(async move {
            let bytes = self.next().await?;
            if self.released.load(Relaxed) {
                Err(self.link.given_up())
            } else {
                Ok(bytes.map(Vec::from))
            }
        })
    }
}

impl Outlet for Exchange {
    fn write(self: Arc<Self>, chunk: Chunk) -> BoxFuture<'static, Result<()>> {
        Box::pin(async move {
            let Some(sender) = self.admit(chunk.len() as u64)? else { return Ok(()) };
            sender.send(Bytes::from_owner(Shared(chunk))).await.map_err(|_| self.link.broken())
        })
    }

    fn end(&self) -> Result<()> {
        let reply = &mut *lock(&self.reply);
        match reply {
            Reply::Complete => return Ok(()),
            _ if self.link.over.is_cancelled() => return Err(self.link.fault()),
            Reply::Unsent(_, head) if self.bodiless(head) => {}
            Reply::Unsent(_, head) if declared_length(head).unwrap_or(0) == 0 => {}
            Reply::Streaming(_, None) => self.link.unfinished.store(false, Relaxed),
            Reply::Abandoned => return Err(self.link.given_up()),
            _ => return Err(wrong_length("shorter")),
        }
        self.commit(reply, Content::Whole(Bytes::new()), Reply::Complete);
        Ok(())
    }
}
