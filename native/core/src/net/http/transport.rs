//! The socket as hyper sees it: one request at a time, and never an end of input.
//!
//! hyper must not read past a body, because the next head is for [`HeadParser`]. A body with a length
//! is counted off. A chunked body is not parsed here: it can end only after an empty line, so the
//! transport stops at each, until the connection has learnt from hyper whether that was the end.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Mutex;
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes, BytesMut};
use hyper::rt::ReadBufCursor;
use tokio::io::AsyncWrite;
use tokio::net::TcpStream;
use tokio::time::Instant;
use tokio_util::io::poll_read_buf;

use super::head::{Framing, Head, HeadParser};
use super::limits::Limits;
use super::rejection::Rejection;
use crate::pool::lock;

const HEAD_READ: usize = 2 * 1024;
const BODY_READ: usize = 64 * 1024;

/// What the front of the buffer belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Head,
    /// A length is what is left of it, and is never 0.
    Body(Framing),
    /// hyper has been given what may be the end of a chunked body. The flag says that it has taken
    /// all of that and asked for more.
    PossibleEnd(bool),
}

pub struct Transport {
    pub stream: TcpStream,
    limits: Limits,
    buffer: BytesMut,
    phase: Phase,
    parser: HeadParser,
    /// What hyper has yet to read of the latest head's summary.
    summary: Bytes,
    /// The latest head, until the service takes it.
    pub head: Option<Head>,
    /// How many heads hyper has been given.
    pub requests: u64,
    /// Whether the last of them was of HTTP/1.1.
    pub is_http_11: bool,
    /// Why the next head will never be given to hyper.
    pub rejection: Option<Rejection>,
    /// hyper wants bytes that have not come.
    pub starved: bool,
    /// Reading from the socket has failed.
    pub broken: bool,
    /// Since when a head has been incomplete.
    pub head_begun: Option<Instant>,
    /// When the last head was passed on.
    pub head_ended: Instant,
    /// When a head was last passed on or a byte written, or else when the connection was made.
    pub last_active: Instant,
    /// Since when the client has taken no output.
    pub blocked: Option<Instant>,
    /// When the client's input ended.
    pub hung_up: Option<Instant>,
}

impl Transport {
    pub fn new(stream: TcpStream, limits: Limits) -> Self {
        let now = Instant::now();
        Self {
            stream,
            limits,
            buffer: BytesMut::new(),
            phase: Phase::Head,
            parser: HeadParser::default(),
            summary: Bytes::new(),
            head: None,
            requests: 0,
            is_http_11: true,
            rejection: None,
            starved: false,
            broken: false,
            head_begun: None,
            head_ended: now,
            last_active: now,
            blocked: None,
            hung_up: None,
        }
    }

    /// Whether bytes have come that hyper has not been given.
    pub fn has_input(&self) -> bool {
        !self.buffer.is_empty()
    }

    /// Whether the client may have sent, or be sending, what nobody will read.
    pub fn has_unread(&self) -> bool {
        let amid_request = self.phase != Phase::Head || self.parser.has_begun();
        self.hung_up.is_none() && (amid_request || self.has_input())
    }

    /// Notes that hyper has found the end of the body.
    pub fn end_body(&mut self) {
        if let Phase::PossibleEnd(_) = self.phase {
            self.phase = Phase::Head;
        }
    }

    /// Notes that the body goes on after all that hyper has decoded. Tells whether that lets hyper
    /// read more.
    pub fn continue_body(&mut self) -> bool {
        let asked = self.phase == Phase::PossibleEnd(true);
        if asked {
            self.phase = Phase::Body(Framing::Chunked);
        }
        asked
    }

    /// Reads a little ahead of hyper, which is how a client is seen to leave.
    pub fn read_ahead(&mut self, context: &mut Context) {
        while self.buffer.len() < BODY_READ && self.fill(context).is_ready() {}
    }

    /// Stays pending after a rejection, a hang-up or an error: those are the connection's to act on.
    fn fill(&mut self, context: &mut Context) -> Poll<()> {
        if self.rejection.is_some() || self.hung_up.is_some() || self.broken {
            return Poll::Pending;
        }
        let in_body = self.phase != Phase::Head;
        // An idle connection does not keep the large buffer that a body needed.
        if self.buffer.is_empty() && !in_body && self.buffer.try_reclaim(BODY_READ) {
            self.buffer = BytesMut::new();
        }
        let read = ready!(self.stream.poll_read_ready(context));
        self.buffer.reserve(if in_body { BODY_READ } else { HEAD_READ });
        match (read, ready!(poll_read_buf(Pin::new(&mut self.stream), context, &mut self.buffer))) {
            (Ok(()), Ok(0)) => self.hung_up = Some(Instant::now()),
            (Ok(()), Ok(_)) => {}
            _ => self.broken = true,
        }
        Poll::Ready(())
    }

    fn parse_head(&mut self) {
        match self.parser.parse(&mut self.buffer, self.limits.max_header_size) {
            Ok(Some(Head { framing: Framing::Length(length), .. }))
                if length > self.limits.max_body_size =>
            {
                self.rejection = Some(Rejection::LARGE_BODY);
            }
            Ok(Some(head)) => {
                if head.framing != Framing::Length(0) {
                    self.phase = Phase::Body(head.framing);
                }
                (self.summary, self.is_http_11) = (head.summary().into(), head.is_http_11);
                (self.head, self.head_begun) = (Some(head), None);
                self.requests += 1;
                self.head_ended = Instant::now();
                self.last_active = self.head_ended;
            }
            Ok(None) if self.parser.has_begun() || self.has_input() => {
                self.head_begun.get_or_insert_with(Instant::now);
            }
            Ok(None) => {}
            Err(rejection) => self.rejection = Some(rejection),
        }
    }

    fn read(&mut self, context: &mut Context, mut output: ReadBufCursor) -> Poll<io::Result<()>> {
        loop {
            let has_input = self.has_input() && self.rejection.is_none();
            if has_input && self.phase == Phase::Head && self.summary.is_empty() {
                self.parse_head();
            }
            if !self.summary.is_empty() {
                output
                    .put_slice(&self.summary.split_to(self.summary.len().min(output.remaining())));
                return Poll::Ready(Ok(()));
            }
            match self.phase {
                Phase::Body(framing) if has_input => {
                    let size = self.take_body(framing, output.remaining());
                    output.put_slice(&self.buffer[..size]);
                    self.buffer.advance(size);
                    return Poll::Ready(Ok(()));
                }
                // The connection polls hyper again when it has decided, so this needs no waker.
                Phase::PossibleEnd(_) => {
                    self.phase = Phase::PossibleEnd(true);
                    return Poll::Pending;
                }
                _ => self.starved = self.fill(context).is_pending(),
            }
            if self.starved {
                return Poll::Pending;
            }
        }
    }

    /// Gives how much of the buffer hyper may have now, and moves on to the phase after that.
    fn take_body(&mut self, framing: Framing, most: usize) -> usize {
        let bytes = &self.buffer[..self.buffer.len().min(most)];
        let (size, next) = match framing {
            Framing::Length(left) if left <= bytes.len() as u64 => (left as usize, Phase::Head),
            Framing::Length(left) => {
                (bytes.len(), Phase::Body(Framing::Length(left - bytes.len() as u64)))
            }
            Framing::Chunked => match possible_end(bytes) {
                Some(size) => (size, Phase::PossibleEnd(false)),
                None => (bytes.len(), self.phase),
            },
        };
        self.phase = next;
        size
    }

    fn write(&mut self, context: &mut Context, slices: &[IoSlice]) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write_vectored(context, slices);
        let now = Instant::now();
        if written.is_ready() {
            (self.last_active, self.blocked) = (now, None);
        } else {
            self.blocked.get_or_insert(now);
        }
        written
    }
}

/// The index after the first empty line, which may have begun in the bytes before these.
fn possible_end(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [b'\n', ..] => Some(1),
        [b'\r', b'\n', ..] => Some(2),
        _ => memchr::memmem::find(bytes, b"\n\r\n").map(|at| at + 3),
    }
}

/// hyper's handle on a transport. Only the connection's task takes the lock, so it never waits.
pub struct Io<'a>(pub &'a Mutex<Transport>);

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
