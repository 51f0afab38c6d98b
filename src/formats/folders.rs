//! Finds the files that the user's paths stand for.

use std::{
    collections::VecDeque,
    fs,
    path::{Path, PathBuf},
};

use rustc_hash::FxHashSet;

use super::{
    Exclusion,
    open_error::OpenError,
    unread::{Name, Unread},
};
use crate::progress::{Cancelled, Progress};

pub struct InputFile {
    pub path: PathBuf,
    /// Given by the user, not found in a folder.
    pub named: bool,
    pub size: Result<u64, OpenError>,
    /// Where the part of its path begins that lies below what the user gave.
    pub below: usize,
}

/// Every file once, however many links lead to it, in a stable order.
pub fn gather(
    paths: &[PathBuf],
    is_excluded: Exclusion,
    progress: &Progress,
) -> Result<Vec<InputFile>, Cancelled> {
    let (mut inputs, mut seen) = (Vec::new(), FxHashSet::default());
    let mut roots: VecDeque<_> = paths
        .iter()
        .map(|path| (path.clone(), true, start_below(path, paths)))
        .collect();
    // Links are followed last, so that a file goes by its own name where that is in reach.
    while let Some((root, named, below)) = roots.pop_front() {
        let walk = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter();
        let mut walk =
            walk.filter_entry(|entry| !is_excluded(&entry.path().to_string_lossy(), below));
        while let Some(entry) = walk.next() {
            progress.check()?;
            let (path, depth) = match entry {
                Ok(entry) if entry.depth() > 0 && entry.path_is_symlink() => {
                    roots.push_back((entry.into_path(), false, below));
                    continue;
                }
                Ok(entry) => (entry.path().to_owned(), entry.depth()),
                Err(error) if error.depth() == 0 && !named && !root.exists() => {
                    if Name::of(&root.to_string_lossy()).is_some() {
                        inputs.push(InputFile {
                            path: root.clone(),
                            named,
                            size: Err(OpenError::Unread(Unread::DANGLING_LINK)),
                            below,
                        });
                    }
                    continue;
                }
                Err(error) => {
                    inputs.push(InputFile {
                        path: error.path().unwrap_or(&root).to_owned(),
                        named,
                        size: Err(error.into()),
                        below,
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
                    below,
                }),
            }
        }
    }
    Ok(inputs)
}

/// Among several inputs, their own names count as below too, so that one of them can be left out.
fn start_below(path: &Path, all: &[PathBuf]) -> usize {
    let text = path.to_string_lossy();
    let text = text.trim_end_matches(std::path::is_separator);
    match all {
        [_] => text.len() + 1,
        _ => text.rfind(std::path::is_separator).map_or(0, |at| at + 1),
    }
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
