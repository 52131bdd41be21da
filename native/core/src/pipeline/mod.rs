//! Streams that run without JavaScript: a source, filters, and branches that each end in a sink.
//!
//! Every part works on a chunk of its own, so reading, converting and writing overlap. Short
//! channels join the parts, so the slowest sets the pace and memory stays flat. Filters run on the
//! CPU pool, and sources and sinks on tokio.
//!
//! A pipeline can be stopped short of the end. It then writes all that it has read and leaves the
//! filters unfinished, so that JavaScript or a later pipeline carries on from the same state.

mod buffers;
mod file;
mod run;
mod running;
mod runtime;

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use self::buffers::BufferPool;
pub use self::file::FileEndpoint;
pub use self::running::Pipelines;
pub use self::runtime::runtime;
use crate::args::Shared;
use crate::error::Result;
use crate::filter::Stage;
use crate::pool::Pool;

/// Bytes on their way. The branches share them.
pub type Chunk = Arc<Vec<u8>>;

/// What a [`Source`] has next.
pub enum Next {
    /// More data.
    Chunk(Chunk),
    /// There will be no more.
    End,
    /// [`Context::stop`] fired first, and nothing was taken.
    Stopped,
}

/// Where a pipeline's bytes come from.
pub trait Source: Send {
    /// A source that may wait for long, such as a socket, must also wait for [`Context::stop`].
    /// The future is always run to its end, so no data is lost with it.
    fn read<'a>(&'a mut self, context: &'a Context) -> BoxFuture<'a, Result<Next>>;

    /// If all of the data is short and can be had without waiting, offers it to `accept`. Gives its
    /// length if that took it, and otherwise leaves the source as it was.
    fn offer_whole(&mut self, _accept: &mut dyn FnMut(Vec<u8>) -> bool) -> Result<Option<u64>> {
        Ok(None)
    }

    /// Asks for chunks of at most this size, if the source has the choice.
    fn limit_chunks(&mut self, _largest: usize) {}
}

/// Where a pipeline's bytes go.
pub trait Sink: Send {
    /// Writes all of the chunk, or fails, and lets go of it soon. A sink that may wait for long
    /// must also wait for [`Context::abort`]. The future is always run to its end.
    fn write<'a>(&'a mut self, chunk: Chunk, context: &'a Context) -> BoxFuture<'a, Result<()>>;

    /// Called after the last chunk of a stream that is whole, and never after a stop or a failure.
    fn end<'a>(&'a mut self, _context: &'a Context) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { Ok(()) })
    }

    /// Whether [`Sink::write_whole`] is worth trying.
    fn takes_whole(&self) -> bool {
        false
    }

    /// Writes all of the data and ends it, without waiting. Gives `false` if it has done neither.
    fn write_whole(&mut self, _bytes: Vec<u8>) -> bool {
        false
    }

    /// The most that a source should read at once for this sink.
    fn largest_chunk(&self) -> usize {
        usize::MAX
    }
}

/// A pipeline as JavaScript describes it.
#[derive(Deserialize)]
pub struct Layout {
    source: Endpoint,
    stages: Vec<Shared<Stage>>,
    branches: Vec<BranchLayout>,
}

#[derive(Deserialize)]
struct BranchLayout {
    stages: Vec<Shared<Stage>>,
    sink: Endpoint,
}

/// A source or a sink as JavaScript describes it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Endpoint {
    /// An open file.
    File {
        /// Node's descriptor for it.
        descriptor: i32,
        /// What errors call it.
        name: String,
    },
    /// A socket, a request or a response.
    Socket {
        /// The number by which the network knows it.
        handle: u64,
    },
}

/// Opens the endpoints of a layout. A run drops them before it reports, so no descriptor waits for
/// the garbage collector.
pub trait Endpoints {
    /// Makes a source.
    fn source(&self, endpoint: Endpoint) -> Result<Box<dyn Source>>;

    /// Makes a sink.
    fn sink(&self, endpoint: Endpoint) -> Result<Box<dyn Sink>>;
}

/// What the parts of one run share.
pub struct Context {
    /// Fires when the run should read no more. An abort fires it too.
    pub stop: CancellationToken,
    /// Fires when the run has failed or is given up, and should write no more.
    pub abort: CancellationToken,
    /// The niceness for threads that copy file data, which is CPU work as well.
    niceness: u8,
    pool: Pool,
}

impl Context {
    fn new(pool: Pool, niceness: u8) -> Self {
        let abort = CancellationToken::new();
        Self { stop: abort.child_token(), abort, niceness, pool }
    }
}

/// The parts of a stream.
pub struct Pipeline {
    source: Box<dyn Source>,
    stages: Vec<Arc<Stage>>,
    branches: Vec<Branch>,
}

struct Branch {
    stages: Vec<Arc<Stage>>,
    sink: Box<dyn Sink>,
}

impl Pipeline {
    /// Opens the parts of a layout.
    pub fn open(layout: Layout, endpoints: &impl Endpoints) -> Result<Self> {
        let unwrap = |stages: Vec<Shared<Stage>>| stages.into_iter().map(|stage| stage.0).collect();
        let mut source = endpoints.source(layout.source)?;
        let branches = layout.branches.into_iter().map(|BranchLayout { stages, sink }| {
            Ok(Branch { stages: unwrap(stages), sink: endpoints.sink(sink)? })
        });
        let branches = branches.collect::<Result<Vec<_>>>()?;
        branches.iter().for_each(|branch| source.limit_chunks(branch.sink.largest_chunk()));
        Ok(Self { source, stages: unwrap(layout.stages), branches })
    }

    /// Does the whole run on this thread if that needs neither a filter nor a wait, as for a small
    /// cached file that becomes a response. Gives the bytes moved, or `None` if it has done nothing.
    fn run_at_once(&mut self) -> Result<Option<u64>> {
        match (&self.stages[..], &mut self.branches[..]) {
            ([], [Branch { stages, sink }]) if stages.is_empty() && sink.takes_whole() => {
                self.source.offer_whole(&mut |bytes| sink.write_whole(bytes))
            }
            _ => Ok(None),
        }
    }
}
