//! Where bytes are: offsets and recipes, never an open map, so that a file may change under us.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
    time::SystemTime,
};

use super::Compression;

/// A range of a stored or a decoded whole.
#[derive(Debug, Clone)]
pub struct Source {
    pub base: Base,
    pub offset: u64,
    pub len: u64,
}

#[derive(Debug, Clone)]
pub enum Base {
    Stored(Arc<Blob>),
    Decoded(Arc<Decoded>),
}

/// A package member gets its place only once it is known to be worth keeping.
pub type Blob = OnceLock<Place>;

#[derive(Debug)]
pub enum Place {
    Disk {
        path: PathBuf,
        stamp: Stamp,
    },
    /// Part of an unlinked file that holds unpacked members.
    Spool {
        file: Arc<fs::File>,
        offset: u64,
        len: u64,
    },
    Embedded(&'static [u8]),
}

#[derive(Debug)]
pub struct Decoded {
    pub packed: Source,
    pub codec: Compression,
    pub size: u64,
}

/// Tells that a file has changed since it was read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    len: u64,
    modified: Option<SystemTime>,
    /// Reproducible builds keep the time, and often the size.
    #[cfg(unix)]
    inode: u64,
}

impl From<&fs::Metadata> for Stamp {
    fn from(metadata: &fs::Metadata) -> Self {
        Self {
            len: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            inode: std::os::unix::fs::MetadataExt::ino(metadata),
        }
    }
}

impl Stamp {
    pub fn is_current(self, path: &Path) -> bool {
        fs::metadata(path).is_ok_and(|now| Self::from(&now) == self)
    }
}

impl Source {
    pub fn stored(blob: Arc<Blob>, len: u64) -> Self {
        Self {
            base: Base::Stored(blob),
            offset: 0,
            len,
        }
    }

    pub fn slice(&self, offset: u64, len: u64) -> Self {
        Self {
            base: self.base.clone(),
            offset: self.offset.saturating_add(offset),
            len,
        }
    }

    /// What this range unpacks to.
    pub fn decoded(self, codec: Compression, size: u64) -> Self {
        Self {
            base: Base::Decoded(Arc::new(Decoded {
                packed: self,
                codec,
                size,
            })),
            offset: 0,
            len: size,
        }
    }

    /// False for a package member that was dropped after listing.
    pub fn is_at_hand(&self) -> bool {
        match &self.base {
            Base::Stored(blob) => blob.get().is_some(),
            Base::Decoded(stream) => stream.packed.is_at_hand(),
        }
    }

    /// Whether reading one of the two leaves the other unpacked as well.
    pub fn shares_stream_with(&self, other: &Self) -> bool {
        matches!((&self.base, &other.base), (Base::Decoded(a), Base::Decoded(b)) if Arc::ptr_eq(a, b))
    }
}
