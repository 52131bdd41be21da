//! Streams that run without JavaScript: a source, filters, and branches that each end in a sink.
//!
//! Every part works on a chunk of its own, so reading, converting and writing overlap. Short
//! channels join the parts, so the slowest sets the pace and memory stays flat. Filters run on the
//! CPU pool and ends on tokio.
//!
//! A pipeline can be stopped short of the end. It then writes all that it has read and leaves the
//! filters unfinished, so that JavaScript or a later pipeline carries on from the same state.

mod file;
mod flow;
mod runs;
mod runtime;
mod spares;

use std::sync::Arc;

use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;

pub use self::file::FileEnd;
pub use self::runs::Runs;
pub use self::runtime::runtime;
pub use self::spares::Spares;
use crate::error::Result;
use crate::filter::Stage;
use crate::pool::Pool;
use crate::value::Args;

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

    /// The most that a source should read at once for this sink.
    fn largest_chunk(&self) -> usize {
        usize::MAX
    }
}

/// Makes the ends that a layout describes. A run drops them before it reports, so no descriptor waits
/// for the garbage collector.
pub trait Ends {
    /// Makes a source.
    fn source(&self, description: Args) -> Result<Box<dyn Source>>;

    /// Makes a sink.
    fn sink(&self, description: Args) -> Result<Box<dyn Sink>>;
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
    /// Reads `[source, [stage, …], [[[stage, …], sink], …]]`.
    pub fn read(mut args: Args, ends: &impl Ends) -> Result<Self> {
        let mut source = ends.source(args.take()?)?;
        let stages = args.take()?;
        let branches = args
            .take::<Vec<Args>>()?
            .into_iter()
            .map(|mut args| Ok(Branch { stages: args.take()?, sink: ends.sink(args.take()?)? }));
        let branches = branches.collect::<Result<Vec<_>>>()?;
        branches.iter().for_each(|branch| source.limit_chunks(branch.sink.largest_chunk()));
        Ok(Self { source, stages, branches })
    }
}
