//! Reading from and writing to a peer, and how either becomes an endpoint of a pipeline.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use crate::error::{Error, Kind, Result};
use crate::pipeline::{Chunk, Context, Next, Sink, Source};

/// A peer that stops reading holds about eight chunks, so they are smaller than a file's.
const LARGEST_CHUNK: usize = 128 * 1024;

/// Something that gives the bytes that a peer sends.
pub trait Readable: Send + Sync {
    /// Gives `None` at the end. Dropping the future loses no data.
    fn read(self: Arc<Self>) -> BoxFuture<'static, Result<Option<Vec<u8>>>>;
}

/// Something that sends bytes to a peer. The caller makes one write at a time.
pub trait Writable: Send + Sync {
    fn write(self: Arc<Self>, chunk: Chunk) -> BoxFuture<'static, Result<()>>;

    /// Says that the data is whole. It may be called more than once.
    fn end(&self) -> Result<()> {
        Ok(())
    }

    /// See [`Sink::takes_whole`].
    fn takes_whole(&self) -> bool {
        false
    }

    /// See [`Sink::write_whole`].
    fn write_whole(&self, _bytes: Vec<u8>) -> bool {
        false
    }
}

impl Source for Arc<dyn Readable> {
    fn read<'a>(&'a mut self, context: &'a Context) -> BoxFuture<'a, Result<Next>> {
        Box::pin(async move {
            Ok(match context.stop.run_until_cancelled(Readable::read(Arc::clone(self))).await {
                Some(bytes) => bytes?.map_or(Next::End, |bytes| Next::Chunk(Arc::new(bytes))),
                None => Next::Stopped,
            })
        })
    }
}

impl Sink for Arc<dyn Writable> {
    fn write<'a>(&'a mut self, chunk: Chunk, context: &'a Context) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let write = context.abort.run_until_cancelled(Writable::write(Arc::clone(self), chunk));
            write.await.unwrap_or_else(|| Err(Error::new(Kind::Cancelled, "The write was aborted")))
        })
    }

    fn end<'a>(&'a mut self, _: &'a Context) -> BoxFuture<'a, Result<()>> {
        Box::pin(std::future::ready(Writable::end(&**self)))
    }

    fn takes_whole(&self) -> bool {
        Writable::takes_whole(&**self)
    }

    fn write_whole(&mut self, bytes: Vec<u8>) -> bool {
        Writable::write_whole(&**self, bytes)
    }

    fn largest_chunk(&self) -> usize {
        LARGEST_CHUNK
    }
}
