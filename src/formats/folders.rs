//! Finds the files that the user's paths stand for.

use std::{
    collections::VecDeque,
    fs,
    path::{Path, PathBuf},
};

use rustc_hash::FxHashSet;

use super::open_error::OpenError;
use crate::progress::{Cancelled, Progress};

pub struct InputFile {
    pub path: PathBuf,
    /// Given by the user, not found in a folder.
    pub named: bool,
    pub size: Result<u64, OpenError>,
}

/// Every file once, however many links lead to it, in a stable order.
pub fn gather(paths: &[PathBuf], progress: &Progress) -> Result<Vec<InputFile>, Cancelled> {
    let (mut inputs, mut seen) = (Vec::new(), FxHashSet::default());
    let mut roots: VecDeque<_> = paths.iter().map(|path| (path.clone(), true)).collect();
    // Links are followed last, so that a file goes by its own name where that is in reach.
    while let Some((root, named)) = roots.pop_front() {
        let mut walk = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter();
        while let Some(entry) = walk.next() {
            progress.check()?;
            let (path, depth) = match entry {
                Ok(entry) if entry.depth() > 0 && entry.path_is_symlink() => {
                    roots.push_back((entry.into_path(), false));
                    continue;
                }
                Ok(entry) => (entry.path().to_owned(), entry.depth()),
                // A link that leads nowhere holds no code.
                Err(error) if error.depth() == 0 && !named && !root.exists() => continue,
                Err(error) => {
                    inputs.push(InputFile {
                        path: error.path().unwrap_or(&root).to_owned(),
                        named,
                        size: Err(error.into()),
                    });
                    continue;
                }
            };
            let named = named && depth == 0;
            match fs::metadata(&path) {
                Ok(metadata) if !seen.insert(identity(&path, &metadata)) => {
                    if metadata.is_dir() {
                        walk.skip_current_dir();
                    }
                }
                // A link to a folder above the user's would take the scan over the whole disk.
                Ok(metadata)
                    if metadata.is_dir() && depth == 0 && !named && leads_above(&path, paths) =>
                {
                    walk.skip_current_dir()
                }
                Ok(metadata) if metadata.is_dir() || !metadata.is_file() && !named => {}
                size => inputs.push(InputFile {
                    path,
                    named,
                    size: size.map(|metadata| metadata.len()).map_err(OpenError::Io),
                }),
            }
        }
    }
    Ok(inputs)
}

fn leads_above(link: &Path, roots: &[PathBuf]) -> bool {
    link.canonicalize().is_ok_and(|target| {
        roots.iter().any(|root| {
            root.canonicalize()
                .is_ok_and(|root| root.starts_with(&target))
        })
    })
}

#[cfg(unix)]
fn identity(_: &Path, metadata: &fs::Metadata) -> impl Eq + std::hash::Hash + use<> {
    use std::os::unix::fs::MetadataExt;
    (metadata.dev(), metadata.ino())
}

#[cfg(not(unix))]
fn identity(path: &Path, _: &fs::Metadata) -> impl Eq + std::hash::Hash + use<> {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
