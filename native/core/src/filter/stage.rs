//! A filter that tasks and pipelines take turns with.

use std::sync::Mutex;

use super::Filter;
use crate::error::{Error, Result};
use crate::pool::lock;

/// The most input for one step, which keeps a step to milliseconds.
const STEP: usize = 1024 * 1024;

/// A filter's state between chunks. Because it lives here, a stream can move between a pipeline
/// and JavaScript at any chunk. JavaScript lets one user at a time have it.
pub struct Stage(Mutex<State>);

enum State {
    Open(Box<dyn Filter>),
    /// The filter's memory is freed at once, and not when JavaScript's collector gets to it.
    Ended {
        digest: Option<Vec<u8>>,
    },
}

impl Stage {
    pub(super) fn new(filter: Box<dyn Filter>) -> Self {
        Self(Mutex::new(State::Open(filter)))
    }

    /// Does a bounded amount of work on the start of `input`, and gives how many bytes it took.
    pub fn step(&self, input: &[u8], output: &mut Vec<u8>) -> Result<usize> {
        let State::Open(filter) = &mut *lock(&self.0) else {
            return Err(Error::internal("a filter was fed after its end"));
        };
        filter.feed(&input[..input.len().min(STEP)], output)
    }

    /// Passes on what the filter can give without ending the stream.
    pub fn flush(&self, output: &mut Vec<u8>) -> Result<()> {
        match &mut *lock(&self.0) {
            State::Open(filter) => filter.flush(output),
            State::Ended { .. } => Ok(()),
        }
    }

    /// Ends the stream.
    pub fn finish(&self, output: &mut Vec<u8>) -> Result<()> {
        let mut state = lock(&self.0);
        if let State::Open(filter) = &mut *state {
            filter.finish(output)?;
            *state = State::Ended { digest: filter.digest() };
        }
        Ok(())
    }

    /// The [`Filter::digest`] of a stream that has ended.
    pub fn digest(&self) -> Option<Vec<u8>> {
        match &*lock(&self.0) {
            State::Open(_) => None,
            State::Ended { digest } => digest.clone(),
        }
    }

    /// Frees the filter, unless a thread is using it. It never waits.
    pub fn discard(&self) {
        if let Ok(mut state) = self.0.try_lock() {
            *state = State::Ended { digest: None };
        }
    }
}
