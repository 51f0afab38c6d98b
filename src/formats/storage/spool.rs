//! Holds unpacked package members in unlinked files, which vanish with the process.

use std::{
    env, fs,
    io::{self, Read, Seek, SeekFrom, Write},
    path::PathBuf,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use super::Mapping;
use crate::{
    formats::limits::{self, Excess},
    inventory::Place,
};

/// Members up to this size are read in memory, and written out only if they are kept.
const IN_MEMORY: usize = 4 << 20;
/// Kept members up to this size share one file, so that thousands of them cost one descriptor.
const SHARED_BELOW: u64 = 32 << 20;

#[derive(Default)]
pub struct Spool {
    shared: Mutex<Option<Arc<fs::File>>>,
    kept: AtomicU64,
}

pub struct Unpacked {
    pub data: Mapping,
    file: Option<fs::File>,
    /// Why the member ended early, if it did.
    pub error: Option<io::Error>,
}

impl Spool {
    /// Room for the start of a member of the stated size.
    pub fn buffer_for(size: u64) -> Vec<u8> {
        Vec::with_capacity(size.min(IN_MEMORY as u64) as usize)
    }

    /// Reads a member to its end, or as far as it goes. One that passes a limit is given up.
    /// `chunk` is what has been read of it, and `error` what ended that. Metadata is never written out.
    pub fn unpack(
        &self,
        mut chunk: Vec<u8>,
        mut error: Option<io::Error>,
        member: &mut dyn Read,
        is_metadata: bool,
    ) -> io::Result<Unpacked> {
        let room = if is_metadata {
            limits::METADATA_BYTES + 1
        } else {
            IN_MEMORY
        };
        if error.is_none() {
            error = member
                .take((room - chunk.len()) as u64)
                .read_to_end(&mut chunk)
                .err();
        }
        if chunk.len() < room {
            return Ok(Unpacked {
                data: Mapping::Read(chunk),
                file: None,
                error,
            });
        }
        let mut file = unlinked_file()?;
        let mut len = 0;
        while !chunk.is_empty() {
            len += chunk.len() as u64;
            if chunk.iter().all(|&byte| byte == 0) {
                file.seek(SeekFrom::Start(len)).map_err(cannot_write)?;
            } else {
                file.write_all(&chunk).map_err(cannot_write)?;
            }
            chunk.clear();
            if error.is_none() {
                error = member.take(1 << 20).read_to_end(&mut chunk).err();
            }
        }
        if let Some(refusal) = error.take_if(|error| error.kind() == io::ErrorKind::QuotaExceeded) {
            return Err(refusal);
        }
        file.set_len(len).map_err(cannot_write)?;
        Ok(Unpacked {
            data: Mapping::map(&file, 0, len)?,
            file: Some(file),
            error,
        })
    }

    /// Gives a member a place from which it can be read again.
    pub fn keep(&self, member: Unpacked) -> io::Result<Place> {
        let len = member.data.len() as u64;
        if self.kept.fetch_add(len, Relaxed) + len > limits::SPOOL_BYTES {
            return Err(io::Error::other(Excess::Size {
                what: "the members with GPU code",
                limit: limits::SPOOL_BYTES,
            }));
        }
        if let Some(file) = member.file.filter(|_| len >= SHARED_BELOW) {
            return Ok(Place::Spool {
                file: Arc::new(file),
                offset: 0,
                len,
            });
        }
        let mut shared = self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        let mut file = match &*shared {
            Some(file) => file.clone(),
            None => shared.insert(Arc::new(unlinked_file()?)).clone(),
        };
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(&member.data).map_err(cannot_write)?;
        Ok(Place::Spool { file, offset, len })
    }
}

/// The cache folder comes before the system's temporary one, which is often held in memory.
fn folders() -> impl Iterator<Item = PathBuf> {
    [
        env::var_os("TMPDIR").map(PathBuf::from),
        dirs::cache_dir(),
        Some(env::temp_dir()),
    ]
    .into_iter()
    .flatten()
}

fn unlinked_file() -> io::Result<fs::File> {
    let file = folders().find_map(|folder| tempfile::tempfile_in(folder).ok());
    file.ok_or_else(|| cannot_write(io::Error::other("no folder can be written to")))
}

fn cannot_write(error: io::Error) -> io::Error {
    io::Error::other(format!(
        "cannot unpack it into the cache folder ({error}); set TMPDIR to a folder with room"
    ))
}
