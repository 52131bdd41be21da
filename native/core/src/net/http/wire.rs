//! The socket as hyper sees it: only sound requests, one at a time, and never an end.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Mutex;
use std::task::{Context, Poll, ready};

use bytes::{Buf, BytesMut};
use hyper::rt::ReadBufCursor;
use tokio::io::AsyncWrite;
use tokio::net::TcpStream;
use tokio::time::Instant;
use tokio_util::io::poll_read_buf;

use super::framing::Framing;
use super::head::Head;
use super::{Limits, Refusal};
use crate::pool::lock;

const HEAD_READ: usize = 2 * 1024;
const BODY_READ: usize = 64 * 1024;

pub struct Wire {
    pub stream: TcpStream,
    framing: Framing,
    buffer: BytesMut,
    /// How much of the buffer's front hyper may have.
    cleared: usize,
    /// The head that hyper was given last, until the service takes it.
    pub head: Option<Head>,
    /// How many heads hyper has been given.
    pub requests: u64,
    /// Whether the last of them was of HTTP/1.1.
    pub modern: bool,
    pub refusal: Option<Refusal>,
    /// hyper wants bytes that have not come.
    pub starved: bool,
    /// Since when a head has been incomplete.
    pub begun: Option<Instant>,
    /// When the last head was passed on.
    pub asked: Instant,
    /// When a head was last passed on or a byte written, or else when the connection was made.
    pub active: Instant,
    /// Since when the client has taken no output.
    pub blocked: Option<Instant>,
    /// When the client's input ended.
    pub hung_up: Option<Instant>,
}

impl Wire {
    pub fn new(stream: TcpStream, limits: &Limits) -> Self {
        Self {
            stream,
            framing: Framing::new(limits.header_size, limits.body_size),
            buffer: BytesMut::new(),
            cleared: 0,
            head: None,
            requests: 0,
            modern: true,
            refusal: None,
            starved: false,
            begun: None,
            asked: Instant::now(),
            active: Instant::now(),
            blocked: None,
            hung_up: None,
        }
    }

    /// Whether part of a request's body has yet to come.
    pub fn in_body(&self) -> bool {
        self.framing.in_body()
    }

    /// Whether the client may have sent, or be sending, what nobody will read.
    pub fn has_unread(&self) -> bool {
        self.hung_up.is_none() && (self.in_body() || !self.buffer.is_empty())
    }

    /// Reads a little ahead of hyper, which is how a client is seen to leave.
    pub fn watch(&mut self, context: &mut Context) -> io::Result<()> {
        while self.buffer.len() < BODY_READ && self.fill(context)?.is_ready() {}
        Ok(())
    }

    /// Pending for ever after a refusal or a hang-up: those are the connection's to act on.
    fn fill(&mut self, context: &mut Context) -> Poll<io::Result<()>> {
        if self.refusal.is_some() || self.hung_up.is_some() {
            return Poll::Pending;
        }
        if self.buffer.is_empty() && !self.in_body() && self.buffer.try_reclaim(BODY_READ) {
            self.buffer = BytesMut::new();
        }
        ready!(self.stream.poll_read_ready(context))?;
        self.buffer.reserve(if self.in_body() { BODY_READ } else { HEAD_READ });
        if ready!(poll_read_buf(Pin::new(&mut self.stream), context, &mut self.buffer))? == 0 {
            self.hung_up = Some(Instant::now());
        }
        self.clear_body();
        Poll::Ready(Ok(()))
    }

    fn clear_body(&mut self) {
        match self.framing.body(&self.buffer[self.cleared..]) {
            Ok(size) => self.cleared += size,
            Err(refusal) => self.refusal = Some(refusal),
        }
    }

    fn clear_head(&mut self) {
        match self.framing.head(&self.buffer) {
            Ok(Some((head, size))) => {
                self.modern = head.modern;
                (self.head, self.cleared, self.begun) = (Some(head), size, None);
                self.requests += 1;
                self.asked = Instant::now();
                self.active = self.asked;
                self.clear_body();
            }
            // Some clients send an empty line after a body.
            Ok(None) if self.buffer.trim_ascii().is_empty() => {}
            Ok(None) => self.begun = self.begun.or(Some(Instant::now())),
            Err(refusal) => self.refusal = Some(refusal),
        }
    }

    fn read(&mut self, context: &mut Context, mut output: ReadBufCursor) -> Poll<io::Result<()>> {
        self.starved = true;
        loop {
            let between = self.cleared == 0 && self.refusal.is_none() && !self.in_body();
            if between && !self.buffer.is_empty() {
                self.clear_head();
            }
            if self.cleared > 0 && self.refusal.is_none() {
                break;
            }
            ready!(self.fill(context))?;
        }
        self.starved = false;
        let size = self.cleared.min(output.remaining());
        output.put_slice(&self.buffer[..size]);
        self.buffer.advance(size);
        self.cleared -= size;
        Poll::Ready(Ok(()))
    }

    fn write(&mut self, context: &mut Context, slices: &[IoSlice]) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write_vectored(context, slices);
        let now = Instant::now();
        if written.is_ready() {
            (self.active, self.blocked) = (now, None);
        } else {
            self.blocked.get_or_insert(now);
        }
        written
    }
}

/// hyper's handle on a wire. Only the connection's task takes the lock, so it never waits.
pub struct Io<'a>(pub &'a Mutex<Wire>);

impl hyper::rt::Read for Io<'_> {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context,
        output: ReadBufCursor,
    ) -> Poll<io::Result<()>> {
        lock(self.0).read(context, output)
    }
}

impl hyper::rt::Write for Io<'_> {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        lock(self.0).write(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
