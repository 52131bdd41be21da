//! A file as either end of a pipeline.

use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::{Chunk, Context, Next, Sink, Source, Spares};
use crate::error::{Error, Result};
use crate::pool::lower_current_thread;

/// Reads start small, so that a small file costs a small buffer, and double up to the largest.
const FIRST_READ: usize = 64 * 1024;
const LARGEST_READ: usize = 512 * 1024;

/// A file whose calls end in bounded time, so not a pipe or a terminal. It is read or written at
/// its own position.
pub struct FileEnd {
    file: Arc<File>,
    name: String,
    read_size: usize,
    largest_read: usize,
    ended: bool,
    spares: Spares,
}

impl FileEnd {
    /// Errors carry `name`.
    pub fn new(file: File, name: &str) -> Self {
        Self {
            file: Arc::new(file),
            name: name.into(),
            read_size: FIRST_READ,
            largest_read: LARGEST_READ,
            ended: false,
            spares: Spares::default(),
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

impl Source for FileEnd {
    fn read<'a>(&'a mut self, context: &'a Context) -> BoxFuture<'a, Result<Next>> {
        Box::pin(async move {
            if self.ended {
                return Ok(Next::End);
            }
            let (size, mut chunk) = (self.read_size, self.spares.take());
            let mut filled = 0;
            if size == FIRST_READ {
                (filled, self.ended) = read_cached(&self.file, &mut chunk);
            }
            if !self.ended && filled < size {
                let read = move |file: &File| fill(file, chunk, filled, size);
                chunk = self.call("read", context, read).await?;
                self.ended = chunk.len() < size;
            }
            self.read_size = self.largest_read.min(2 * size);
            Ok(if chunk.is_empty() { Next::End } else { Next::Chunk(self.spares.lend(chunk)) })
        })
    }

    fn limit_chunks(&mut self, largest: usize) {
        self.largest_read = self.largest_read.min(largest);
    }
}

/// Reads what the system has in memory of the first chunk, which spares a small file the trip to
/// another thread. Gives the count, and whether that was all of the file.
#[cfg(target_os = "linux")]
fn read_cached(file: &File, chunk: &mut Vec<u8>) -> (usize, bool) {
    use rustix::io::{ReadWriteFlags, preadv2};

    const STEP: usize = FIRST_READ / 4;
    const AT_POSITION: u64 = u64::MAX;
    let mut filled = 0;
    while filled < FIRST_READ {
        if chunk.len() <= filled {
            chunk.resize(filled + STEP, 0);
        }
        let slices = &mut [io::IoSliceMut::new(&mut chunk[filled..])];
        match preadv2(file, slices, AT_POSITION, ReadWriteFlags::NOWAIT) {
            // Some kernels give 0 for data that is not cached, so the size has to agree.
            Ok(0) => {
                chunk.truncate(filled);
                return (
                    filled,
                    file.metadata().is_ok_and(|facts| facts.len() == filled as u64 && filled > 0),
                );
            }
            Ok(count) => filled += count,
            Err(_) => break,
        }
    }
    (filled, false)
}

#[cfg(not(target_os = "linux"))]
fn read_cached(_: &File, _: &mut Vec<u8>) -> (usize, bool) {
    (0, false)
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

impl Sink for FileEnd {
    fn write<'a>(&'a mut self, chunk: Chunk, context: &'a Context) -> BoxFuture<'a, Result<()>> {
        Box::pin(self.call("write", context, move |mut file| file.write_all(&chunk)))
    }
}
