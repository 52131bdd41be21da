//! Gzip on many threads.
//!
//! The input is cut into blocks of a fixed size. Each is deflated by itself, primed with the window
//! before it, and ends on a byte boundary, so the blocks join into one ordinary member. Unless the
//! filter is flushed, the bytes depend on neither the chunks that came nor the number of threads.
//!
//! A block starts as soon as it is full, and may still be under way when `feed` returns. So small
//! chunks use every thread too, and a stream whose reader has stalled holds a block a thread at most.

use std::cell::Cell;
use std::collections::VecDeque;

use flate2::{Compress, Compression, Crc, FlushCompress, Status};
use serde::Deserialize;

use super::Filter;
use crate::error::{Error, Result};
use crate::pool::{Subtask, subtask_threads};

const BLOCK: usize = 128 * 1024;
/// Input that is shorter than this gets no room for a whole block.
const SHORT: usize = 4 * 1024;
/// How far back deflate can refer.
const WINDOW: usize = 32 * 1024;
/// The most blocks that stay under way between two calls, however many threads there are.
const MOST_PENDING: usize = 16;
/// A stream may have one more block under way for each time that its reader has taken this many. So
/// a reader that takes no more than fits in a socket's buffers never makes it hold much.
const BLOCKS_PER_STEP: usize = 24;
/// Deflate, with no name, no time and an unknown system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255];

#[derive(Deserialize)]
pub struct Options {
    /// From 0 to 9.
    pub level: u32,
    /// Whether to flush after each chunk.
    pub flush: bool,
}

struct Gzip {
    options: Options,
    /// `window` bytes that earlier blocks have had, and then the start of the next block.
    input: Vec<u8>,
    window: usize,
    /// The deflated blocks with their checksums, oldest first.
    pending: VecDeque<Subtask<(Vec<u8>, Crc)>>,
    checksum: Crc,
    blocks_done: usize,
}

pub fn open(options: Options) -> Box<dyn Filter> {
    Box::new(Gzip {
        options,
        input: Vec::new(),
        window: 0,
        pending: VecDeque::new(),
        checksum: Crc::new(),
        blocks_done: 0,
    })
}

impl Filter for Gzip {
    fn feed(&mut self, input: &[u8], output: &mut Vec<u8>) -> Result<usize> {
        let mut rest = input;
        while !rest.is_empty() {
            let room = self.window + BLOCK - self.input.len();
            let (taken, after) = rest.split_at(room.min(rest.len()));
            // Growing by steps would leave the allocator holes, but a short event needs no block.
            let is_short = self.input.len() - self.window + taken.len() < SHORT;
            self.input.try_reserve_exact(if is_short { taken.len() } else { room })?;
            self.input.extend_from_slice(taken);
            if taken.len() == room {
                self.start_block(false);
            }
            rest = after;
        }
        match subtask_threads() {
            _ if self.options.flush => self.flush(output)?,
            1 => self.collect(0, output)?,
            threads => {
                let earned = 1 + self.blocks_done / BLOCKS_PER_STEP;
                self.collect(earned.min(threads).min(MOST_PENDING), output)?;
            }
        }
        Ok(input.len())
    }

    fn flush(&mut self, output: &mut Vec<u8>) -> Result<()> {
        if self.input.len() > self.window {
            self.start_block(false);
        }
        self.collect(0, output)
    }

    fn finish(&mut self, output: &mut Vec<u8>) -> Result<()> {
        // The last block is the short one, even if that makes it empty.
        self.start_block(true);
        self.collect(0, output)?;
        output.extend(self.checksum.sum().to_le_bytes());
        output.extend(self.checksum.amount().to_le_bytes());
        Ok(())
    }
}

impl Gzip {
    fn start_block(&mut self, last: bool) {
        let next = self.input[self.input.len().saturating_sub(WINDOW)..].to_vec();
        let window = std::mem::replace(&mut self.window, next.len());
        let input = std::mem::replace(&mut self.input, next);
        let level = Compression::new(self.options.level);
        self.pending.push_back(Subtask::spawn(move || {
            let (before, block) = input.split_at(window);
            let mut checksum = Crc::new();
            checksum.update(block);
            Ok((deflate(level, before, block, last)?, checksum))
        }));
    }

    /// Appends the blocks that are done, and works or waits until `most` at most are left.
    fn collect(&mut self, most: usize, output: &mut Vec<u8>) -> Result<()> {
        while let Some(oldest) = self.pending.front() {
            let (bytes, checksum) = match oldest.try_join() {
                Some(result) => result?,
                None if self.pending.len() <= most => break,
                None if self.pending.iter().any(Subtask::run_here) => continue,
                None => oldest.join()?,
            };
            self.pending.pop_front();
            output.try_reserve(HEADER.len() + bytes.len())?;
            if self.blocks_done == 0 {
                output.extend(HEADER);
            }
            self.blocks_done += 1;
            output.extend_from_slice(&bytes);
            self.checksum.combine(&checksum);
        }
        Ok(())
    }
}

thread_local! {
    /// Making a compressor for each block would leave megabytes of holes in each thread's heap.
    static COMPRESSOR: Cell<Option<(Compression, Compress)>> = const { Cell::new(None) };
}

/// Gives this thread's compressor, in a state that owes nothing to its earlier work.
fn compressor(level: Compression) -> Result<Compress> {
    static ZEROS: [u8; 2 * WINDOW] = [0; 2 * WINDOW];

    let Some((_, mut stream)) = COMPRESSOR.take().filter(|(other, _)| *other == level) else {
        return Ok(Compress::new(level, false));
    };
    // A reset leaves the old bytes in the window, and hashing looks a little past the new ones. The
    // output would be valid, but would differ from run to run.
    stream.reset();
    stream.compress(&ZEROS, &mut [0; 1024], FlushCompress::Sync).map_err(Error::internal)?;
    stream.reset();
    Ok(stream)
}

fn deflate(level: Compression, before: &[u8], block: &[u8], last: bool) -> Result<Vec<u8>> {
    let mut stream = compressor(level)?;
    if !before.is_empty() {
        stream.set_dictionary(before).map_err(Error::internal)?;
    }
    // At its worst, level 1 spends nine bits on a byte.
    let mut output = Vec::new();
    output.try_reserve_exact(block.len() + block.len() / 4 + 64)?;
    let flush = if last { FlushCompress::Finish } else { FlushCompress::Sync };
    let status = stream.compress_vec(block, &mut output, flush).map_err(Error::internal)?;
    if output.len() == output.capacity() || last != (status == Status::StreamEnd) {
        return Err(Error::internal("a deflated block outgrew its bound"));
    }
    COMPRESSOR.set(Some((level, stream)));
    Ok(output)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(12))]

        #[test]
        fn a_used_compressor_gives_what_a_new_one_does(
            level in 0..=9u32,
            start in 0..100_000usize,
            window in prop_oneof![Just(WINDOW), 0..WINDOW],
            size in prop_oneof![0..100usize, 0..=BLOCK],
        ) {
            let text = (start..).flat_map(|n| (n % 977).to_string().into_bytes());
            let text: Vec<u8> = text.take(WINDOW + BLOCK + 1).collect();
            let (level, (before, rest)) = (Compression::new(level), text.split_at(window));
            COMPRESSOR.take();
            let first = deflate(level, before, &rest[..size], false);
            deflate(level, &[], &text[1..70_000], true).unwrap();
            prop_assert!(deflate(level, before, &rest[..size], false) == first);
        }
    }
}
