//! tar archives. Links are only noted, so that a linked file is read once.

use std::{
    cell::Cell,
    io::{self, Cursor, Read, Seek, SeekFrom},
};

use rayon::prelude::*;

use super::{Contents, Unpacker, container_image};
use crate::{
    formats::{
        bytes::Bytes,
        limits::{self, Excess},
        loader::LoaderFact,
        metadata::{Clue, Fact},
    },
    inventory::{Problem, Source},
};

const BLOCK: u64 = 512;

pub struct TarMember {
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
    let bytes = Bytes::new(data);
    let (mut index, mut places, mut unpacked) = (Contents::default(), Vec::new(), Vec::new());
    let mut start = Some(0);
    for _ in 0..limits::PROBLEMS {
        let Some(from) = start.take() else { break };
        let fence = Cell::default();
        let mut archive =
            tar::Archive::new(Fenced::new(Cursor::new(bytes.skip(from).data), &fence));
        let walk = Walk {
            unpacker,
            fence: &fence,
            from,
            index: &mut index,
        };
        let end = walk.over(archive.entries_with_seek(), |name, entry| {
            if entry.header().entry_type().is_gnu_sparse() {
                unpacked.push(read_member(unpacker, name, entry, depth));
            } else {
                places.push((
                    name,
                    bytes
                        .skip(from + entry.raw_file_position())
                        .take(entry.size()),
                ));
            }
            Ok(())
        });
        // An archive ends with a block of zeros, which is all that shows a cut between members.
        let problem = match end {
            Ok(end) if end.saturating_add(BLOCK) <= bytes.len() => break,
            Ok(_) => Problem::at(bytes.len(), "the tar archive is cut off"),
            Err(problem) => problem,
        };
        let mut blocks = (problem.offset.unwrap_or(from)..bytes.len())
            .step_by(BLOCK as usize)
            .skip(1);
        start =
            blocks.find(|&at| is_tar(bytes.skip(at).data) && index.entries.len() < limits::COUNT);
        index.add_problem(problem);
    }
    let members = places
        .into_par_iter()
        .with_max_len(1)
        .filter(|_| !unpacker.has_stopped())
        .map(|(name, stored)| {
            let is_manifest = container_image::may_be_manifest(&name, stored.len())
                && unpacker.remember(stored.data.len());
            TarMember {
                contents: unpacker.read(
                    &name,
                    stored.data,
                    source.slice(stored.start, stored.len()),
                    depth,
                ),
                manifest: is_manifest.then(|| stored.data.to_vec()),
                name,
            }
        });
    assemble(unpacker, index, members.chain(unpacked).collect())
}

/// Reads an archive as it comes out of a decoder.
pub fn read_stream(unpacker: &Unpacker, stream: &mut dyn Read, depth: usize) -> Contents {
    let (mut index, mut members, fence) = (Contents::default(), Vec::new(), Cell::default());
    let mut archive = tar::Archive::new(Fenced::new(stream, &fence));
    let walk = Walk {
        unpacker,
        fence: &fence,
        from: 0,
        index: &mut index,
    };
    let end = walk.over(archive.entries(), |name, entry| {
        // Even passing over a member means unpacking it.
        unpacker.reserve(entry.size())?;
        members.push(read_member(unpacker, name, entry, depth));
        Ok(())
    });
    // Reading on to the end has the decoder verify its checksum.
    let verified = end.and_then(|end| {
        io::copy(archive.into_inner().inner, &mut io::sink())
            .map_err(|error| Problem::at(end, format!("unpacking stopped here: {error}")))
    });
    if let Err(problem) = verified {
        index.add_problem(problem);
    }
    assemble(unpacker, index, members)
}

fn read_member<R: Read>(
    unpacker: &Unpacker,
    name: String,
    entry: &mut tar::Entry<R>,
    depth: usize,
) -> TarMember {
    let size = entry.size();
    // The holes of a sparse file come out of no decoder, so nothing has counted them yet.
    let mut entry: Box<dyn Read> = match entry.header().entry_type().is_gnu_sparse() {
        true => Box::new(unpacker.meter(entry, 0.0)),
        false => Box::new(entry),
    };
    let mut text = Vec::new();
    let is_manifest = container_image::may_be_manifest(&name, size)
        && unpacker.remember(size as usize)
        && entry.read_to_end(&mut text).is_ok();
    let contents = unpacker.read_stream(&name, &mut text.as_slice().chain(entry), size, depth);
    TarMember {
        name,
        contents,
        manifest: is_manifest.then_some(text),
    }
}

/// One pass over the entries of an archive, from the offset `from`.
struct Walk<'a> {
    unpacker: &'a Unpacker<'a>,
    fence: &'a Cell<u64>,
    from: u64,
    /// Takes every entry's path, and the links.
    index: &'a mut Contents,
}

impl Walk<'_> {
    /// Hands each file to `visit`, and returns where the last entry ends.
    fn over<R: Read>(
        self,
        entries: io::Result<tar::Entries<R>>,
        mut visit: impl FnMut(String, &mut tar::Entry<R>) -> io::Result<()>,
    ) -> Result<u64, Problem> {
        let result = entries.and_then(|entries| {
            for entry in entries.take_while(|_| !self.unpacker.has_stopped()) {
                let mut entry = entry?;
                let kind = entry.header().entry_type();
                let stored = if kind.is_gnu_sparse() {
                    entry.header().entry_size()?
                } else {
                    entry.size()
                };
                self.fence.set(
                    entry
                        .raw_file_position()
                        .saturating_add(stored.div_ceil(BLOCK).saturating_mul(BLOCK)),
                );
                if self.index.entries.len() == limits::COUNT {
                    return Err(io::Error::other(Excess::Count { what: "members" }));
                }
                let name = String::from_utf8_lossy(&entry.path_bytes())
                    .trim_start_matches("./")
                    .trim_matches('/')
                    .to_owned();
                self.unpacker
                    .remember(size_of::<TarMember>() + 2 * name.len());
                self.index.entries.push(if kind.is_dir() {
                    format!("{name}/")
                } else {
                    name.clone()
                });
                if let Some(target) = entry
                    .link_name_bytes()
                    .filter(|_| kind.is_symlink() || kind.is_hard_link())
                {
                    let link = LoaderFact::link(
                        &name,
                        &String::from_utf8_lossy(&target),
                        kind.is_hard_link(),
                    );
                    let clue = Clue {
                        path: name,
                        ..Clue::new(Fact::Loader(link))
                    };
                    self.unpacker.remember(clue.weight());
                    self.index.clues.push(clue);
                } else if kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse() {
                    visit(name, &mut entry)
                        .inspect_err(|_| self.fence.set(entry.raw_header_position()))?;
                }
            }
            Ok(())
        });
        let end = self.from.saturating_add(self.fence.get());
        result.map(|()| end).map_err(|error| {
            Problem::at(
                end,
                format!("the tar archive cannot be read from here: {error}"),
            )
        })
    }
}

/// Reads only a little past `fence`, where the next header begins: the tar crate takes a long
/// name into memory, however long it says it is.
struct Fenced<'a, R> {
    inner: R,
    position: u64,
    fence: &'a Cell<u64>,
}

impl<'a, R> Fenced<'a, R> {
    fn new(inner: R, fence: &'a Cell<u64>) -> Self {
        Self {
            inner,
            position: 0,
            fence,
        }
    }
}

impl<R: Read> Read for Fenced<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position.saturating_sub(self.fence.get()) > limits::TAR_HEADER_BYTES {
            return Err(io::Error::other(Excess::Size {
                what: "a header",
                limit: limits::TAR_HEADER_BYTES,
            }));
        }
        self.inner
            .read(buffer)
            .inspect(|&len| self.position += len as u64)
    }
}

impl<R: Seek> Seek for Fenced<'_, R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.inner
            .seek(to)
            .inspect(|&position| self.position = position)
    }
}

fn assemble(unpacker: &Unpacker, mut index: Contents, members: Vec<TarMember>) -> Contents {
    index.mark_as_archive(false, members.len());
    match container_image::flatten(unpacker, &members) {
        Some(image) => index.absorb(image),
        None => members
            .into_iter()
            .for_each(|member| index.absorb(unpacker.named(member.contents, &member.name))),
    }
    index
}
