//! A UDP socket.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use socket2::SockRef;
use tokio::net::UdpSocket;
use tokio_util::sync::CancellationToken;

use super::io::Writable;
use crate::error::{Error, Result};
use crate::pipeline::{Chunk, runtime};

/// The most that one datagram carries over IPv4.
const LARGEST_SENT: usize = 65_507;
const LARGEST_RECEIVED: usize = 65_536;
/// Datagrams go to JavaScript this many at a time, at most. The rest wait in the system's buffer.
const BATCH: usize = 64;
/// The default of macOS is too small for the largest datagram.
const SEND_BUFFER: usize = 256 * 1024;

pub struct Socket {
    socket: UdpSocket,
    closed: CancellationToken,
}

impl Socket {
    pub fn bind(address: SocketAddr) -> Result<(Self, SocketAddr)> {
        let _inside = runtime()?.enter();
        let open = || {
            let socket = std::net::UdpSocket::bind(address)?;
            socket.set_nonblocking(true)?;
            SockRef::from(&socket).set_send_buffer_size(SEND_BUFFER)?;
            Ok((socket.local_addr()?, UdpSocket::from_std(socket)?))
        };
        let (local, socket) = open().map_err(Error::socket("bind"))?;
        Ok((Self { socket, closed: CancellationToken::new() }, local))
    }

    pub fn connect(&self, peer: SocketAddr) -> Result<()> {
        SockRef::from(&self.socket).connect(&peer.into()).map_err(Error::socket("connect"))
    }

    pub fn available(&self) -> u64 {
        rustix::io::ioctl_fionread(&self.socket).unwrap_or(0)
    }

    pub fn close(&self) {
        self.closed.cancel();
    }

    /// Waits for one datagram, and gives it with those that came after it.
    pub async fn receive(&self) -> Result<Vec<(Vec<u8>, SocketAddr)>> {
        let receive = async {
            let mut buffer = Vec::with_capacity(LARGEST_RECEIVED);
            let mut next = self.socket.recv_buf_from(&mut buffer).await;
            let mut batch = Vec::new();
            loop {
                match next {
                    Ok((_, peer)) => batch.push((buffer.clone(), peer)),
                    Err(cause) if batch.is_empty() => return Err(cause),
                    Err(_) => break,
                }
                if batch.len() == BATCH {
                    break;
                }
                buffer.clear();
                next = self.socket.try_recv_buf_from(&mut buffer);
            }
            io::Result::Ok(batch)
        };
        let batch = self.closed.run_until_cancelled(receive).await;
        batch.unwrap_or(Ok(Vec::new())).map_err(Error::socket("recvmsg"))
    }

    pub async fn send_to(&self, bytes: &[u8], peer: SocketAddr) -> Result<()> {
        self.socket.send_to(bytes, peer).await.map(drop).map_err(Error::socket("send"))
    }
}

impl Writable for Socket {
    fn write(self: Arc<Self>, chunk: Chunk) -> BoxFuture<'static, Result<()>> {
        Box::pin(async move {
            for datagram in chunk.chunks(LARGEST_SENT) {
                self.socket.send(datagram).await.map_err(Error::socket("send"))?;
            }
            Ok(())
        })
    }
}
