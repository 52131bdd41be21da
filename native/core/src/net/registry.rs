//! The listeners, sockets and exchanges that JavaScript knows by number.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::http::Exchange;
use super::io::{Readable, Writable};
use super::listener::Listener;
use super::{tcp, udp};
use crate::error::{Error, Result};
use crate::pool::lock;

#[derive(Clone)]
pub enum Resource {
    Listener(Arc<Listener>),
    Tcp(Arc<tcp::Socket>),
    Udp(Arc<udp::Socket>),
    Exchange(Arc<Exchange>),
}

fn wrong_kind() -> Error {
    Error::internal("a socket of another kind was expected")
}

impl Resource {
    pub fn listener(self) -> Result<Arc<Listener>> {
        if let Self::Listener(listener) = self { Ok(listener) } else { Err(wrong_kind()) }
    }

    pub fn udp(self) -> Result<Arc<udp::Socket>> {
        if let Self::Udp(socket) = self { Ok(socket) } else { Err(wrong_kind()) }
    }

    pub fn exchange(self) -> Result<Arc<Exchange>> {
        if let Self::Exchange(exchange) = self { Ok(exchange) } else { Err(wrong_kind()) }
    }

    pub fn readable(self) -> Result<Arc<dyn Readable>> {
        match self {
            Self::Tcp(socket) => Ok(socket),
            Self::Exchange(exchange) => Ok(exchange),
            Self::Listener(_) | Self::Udp(_) => Err(wrong_kind()),
        }
    }

    pub fn writable(self) -> Result<Arc<dyn Writable>> {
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

    /// The bytes that the system holds for reading.
    pub fn available(&self) -> u64 {
        match self {
            Self::Tcp(socket) => socket.available(),
            Self::Udp(socket) => socket.available(),
            Self::Listener(_) | Self::Exchange(_) => 0,
        }
    }

    /// Fails a socket's write, aborts an exchange's connection, or stops a listener's accepting.
    pub fn interrupt(&self) {
        match self {
            Self::Listener(listener) => listener.shut_down(),
            Self::Tcp(socket) => socket.interrupt(),
            Self::Exchange(exchange) => exchange.abort(),
            Self::Udp(_) => {}
        }
    }
}

/// Gives each resource a handle, which is a number that is never 0 and never used again.
#[derive(Default)]
pub struct Registry {
    resources: Mutex<HashMap<u64, Resource>>,
    last_handle: AtomicU64,
}

impl Registry {
    pub fn insert(&self, resource: Resource) -> u64 {
        let handle = self.last_handle.fetch_add(1, Ordering::Relaxed) + 1;
        lock(&self.resources).insert(handle, resource);
        handle
    }

    pub fn get(&self, handle: u64) -> Result<Resource> {
        lock(&self.resources).get(&handle).cloned().ok_or_else(|| Error::internal("no such socket"))
    }

    pub fn remove(&self, handle: u64) -> Option<Resource> {
        lock(&self.resources).remove(&handle)
    }

    pub fn clear(&self) {
        let resources = std::mem::take(&mut *lock(&self.resources));
        drop(resources);
    }
}
