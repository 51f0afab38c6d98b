//! From the paths that a user gives to an inventory.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use rayon::prelude::*;

use super::{
    folders::{InputFile, gather},
    host, loader, metadata,
    open_error::OpenError,
    package::{Contents, Unpacker},
    storage::{Mapping, Spool},
};
use crate::{
    inventory::{Blob, File, Inventory, Place, Source, Stamp},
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

/// Lists files, folders and packages. `is_excluded` is asked about each path and member.
pub fn open(
    paths: &[PathBuf],
    members: Members,
    is_excluded: &(dyn Fn(&str) -> bool + Sync),
    progress: &Progress,
) -> Result<Inventory, Cancelled> {
    let mut inputs = gather(paths, progress)?;
    inputs.retain(|input| !is_excluded(&input.path.to_string_lossy()));
    progress.expect(
        inputs
            .iter()
            .filter_map(|input| input.size.as_ref().ok())
            .sum(),
    );
    let (spool, is_only_input) = (Spool::default(), inputs.len() == 1);
    let read = |InputFile { path, named, size }| {
        let result = size.and_then(|size| {
            progress.check()?;
            let unpacker = Unpacker::new(&spool, members, size, progress).only_input(is_only_input);
            let result = read_file(&path, &unpacker);
            unpacker.finish();
            result
        });
        (path, named, result)
    };
    let results: Vec<_> = match inputs.len() {
        // Starting the threads takes longer than reading a small file.
        1 => inputs.into_iter().map(read).collect(),
        _ => inputs.into_par_iter().with_max_len(1).map(read).collect(),
    };
    progress.check()?;

    let (mut inventory, mut clues) = (Inventory::default(), Vec::new());
    for (path, named, result) in results {
        let name = path.to_string_lossy().into_owned();
        let (mut contents, stamp) = match result {
            Ok(read) => read,
            Err(error) => {
                inventory
                    .files
                    .push(File::unreadable(name, error.to_string()));
                continue;
            }
        };
        if let [program] = &mut contents.programs[..] {
            program.is_input = named && program.path.is_empty();
        }
        if named && !contents.links.gpu_libraries.is_empty() {
            mark_as_named(&path, &mut contents);
        }
        let uses_cuda = contents.programs.iter().any(|it| it.cuda_runtime.is_some());
        if named || uses_cuda || !contents.files.is_empty() {
            inventory.stamps.push((path, stamp));
        }
        let mut contents = contents.under(&name);
        contents.retain(|path| !is_excluded(path));
        inventory.without_gpu_code += contents.without_gpu_code;
        inventory.programs.extend(contents.programs);
        clues.extend(contents.clues);
        for file in contents.files {
            let inside = |root: &PathBuf| {
                Some(
                    Path::new(&file.path)
                        .strip_prefix(root)
                        .ok()?
                        .to_string_lossy()
                        .into_owned(),
                )
            };
            let short_path = if let [only] = paths {
                inside(only)
            } else {
                None
            }
            .unwrap_or_else(|| file.path.clone());
            let is_named = named && file.path == name;
            inventory.files.push(File {
                short_path,
                is_named,
                ..file
            });
        }
    }
    inventory.loader_setup = loader::take_setup(&mut clues);
    metadata::assign(&clues, &mut inventory);
    Ok(inventory)
}

/// For a file on disk, which alone has a place where its libraries can be looked for.
fn mark_as_named(path: &Path, contents: &mut Contents) {
    let links = &contents.links;
    if let [program] = &mut contents.programs[..] {
        let libraries = links
            .gpu_libraries
            .iter()
            .map(|name| (name.clone(), host::locate(name, path, links)));
        program.libraries = libraries.collect();
        program.is_named = true;
    }
}

/// Lists bytes that are part of the program.
pub fn open_embedded(name: &str, data: &'static [u8]) -> Inventory {
    let (spool, progress) = (Spool::default(), Progress::default());
    let source = Source::stored(Arc::new(Place::Embedded(data).into()), data.len() as u64);
    let contents = Unpacker::new(&spool, Members::Keep, source.len, &progress)
        .read_input(name, data, source)
        .under(name);
    Inventory {
        files: contents.files,
        programs: contents.programs,
        without_gpu_code: contents.without_gpu_code,
        ..Inventory::default()
    }
}

fn read_file(path: &Path, unpacker: &Unpacker) -> Result<(Contents, Stamp), OpenError> {
    let (mapping, stamp) = Mapping::open(path)?;
    let place = Place::Disk {
        path: std::path::absolute(path)?,
        stamp,
    };
    let blob = Arc::new(Blob::from(place));
    let name = path.to_string_lossy();
    let contents = unpacker.read_input(
        &metadata::with_slashes(&name),
        &mapping,
        Source::stored(blob.clone(), mapping.len() as u64),
    );
    mapping.verify(blob.get())?;
    Ok((contents, stamp))
}
