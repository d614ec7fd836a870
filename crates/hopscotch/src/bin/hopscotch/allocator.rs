//! Settings of the C library's allocator that suit training.

/// A training step frees and asks again for the same large buffers. By default glibc hands each
/// back to the system, and faulting them in again costs a third of the step.
///
/// Call it before any other thread starts, since a thread keeps the arena it was first given.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (setting, value) in [
        (libc::M_ARENA_MAX, 1),
        // The most that glibc allows.
        (libc::M_MMAP_THRESHOLD, 32 << 20),
        (libc::M_TRIM_THRESHOLD, i32::MAX),
    ] {
        // SAFETY: `mallopt` takes two integers, and ignores a setting that it does not know.
        unsafe { libc::mallopt(setting, value) };
    }
}
