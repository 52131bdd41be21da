//! Carries out JavaScript's calls, and joins listeners to the protocol that they serve.

use std::net::SocketAddr;
use std::sync::Arc;

use super::address::ip_text;
use super::calls::{Call, Connect, Kind, Listen};
use super::io::Writable;
use super::listener::{Accepted, Listener};
use super::registry::{Registry, Resource};
use super::scope::Scope;
use super::{http, tcp, udp};
use crate::error::{Error, Result};
use crate::pipeline::{Sink, Source};
use crate::pool::Event;
use crate::value::{Value, record};

/// The sockets and requests of one JavaScript environment. Clones share them.
#[derive(Clone)]
pub struct Network {
    registry: Arc<Registry>,
    scope: Scope,
}

impl Network {
    /// Makes one that passes its events to `report`. It starts no thread until it is used.
    pub fn new(report: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { registry: Arc::default(), scope: Scope::new(report) }
    }

    /// Makes a call. One that answers later gives nothing now.
    pub fn call(&self, Call(call): Call) -> Result<Value> {
        let Self { registry, scope } = self;
        Ok(match call {
            Kind::Available { handle } => registry.get(handle)?.available().into(),
            Kind::Bind { local, reuse_address } => {
                let (listener, local) = Listener::bind(local.parse()?, reuse_address)?;
                opened(registry, Resource::Listener(Arc::new(listener)), local)
            }
            Kind::Check { handle } => registry.get(handle)?.check()?.into(),
            Kind::Close { handle, reset } => self.close(handle, reset == Some(true))?.into(),
            Kind::Connect(args) => self.connect(args)?.into(),
            Kind::End { handle } => Writable::end(&*registry.get(handle)?.writable()?)?.into(),
            Kind::HttpHead { handle, status, headers } => {
                registry.get(handle)?.exchange()?.set_head(status, &headers)?.into()
            }
            Kind::HttpSend { handle, status, headers, body } => {
                let exchange = registry.get(handle)?.exchange()?;
                exchange.set_head(status, &headers)?;
                exchange.send(body.0);
                Value::Nothing
            }
            Kind::HttpStarted { handle } => registry.get(handle)?.exchange()?.started().into(),
            Kind::Interrupt { handle } => {
                registry.get(handle)?.interrupt();
                Value::Nothing
            }
            Kind::Listen(args) => self.listen(args)?.into(),
            Kind::Read { id, handle } => {
                scope.spawn_call(id, registry.get(handle)?.readable()?.read())?.into()
            }
            Kind::UdpBind { local } => {
                let (socket, local) = udp::Socket::bind(local.parse()?)?;
                opened(registry, Resource::Udp(Arc::new(socket)), local)
            }
            Kind::UdpConnect { handle, peer } => {
                registry.get(handle)?.udp()?.connect(peer.parse()?)?.into()
            }
            Kind::UdpReceive { id, handle } => {
                scope.spawn_call(id, receive(registry.get(handle)?.udp()?))?.into()
            }
            Kind::UdpSend { id, handle, bytes, peer } => {
                let (socket, peer) = (registry.get(handle)?.udp()?, peer.parse()?);
                scope.spawn_call(id, async move { socket.send_to(&bytes.0, peer).await })?.into()
            }
            Kind::Write { id, handle, bytes } => {
                let write = registry.get(handle)?.writable()?.write(Arc::new(bytes.0));
                scope.spawn_call(id, write)?.into()
            }
        })
    }

    /// Writes what a TCP socket takes without waiting, and gives the count. It leaves errors to the
    /// write that follows.
    pub fn try_write(&self, handle: u64, bytes: &[u8]) -> usize {
        match self.registry.get(handle) {
            Ok(Resource::Tcp(socket)) => socket.try_write(bytes),
            _ => 0,
        }
    }

    /// Gives a TCP socket or a request's body as the source of a pipeline.
    pub fn source(&self, handle: u64) -> Result<Box<dyn Source>> {
        Ok(Box::new(self.registry.get(handle)?.readable()?))
    }

    /// Gives a socket or a response as a sink of a pipeline.
    pub fn sink(&self, handle: u64) -> Result<Box<dyn Sink>> {
        Ok(Box::new(self.registry.get(handle)?.writable()?))
    }

    /// Closes everything, without waiting.
    pub fn shut_down(&self) {
        self.scope.cancel();
        self.registry.clear();
    }

    fn connect(&self, args: Connect) -> Result<()> {
        let Connect { id, peer, connect_timeout, write_timeout } = args;
        let (peer, registry) = (peer.parse()?, Arc::clone(&self.registry));
        self.scope.spawn_call(id, async move {
            let stream = tcp::connect(peer, connect_timeout).await?;
            let local = stream.local_addr().map_err(Error::socket("getsockname"))?;
            let socket = tcp::Socket::new(stream, write_timeout, None);
            Ok(opened(&registry, Resource::Tcp(socket), local))
        })
    }

    fn listen(&self, args: Listen) -> Result<()> {
        let Listen { id, handle, backlog, max_connections, write_timeout, http } = args;
        let listener = self.registry.get(handle)?.listener()?;
        let (registry, scope) = (Arc::clone(&self.registry), self.scope.clone());
        let Some(limits) = http else {
            return listener.listen(
                scope,
                id,
                backlog,
                max_connections,
                move |server, accepted| {
                    let Accepted { stream, peer, permit } = accepted;
                    let socket = tcp::Socket::new(stream, write_timeout, Some(permit));
                    server.notify(record! {
                        event: "connection",
                        handle: registry.insert(Resource::Tcp(socket)),
                        address: ip_text(peer),
                        port: peer.port(),
                    });
                },
            );
        };
        let register = move |exchange| registry.insert(Resource::Exchange(exchange));
        let service =
            Arc::new(http::Service { limits, write_timeout, register: Box::new(register) });
        listener.listen(scope, id, backlog, max_connections, move |server, accepted| {
            server.spawn(http::serve(Arc::clone(server), Arc::clone(&service), accepted));
        })
    }

    fn close(&self, handle: u64, reset: bool) -> Result<()> {
        match self.registry.remove(handle) {
            Some(Resource::Listener(listener)) => listener.abort(),
            Some(Resource::Tcp(socket)) => self.scope.spawn(socket.close(reset))?,
            Some(Resource::Udp(socket)) => socket.close(),
            Some(Resource::Exchange(exchange)) => exchange.release(),
            None => {}
        }
        Ok(())
    }
}

/// Registers a new listener or socket, and describes it.
fn opened(registry: &Registry, resource: Resource, local: SocketAddr) -> Value {
    record! { handle: registry.insert(resource), address: ip_text(local), port: local.port() }
}

async fn receive(socket: Arc<udp::Socket>) -> Result<Vec<Value>> {
    let describe = |(bytes, peer): (Vec<u8>, SocketAddr)| {
        record! { bytes: bytes, address: ip_text(peer), port: peer.port() }
    };
    Ok(socket.receive().await?.into_iter().map(describe).collect())
}
