//! Bytes to base64.

use base64::Engine;
use base64::engine::GeneralPurposeConfig;
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::filter::Filter;

struct Encoder<E> {
    engine: E,
    /// Less than a group of three bytes.
    held: Vec<u8>,
}

#[derive(Deserialize)]
pub struct Options {
    /// Whether to use the URL alphabet, which as in Node goes without padding.
    pub url: bool,
}

pub fn open(Options { url }: Options) -> Box<dyn Filter> {
    let engine = super::engine(url, GeneralPurposeConfig::new().with_encode_padding(!url));
    Box::new(Encoder { engine, held: Vec::new() })
}

impl<E: Engine> Encoder<E> {
    fn encode(&self, input: &[u8], output: &mut Vec<u8>) -> Result<()> {
        let (start, room) = (output.len(), input.len().div_ceil(3) * 4);
        output.try_reserve(room)?;
        output.resize(start + room, 0);
        let size =
            self.engine.encode_slice(input, &mut output[start..]).map_err(Error::internal)?;
        output.truncate(start + size);
        Ok(())
    }
}

impl<E: Engine> Filter for Encoder<E> {
    fn feed(&mut self, input: &[u8], output: &mut Vec<u8>) -> Result<usize> {
        let (head, rest) = input.split_at(input.len().min(3 - self.held.len()));
        self.held.extend_from_slice(head);
        if self.held.len() == 3 {
            let (groups, tail) = rest.split_at(rest.len() / 3 * 3);
            self.encode(&self.held, output)?;
            self.encode(groups, output)?;
            tail.clone_into(&mut self.held);
        }
        Ok(input.len())
    }

    fn finish(&mut self, output: &mut Vec<u8>) -> Result<()> {
        self.encode(&self.held, output)
    }
}
