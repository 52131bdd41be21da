//! One client's connection, from its first byte to its end.

use std::future::poll_fn;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use hyper::body::Incoming;
use hyper::server::conn::http1::Builder;
use hyper::service::service_fn;
use hyper::{Request, StatusCode};
use tokio::net::TcpStream;
use tokio::time::{Instant, Sleep, sleep};

use super::exchange::Exchange;
use super::link::{Link, cut_short, left};
use super::wire::{Io, Wire};
use super::{Limits, MAX_HEADERS, Refusal};
use crate::error::Error;
use crate::net::ends::End;
use crate::net::listener::{Host, News, Seat};
use crate::net::tcp;
use crate::pool::lock;
use crate::value::Value;

/// A client whose input has ended may have left, or may be waiting for its answer. It counts as gone
/// once there has been nothing to send it for this long.
const HANG_UP_GRACE: Duration = Duration::from_millis(500);

const SLOW_HEAD: Refusal =
    Refusal(StatusCode::REQUEST_TIMEOUT, "did not send its headers within the headersTimeout");
const SLOW_BODY: Refusal =
    Refusal(StatusCode::REQUEST_TIMEOUT, "did not send its body within the requestTimeout");

#[derive(Clone, Copy)]
enum Ending {
    /// Every response is whole.
    Clean,
    Refused(Refusal),
    /// hyper could not parse a request, and has said so to the client.
    Unparsed,
    Left,
    Stalled,
    /// The program gave the response up, or closed the server.
    Cut,
}

impl Ending {
    fn fault(self) -> Option<Error> {
        Some(match self {
            Self::Clean => return None,
            Self::Refused(refusal) => refusal.error(),
            Self::Unparsed => Refusal::bad("has a malformed target").error(),
            Self::Left => left(),
            Self::Stalled => tcp::stalled(),
            Self::Cut => cut_short(),
        })
    }
}

struct Connection {
    host: Arc<Host>,
    peer: SocketAddr,
    limits: Limits,
    link: Arc<Link>,
    wire: Mutex<Wire>,
    /// The latest exchange, and its number.
    current: Mutex<(Weak<Exchange>, u64)>,
}

pub async fn serve(
    host: Arc<Host>,
    stream: TcpStream,
    peer: SocketAddr,
    seat: Seat,
    limits: Limits,
) {
    let link = Arc::new(Link::new(host.cut.child_token(), seat, limits.keep_alive_timeout));
    let wire = Mutex::new(Wire::new(stream, &limits));
    let connection = Connection { host, peer, limits, link, wire, current: Mutex::default() };
    let ending = connection.run().await;
    connection.finish(ending).await;
}

impl Connection {
    async fn run(&self) -> Ending {
        let service = service_fn(|request| self.introduce(request));
        let mut builder = Builder::new();
        builder.half_close(true).title_case_headers(true).max_headers(MAX_HEADERS);
        let mut hyper = pin!(builder.serve_connection(Io(&self.wire), service));
        let mut cut = pin!(self.link.over.cancelled());
        let mut closing = pin!(self.host.closing.cancelled());
        let mut timer = pin!(sleep(self.limits.headers_timeout));

        poll_fn(|context| {
            // Looked at first and acted on last, so that what was written before a cut goes out.
            let cut = cut.as_mut().poll(context).is_ready();
            let closing = closing.as_mut().poll(context).is_ready();
            let mut step = || {
                // Between requests this would drop one that has partly come.
                if closing && self.answering(&lock(&self.wire)) {
                    hyper.as_mut().graceful_shutdown();
                }
                lock(&self.wire).starved = false;
                hyper.as_mut().poll(context)
            };
            let mut outcome = step();
            // hyper may finish a response without asking for the next request.
            if outcome.is_pending() && self.overlooked(&lock(&self.wire)) {
                outcome = step();
            }
            let ending = match outcome {
                Poll::Ready(Ok(())) => Ending::Clean,
                Poll::Ready(Err(error)) if error.is_parse() => Ending::Unparsed,
                Poll::Ready(Err(_)) => Ending::Left,
                Poll::Pending if cut => Ending::Cut,
                Poll::Pending => ready!(self.review(context, timer.as_mut(), closing)),
            };
            // Before hyper is dropped, which ends the request's body.
            self.link.end(ending.fault());
            Poll::Ready(ending)
        })
        .await
    }

    /// Hands a request to JavaScript, and waits for its response.
    fn introduce(
        &self,
        request: Request<Incoming>,
    ) -> impl Future<Output = Result<super::reply::Response, Error>> + use<> {
        let head = lock(&self.wire).head.take();
        let answer = head.map(|head| {
            let (exchange, answer) = Exchange::new(request, &head, Arc::clone(&self.link));
            let more = [Value::Text(head.text), Value::Bool(exchange.has_body())];
            let weak = Arc::downgrade(&exchange);
            let number = self.host.introduce(End::Exchange(exchange), self.peer, more);
            *lock(&self.current) = (weak, number);
            answer
        });
        async { answer.ok_or_else(|| Error::internal("a request had no head"))?.await }
    }

    fn answering(&self, wire: &Wire) -> bool {
        self.link.finished.load(Relaxed) < wire.requests
    }

    fn overlooked(&self, wire: &Wire) -> bool {
        !wire.starved && !self.answering(wire)
    }

    /// Decides whether a connection that waits for something should end instead.
    fn review(
        &self,
        context: &mut Context,
        mut timer: Pin<&mut Sleep>,
        closing: bool,
    ) -> Poll<Ending> {
        let wire = &mut *lock(&self.wire);
        if !wire.starved && wire.watch(context).is_err() {
            return Poll::Ready(Ending::Left);
        }
        let Some((since, limit, ending)) = self.prospect(wire, closing) else {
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
    fn prospect(&self, wire: &Wire, closing: bool) -> Option<(Instant, Duration, Ending)> {
        let (limits, active, answering) = (&self.limits, wire.active, self.answering(wire));
        let now = |ending| (active, Duration::ZERO, ending);
        if let Some(since) = wire.blocked {
            return Some((since, limits.write_timeout, Ending::Stalled));
        }
        if let Some(refusal) = wire.refusal.filter(|_| wire.in_body() || !answering) {
            return Some(now(Ending::Refused(refusal)));
        }
        Some(match (wire.hung_up, wire.begun) {
            _ if self.link.abandoned.load(Relaxed) => now(Ending::Cut),
            (Some(_), _) if wire.in_body() => now(Ending::Left),
            (Some(_), _) if wire.starved && !answering => now(Ending::Clean),
            (Some(since), _) => (since.max(active), HANG_UP_GRACE, Ending::Left),
            _ if wire.in_body() => (wire.asked, limits.request_timeout, Ending::Refused(SLOW_BODY)),
            _ if answering => return None,
            // The program has answered, and keeps a body that it does not read.
            _ if !wire.starved => (wire.asked, limits.request_timeout, Ending::Cut),
            (_, Some(since)) => (since, limits.headers_timeout, Ending::Refused(SLOW_HEAD)),
            _ if closing => now(Ending::Clean),
            _ if wire.requests == 0 => (active, limits.headers_timeout, Ending::Refused(SLOW_HEAD)),
            _ => (active, limits.keep_alive_timeout, Ending::Clean),
        })
    }

    async fn finish(self, ending: Ending) {
        let (exchange, number) = std::mem::take(&mut *lock(&self.current));
        if exchange.upgrade().is_some_and(|exchange| !exchange.complete()) {
            self.host.tell(News::Gone, vec![Value::Number(number as f64)]);
        }
        if let (Ending::Refused(_) | Ending::Unparsed, Some(error)) = (ending, ending.fault()) {
            self.host.complain(error);
        }
        let wire = self.wire.into_inner().unwrap_or_else(PoisonError::into_inner);
        // In HTTP/1.0 an orderly close is how a body ends, so a body that is cut needs a reset.
        if wire.blocked.is_some() || (self.link.unfinished.load(Relaxed) && !wire.modern) {
            return tcp::reset(&wire.stream);
        }
        if let Ending::Refused(refusal) = ending
            && (!wire.in_body() || self.link.started.load(Relaxed) < wire.requests)
        {
            // No output is waiting, so the socket takes these few bytes.
            wire.stream.try_write(refusal.response().as_bytes()).ok();
        }
        if wire.has_unread() {
            self.host.cut.run_until_cancelled(tcp::linger(&wire.stream)).await;
        }
    }
}
