//! The ends of a pipeline, as JavaScript describes them.

use nexus_core::error::Result;
use nexus_core::net::Network;
use nexus_core::pipeline::{Ends, Sink, Source};
use nexus_core::value::Args;

use crate::file;

/// Reads `[descriptor, name]` as a file, which has to be open, and `[number]` as the network's.
pub struct Described<'a>(pub &'a Network);

impl Ends for Described<'_> {
    fn source(&self, mut description: Args) -> Result<Box<dyn Source>> {
        match (description.take::<u64>()?, description.take::<Option<String>>()?) {
            (descriptor, Some(name)) => Ok(Box::new(file::end(descriptor as i32, &name)?)),
            (number, None) => self.0.source(number),
        }
    }

    fn sink(&self, mut description: Args) -> Result<Box<dyn Sink>> {
        match (description.take::<u64>()?, description.take::<Option<String>>()?) {
            (descriptor, Some(name)) => Ok(Box::new(file::end(descriptor as i32, &name)?)),
            (number, None) => self.0.sink(number),
        }
    }
}
