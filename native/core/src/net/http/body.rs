//! A request's body, on its way from hyper to whoever reads it.
//!
//! The connection takes the body from hyper a little ahead of its reader. That is how it knows that a
//! body has come whole, or is malformed, while the program is still busy with something else.

use std::error::Error as _;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use hyper::StatusCode;
use hyper::body::{Body, Incoming};

use super::rejection::Rejection;
use crate::error::{Error, Result};
use crate::pool::lock;

/// The connection takes no more from hyper while this much is unread.
const READ_AHEAD: usize = 64 * 1024;

/// The bytes that hyper has decoded and nobody has read.
#[derive(Default)]
pub struct BodyBuffer(Mutex<State>);

#[derive(Default)]
struct State {
    bytes: Vec<u8>,
    /// How the body ended, once it has.
    outcome: Option<Result<()>>,
    /// Somebody has asked for the body.
    wanted: bool,
    /// Nobody will read the rest, and a read that is left fails with this.
    discarded: Option<Error>,
    reader: Option<Waker>,
    connection: Option<Waker>,
}

fn wake(waker: &mut Option<Waker>) {
    waker.take().into_iter().for_each(Waker::wake);
}

impl BodyBuffer {
    /// Gives `None` at the end. Dropping the future loses no data.
    pub async fn read(&self) -> Result<Option<Vec<u8>>> {
        poll_fn(|context| {
            let state = &mut *lock(&self.0);
            state.wanted = true;
            wake(&mut state.connection);
            match (&state.discarded, &state.outcome) {
                (Some(error), _) | (_, Some(Err(error))) => Poll::Ready(Err(error.clone())),
                _ if !state.bytes.is_empty() => {
                    Poll::Ready(Ok(Some(std::mem::take(&mut state.bytes))))
                }
                (_, Some(Ok(()))) => Poll::Ready(Ok(None)),
                _ => {
                    state.reader = Some(context.waker().clone());
                    Poll::Pending
                }
            }
        })
        .await
    }

    /// Lets the connection skip the rest, so that it can carry another request.
    pub fn discard(&self, error: Error) {
        let state = &mut *lock(&self.0);
        (state.bytes, state.discarded) = (Vec::new(), Some(error));
        wake(&mut state.reader);
        wake(&mut state.connection);
    }
}

/// Why [`BodyPump::pump`] has stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pumped {
    /// hyper has decoded no more, and the body goes on.
    Drained,
    /// The reader has to take something, or to ask for the body.
    Waiting,
    /// The client holds the body back, and nobody will ask for it.
    Unwanted,
    Ended,
}

/// The connection's side of a body.
pub struct BodyPump {
    incoming: Incoming,
    buffer: Arc<BodyBuffer>,
    /// What is left of `maxBodySize`.
    allowance: u64,
    /// The client waits for `100 Continue`, which hyper sends when the body is first polled.
    pub withheld: bool,
    /// Whether the latest call took anything from hyper.
    pub progressed: bool,
}

impl BodyPump {
    pub fn new(incoming: Incoming, buffer: Arc<BodyBuffer>, limit: u64, withheld: bool) -> Self {
        Self { incoming, buffer, allowance: limit, withheld, progressed: false }
    }

    /// Moves what hyper has decoded into the buffer. With `force` it does so even if that is full.
    pub fn pump(
        &mut self,
        context: &mut Context,
        force: bool,
    ) -> std::result::Result<Pumped, Rejection> {
        let state = &mut *lock(&self.buffer.0);
        self.progressed = false;
        self.withheld &= !state.wanted;
        if self.withheld && state.discarded.is_some() {
            return Ok(Pumped::Unwanted);
        }
        while !self.incoming.is_end_stream() {
            if self.withheld || (state.bytes.len() >= READ_AHEAD && !force) {
                state.connection = Some(context.waker().clone());
                return Ok(Pumped::Waiting);
            }
            let Poll::Ready(frame) = Pin::new(&mut self.incoming).poll_frame(context) else {
                return Ok(Pumped::Drained);
            };
            let frame = frame.transpose().map_err(|cause| explain(&cause))?;
            if frame.is_none() && self.has_length() {
                return Err(Rejection::bad("is shorter than its Content-Length"));
            }
            // A frame that is not data holds the trailers, which come last and are not passed on.
            let Some(bytes) = frame.and_then(|frame| frame.into_data().ok()) else { break };
            let allowance = self.allowance.checked_sub(bytes.len() as u64);
            (self.allowance, self.progressed) = (allowance.ok_or(Rejection::LARGE_BODY)?, true);
            if state.discarded.is_none() {
                state.bytes.extend_from_slice(&bytes);
                wake(&mut state.reader);
            }
        }
        state.outcome = Some(Ok(()));
        wake(&mut state.reader);
        Ok(Pumped::Ended)
    }

    /// Takes what hyper has left behind, and unless that completes the body, fails it with `error`.
    pub fn close(mut self, error: Error) {
        // A chunked body that hyper has dropped looks like one that has ended.
        let context = &mut Context::from_waker(Waker::noop());
        if !self.has_length() || self.pump(context, true) != Ok(Pumped::Ended) {
            let state = &mut *lock(&self.buffer.0);
            state.outcome = Some(Err(error));
            wake(&mut state.reader);
        }
    }

    fn has_length(&self) -> bool {
        self.incoming.size_hint().exact().is_some()
    }
}

/// hyper tells its limits from malformed chunks by their messages alone.
fn explain(error: &hyper::Error) -> Rejection {
    let cause = error.source().map(ToString::to_string).unwrap_or_default();
    if cause.ends_with("over limit") || cause.ends_with("count overflow") {
        let problem = "has too many chunk extensions or trailers";
        return Rejection(StatusCode::PAYLOAD_TOO_LARGE, problem);
    }
    Rejection::bad("has a malformed chunk")
}
