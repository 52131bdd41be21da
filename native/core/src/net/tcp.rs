//! A connected TCP socket.

use std::io;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use futures_util::future::BoxFuture;
use socket2::SockRef;
use tokio::io::Interest;
use tokio::net::TcpStream;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::io::{Readable, Writable};
use crate::error::{Error, Kind, Result};
use crate::pipeline::Chunk;
use crate::pool::lock;

/// A read asks for twice what the last one brought, within these bounds.
const READ_SIZES: (usize, usize) = (16 * 1024, 256 * 1024);
/// How long a closed socket goes on discarding what its peer sends.
const LINGER: Duration = Duration::from_secs(2);

pub struct Socket {
    stream: TcpStream,
    write_timeout: Duration,
    last_read: AtomicUsize,
    /// The system reports a reset once, and to later reads as a clean end.
    error: OnceLock<Error>,
    /// Fails the write that is under way, and is then replaced.
    interruption: Mutex<CancellationToken>,
    closed: CancellationToken,
    /// An accepted socket counts towards `maxConnections` for as long as it holds this.
    _permit: Option<OwnedSemaphorePermit>,
}

pub async fn connect(peer: SocketAddr, limit: Duration) -> Result<TcpStream> {
    let stream = timeout(limit, TcpStream::connect(peer)).await.map_err(|_| {
        Error::new(Kind::Timeout, format!("{peer} did not answer within the connectTimeout"))
    })?;
    let stream = stream.map_err(Error::socket("connect"))?;
    stream.set_nodelay(true).map_err(Error::socket("connect"))?;
    Ok(stream)
}

pub fn stalled() -> Error {
    Error::new(Kind::Timeout, "The peer took no data for the length of the writeTimeout")
}

/// Ends the output, and waits a little for the peer to end its own. Closing with input unread would
/// send a reset, which can destroy output that the peer has not read yet.
pub async fn linger(stream: &TcpStream) {
    SockRef::from(stream).shutdown(std::net::Shutdown::Write).ok();
    let discard = async {
        while read_some(stream, READ_SIZES.1).await.is_ok_and(|bytes| !bytes.is_empty()) {}
    };
    timeout(LINGER, discard).await.ok();
}

/// Makes closing send a reset, so that the peer cannot take cut data for whole, and the system
/// drops what it still holds.
pub fn reset(stream: &TcpStream) {
    SockRef::from(stream).set_linger(Some(Duration::ZERO)).ok();
}

/// The buffer is made only once there is data, so a quiet socket costs none.
async fn read_some(stream: &TcpStream, size: usize) -> io::Result<Vec<u8>> {
    let read = || {
        let mut bytes = Vec::with_capacity(size);
        stream.try_read_buf(&mut bytes).map(|_| bytes)
    };
    stream.async_io(Interest::READABLE, read).await
}

impl Socket {
    pub fn new(
        stream: TcpStream,
        write_timeout: Duration,
        permit: Option<OwnedSemaphorePermit>,
    ) -> Arc<Self> {
        Arc::new(Self {
            stream,
            write_timeout,
            last_read: AtomicUsize::new(0),
            error: OnceLock::new(),
            interruption: Mutex::default(),
            closed: CancellationToken::new(),
            _permit: permit,
        })
    }

    pub fn check(&self) -> Result<()> {
        self.error.get().cloned().map_or(Ok(()), Err)
    }

    pub fn available(&self) -> u64 {
        rustix::io::ioctl_fionread(&self.stream).unwrap_or(0)
    }

    pub fn try_write(&self, bytes: &[u8]) -> usize {
        self.stream.try_write(bytes).unwrap_or_else(|cause| {
            if cause.kind() != io::ErrorKind::WouldBlock {
                self.fail(Error::socket("write")(cause));
            }
            0
        })
    }

    pub fn interrupt(&self) {
        std::mem::take(&mut *lock(&self.interruption)).cancel();
    }

    pub async fn close(self: Arc<Self>, failed: bool) {
        self.closed.cancel();
        self.interrupt();
        if failed || self.check().is_err() {
            reset(&self.stream)
        } else {
            linger(&self.stream).await
        }
    }

    fn fail(&self, error: Error) -> Error {
        self.error.get_or_init(|| error).clone()
    }

    async fn write_all(&self, mut bytes: &[u8]) -> Result<()> {
        self.check()?;
        while !bytes.is_empty() {
            let write = self.stream.async_io(Interest::WRITABLE, || self.stream.try_write(bytes));
            let count = timeout(self.write_timeout, write).await;
            let count = count
                .map_or_else(|_| Err(stalled()), |count| count.map_err(Error::socket("write")));
            bytes = &bytes[count.map_err(|error| self.fail(error))?..];
        }
        Ok(())
    }
}

impl Readable for Socket {
    fn read(self: Arc<Self>) -> BoxFuture<'static, Result<Option<Vec<u8>>>> {
        Box::pin(async move {
            let size = 2 * self.last_read.load(Ordering::Relaxed);
            let read = read_some(&self.stream, size.clamp(READ_SIZES.0, READ_SIZES.1));
            let Some(bytes) = self.closed.run_until_cancelled(read).await else {
                return self.check().map(|()| None);
            };
            let bytes = bytes.map_err(|cause| self.fail(Error::socket("read")(cause)))?;
            self.last_read.store(bytes.len(), Ordering::Relaxed);
            if bytes.is_empty() { self.check().map(|()| None) } else { Ok(Some(bytes)) }
        })
    }
}

impl Writable for Socket {
    fn write(self: Arc<Self>, chunk: Chunk) -> BoxFuture<'static, Result<()>> {
        let interruption = lock(&self.interruption).clone();
        Box::pin(async move {
            let outcome = interruption.run_until_cancelled(self.write_all(&chunk)).await;
            outcome.unwrap_or_else(|| Err(Error::new(Kind::Closed, "The write was cancelled")))
        })
    }
}
