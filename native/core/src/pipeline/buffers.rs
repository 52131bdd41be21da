//! Reuse of buffers. The allocator gives large ones back to the system, and faulting their pages
//! in anew costs about as much as converting them.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Chunk;

/// The chunks that one part has sent, oldest first. They are let go in that order, so there are
/// never more than fit in the channels after it.
#[derive(Default)]
pub struct BufferPool(VecDeque<Chunk>);

impl BufferPool {
    /// A buffer that no later part holds any more, with its old content, or else a new one.
    pub fn take(&mut self) -> Vec<u8> {
        let Some(bytes) = self.0.front_mut().and_then(Arc::get_mut).map(std::mem::take) else {
            return Vec::new();
        };
        self.0.pop_front();
        bytes
    }

    /// Makes a chunk of a buffer, which `take` gives back once every other holder has dropped it.
    pub fn share(&mut self, bytes: Vec<u8>) -> Chunk {
        let chunk = Arc::new(bytes);
        self.0.push_back(Arc::clone(&chunk));
        chunk
    }
}
