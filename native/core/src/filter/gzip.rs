//! Gzip on many threads.
//!
//! The input is cut into blocks of a fixed size. Each is deflated by itself, primed with the window
//! before it, and ends on a byte boundary, so the blocks join into one ordinary member. The bytes
//! depend on neither the chunks that came nor the number of threads.

use std::sync::Arc;

use flate2::{Compress, Compression, Crc, FlushCompress, Status};

use super::Filter;
use crate::error::{Error, Result};
use crate::pool::{share, sharers};
use crate::value::Args;

const BLOCK: usize = 128 * 1024;
/// How far back deflate can refer.
const WINDOW: usize = 32 * 1024;
/// Threads idle while the last blocks of a batch are done, so a batch has several for each.
const BLOCKS_PER_THREAD: usize = 8;
const MOST_BLOCKS: usize = 64;
/// Deflate, with no name, no time and an unknown system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255];

struct Gzip {
    level: Compression,
    /// `window` bytes that are already compressed, and then those that are not.
    held: Vec<u8>,
    window: usize,
    checksum: Crc,
}

/// Takes the level, from 0 to 9.
pub fn open(args: &mut Args) -> Result<Box<dyn Filter>> {
    let level = Compression::new(args.take()?);
    Ok(Box::new(Gzip { level, held: Vec::new(), window: 0, checksum: Crc::new() }))
}

impl Filter for Gzip {
    fn feed(&mut self, input: &[u8], output: &mut Vec<u8>) -> Result<usize> {
        self.held.try_reserve(input.len())?;
        self.held.extend_from_slice(input);
        let blocks = (self.held.len() - self.window) / BLOCK;
        if blocks >= (sharers() * BLOCKS_PER_THREAD).min(MOST_BLOCKS) {
            self.compress(blocks, false, output)?;
        }
        Ok(input.len())
    }

    fn finish(&mut self, output: &mut Vec<u8>) -> Result<()> {
        // The last block is the short one, even if that makes it empty.
        self.compress((self.held.len() - self.window) / BLOCK + 1, true, output)?;
        output.extend(self.checksum.sum().to_le_bytes());
        output.extend(self.checksum.amount().to_le_bytes());
        Ok(())
    }
}

impl Gzip {
    fn compress(&mut self, blocks: usize, ends: bool, output: &mut Vec<u8>) -> Result<()> {
        let (level, window) = (self.level, self.window);
        if window == 0 {
            output.extend(HEADER);
        }
        let held = Arc::new(std::mem::take(&mut self.held));
        let input = Arc::clone(&held);
        let deflated = share(blocks, move |index| {
            let (before, rest) = input.split_at(window + index * BLOCK);
            let block = &rest[..rest.len().min(BLOCK)];
            let mut checksum = Crc::new();
            checksum.update(block);
            let before = &before[before.len().saturating_sub(WINDOW)..];
            Ok((deflate(level, before, block, ends && index + 1 == blocks)?, checksum))
        })?;
        output.try_reserve(deflated.iter().map(|(bytes, _)| bytes.len()).sum())?;
        for (bytes, checksum) in deflated {
            output.extend_from_slice(&bytes);
            self.checksum.combine(&checksum);
        }
        if !ends {
            self.held = held[window + blocks * BLOCK - WINDOW..].to_vec();
            self.window = WINDOW;
        }
        Ok(())
    }
}

fn deflate(level: Compression, before: &[u8], block: &[u8], last: bool) -> Result<Vec<u8>> {
    let mut stream = Compress::new(level, false);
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
    Ok(output)
}
