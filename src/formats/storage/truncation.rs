//! Survives a mapped file being cut. Unix raises SIGBUS on reading a page that the file no longer
//! has; the handler puts zeros there, and notes that it did.

use std::{
    io,
    sync::{
        OnceLock,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
};

struct GuardSlot {
    taken: AtomicBool,
    start: AtomicUsize,
    len: AtomicUsize,
    hit: AtomicBool,
}

/// A fixed table, because a signal handler may neither lock nor allocate.
static SLOTS: [GuardSlot; 4096] = [const {
    GuardSlot {
        taken: AtomicBool::new(false),
        start: AtomicUsize::new(0),
        len: AtomicUsize::new(0),
        hit: AtomicBool::new(false),
    }
}; 4096];
static PREVIOUS_HANDLER: OnceLock<libc::sigaction> = OnceLock::new();
static PAGE_SIZE: AtomicUsize = AtomicUsize::new(0);

pub struct Guard(&'static GuardSlot);

impl Guard {
    pub fn new(map: &[u8]) -> io::Result<Self> {
        PREVIOUS_HANDLER.get_or_init(install);
        let slot = SLOTS.iter().find(|slot| !slot.taken.swap(true, SeqCst));
        let slot = slot.ok_or_else(|| io::Error::other("too many files are open at once"))?;
        slot.hit.store(false, SeqCst);
        slot.start.store(map.as_ptr() as usize, SeqCst);
        slot.len.store(map.len(), SeqCst);
        Ok(Self(slot))
    }

    pub fn was_hit(&self) -> bool {
        self.0.hit.load(SeqCst)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.len.store(0, SeqCst);
        self.0.taken.store(false, SeqCst);
    }
}

fn install() -> libc::sigaction {
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the signature SA_SIGINFO asks for.
    unsafe {
        PAGE_SIZE.store(libc::sysconf(libc::_SC_PAGESIZE) as usize, SeqCst);
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        action.sa_sigaction = on_bus_error as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &action, &mut previous);
        previous
    }
}

extern "C" fn on_bus_error(_: libc::c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: the kernel passes a valid `siginfo_t` to a SA_SIGINFO handler.
    let address = unsafe { (*info).si_addr() } as usize;
    for slot in &SLOTS {
        let (len, start) = (slot.len.load(SeqCst), slot.start.load(SeqCst));
        if address.wrapping_sub(start) < len {
            let page = address - address % PAGE_SIZE.load(SeqCst);
            let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANON;
            // SAFETY: the range lies within a live read-only map of ours, which is unmapped whole later.
            let zeros = unsafe {
                libc::mmap(
                    page as *mut _,
                    start + len - page,
                    libc::PROT_READ,
                    flags,
                    -1,
                    0,
                )
            };
            if zeros != libc::MAP_FAILED {
                return slot.hit.store(true, SeqCst);
            }
        }
    }
    // Not ours: the access is tried again on return, and then meets the earlier handler.
    if let Some(previous) = PREVIOUS_HANDLER.get() {
        // SAFETY: `previous` is what `sigaction` gave us.
        unsafe { libc::sigaction(libc::SIGBUS, previous, std::ptr::null_mut()) };
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::super::Mapping;

    #[test]
    fn a_file_cut_under_its_map_reads_as_zeros_and_says_so() {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&vec![7; 1 << 20]).unwrap();
        let mapping = Mapping::map(&file, 0, 1 << 20).unwrap();
        assert!(!mapping.was_cut());
        file.set_len(4096).unwrap();
        assert_eq!(
            (mapping[0], std::hint::black_box(&mapping)[900_000]),
            (7, 0)
        );
        assert!(mapping.was_cut());
    }
}
