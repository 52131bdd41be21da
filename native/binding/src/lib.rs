//! The N-API face of `nexus-core`. It converts values and carries events back; the logic is in the
//! core, and promises and errors are made in JavaScript.

mod args;
mod completion;
mod endpoints;
pub mod file;
mod results;

use std::sync::Arc;

use napi::bindgen_prelude::{Array, Float64ArraySlice, Function, Uint8ArraySlice, Unknown};
use napi::{Env, Result};
use napi_derive::napi;
use nexus_core::cancel::Cancel;
use nexus_core::error::{Error, catch_panic};
use nexus_core::net::Network;
use nexus_core::pipeline::{Pipeline, Pipelines};
use nexus_core::pool::{self, Job, Pool, Queue, Settings};
use nexus_core::task::Task;
use nexus_core::value::Value;

use crate::completion::Channel;
use crate::endpoints::NodeEndpoints;
use crate::results::Failure;

/// The cores that this process may use.
#[napi(catch_unwind)]
pub fn available_cores() -> u32 {
    pool::available_cores() as u32
}

/// The whole cores that a cgroup's CPU quota allows, or null unless they are fewer than those of the
/// affinity mask.
#[napi(catch_unwind)]
pub fn cpu_quota() -> Option<u32> {
    pool::cpu_quota().map(|cores| cores as u32)
}

/// Gives the calling thread the priority of a pool thread. Rust's own threads never inherit it.
#[napi(catch_unwind)]
pub fn lower_priority(niceness: u8) {
    pool::lower_worker_thread(niceness);
}

/// Runs a task on the calling thread. Gives `[true, value]` or `[false, failure]`.
#[napi(catch_unwind)]
pub fn run_here<'env>(
    env: &'env Env,
    name: Unknown,
    args: Unknown,
) -> Result<(bool, Unknown<'env>)> {
    let result = catch_panic(|| args::read_variant::<Task>(name, args)?.run(&Cancel::default()));
    results::outcome(env, result)
}

/// One JavaScript environment's way to the pool and back.
#[napi]
pub struct Dispatcher {
    channel: Arc<Channel>,
    queue: Arc<Queue>,
    pipelines: Arc<Pipelines>,
    network: Network,
    pool: Option<Pool>,
}

#[napi]
impl Dispatcher {
    /// `wake` is called when there is something to drain. It must not throw.
    #[napi(constructor, catch_unwind)]
    pub fn new(env: &Env, wake: Function<(), ()>) -> Result<Self> {
        let channel = Channel::open(env, &wake)?;
        let sender = Arc::clone(&channel);
        let queue = Queue::new(move |event| sender.send(event));
        env.add_env_cleanup_hook(Arc::clone(&queue), |queue| queue.cancel_all())?;
        let sender = Arc::clone(&channel);
        let pipelines = Pipelines::new(move |event| sender.send(event));
        env.add_env_cleanup_hook(Arc::clone(&pipelines), |pipelines| pipelines.abort_all())?;
        let sender = Arc::clone(&channel);
        let network = Network::new(move |event| sender.send(event));
        env.add_env_cleanup_hook(network.clone(), |network| network.shut_down())?;
        Ok(Self { channel, queue, pipelines, network, pool: None })
    }

    /// Starts the threads, or joins those that run with these settings. Gives any error.
    #[napi(catch_unwind)]
    pub fn start(&mut self, threads: u32, niceness: u8) -> Option<Failure> {
        let pool = Pool::shared(Settings { threads: threads as usize, niceness });
        pool.map(|pool| self.pool = Some(pool)).err().map(Failure::from)
    }

    /// Lets go of the threads. Jobs already submitted still run.
    #[napi(catch_unwind)]
    pub fn stop(&mut self) {
        self.pool = None;
    }

    /// Copies the arguments and queues a job. Gives any error.
    #[napi(catch_unwind)]
    pub fn submit(
        &self,
        id: i64,
        name: Unknown,
        args: Unknown,
        announce_start: bool,
    ) -> Option<Failure> {
        let submit = || {
            let task: Task = args::read_variant(name, args)?;
            let work = Box::new(|cancel: &Cancel| task.run(cancel));
            self.queue.submit(self.pool()?, Job { id: id as u64, work, announce_start });
            Ok::<_, Error>(())
        };
        submit().err().map(Failure::from)
    }

    /// Drops a queued job, or asks a running one to stop.
    #[napi(catch_unwind)]
    pub fn cancel(&self, id: i64) {
        self.queue.cancel(id as u64);
    }

    /// Starts a pipeline. Gives null if its outcome will come as an event, and otherwise
    /// `[true, summary]` or `[false, failure]`.
    #[napi(catch_unwind)]
    pub fn run_pipeline<'env>(
        &self,
        env: &'env Env,
        id: i64,
        layout: Unknown,
        niceness: u8,
    ) -> Result<Option<(bool, Unknown<'env>)>> {
        let result = catch_panic(|| {
            let pipeline = Pipeline::open(args::read(layout)?, &NodeEndpoints(&self.network))?;
            self.pipelines.start(id as u64, pipeline, self.pool()?.clone(), niceness)
        });
        result.transpose().map(|result| results::outcome(env, result)).transpose()
    }

    /// Makes a pipeline read no more. Unless it is aborted, it still writes what it has read.
    #[napi(catch_unwind)]
    pub fn stop_pipeline(&self, id: i64, abort: bool) {
        self.pipelines.stop(id as u64, abort);
    }

    /// Makes a [`Call`](nexus_core::net::Call) on the network. Gives `[true, value]`, `[false, failure]`, or
    /// null for a success with no value, which is far cheaper.
    #[napi(catch_unwind)]
    pub fn network<'env>(
        &self,
        env: &'env Env,
        name: Unknown,
        args: Unknown,
    ) -> Result<Option<(bool, Unknown<'env>)>> {
        let result = catch_panic(|| self.network.call(args::read_variant(name, args)?));
        if matches!(result, Ok(Value::Nothing)) {
            Ok(None)
        } else {
            results::outcome(env, result).map(Some)
        }
    }

    /// Writes what a TCP socket takes at once, with no copy and no other thread. Gives the count.
    #[napi(catch_unwind)]
    pub fn try_write(&self, handle: i64, bytes: Uint8ArraySlice) -> f64 {
        self.network.try_write(handle as u64, &bytes) as f64
    }

    /// Gives `[running, queued, longest wait in milliseconds]`.
    #[napi(catch_unwind)]
    pub fn load(&self) -> (u32, u32, f64) {
        let load = self.queue.load();
        (load.running as u32, load.queued as u32, results::milliseconds(load.longest_wait))
    }

    /// Takes a batch of events: see [`Channel::drain`].
    #[napi(catch_unwind)]
    pub fn drain<'env>(&self, env: &'env Env, mut rows: Float64ArraySlice) -> Result<Array<'env>> {
        // SAFETY: `lib/native/channel.js` owns this array and shares it with no thread, and no
        // JavaScript runs before this call returns.
        self.channel.drain(env, unsafe { rows.as_mut() })
    }

    /// Sets whether the channel keeps the event loop alive.
    #[napi(catch_unwind)]
    pub fn keep_alive(&self, env: &Env, alive: bool) -> Result<()> {
        self.channel.keep_alive(env, alive)
    }
}

impl Dispatcher {
    fn pool(&self) -> nexus_core::error::Result<&Pool> {
        self.pool.as_ref().ok_or_else(|| Error::internal("the pool is stopped"))
    }
}
