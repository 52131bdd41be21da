//! What JavaScript can hold a number for, and how that becomes an end of a pipeline.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::http::Exchange;
use super::listener::Listener;
use super::{tcp, udp};
use crate::error::{Error, Kind, Result};
use crate::pipeline::{Chunk, Context, Next, Sink, Source};

/// A peer that stops reading holds about eight chunks, so they are smaller than a file's.
const LARGEST_CHUNK: usize = 128 * 1024;

/// Bytes from a peer.
pub trait Inlet: Send + Sync {
    /// Gives `None` at the end. Dropping the future loses no data.
    fn read(self: Arc<Self>) -> BoxFuture<'static, Result<Option<Vec<u8>>>>;
}

/// Bytes to a peer. The caller makes one write at a time.
pub trait Outlet: Send + Sync {
    fn write(self: Arc<Self>, chunk: Chunk) -> BoxFuture<'static, Result<()>>;

    /// The data is whole. It may be told more than once.
    fn end(&self) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone)]
pub enum End {
    Listener(Arc<Listener>),
    Tcp(Arc<tcp::Socket>),
    Udp(Arc<udp::Socket>),
    Exchange(Arc<Exchange>),
}

pub fn wrong_kind() -> Error {
    Error::internal("a socket of another kind was expected")
}

impl End {
    pub fn inlet(self) -> Result<Arc<dyn Inlet>> {
        match self {
            Self::Tcp(socket) => Ok(socket),
            Self::Exchange(exchange) => Ok(exchange),
            Self::Listener(_) | Self::Udp(_) => Err(wrong_kind()),
        }
    }

    pub fn outlet(self) -> Result<Arc<dyn Outlet>> {
        match self {
            Self::Tcp(socket) => Ok(socket),
            Self::Udp(socket) => Ok(socket),
            Self::Exchange(exchange) => Ok(exchange),
            Self::Listener(_) => Err(wrong_kind()),
        }
    }

    /// Fails if the peer or the network has broken the connection.
    pub fn check(&self) -> Result<()> {
        match self {
            Self::Tcp(socket) => socket.check(),
            Self::Exchange(exchange) => exchange.check(),
            Self::Listener(_) | Self::Udp(_) => Ok(()),
        }
    }
}

impl Source for Arc<dyn Inlet> {
    fn read<'a>(&'a mut self, context: &'a Context) -> BoxFuture<'a, Result<Next>> {
        Box::pin(async move {
            Ok(match context.stop.run_until_cancelled(Inlet::read(Arc::clone(self))).await {
                Some(bytes) => bytes?.map_or(Next::End, |bytes| Next::Chunk(Arc::new(bytes))),
                None => Next::Stopped,
            })
        })
    }
}

impl Sink for Arc<dyn Outlet> {
    fn write<'a>(&'a mut self, chunk: Chunk, context: &'a Context) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let write = context.abort.run_until_cancelled(Outlet::write(Arc::clone(self), chunk));
            write.await.unwrap_or_else(|| Err(Error::new(Kind::Cancelled, "The write was aborted")))
        })
    }

    fn end<'a>(&'a mut self, _: &'a Context) -> BoxFuture<'a, Result<()>> {
        Box::pin(std::future::ready(Outlet::end(&**self)))
    }

    fn largest_chunk(&self) -> usize {
        LARGEST_CHUNK
    }
}
