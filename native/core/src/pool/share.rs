//! Sharing one job's work with the pool's other threads.
//!
//! rayon's own `join` runs other jobs while it waits, so a long task could bury a short one for as
//! long as it lasts. Here the caller waits only for pieces that another thread is working on.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};

use crate::error::{Error, Result, catch_panic};

/// How many threads [`share`] can use: those of the caller's pool, or else just the caller.
pub fn sharers() -> usize {
    rayon::current_thread_index().map_or(1, |_| rayon::current_num_threads())
}

/// Calls `work` with every index below `count`, and gives the results in order.
pub fn share<T: Send + 'static>(
    count: usize,
    work: impl Fn(usize) -> Result<T> + Send + Sync + 'static,
) -> Result<Vec<T>> {
    let (sender, results) = mpsc::channel();
    let next = AtomicUsize::new(0);
    let help = Arc::new(move || {
        let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for index in claims.take_while(|&index| index < count) {
            // The caller listens until it has every result.
            let _ = sender.send((index, catch_panic(|| work(index))));
        }
    });
    for _ in 1..sharers().min(count) {
        let help = Arc::clone(&help);
        rayon::spawn(move || help());
    }
    help();
    let mut results: Vec<_> = results.iter().take(count).collect();
    if results.len() < count {
        return Err(Error::internal("shared work was lost"));
    }
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;
    use crate::error::Kind;
    use crate::pool::{Pool, Settings};

    #[test]
    fn pieces_run_at_once_and_come_back_in_order() {
        let pool = Pool::shared(Settings { threads: 3, niceness: 4 }).unwrap();
        let all_three = Barrier::new(3);
        let work = move |index| {
            all_three.wait();
            Ok(index * 2)
        };
        assert_eq!(pool.0.install(|| share(6, work)), Ok(vec![0, 2, 4, 6, 8, 10]));
    }

    #[test]
    fn a_panic_fails_the_whole() {
        let result = share(3, |index| if index == 1 { panic!("on purpose") } else { Ok(()) });
        assert_eq!(result.unwrap_err().kind, Kind::Internal);
    }
}
