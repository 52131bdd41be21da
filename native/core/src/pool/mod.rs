//! The CPU threads, and the queue that feeds them.

mod cores;
mod priority;
mod queue;
mod subtask;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

pub use cores::{available_cores, cpu_quota};
pub use priority::{at_normal_priority, lower_current_thread, lower_worker_thread};
pub use queue::{Event, Job, Load, Queue, Work};
pub use subtask::{Subtask, subtask_threads};

use crate::error::{Error, Kind, Result, catch_panic};

/// How many threads a pool has, and how far they yield to others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The number of threads, at least 1.
    pub threads: usize,
    /// Their niceness, from 0 (normal) to 19 (lowest priority).
    pub niceness: u8,
}

/// A handle on running threads. They finish their work and exit once the last handle is dropped;
/// nothing ever joins them.
#[derive(Clone, Debug)]
pub struct Pool(Arc<rayon::ThreadPool>);

static POOLS: Mutex<Vec<(Settings, Weak<rayon::ThreadPool>)>> = Mutex::new(Vec::new());

impl Pool {
    /// The process's pool with these settings, started if need be.
    ///
    /// Sharing keeps an app that calls us from eight worker threads at one thread a core.
    pub fn shared(settings: Settings) -> Result<Self> {
        let mut pools = lock(&POOLS);
        pools.retain(|(_, pool)| pool.strong_count() > 0);
        let running = pools.iter().filter(|(other, _)| *other == settings);
        if let Some(pool) = running.filter_map(|(_, pool)| pool.upgrade()).next() {
            return Ok(Self(pool));
        }
        let pool = Arc::new(at_normal_priority(move || start_threads(settings))?);
        pools.push((settings, Arc::downgrade(&pool)));
        Ok(Self(pool))
    }

    /// The number of threads.
    pub fn threads(&self) -> usize {
        self.0.current_num_threads()
    }

    /// Runs `work` on a thread, in its turn among the jobs of every queue.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, outcome) = tokio::sync::oneshot::channel();
        self.0.spawn(move || drop(sender.send(catch_panic(work))));
        outcome.await.map_err(Error::internal)?
    }
}

fn start_threads(settings: Settings) -> Result<rayon::ThreadPool> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(settings.threads)
        .thread_name(|index| format!("nexus-cpu-{index}"))
        .start_handler(move |_| lower_current_thread(settings.niceness))
        // Jobs catch their own panics. Without a handler, any other would abort the process.
        .panic_handler(drop)
        .build()
        .map_err(|cause| {
            let message = format!("Could not start {} threads: {cause}", settings.threads);
            Error::new(Kind::NoResources, message)
        })
}

/// Locks a mutex, poisoned or not. No task's code runs under our locks, so what they guard is whole.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_settings_share_threads() {
        let settings = Settings { threads: 3, niceness: 7 };
        let first = Pool::shared(settings).unwrap();
        let second = Pool::shared(settings).unwrap();
        let other = Pool::shared(Settings { niceness: 8, ..settings }).unwrap();
        assert!(Arc::ptr_eq(&first.0, &second.0));
        assert!(!Arc::ptr_eq(&first.0, &other.0));
        assert_eq!(first.threads(), 3);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn only_the_pool_threads_are_niced() {
        let niceness = || rustix::process::getpriority_process(Some(rustix::thread::gettid()));
        let before = niceness();
        let pool = Pool::shared(Settings { threads: 1, niceness: 19 }).unwrap();
        assert_eq!(pool.0.install(niceness), Ok(19));
        assert_eq!(niceness(), before);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn threads_do_not_inherit_the_niceness_of_a_worker() {
        let niceness = || rustix::process::getpriority_process(Some(rustix::thread::gettid()));
        let worker = std::thread::spawn(move || {
            lower_worker_thread(19);
            let pool = Pool::shared(Settings { threads: 5, niceness: 0 }).unwrap();
            (niceness(), pool.0.install(niceness))
        });
        assert_eq!(worker.join().unwrap(), (Ok(19), niceness()));
    }
}
