//! Work that a job shares with the pool's other threads.
//!
//! rayon's own `join` runs other jobs while it waits, so a long task could bury a short one for as
//! long as it lasts. Here the owner runs any subtask that no other thread has started, and so waits
//! only for those that are under way.

use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, Mutex};

use super::lock;
use crate::error::{Error, Result, catch_panic};

/// Holds the work until a thread claims it.
type Unclaimed = Mutex<Option<Box<dyn FnOnce() + Send>>>;

/// How many threads can run subtasks: those of the caller's pool, or else just the caller.
pub fn subtask_threads() -> usize {
    rayon::current_thread_index().map_or(1, |_| rayon::current_num_threads())
}

/// Work that any thread of the pool may do. Dropping it drops the work, unless that has started.
pub struct Subtask<T> {
    work: Arc<Unclaimed>,
    result: Receiver<Result<T>>,
}

impl<T: Send + 'static> Subtask<T> {
    /// Offers the work to the caller's pool.
    pub fn spawn(work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        let (sender, result) = sync_channel(1);
        let work = move || drop(sender.send(catch_panic(work)));
        let work: Arc<Unclaimed> = Arc::new(Mutex::new(Some(Box::new(work))));
        if subtask_threads() > 1 {
            let offer = Arc::downgrade(&work);
            rayon::spawn(move || {
                if let Some(work) = offer.upgrade() {
                    claim(&work);
                }
            });
        }
        Self { work, result }
    }

    /// Does the work on this thread unless it has been started, and tells whether it did.
    pub fn run_here(&self) -> bool {
        claim(&self.work)
    }

    /// Takes the result, if it is there.
    pub fn try_join(&self) -> Option<Result<T>> {
        self.result.try_recv().ok()
    }

    /// Does the work or waits for it, and takes the result.
    pub fn join(&self) -> Result<T> {
        self.run_here();
        self.result.recv().map_err(Error::internal)?
    }
}

fn claim(work: &Unclaimed) -> bool {
    let work = lock(work).take();
    work.map(|work| work()).is_some()
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;
    use crate::error::Kind;
    use crate::pool::{Pool, Settings};

    #[test]
    fn subtasks_run_at_once() {
        let pool = Pool::shared(Settings { threads: 3, niceness: 4 }).unwrap();
        let all_three = Arc::new(Barrier::new(3));
        let spawn = |index| {
            let all_three = Arc::clone(&all_three);
            Subtask::spawn(move || {
                all_three.wait();
                Ok(index * 2)
            })
        };
        let results = pool.0.install(|| {
            let subtasks = [0, 1, 2].map(spawn);
            subtasks.iter().any(Subtask::run_here);
            subtasks.map(|subtask| subtask.join())
        });
        assert_eq!(results, [Ok(0), Ok(2), Ok(4)]);
    }

    #[test]
    fn a_panic_is_an_error() {
        let subtask = Subtask::<()>::spawn(|| panic!("on purpose"));
        assert_eq!(subtask.join().unwrap_err().kind, Kind::Internal);
    }
}
