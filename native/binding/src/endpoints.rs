//! Opens the sources and sinks that JavaScript has described.

use nexus_core::error::Result;
use nexus_core::net::Network;
use nexus_core::pipeline::{Endpoint, Endpoints, Sink, Source};

use crate::file;

/// Finds files by Node's descriptors, and sockets in an environment's network.
pub struct NodeEndpoints<'a>(pub &'a Network);

impl Endpoints for NodeEndpoints<'_> {
    fn source(&self, endpoint: Endpoint) -> Result<Box<dyn Source>> {
        match endpoint {
            Endpoint::File { descriptor, name } => Ok(Box::new(file::endpoint(descriptor, &name)?)),
            Endpoint::Socket { handle } => self.0.source(handle),
        }
    }

    fn sink(&self, endpoint: Endpoint) -> Result<Box<dyn Sink>> {
        match endpoint {
            Endpoint::File { descriptor, name } => Ok(Box::new(file::endpoint(descriptor, &name)?)),
            Endpoint::Socket { handle } => self.0.sink(handle),
        }
    }
}
