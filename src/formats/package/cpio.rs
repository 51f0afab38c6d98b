//! cpio archives in the `newc` format, as RPM packages hold them.

use std::io::{self, Read};

use super::{Contents, Unpacker, tar};
use crate::{
    formats::limits::{self, Excess},
    inventory::{Problem, Source},
};

/// Begins a member that has an index into an RPM's header in place of a name and a size.
const INDEXED_MEMBER: &[u8] = b"07070X";
const HEADER_SIZE: usize = 110;

pub struct Member {
    pub name: String,
    pub mode: u32,
    /// `None` for a name of a file whose bytes come with another of its names.
    pub size: Option<u64>,
}

/// Describes the member with this index.
type Index<'a> = &'a dyn Fn(usize) -> Option<Member>;

pub fn is_cpio(data: &[u8]) -> bool {
    let header = data.get(..HEADER_SIZE).unwrap_or_default();
    (header.starts_with(b"070701") || header.starts_with(b"070702"))
        && header.iter().all(u8::is_ascii_hexdigit)
}

pub fn read(unpacker: &Unpacker, mut data: &[u8], _: &Source, depth: usize) -> Contents {
    read_stream(unpacker, &mut data, &|_| None, 0, depth)
}

/// Damage is reported at `offset`, where the archive begins.
pub fn read_stream(
    unpacker: &Unpacker,
    archive: &mut dyn Read,
    by_index: Index,
    offset: u64,
    depth: usize,
) -> Contents {
    let (mut contents, mut file_count) = (Contents::default(), 0);
    if let Err(error) = read_members(
        unpacker,
        archive,
        by_index,
        depth,
        &mut contents,
        &mut file_count,
    ) {
        contents.add_problem(Problem::at(
            offset,
            format!("its files cannot all be read: {error}"),
        ));
    }
    contents.mark_as_archive(false, file_count);
    contents
}

fn read_members(
    unpacker: &Unpacker,
    archive: &mut dyn Read,
    by_index: Index,
    depth: usize,
    contents: &mut Contents,
    file_count: &mut usize,
) -> io::Result<()> {
    for _ in 0..limits::COUNT {
        let Some(Member { name, mode, size }) = next_member(archive, by_index)? else {
            return ends_here(archive);
        };
        if unpacker.has_stopped() {
            return Ok(());
        }
        unpacker.reserve(size.unwrap_or(0))?;
        let mut padded = Read::take(&mut *archive, size.unwrap_or(0).next_multiple_of(4));
        if let Some(size) = size {
            let name = &tar::member_name(name.as_bytes());
            let mut member = padded.by_ref().take(size);
            let read = || unpacker.read_by_mode(name, mode, &mut member, size, depth);
            contents.absorb(unpacker.member(name, read));
        }
        *file_count += usize::from(mode & super::FILE_TYPE == super::REGULAR_FILE);
        io::copy(&mut padded, &mut io::sink())?;
        if padded.limit() > 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Err(io::Error::other(Excess::Count { what: "members" }))
}

/// Reading on to the end also has a decoder verify its checksum.
fn ends_here(archive: &mut dyn Read) -> io::Result<()> {
    match tar::next_block(archive)? {
        None => Ok(()),
        Some(_) => Err(io::Error::other("more follows the end of the archive")),
    }
}

/// `None` at the end.
fn next_member(archive: &mut dyn Read, by_index: Index) -> io::Result<Option<Member>> {
    let mut magic = [0; INDEXED_MEMBER.len()];
    archive.read_exact(&mut magic)?;
    if magic == INDEXED_MEMBER {
        // Eight digits, and padding.
        let mut rest = [0; 10];
        archive.read_exact(&mut rest)?;
        let index = usize::from_str_radix(&String::from_utf8_lossy(&rest[..8]), 16).ok();
        let member = index
            .and_then(by_index)
            .ok_or_else(|| io::Error::other("a member is not in the RPM's header"))?;
        return Ok(Some(member));
    }
    // The crate takes a name into memory, however long it says it is.
    let header = magic
        .as_slice()
        .chain(archive.take(limits::TAR_HEADER_BYTES));
    let reader = ::cpio::NewcReader::new(header)?;
    let entry = reader.entry();
    Ok((!entry.is_trailer()).then(|| Member {
        name: entry.name().to_owned(),
        mode: entry.mode(),
        size: Some(entry.file_size().into()).filter(|&size| size > 0 || entry.nlink() < 2),
    }))
}
