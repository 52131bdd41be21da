//! How much of the machine this process may use.

/// The cores that this process may use, given its affinity mask and its cgroup's CPU quota.
pub fn available_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The whole cores, at least one, that the CPU quota of a cgroup (v1 or v2) allows, if they are fewer
/// than those of the affinity mask.
#[cfg(target_os = "linux")]
pub fn cpu_quota() -> Option<usize> {
    // The standard library gives the smaller of the two, so any shortfall is the quota's doing.
    let in_mask = rustix::thread::sched_getaffinity(None).ok()?.count() as usize;
    Some(available_cores()).filter(|&cores| cores < in_mask)
}

/// Only Linux has cgroups.
#[cfg(not(target_os = "linux"))]
pub fn cpu_quota() -> Option<usize> {
    None
}
