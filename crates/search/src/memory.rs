//! Large buffers.

/// An empty vector with room for `count` values, in huge pages if they can be had. With small
/// ones, filling it is mostly page faults, and nearly every jump within it must look one up.
pub(crate) fn large_vec<T>(count: usize) -> Vec<T> {
    let mut values = Vec::new();
    // A claim that is too large fails when it is filled, if it ever is.
    _ = values.try_reserve_exact(count);
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let memory = values.spare_capacity_mut();
        let start = memory.as_mut_ptr().cast::<u8>();
        let skipped = start.align_offset(HUGE_PAGE);
        let length = size_of_val(memory).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if length > 0 {
            // SAFETY: the range lies within `memory`, and this advice changes none of its contents.
            unsafe { libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
        }
    }
    values
}
