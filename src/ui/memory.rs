//! Gives freed memory back to the system.

/// glibc keeps free pages that lie between used ones, which is most of a closed library.
pub fn give_back() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: this touches only memory that is free, under the allocator's own locks.
    unsafe {
        libc::malloc_trim(0);
    }
}
