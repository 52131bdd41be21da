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

use super::scope::Scope;
use crate::error::{Error, Result};
use crate::pipeline::runtime;
use crate::pool::lock;
use crate::value::{Value, record};

/// The wait after a failure to accept, which mostly means that descriptors have run out.
const BACKOFF: Duration = Duration::from_millis(50);
/// Clients can cause errors at will, so those beyond this many a second are not reported.
const ERRORS_A_SECOND: u32 = 100;

/// A new connection.
pub struct Accepted {
    pub stream: TcpStream,
    pub peer: SocketAddr,
    /// The connection counts towards `maxConnections` until this is dropped.
    pub permit: OwnedSemaphorePermit,
}

/// A bound socket, and the means to stop it once it listens.
pub struct Listener {
    /// The accepting task takes it.
    socket: Mutex<Option<Socket>>,
    closing: CancellationToken,
    aborted: CancellationToken,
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
        let (local, socket) = open().map_err(Error::socket("bind"))?;
        let (socket, aborted) = (Mutex::new(Some(socket)), CancellationToken::new());
        Ok((Self { socket, closing: aborted.child_token(), aborted }, local))
    }

    /// Calls `serve` with each connection. Events go to JavaScript under `id`, and the last is
    /// `close`, once the port is free and every task of [`Server::spawn`] has ended.
    pub fn listen(
        &self,
        scope: Scope,
        id: u64,
        backlog: i32,
        max_connections: usize,
        serve: impl Fn(&Arc<Server>, Accepted) + Send + 'static,
    ) -> Result<()> {
        let socket = lock(&self.socket).take().ok_or_else(|| Error::internal("listening twice"))?;
        let _inside = runtime()?.enter();
        socket.listen(backlog).map_err(Error::socket("listen"))?;
        let listener = TcpListener::from_std(socket.into()).map_err(Error::socket("listen"))?;
        let server = Arc::new(Server {
            closing: self.closing.clone(),
            aborted: self.aborted.clone(),
            scope: scope.clone(),
            id,
            connections: TaskTracker::new(),
            recent_errors: Mutex::new((Instant::now(), 0)),
        });
        scope.spawn(async move {
            let accepting = server.accept(listener, max_connections, serve);
            server.closing.run_until_cancelled(accepting).await;
            server.connections.close();
            server.connections.wait().await;
            server.notify(record! { event: "close" });
        })
    }

    /// Accepts no more, and lets each HTTP connection finish its request.
    pub fn shut_down(&self) {
        self.closing.cancel();
    }

    /// Accepts no more, and ends each HTTP connection at once.
    pub fn abort(&self) {
        self.aborted.cancel();
    }
}

/// What the connections of one listener share.
pub struct Server {
    /// Fires on [`Listener::shut_down`], and on [`Listener::abort`] too.
    pub closing: CancellationToken,
    pub aborted: CancellationToken,
    scope: Scope,
    id: u64,
    connections: TaskTracker,
    /// When the current second began, and how many errors have been reported in it.
    recent_errors: Mutex<(Instant, u32)>,
}

impl Server {
    /// Sends an event to JavaScript.
    pub fn notify(&self, event: Value) {
        self.scope.notify(self.id, Ok(event));
    }

    /// Sends an error to JavaScript, unless there have been too many.
    pub fn report(&self, error: Error) {
        let (since, count) = &mut *lock(&self.recent_errors);
        if since.elapsed().as_secs() > 0 {
            (*since, *count) = (Instant::now(), 0);
        }
        if *count < ERRORS_A_SECOND {
            *count += 1;
            self.scope.notify(self.id, Err(error));
        }
    }

    /// Runs a connection that the listener has to wait for before it counts as closed.
    pub fn spawn(&self, connection: impl Future<Output = ()> + Send + 'static) {
        let spawned = self.scope.spawn(self.connections.track_future(connection));
        spawned.unwrap_or_else(|error| self.report(error));
    }

    async fn accept(
        self: &Arc<Self>,
        listener: TcpListener,
        max_connections: usize,
        serve: impl Fn(&Arc<Self>, Accepted),
    ) {
        let permits = Arc::new(Semaphore::new(max_connections));
        while let Ok(permit) = Arc::clone(&permits).acquire_owned().await {
            let (stream, peer) = self.next(&listener).await;
            // This fails only for a peer that has left, which the first read will show.
            stream.set_nodelay(true).ok();
            serve(self, Accepted { stream, peer, permit });
        }
    }

    async fn next(&self, listener: &TcpListener) -> (TcpStream, SocketAddr) {
        use io::ErrorKind::{ConnectionAborted, ConnectionReset, Interrupted};

        let mut reported = false;
        loop {
            let cause = match listener.accept().await {
                Ok(accepted) => return accepted,
                Err(cause) => cause,
            };
            if !matches!(cause.kind(), ConnectionAborted | ConnectionReset | Interrupted) {
                if !std::mem::replace(&mut reported, true) {
                    self.report(Error::socket("accept")(cause));
                }
                tokio::time::sleep(BACKOFF).await;
            }
        }
    }
}
