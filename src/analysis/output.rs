//! Writes files whole or not at all.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

/// A file was not written, and no part of it is left behind.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
pub struct WriteError {
    /// The name that the file was to have.
    pub path: PathBuf,
    /// What the system, or our own check of the place, said.
    pub cause: io::Error,
}

/// The data under a passing name beside `path`. Dropping it deletes it.
pub(super) fn stage(path: &Path, data: &[u8]) -> io::Result<NamedTempFile> {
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
    Ok(file)
}

/// Writes a file that the user named. An older one stays as it was if anything goes wrong.
pub fn replace_file(path: &Path, data: &[u8]) -> Result<(), WriteError> {
    let write = || match path.metadata() {
        Ok(existing) if !existing.is_file() => Err(io::Error::other("it is not a regular file")),
        _ => stage(path, data)?
            .persist(path)
            .map(drop)
            .map_err(|error| error.error),
    };
    write().map_err(|cause| WriteError {
        path: path.to_owned(),
        cause,
    })
}
