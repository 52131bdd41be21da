//! The memory that all running resizes share.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::raster::out_of_memory;
use crate::cancel::Cancel;
use crate::error::{Error, Kind, Result};
use crate::pool::lock;

/// How often a waiting job looks whether it has been cancelled.
const POLL: Duration = Duration::from_millis(20);

/// Admits jobs in the order in which they come, so that small ones cannot starve a large one.
pub struct MemoryBudget {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    reserved: u64,
    tickets: u64,
    waiting: VecDeque<u64>,
}

/// Gives its bytes back when dropped.
pub struct Reservation<'a> {
    budget: &'a MemoryBudget,
    bytes: u64,
}

impl MemoryBudget {
    pub const fn new() -> Self {
        let state = State { reserved: 0, tickets: 0, waiting: VecDeque::new() };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    /// Waits until `bytes` fit under `limit` beside the running jobs. Those never wait for
    /// anything, so the wait ends.
    pub fn reserve(&self, bytes: u64, limit: u64, cancel: &Cancel) -> Result<Reservation<'_>> {
        if bytes > limit {
            let (needed, limit) = (bytes.div_ceil(1 << 20), limit >> 20);
            let message = format!(
                "Resizing this image needs {needed} MiB of memory, and the limit is {limit} MiB"
            );
            return Err(Error::new(Kind::TooLarge, message));
        }
        let mut state = lock(&self.state);
        let ticket = state.tickets;
        state.tickets += 1;
        state.waiting.push_back(ticket);
        let outcome = loop {
            if let Err(error) = cancel.check() {
                break Err(error);
            }
            let total = state.reserved + bytes;
            if state.waiting.front() == Some(&ticket) && total <= limit {
                if can_allocate(total) {
                    state.reserved = total;
                    break Ok(Reservation { budget: self, bytes });
                }
                if state.reserved == 0 {
                    break Err(out_of_memory());
                }
            }
            (state, _) =
                self.changed.wait_timeout(state, POLL).unwrap_or_else(PoisonError::into_inner);
        };
        state.waiting.retain(|&other| other != ticket);
        self.changed.notify_all();
        outcome
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        lock(&self.budget.state).reserved -= self.bytes;
        self.budget.changed.notify_all();
    }
}

/// Whether the system would grant so much, as under `ulimit -v` it may not. Some codecs abort the
/// process when an allocation fails, so this asks first. It touches no page.
fn can_allocate(bytes: u64) -> bool {
    let mut trial = Vec::<u8>::new();
    let granted = usize::try_from(bytes).is_ok_and(|bytes| trial.try_reserve_exact(bytes).is_ok());
    std::hint::black_box(&mut trial);
    granted
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering};
    use std::thread;

    use super::*;

    #[test]
    fn reservations_never_add_up_to_more_than_the_limit() {
        let (budget, held) = (&MemoryBudget::new(), &AtomicU64::new(0));
        thread::scope(|scope| {
            for bytes in [10, 40, 60, 100] {
                scope.spawn(move || {
                    for _ in 0..50 {
                        let _reservation = budget.reserve(bytes, 100, &Cancel::default()).unwrap();
                        assert!(held.fetch_add(bytes, Ordering::SeqCst) + bytes <= 100);
                        thread::yield_now();
                        held.fetch_sub(bytes, Ordering::SeqCst);
                    }
                });
            }
        });
        assert_eq!(lock(&budget.state).reserved, 0);
    }

    #[test]
    fn a_cancelled_job_gives_up_its_place() {
        let (budget, cancel) = (MemoryBudget::new(), Cancel::default());
        let _running = budget.reserve(60, 100, &cancel).unwrap();
        thread::scope(|scope| {
            let waiter = scope.spawn(|| budget.reserve(60, 100, &cancel).err());
            while lock(&budget.state).waiting.is_empty() {
                thread::yield_now();
            }
            cancel.cancel();
            assert_eq!(waiter.join().unwrap().unwrap().kind, Kind::Cancelled);
        });
        assert!(budget.reserve(40, 100, &Cancel::default()).is_ok());
    }

    #[test]
    fn what_can_never_fit_is_refused() {
        let refusal = |bytes, limit| {
            MemoryBudget::new()
                .reserve(bytes, limit, &Cancel::default())
                .err()
                .map(|error| error.kind)
        };
        assert_eq!(refusal(101, 100), Some(Kind::TooLarge));
        assert_eq!(refusal(1 << 62, u64::MAX), Some(Kind::NoResources));
    }
}
