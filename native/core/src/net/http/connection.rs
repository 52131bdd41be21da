//! One client's connection, from its first byte to its end.

use std::future::poll_fn;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1::Builder;
use hyper::service::service_fn;
use tokio::time::{Instant, Sleep, sleep};

use super::body::{BodyBuffer, BodyPump, Pumped};
use super::exchange::Exchange;
use super::head::Framing;
use super::limits::Limits;
use super::rejection::Rejection;
use super::response::Response;
use super::state::{ConnectionState, aborted, disconnected};
use super::transport::{Io, Transport};
use crate::error::Error;
use crate::net::address::ip_text;
use crate::net::listener::{Accepted, Server};
use crate::net::tcp;
use crate::pool::lock;
use crate::value::record;

/// A client whose input has ended may have left, or may be waiting for its answer. It counts as gone
/// once there has been nothing to send it for this long.
const HANG_UP_GRACE: Duration = Duration::from_millis(500);
/// hyper sees no more than four headers of a request, so its limit counts for trailers alone.
const MAX_TRAILERS: usize = 1000;
/// After polling hyper this many times in a row, a connection lets the others run.
const MAX_POLLS: usize = 64;

/// What the connections of one HTTP server share.
pub struct Service {
    pub limits: Limits,
    pub write_timeout: Duration,
    /// Gives an exchange the handle by which JavaScript will know it.
    pub register: Box<dyn Fn(Arc<Exchange>) -> u64 + Send + Sync>,
}

/// How a connection ended.
#[derive(Clone, Copy)]
enum Ending {
    /// Every response is whole.
    Clean,
    Rejected(Rejection),
    /// hyper has refused a length that is too large for it, and has said so to the client.
    Unparsed,
    Disconnected,
    /// The client took no output for the length of the write timeout.
    Stalled,
    /// The program gave the response up, or closed the server.
    Aborted,
}

impl Ending {
    fn error(self) -> Option<Error> {
        Some(match self {
            Self::Clean => return None,
            Self::Rejected(rejection) => rejection.error(),
            Self::Unparsed => Rejection::LARGE_BODY.error(),
            Self::Disconnected => disconnected(),
            Self::Stalled => tcp::stalled(),
            Self::Aborted => aborted(),
        })
    }
}

/// The locks are there because hyper's service and its I/O borrow the connection at the same time.
/// Only the connection's own task takes them.
struct Connection {
    server: Arc<Server>,
    service: Arc<Service>,
    peer: SocketAddr,
    state: Arc<ConnectionState>,
    transport: Mutex<Transport>,
    /// The body of the latest request, until all of it has come.
    body: Mutex<Option<BodyPump>>,
    /// The latest exchange, and its handle.
    current: Mutex<(Weak<Exchange>, u64)>,
}

pub async fn serve(server: Arc<Server>, service: Arc<Service>, accepted: Accepted) {
    let Accepted { stream, peer, permit } = accepted;
    let idle = service.limits.keep_alive_timeout;
    let state = Arc::new(ConnectionState::new(server.aborted.child_token(), permit, idle));
    let transport = Mutex::new(Transport::new(stream, service.limits));
    let (body, current) = Default::default();
    let connection = Connection { server, service, peer, state, transport, body, current };
    let ending = connection.run().await;
    connection.finish(ending).await;
}

impl Connection {
    async fn run(&self) -> Ending {
        let service = service_fn(|request| self.dispatch(request));
        let mut builder = Builder::new();
        builder.half_close(true).title_case_headers(true).max_headers(MAX_TRAILERS);
        let mut hyper = pin!(builder.serve_connection(Io(&self.transport), service));
        let mut closed = pin!(self.state.closed.cancelled());
        let mut server_closing = pin!(self.server.closing.cancelled());
        let mut timer = pin!(sleep(self.service.limits.headers_timeout));

        poll_fn(|context| {
            // This is looked at first and acted on last, so that what was written still goes out.
            let is_aborted = closed.as_mut().poll(context).is_ready();
            let closing = server_closing.as_mut().poll(context).is_ready();
            let outcome = self.drive(context, |context, is_last_request| {
                // Between requests this would drop one that has partly come.
                if is_last_request || (closing && self.is_answering(&lock(&self.transport))) {
                    hyper.as_mut().graceful_shutdown();
                }
                hyper.as_mut().poll(context)
            });
            let ending = match outcome {
                Poll::Ready(ending) => ending,
                Poll::Pending if is_aborted => Ending::Aborted,
                Poll::Pending => ready!(self.poll_deadline(context, timer.as_mut(), closing)),
            };
            // This comes before hyper is dropped, which a write to the response would notice first.
            self.state.close(ending.error());
            Poll::Ready(ending)
        })
        .await
    }

    /// Polls hyper and the request's body by turns, for as long as either gets the other further.
    fn drive(
        &self,
        context: &mut Context,
        mut poll_hyper: impl FnMut(&mut Context, bool) -> Poll<hyper::Result<()>>,
    ) -> Poll<Ending> {
        let (mut is_last_request, mut asked_again) = (false, false);
        for _ in 0..MAX_POLLS {
            lock(&self.transport).starved = false;
            let outcome = poll_hyper(context, is_last_request);
            if let Poll::Ready(Err(error)) = &outcome {
                let ending = if error.is_parse() { Ending::Unparsed } else { Ending::Disconnected };
                return Poll::Ready(ending);
            }
            let progressed = match self.pump_body(context, outcome.is_ready()) {
                Err(rejection) => return Poll::Ready(Ending::Rejected(rejection)),
                _ if outcome.is_ready() => return Poll::Ready(Ending::Clean),
                Ok(Step::Unwanted) => !std::mem::replace(&mut is_last_request, true),
                Ok(step) => step == Step::Progressed,
            };
            // hyper may finish a response without asking for the next request.
            let transport = lock(&self.transport);
            let is_idle = !transport.starved && !self.is_answering(&transport);
            if !progressed && (!is_idle || std::mem::replace(&mut asked_again, true)) {
                return Poll::Pending;
            }
        }
        context.waker().wake_by_ref();
        Poll::Pending
    }

    fn pump_body(&self, context: &mut Context, force: bool) -> Result<Step, Rejection> {
        let (slot, transport) = (&mut *lock(&self.body), &mut *lock(&self.transport));
        let Some(body) = slot else { return Ok(Step::Blocked) };
        Ok(match body.pump(context, force)? {
            Pumped::Ended => {
                transport.end_body();
                *slot = None;
                Step::Progressed
            }
            // The client has sent its body without waiting to be asked.
            Pumped::Unwanted if transport.has_input() => {
                body.withheld = false;
                Step::Progressed
            }
            Pumped::Unwanted => {
                *slot = None;
                Step::Unwanted
            }
            Pumped::Drained if transport.continue_body() || body.progressed => Step::Progressed,
            Pumped::Drained | Pumped::Waiting => Step::Blocked,
        })
    }

    /// Hands a request to JavaScript, and waits for its response.
    fn dispatch(
        &self,
        request: Request<Incoming>,
    ) -> impl Future<Output = Result<Response, Error>> + use<> {
        // hyper can come to a new request while the last frame of a body with a length still waits.
        if let Some(previous) = lock(&self.body).take() {
            previous.close(aborted());
        }
        let head = lock(&self.transport).head.take();
        let response = head.map(|head| {
            let body = (head.framing != Framing::Length(0)).then(Arc::<BodyBuffer>::default);
            *lock(&self.body) = body.clone().map(|buffer| {
                let limit = self.service.limits.max_body_size;
                BodyPump::new(request.into_body(), buffer, limit, head.expects_continue)
            });
            let has_body = body.is_some();
            let (exchange, response) = Exchange::new(&head, body, Arc::clone(&self.state));
            let weak = Arc::downgrade(&exchange);
            let handle = (self.service.register)(exchange);
            *lock(&self.current) = (weak, handle);
            self.server.notify(record! {
                event: "connection",
                handle: handle,
                address: ip_text(self.peer),
                port: self.peer.port(),
                head: head.text,
                hasBody: has_body,
            });
            response
        });
        async { response.ok_or_else(|| Error::internal("a request had no head"))?.await }
    }

    fn is_answering(&self, transport: &Transport) -> bool {
        self.state.finished.load(Relaxed) < transport.requests
    }

    /// Decides whether a connection that waits for something should end instead.
    fn poll_deadline(
        &self,
        context: &mut Context,
        mut timer: Pin<&mut Sleep>,
        closing: bool,
    ) -> Poll<Ending> {
        let transport = &mut *lock(&self.transport);
        if !transport.starved {
            transport.read_ahead(context);
        }
        let Some((since, limit, ending)) = self.deadline(transport, closing) else {
            return Poll::Pending;
        };
        let Some(deadline) = since.checked_add(limit) else { return Poll::Pending };
        // Most deadlines move on before they come, so the timer is set again only when it must be.
        if deadline < timer.deadline() || timer.is_elapsed() {
            timer.as_mut().reset(deadline);
        }
        if limit.is_zero() || timer.as_mut().poll(context).is_ready() {
            if Instant::now() >= deadline {
                return Poll::Ready(ending);
            }
            context.waker().wake_by_ref();
        }
        Poll::Pending
    }

    /// How the connection will end if nothing happens: from when, after how long, and as what.
    fn deadline(
        &self,
        transport: &Transport,
        closing: bool,
    ) -> Option<(Instant, Duration, Ending)> {
        let Transport { last_active: active, head_ended, starved, .. } = *transport;
        let Limits { headers_timeout, request_timeout, keep_alive_timeout, .. } =
            self.service.limits;
        let (in_body, answering) = (lock(&self.body).is_some(), self.is_answering(transport));
        let now = |ending| (active, Duration::ZERO, ending);
        let slow_head = |since| (since, headers_timeout, Ending::Rejected(Rejection::SLOW_HEAD));
        if transport.broken {
            return Some(now(Ending::Disconnected));
        }
        if let Some(since) = transport.blocked {
            return Some((since, self.service.write_timeout, Ending::Stalled));
        }
        if let Some(rejection) = transport.rejection.filter(|_| !answering) {
            return Some(now(Ending::Rejected(rejection)));
        }
        Some(match (transport.hung_up, transport.head_begun) {
            _ if self.state.abandoned.load(Relaxed) => now(Ending::Aborted),
            (Some(_), _) if starved && in_body => now(Ending::Disconnected),
            (Some(_), _) if starved && !answering => now(Ending::Clean),
            (Some(since), _) => (since.max(active), HANG_UP_GRACE, Ending::Disconnected),
            _ if in_body => (head_ended, request_timeout, Ending::Rejected(Rejection::SLOW_BODY)),
            _ if answering => return None,
            (_, Some(since)) => slow_head(since),
            _ if closing && starved => now(Ending::Clean),
            _ if transport.requests == 0 => slow_head(active),
            _ => (active, keep_alive_timeout, Ending::Clean),
        })
    }

    async fn finish(self, ending: Ending) {
        let body = lock(&self.body).take();
        let in_body = body.map(|body| body.close(self.state.error_or(disconnected))).is_some();
        let (exchange, handle) = std::mem::take(&mut *lock(&self.current));
        if exchange.upgrade().is_some_and(|exchange| !exchange.is_complete()) {
            self.server.notify(record! { event: "abort", handle: handle });
        }
        if let (Ending::Rejected(_) | Ending::Unparsed, Some(error)) = (ending, ending.error()) {
            self.server.report(error);
        }
        let transport = self.transport.into_inner().unwrap_or_else(PoisonError::into_inner);
        // In HTTP/1.0 an orderly close is how a body ends, so a body that is cut needs a reset.
        let looks_whole = self.state.streaming.load(Relaxed) && !transport.is_http_11;
        if transport.blocked.is_some() || looks_whole {
            return tcp::reset(&transport.stream);
        }
        // A request whose body is at fault may have had its response already.
        let in_head = transport.rejection.is_some() || !in_body;
        if let Ending::Rejected(rejection) = ending
            && (in_head || self.state.started.load(Relaxed) < transport.requests)
        {
            // No output is waiting, so the socket takes these few bytes.
            transport.stream.try_write(rejection.response().as_bytes()).ok();
        }
        // A client that was too slow may send its request yet, and a reset would destroy the answer.
        if transport.has_unread() || matches!(ending, Ending::Rejected(_)) {
            self.server.aborted.run_until_cancelled(tcp::linger(&transport.stream)).await;
        }
    }
}

/// What a look at the request's body has changed for hyper.
#[derive(PartialEq, Eq)]
enum Step {
    /// hyper can go on.
    Progressed,
    /// Nothing will change until a waker fires.
    Blocked,
    /// The body will never be read, so the connection cannot carry another request.
    Unwanted,
}
