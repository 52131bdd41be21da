//! Thread priority.
//!
//! A new thread inherits the niceness of the thread that starts it, and cannot get its priority back
//! without privileges. So before the first JavaScript worker lowers itself, it leaves a spawner thread
//! behind at the process's own priority, and all of our threads are started from there.

use std::sync::OnceLock;
use std::sync::mpsc::{Sender, channel};

use crate::error::{Error, Result, catch_panic};

type Request = Box<dyn FnOnce() + Send>;

/// Holds `None` if the system refused the thread.
static SPAWNER: OnceLock<Option<Sender<Request>>> = OnceLock::new();

/// Lowers the priority of a thread that may go on to start our shared threads.
pub fn lower_worker_thread(niceness: u8) {
    if niceness > 0 {
        SPAWNER.get_or_init(start_spawner);
        lower_current_thread(niceness);
    }
}

fn start_spawner() -> Option<Sender<Request>> {
    let (sender, requests) = channel::<Request>();
    let serve = move || requests.into_iter().for_each(|request| request());
    std::thread::Builder::new().name("nexus-spawner".into()).spawn(serve).ok().map(|_| sender)
}

/// Runs `start` on a thread that has the process's own priority, and waits for its result.
pub fn at_normal_priority<T: Send + 'static>(
    start: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let Some(Some(spawner)) = SPAWNER.get() else { return catch_panic(start) };
    let (sender, outcome) = channel();
    let request = Box::new(move || drop(sender.send(catch_panic(start))));
    spawner.send(request).map_err(Error::internal)?;
    outcome.recv().map_err(Error::internal)?
}

/// Gives the calling thread this niceness, unless it is nicer already. A failure is harmless.
#[cfg(target_os = "linux")]
pub fn lower_current_thread(niceness: u8) {
    use rustix::process::{getpriority_process, setpriority_process};

    // Linux keeps niceness per thread, and takes a thread id where POSIX has a process id.
    let thread = Some(rustix::thread::gettid());
    let wanted = i32::from(niceness);
    if getpriority_process(thread).is_ok_and(|current| current < wanted) {
        let _ = setpriority_process(thread, wanted);
    }
}

/// Gives the calling thread the system's lowest priority, unless `niceness` is 0.
#[cfg(not(target_os = "linux"))]
pub fn lower_current_thread(niceness: u8) {
    if niceness > 0 {
        let _ = thread_priority::set_current_thread_priority(thread_priority::ThreadPriority::Min);
    }
}
