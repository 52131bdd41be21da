//! Accepting connections, for a TCP acceptor and an HTTP server alike.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use socket2::{Domain, Socket, Type};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::ends::End;
use super::{Network, address, failed, http, tcp};
use crate::error::{Error, Result};
use crate::pipeline::runtime;
use crate::pool::lock;
use crate::value::Value;

/// The wait after a failure to accept, which mostly means that descriptors have run out.
const BACKOFF: Duration = Duration::from_millis(50);
/// Clients can cause errors at will, so those beyond this many a second go untold.
const ERRORS_A_SECOND: u32 = 100;

/// One of a listener's `maxConnections`.
pub type Seat = OwnedSemaphorePermit;

/// The first item of what a listener tells.
#[derive(Clone, Copy)]
pub enum News {
    /// Then `end, ip, port`, and for HTTP `head, whether a body follows`.
    Arrived,
    /// Then `end`: the connection has ended before this exchange's response.
    Gone,
    /// The port is free, and the last HTTP connection has ended.
    Closed,
}

#[derive(Clone, Copy)]
pub enum Service {
    /// With the write timeout.
    Tcp(Duration),
    Http(http::Limits),
}

pub struct Listener {
    /// Until it listens.
    socket: Mutex<Option<Socket>>,
    closing: CancellationToken,
    cut: CancellationToken,
}

impl Listener {
    pub fn bind(address: SocketAddr, reuse: bool) -> Result<(Self, SocketAddr)> {
        let open = || {
            let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
            // On Windows the option would let another program take the port over.
            socket.set_reuse_address(reuse && cfg!(unix))?;
            if address.is_ipv6() {
                socket.set_only_v6(false)?;
            }
            socket.set_nonblocking(true)?;
            socket.bind(&address.into())?;
            Ok((socket.local_addr()?.as_socket().unwrap_or(address), socket))
        };
        let (local, socket) = open().map_err(failed("bind"))?;
        let cut = CancellationToken::new();
        Ok((Self { socket: Mutex::new(Some(socket)), closing: cut.child_token(), cut }, local))
    }

    pub fn listen(
        &self,
        network: &Arc<Network>,
        id: u64,
        backlog: u32,
        seats: u32,
        service: Service,
    ) -> Result<()> {
        let socket = lock(&self.socket).take().ok_or_else(|| Error::internal("listening twice"))?;
        let _inside = runtime()?.enter();
        socket.listen(backlog.try_into().unwrap_or(i32::MAX)).map_err(failed("listen"))?;
        let listener = TcpListener::from_std(socket.into()).map_err(failed("listen"))?;
        let host = Arc::new(Host {
            network: Arc::clone(network),
            id,
            closing: self.closing.clone(),
            cut: self.cut.clone(),
            ration: Mutex::new((Instant::now(), 0)),
        });
        network.spawn(async move {
            let connections = TaskTracker::new();
            let accepting = host.accept(listener, seats, service, &connections);
            host.closing.run_until_cancelled(accepting).await;
            connections.close();
            connections.wait().await;
            host.tell(News::Closed, vec![]);
        })
    }

    /// Accepts no more, and lets each HTTP connection finish its request.
    pub fn wind_down(&self) {
        self.closing.cancel();
    }

    pub fn cut(&self) {
        self.cut.cancel();
    }
}

/// What the connections of one listener share.
pub struct Host {
    pub network: Arc<Network>,
    pub closing: CancellationToken,
    pub cut: CancellationToken,
    id: u64,
    /// When this second began, and the errors told in it.
    ration: Mutex<(Instant, u32)>,
}

impl Host {
    pub fn tell(&self, news: News, mut details: Vec<Value>) {
        details.insert(0, Value::Number((news as u8).into()));
        self.network.tell(self.id, Ok(Value::List(details)));
    }

    /// Hands a socket or an exchange to JavaScript, and gives its number.
    pub fn introduce(
        &self,
        end: End,
        peer: SocketAddr,
        more: impl IntoIterator<Item = Value>,
    ) -> u64 {
        let number = self.network.add(end);
        let mut details = address::after(Value::Number(number as f64), peer);
        details.extend(more);
        self.tell(News::Arrived, details);
        number
    }

    pub fn complain(&self, error: Error) {
        let (since, told) = &mut *lock(&self.ration);
        if since.elapsed().as_secs() > 0 {
            (*since, *told) = (Instant::now(), 0);
        }
        if *told < ERRORS_A_SECOND {
            *told += 1;
            self.network.tell(self.id, Err(error));
        }
    }

    async fn accept(
        self: &Arc<Self>,
        listener: TcpListener,
        seats: u32,
        service: Service,
        connections: &TaskTracker,
    ) {
        let seats = Arc::new(Semaphore::new(seats as usize));
        while let Ok(seat) = Arc::clone(&seats).acquire_owned().await {
            let (stream, peer) = self.next(&listener).await;
            // It fails only for a peer that has left, which the first read will show.
            stream.set_nodelay(true).ok();
            match service {
                Service::Tcp(write_timeout) => {
                    let socket = tcp::Socket::new(stream, write_timeout, Some(seat));
                    self.introduce(End::Tcp(socket), peer, []);
                }
                Service::Http(limits) => {
                    let serve = http::serve(Arc::clone(self), stream, peer, seat, limits);
                    let spawned = self.network.spawn(connections.track_future(serve));
                    spawned.unwrap_or_else(|error| self.complain(error));
                }
            }
        }
    }

    async fn next(&self, listener: &TcpListener) -> (TcpStream, SocketAddr) {
        use io::ErrorKind::{ConnectionAborted, ConnectionReset, Interrupted};

        let mut told = false;
        loop {
            match listener.accept().await {
                Ok(accepted) => return accepted,
                Err(cause)
                    if matches!(
                        cause.kind(),
                        ConnectionAborted | ConnectionReset | Interrupted
                    ) => {}
                Err(cause) => {
                    if !std::mem::replace(&mut told, true) {
                        self.complain(failed("accept")(cause));
                    }
                    tokio::time::sleep(BACKOFF).await;
                }
            }
        }
    }
}
