//! What one file may still make us do. The threads that list its parts share it.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::limits::{self, Excess};

pub struct Budget {
    limit: u64,
    bytes_left: AtomicU64,
    pub images: Tally,
    pub containers: Tally,
    pub problems: Tally,
}

#[derive(Default)]
pub struct Tally(AtomicUsize);

impl Budget {
    pub fn new(file_size: u64) -> Self {
        let limit = limits::image_allowance(file_size);
        let (images, containers, problems) = Default::default();
        Self {
            limit,
            bytes_left: AtomicU64::new(limit),
            images,
            containers,
            problems,
        }
    }

    /// Pays for bytes that have to be unpacked or looked at, now or later.
    pub fn spend(&self, size: u64) -> Result<(), Excess> {
        let limit = limits::STREAM_BYTES.min(self.limit);
        if size > limit {
            return Err(Excess::PartSize { size, limit });
        }
        let paid = self
            .bytes_left
            .try_update(Relaxed, Relaxed, |left| left.checked_sub(size));
        paid.map(drop).map_err(|_| Excess::Size {
            what: "the file",
            limit: self.limit,
        })
    }
}

impl Tally {
    /// Counts one more, and tells whether that is within `limit`.
    pub fn admits(&self, limit: usize) -> bool {
        self.0.fetch_add(1, Relaxed) < limit
    }
}
