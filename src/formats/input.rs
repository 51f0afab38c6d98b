//! From the paths that a user gives to an inventory.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{
    host,
    package::{Contents, Unpacker},
    storage::{CHANGED, Mapping, Spool},
};
use crate::{
    inventory::{File, Inventory, Place, Program, Source, Stamp},
    progress::{Cancelled, Progress},
};

/// What becomes of an unpacked package member that has GPU code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Members {
    /// It stays in the cache folder, so that its payloads can be read.
    Keep,
    /// It is dropped once listed, unless it is tiny.
    Drop,
}

struct Input {
    path: PathBuf,
    /// Given by the user, not found in a folder.
    named: bool,
    size: Result<u64, String>,
}

/// Lists files, folders and packages. `is_excluded` is asked about each path and member.
pub fn open(
    paths: &[PathBuf],
    members: Members,
    is_excluded: &(dyn Fn(&str) -> bool + Sync),
    progress: &Progress,
) -> Result<Inventory, Cancelled> {
    let mut inputs = gather(paths, progress)?;
    inputs.retain(|input| !is_excluded(&input.path.to_string_lossy()));
    progress.expect(inputs.iter().filter_map(|input| input.size.as_ref().ok()).sum());
    let spool = Spool::default();
    let read = |input: &Input| {
        let size = input.size.clone()?;
        progress.check().map_err(|cancelled| cancelled.to_string())?;
        let unpacker = Unpacker::new(&spool, members, size, progress);
        let result = read_file(&input.path, &unpacker);
        unpacker.finish();
        result
    };
    let results: Vec<_> = match &inputs[..] {
        // Starting the threads takes longer than reading a small file.
        [only] => vec![read(only)],
        _ => inputs.par_iter().with_max_len(1).map(read).collect(),
    };
    progress.check()?;

    let mut inventory = Inventory::default();
    for (input, result) in inputs.into_iter().zip(results) {
        let name = input.path.to_string_lossy().into_owned();
        let (contents, stamp) = match result {
            Ok(read) => read,
            Err(message) => {
                inventory.files.push(File::unreadable(name, message));
                continue;
            }
        };
        if input.named && !contents.links.gpu_libraries.is_empty() {
            let links = &contents.links;
            let libraries =
                links.gpu_libraries.iter().map(|name| (name.clone(), host::locate(name, &input.path, links)));
            inventory.programs.push(Program {
                path: name.clone(),
                cuda_runtime: links.cuda_runtime,
                libraries: libraries.collect(),
            });
        }
        if input.named || !contents.files.is_empty() {
            inventory.stamps.push((input.path, stamp));
        }
        let contents = contents.under(&name);
        inventory.without_gpu_code += contents.without_gpu_code;
        for file in contents.files.into_iter().filter(|file| !is_excluded(&file.path)) {
            let inside = |root: &PathBuf| {
                Some(Path::new(&file.path).strip_prefix(root).ok()?.to_string_lossy().into_owned())
            };
            let short_path =
                if let [only] = paths { inside(only) } else { None }.unwrap_or_else(|| file.path.clone());
            inventory.files.push(File { short_path, ..file });
        }
    }
    Ok(inventory)
}

/// Lists bytes that are part of the program.
pub fn open_embedded(name: &str, data: &'static [u8]) -> Inventory {
    let (spool, progress) = (Spool::default(), Progress::default());
    let source = Source::stored(Arc::new(Place::Embedded(data).into()), data.len() as u64);
    let contents =
        Unpacker::new(&spool, Members::Keep, source.len, &progress).read(data, source, 0).under(name);
    Inventory { files: contents.files, without_gpu_code: contents.without_gpu_code, ..Inventory::default() }
}

fn read_file(path: &Path, unpacker: &Unpacker) -> Result<(Contents, Stamp), String> {
    let (mapping, stamp) = Mapping::open(path).map_err(|error| error.to_string())?;
    let place = Place::Disk { path: std::path::absolute(path).map_err(|error| error.to_string())?, stamp };
    let contents = unpacker.read(&mapping, Source::stored(Arc::new(place.into()), mapping.len() as u64), 0);
    let is_mapped = matches!(mapping, Mapping::Mapped { .. });
    if mapping.was_cut() || is_mapped && !fs::metadata(path).is_ok_and(|now| Stamp::from(&now) == stamp) {
        return Err(CHANGED.to_owned());
    }
    Ok((contents, stamp))
}

/// Every file once, however many links lead to it, in a stable order.
fn gather(paths: &[PathBuf], progress: &Progress) -> Result<Vec<Input>, Cancelled> {
    let (mut inputs, mut seen) = (Vec::new(), FxHashSet::default());
    let mut roots: std::collections::VecDeque<_> = paths.iter().map(|path| (path.clone(), true)).collect();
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
                    let message = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                    inputs.push(Input {
                        path: error.path().unwrap_or(&root).to_owned(),
                        named,
                        size: Err(message),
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
                Ok(metadata) if metadata.is_dir() && depth == 0 && !named && leads_above(&path, paths) => {
                    walk.skip_current_dir()
                }
                Ok(metadata) if metadata.is_dir() || !metadata.is_file() && !named => {}
                size => inputs.push(Input {
                    path,
                    named,
                    size: size.map(|metadata| metadata.len()).map_err(|error| error.to_string()),
                }),
            }
        }
    }
    Ok(inputs)
}

fn leads_above(link: &Path, roots: &[PathBuf]) -> bool {
    link.canonicalize().is_ok_and(|target| {
        roots.iter().any(|root| root.canonicalize().is_ok_and(|root| root.starts_with(&target)))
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
