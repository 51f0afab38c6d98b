//! tar archives. Links are passed over, so that a linked file is read once.

use std::io::{self, Cursor, Read};

use rayon::prelude::*;

use super::{Contents, Unpacker, container_image};
use crate::{
    formats::{bytes::Bytes, limits},
    inventory::{Problem, Source},
};

pub struct Member {
    pub name: String,
    pub contents: Contents,
    /// The text of a member that may describe a container image.
    pub manifest: Option<Vec<u8>>,
}

pub fn is_tar(data: &[u8]) -> bool {
    data.get(257..262) == Some(b"ustar")
}

/// Reads an archive that is in memory: in place, and its members in parallel.
pub fn read(unpacker: &Unpacker, data: &[u8], source: &Source, depth: usize) -> Contents {
    let mut archive = tar::Archive::new(Cursor::new(data));
    let (mut places, mut unpacked) = (Vec::new(), Vec::new());
    let mut index = walk(archive.entries_with_seek(), |name, entry| {
        if entry.header().entry_type().is_gnu_sparse() {
            unpacked.push(read_member(unpacker, name, entry.size(), &mut unpacker.meter(entry, 0.0), depth));
        } else {
            places.push((
                name,
                Bytes::new(data).skip(entry.raw_file_position()).take(entry.size()),
                entry.size(),
            ));
        }
        true
    });
    if let Some((name, stored, size)) = places.last().filter(|(_, stored, size)| stored.len() < *size) {
        let message = format!("{name} is cut off: it needs {size} bytes and {} are there", stored.len());
        index.add_problem(stored.problem(message));
    }
    let members = places.into_par_iter().with_max_len(1).filter(|_| !unpacker.progress.is_cancelled()).map(
        |(name, stored, _)| Member {
            contents: unpacker.read(stored.data, source.slice(stored.start, stored.len()), depth),
            manifest: container_image::may_be_manifest(&name, stored.len()).then(|| stored.data.to_vec()),
            name,
        },
    );
    assemble(index, members.chain(unpacked).collect())
}

/// Reads an archive as it comes out of a decoder.
pub fn read_stream(unpacker: &Unpacker, stream: &mut dyn Read, depth: usize) -> Contents {
    let mut archive = tar::Archive::new(stream);
    let mut members = Vec::new();
    let mut refused = None;
    let entries = archive.entries();
    let mut index = walk(entries, |name, entry| {
        // Even passing over a member means unpacking it.
        refused = unpacker.reserve(entry.size()).err();
        if refused.is_none() {
            members.push(read_member(unpacker, name, entry.size(), entry, depth));
        }
        refused.is_none()
    });
    // Reading on to the end has the decoder verify its checksum.
    let error = refused
        .or_else(|| index.files.is_empty().then(|| io::copy(archive.into_inner(), &mut io::sink()).err())?);
    if let Some(error) = error {
        index.add_problem(Problem { offset: None, message: error.to_string() });
    }
    assemble(index, members)
}

fn read_member(unpacker: &Unpacker, name: String, size: u64, entry: &mut dyn Read, depth: usize) -> Member {
    let mut text = Vec::new();
    let is_manifest = container_image::may_be_manifest(&name, size) && entry.read_to_end(&mut text).is_ok();
    let contents = unpacker.read_stream(&mut text.as_slice().chain(entry), size, depth);
    Member { name, contents, manifest: is_manifest.then_some(text) }
}

/// Hands each file to `visit` while it returns true. The result has every entry's path, and any damage.
fn walk<R: Read>(
    entries: io::Result<tar::Entries<R>>,
    mut visit: impl FnMut(String, &mut tar::Entry<R>) -> bool,
) -> Contents {
    let mut index = Contents::default();
    let mut offset = 0;
    let result = entries.and_then(|entries| {
        for entry in entries {
            let mut entry = entry?;
            if index.entries.len() == limits::COUNT {
                return Err(io::Error::other(limits::too_many("members")));
            }
            offset = entry.raw_file_position().saturating_add(entry.size());
            let name = String::from_utf8_lossy(&entry.path_bytes())
                .trim_start_matches("./")
                .trim_matches('/')
                .to_owned();
            let kind = entry.header().entry_type();
            index.entries.push(if kind.is_dir() { format!("{name}/") } else { name.clone() });
            if (kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse()) && !visit(name, &mut entry) {
                break;
            }
        }
        Ok(())
    });
    if let Err(error) = result {
        index
            .add_problem(Problem::at(offset, format!("the tar archive cannot be read any further: {error}")));
    }
    index
}

fn assemble(mut index: Contents, members: Vec<Member>) -> Contents {
    match container_image::flatten(&members) {
        Some(image) => index.absorb(image),
        None => members.into_iter().for_each(|member| index.absorb(member.contents.under(&member.name))),
    }
    index
}
