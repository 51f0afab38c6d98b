//! Writes files whole or not at all.

use std::{
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use crate::shutdown::{self, Hold};

/// A file was not written, and no part of it is left behind.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
pub struct WriteError {
    /// The name that the file was to have.
    pub path: PathBuf,
    /// What the system, or our own check of the place, said.
    pub cause: io::Error,
}

impl WriteError {
    fn new(path: &Path, cause: io::Error) -> Self {
        Self {
            path: path.to_owned(),
            cause,
        }
    }
}

/// A file under a passing name. Dropping it deletes it.
pub(super) struct Staged {
    file: NamedTempFile,
    _hold: Hold,
}

impl Staged {
    /// Fails if the name is taken.
    pub fn create(self, path: &Path) -> io::Result<()> {
        Ok(self.file.persist_noclobber(path).map(drop)?)
    }

    fn replace(self, older: &Path) -> io::Result<()> {
        (self.file.as_file()).set_permissions(older.metadata()?.permissions())?;
        Ok(self.file.persist(older).map(drop)?)
    }
}

/// Writes the data beside `path`.
pub(super) fn stage(path: &Path, data: &[u8]) -> io::Result<Staged> {
    let hold = shutdown::hold();
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    // The passing name would only confuse the message.
    let mut file = builder
        .prefix(".fatscope-")
        .tempfile_in(folder)
        .map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => io::Error::other("its folder does not exist"),
            kind => kind.into(),
        })?;
    // Reserving the room at once is a third faster than page by page. Not every file system can.
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fallocate(
        &file,
        rustix::fs::FallocateFlags::empty(),
        0,
        data.len() as u64,
    );
    file.as_file_mut().write_all(data)?;
    Ok(Staged { file, _hold: hold })
}

/// Fails, with the reason, unless the content of this file may be lost.
pub type ContentCheck = fn(&File) -> io::Result<()>;

/// The file that writing to `path` would replace, if there is one. A link stands for its target.
pub fn replaceable_file(path: &Path, check: ContentCheck) -> Result<Option<PathBuf>, WriteError> {
    let examine = || match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => Ok(None),
        Err(error) => Err(error),
        Ok(existing) if !existing.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(existing) if existing.permissions().readonly() => {
            Err(io::Error::other("it is read-only"))
        }
        Ok(_) => {
            // A rename would also replace a file that this user has no right to write.
            check(&File::options().read(true).append(true).open(path)?)?;
            path.canonicalize().map(Some)
        }
    };
    examine().map_err(|cause| WriteError::new(path, cause))
}

/// Writes a file that the user named. An older one stays as it was if anything goes wrong.
pub fn replace_file(path: &Path, data: &[u8], check: ContentCheck) -> Result<(), WriteError> {
    let older = replaceable_file(path, check)?;
    let write = || match &older {
        Some(older) => stage(older, data)?.replace(older),
        None => stage(path, data)?.create(path),
    };
    write().map_err(|cause| WriteError::new(path, cause))
}
