//! One owner's jobs, waiting for a pool's threads.
//!
//! A closure handed to rayon cannot be taken back, so jobs wait here and rayon gets only tickets,
//! each good for the oldest job. Cancelling a job thus frees its input at once.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::{Pool, lock};
use crate::cancel::Cancel;
use crate::error::{Result, catch_panic};
use crate::value::Value;

/// A task with its input.
pub type Work = Box<dyn FnOnce(&Cancel) -> Result<Value> + Send>;

/// Work to run on the pool.
pub struct Job {
    /// Names the job in events. Lower ids run first.
    pub id: u64,
    /// The work.
    pub work: Work,
    /// Whether to send [`Event::Started`].
    pub announce_start: bool,
}

/// What a job, a pipeline or a socket reports to JavaScript.
#[derive(Debug)]
pub enum Event {
    /// A thread took the job up.
    Started {
        /// The job.
        id: u64,
    },
    /// A pipeline has come this far.
    Progress {
        /// The pipeline.
        id: u64,
        /// The bytes that it has read.
        bytes: u64,
    },
    /// A listening socket has an event, which mostly means a new connection or request.
    Listener {
        /// The listener.
        id: u64,
        /// What happened.
        result: Result<Value>,
    },
    /// The job ended. Every job that started sends this once.
    Finished {
        /// The job.
        id: u64,
        /// Its outcome.
        result: Result<Value>,
        /// Its time in the queue.
        waited: Duration,
        /// Its time on a thread.
        ran: Duration,
    },
}

/// How busy a queue is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Load {
    /// Jobs on a thread.
    pub running: usize,
    /// Jobs waiting for one.
    pub queued: usize,
    /// How long the oldest of those has waited.
    pub longest_wait: Duration,
}

#[derive(Default)]
struct State {
    waiting: BTreeMap<u64, (Job, Instant)>,
    running: Vec<(u64, Cancel)>,
    /// Tickets that rayon holds. Never fewer than `waiting.len()`, so every job gets a thread.
    tickets: usize,
}

/// A first-in, first-out queue whose jobs can be cancelled.
pub struct Queue {
    state: Mutex<State>,
    report: Box<dyn Fn(Event) + Send + Sync>,
}

impl Queue {
    /// Makes a queue that passes its events to `report`.
    pub fn new(report: impl Fn(Event) + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self { state: Mutex::default(), report: Box::new(report) })
    }

    /// Adds a job.
    pub fn submit(self: &Arc<Self>, pool: &Pool, job: Job) {
        let now = Instant::now();
        let mut state = lock(&self.state);
        state.waiting.insert(job.id, (job, now));
        // Cancelled jobs leave tickets behind. Using those up keeps an abort storm from growing
        // rayon's queue.
        if state.tickets >= state.waiting.len() {
            return;
        }
        state.tickets += 1;
        drop(state);
        let queue = Arc::clone(self);
        pool.0.spawn(move || queue.run_oldest());
    }

    /// Drops a waiting job, which then sends no event, or asks a running one to stop.
    pub fn cancel(&self, id: u64) {
        let mut state = lock(&self.state);
        if state.waiting.remove(&id).is_none() {
            state.running.iter().filter(|job| job.0 == id).for_each(|job| job.1.cancel());
        }
    }

    /// Cancels every job.
    pub fn cancel_all(&self) {
        let mut state = lock(&self.state);
        state.waiting.clear();
        state.running.iter().for_each(|job| job.1.cancel());
    }

    /// How busy the queue is now.
    pub fn load(&self) -> Load {
        let state = lock(&self.state);
        let oldest = state.waiting.values().next();
        Load {
            running: state.running.len(),
            queued: state.waiting.len(),
            longest_wait: oldest.map_or(Duration::ZERO, |(_, since)| since.elapsed()),
        }
    }

    fn run_oldest(&self) {
        let cancel = Cancel::default();
        let mut state = lock(&self.state);
        state.tickets -= 1;
        let Some((id, (job, submitted))) = state.waiting.pop_first() else { return };
        state.running.push((id, cancel.clone()));
        drop(state);

        if job.announce_start {
            (self.report)(Event::Started { id });
        }
        let started = Instant::now();
        let result = catch_panic(|| (job.work)(&cancel));
        let ran = started.elapsed();
        lock(&self.state).running.retain(|job| job.0 != id);
        (self.report)(Event::Finished { id, result, waited: started - submitted, ran });
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Receiver, channel};

    use super::*;
    use crate::error::Kind;
    use crate::pool::Settings;

    type Run = fn(&Cancel) -> Result<Value>;

    const NOTHING: Run = |_| Ok(Value::Nothing);
    const UNTIL_CANCELLED: Run = |cancel| loop {
        cancel.check()?;
        std::thread::yield_now();
    };

    struct Rig(Pool, Arc<Queue>, Receiver<Event>);

    impl Rig {
        /// Tests pass different `niceness` values, so that each has a thread of its own.
        fn new(niceness: u8) -> Self {
            let (sender, events) = channel();
            let queue = Queue::new(move |event| drop(sender.send(event)));
            Self(Pool::shared(Settings { threads: 1, niceness }).unwrap(), queue, events)
        }

        fn submit(&self, id: u64, run: Run, announce_start: bool) {
            self.1.submit(&self.0, Job { id, work: Box::new(run), announce_start });
        }

        fn block(&self) {
            self.submit(0, UNTIL_CANCELLED, true);
            assert!(matches!(self.2.recv().unwrap(), Event::Started { id: 0 }));
        }

        fn finished(&self) -> (u64, Option<Kind>) {
            match self.2.recv().unwrap() {
                Event::Finished { id, result, .. } => (id, result.err().map(|error| error.kind)),
                event => panic!("unexpected {event:?}"),
            }
        }
    }

    #[test]
    fn a_panic_fails_one_job() {
        let rig = Rig::new(1);
        rig.submit(1, |_| panic!("on purpose"), false);
        rig.submit(2, NOTHING, false);
        assert_eq!([rig.finished(), rig.finished()], [(1, Some(Kind::Internal)), (2, None)]);
    }

    #[test]
    fn cancelling_drops_a_waiting_job_and_stops_a_running_one() {
        let rig = Rig::new(2);
        rig.block();
        (1..=3).for_each(|id| rig.submit(id, NOTHING, false));
        rig.1.cancel(2);
        assert_eq!((rig.1.load().running, rig.1.load().queued), (1, 2));
        rig.1.cancel(0);
        let events = [rig.finished(), rig.finished(), rig.finished()];
        assert_eq!(events, [(0, Some(Kind::Cancelled)), (1, None), (3, None)]);
    }

    #[test]
    fn an_abort_storm_leaves_nothing_behind() {
        let rig = Rig::new(3);
        rig.block();
        for id in 1..10_000 {
            rig.submit(id, NOTHING, false);
            rig.1.cancel(id);
        }
        assert_eq!((rig.1.load().queued, lock(&rig.1.state).tickets), (0, 1));
        rig.1.cancel_all();
        assert_eq!(rig.finished(), (0, Some(Kind::Cancelled)));
    }
}
