//! A file as the source or a sink of a pipeline.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::{BufferPool, Chunk, Context, Next, Sink, Source};
use crate::cached;
use crate::error::{Error, Result};
use crate::pool::lower_current_thread;

/// Reads start small, so that a small file costs a small buffer, and double up to the largest. Each
/// chunk wakes several threads: half this size is 8% slower, and twice is no faster.
const FIRST_READ: usize = 64 * 1024;
const LARGEST_READ: usize = 1024 * 1024;

/// A file whose calls end in bounded time, so not a pipe or a terminal. It is read or written at
/// its own position.
pub struct FileEndpoint {
    file: Arc<File>,
    name: String,
    read_size: usize,
    largest_read: usize,
    ended: bool,
    buffers: BufferPool,
}

impl FileEndpoint {
    /// Errors carry `name`.
    pub fn new(file: File, name: &str) -> Self {
        Self {
            file: Arc::new(file),
            name: name.into(),
            read_size: FIRST_READ,
            largest_read: LARGEST_READ,
            ended: false,
            buffers: BufferPool::default(),
        }
    }

    /// Makes a blocking call on one of tokio's threads for those, and never on the CPU pool.
    async fn call<T: Send + 'static>(
        &self,
        name: &'static str,
        context: &Context,
        call: impl FnOnce(&File) -> io::Result<T> + Send + 'static,
    ) -> Result<T> {
        let (file, niceness) = (Arc::clone(&self.file), context.niceness);
        let outcome = tokio::task::spawn_blocking(move || {
            lower_current_thread(niceness);
            call(&file)
        });
        let outcome = outcome.await.map_err(Error::internal)?;
        outcome.map_err(|cause| Error::system(&cause, name, &self.name))
    }
}

impl Source for FileEndpoint {
    fn read<'a>(&'a mut self, context: &'a Context) -> BoxFuture<'a, Result<Next>> {
        Box::pin(async move {
            if self.ended {
                return Ok(Next::End);
            }
            let (size, mut chunk) = (self.read_size, self.buffers.take());
            let mut filled = 0;
            if size == FIRST_READ {
                (filled, self.ended) = cached::read(&self.file, &mut chunk, size);
            }
            if !self.ended && filled < size {
                let read = move |file: &File| fill(file, chunk, filled, size);
                chunk = self.call("read", context, read).await?;
                self.ended = chunk.len() < size;
            }
            self.read_size = self.largest_read.min(2 * size);
            Ok(if chunk.is_empty() { Next::End } else { Next::Chunk(self.buffers.share(chunk)) })
        })
    }

    fn offer_whole(&mut self, accept: &mut dyn FnMut(Vec<u8>) -> bool) -> Result<Option<u64>> {
        let mut bytes = Vec::new();
        let (count, is_whole) = cached::read(&self.file, &mut bytes, FIRST_READ);
        if is_whole && accept(bytes) {
            return Ok(Some(count as u64));
        }
        if count > 0 {
            let back = (&*self.file).seek_relative(-(count as i64));
            back.map_err(|cause| Error::system(&cause, "seek", &self.name))?;
        }
        Ok(None)
    }

    fn limit_chunks(&mut self, largest: usize) {
        self.largest_read = self.largest_read.min(largest);
    }
}

/// Gives fewer than `size` bytes only at the end.
fn fill(
    mut file: &File,
    mut chunk: Vec<u8>,
    mut filled: usize,
    size: usize,
) -> io::Result<Vec<u8>> {
    chunk.resize(size, 0);
    while filled < size {
        match file.read(&mut chunk[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause),
        }
    }
    chunk.truncate(filled);
    Ok(chunk)
}

impl Sink for FileEndpoint {
    fn write<'a>(&'a mut self, chunk: Chunk, context: &'a Context) -> BoxFuture<'a, Result<()>> {
        Box::pin(self.call("write", context, move |mut file| {
            reserve(file, chunk.len() as u64);
            file.write_all(&chunk)
        }))
    }
}

/// Allocates the blocks for a large write at the end of a file in one call. ext4 otherwise books them
/// one by one, which is a sixth of the write's time. Other file systems gain nothing, or stop
/// compressing. A failure is left for the write to report.
#[cfg(target_os = "linux")]
fn reserve(mut file: &File, size: u64) {
    use rustix::fs::{FallocateFlags, fallocate, fstatfs};

    const EXT4: rustix::fs::FsWord = 0xef53;
    const LARGE_WRITE: u64 = 256 * 1024;
    if size >= LARGE_WRITE
        && fstatfs(file).is_ok_and(|system| system.f_type == EXT4)
        && let (Ok(position), Ok(facts)) = (file.stream_position(), file.metadata())
        && position == facts.len()
    {
        fallocate(file, FallocateFlags::KEEP_SIZE, position, size).ok();
    }
}

#[cfg(not(target_os = "linux"))]
fn reserve(_: &File, _: u64) {}
