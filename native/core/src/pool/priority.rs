//! Thread priority. Failing to set it is harmless, so errors are dropped.

/// Gives the calling thread this niceness, unless it is nicer already.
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
