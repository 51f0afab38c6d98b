//! cpio archives in the `newc` format, as RPM packages hold them.

use std::io::{self, Read};

use super::{Contents, Unpacker};
use crate::{
    formats::limits::{self, Excess},
    inventory::{Problem, Source},
};

/// Begins a member that has an index into an RPM's header in place of a name and a size.
const INDEXED_MEMBER: &[u8] = b"07070X";
const HEADER_SIZE: usize = 110;

pub fn is_cpio(data: &[u8]) -> bool {
    let header = data.get(..HEADER_SIZE).unwrap_or_default();
    (header.starts_with(b"070701") || header.starts_with(b"070702"))
        && header.iter().all(u8::is_ascii_hexdigit)
}

pub fn read(unpacker: &Unpacker, mut data: &[u8], _: &Source, depth: usize) -> Contents {
    read_stream(unpacker, &mut data, 0, depth)
}

/// Damage is reported at `offset`, where the archive begins.
pub fn read_stream(
    unpacker: &Unpacker,
    archive: &mut dyn Read,
    offset: u64,
    depth: usize,
) -> Contents {
    let (mut contents, mut file_count) = (Contents::default(), 0);
    if let Err(error) = read_members(unpacker, archive, depth, &mut contents, &mut file_count) {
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
    depth: usize,
    contents: &mut Contents,
    file_count: &mut usize,
) -> io::Result<()> {
    for _ in 0..limits::COUNT {
        let entry = next_entry(archive)?;
        if unpacker.has_stopped() {
            return Ok(());
        }
        if entry.is_trailer() {
            return ends_here(archive);
        }
        let size = u64::from(entry.file_size());
        unpacker.reserve(size)?;
        let mut padded = Read::take(&mut *archive, size.next_multiple_of(4));
        let (name, mode) = (
            entry.name().trim_start_matches("./").trim_matches('/'),
            entry.mode(),
        );
        // Of the names of one file, only the last has its bytes.
        if size > 0 || entry.nlink() < 2 {
            contents.absorb(unpacker.unix_member(
                name,
                mode,
                &mut padded.by_ref().take(size),
                size,
                depth,
            ));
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
    match super::tar::next_block(archive)? {
        None => Ok(()),
        Some(_) => Err(io::Error::other("more follows the end of the archive")),
    }
}

fn next_entry(archive: &mut dyn Read) -> io::Result<::cpio::newc::Entry> {
    let mut magic = [0; INDEXED_MEMBER.len()];
    archive.read_exact(&mut magic)?;
    if magic == INDEXED_MEMBER {
        return Err(io::Error::other(
            "the payload format of RPM 6 and of files over 4 GiB is not supported",
        ));
    }
    // The crate takes a name into memory, however long it says it is.
    let header = magic
        .as_slice()
        .chain(archive.take(limits::TAR_HEADER_BYTES));
    Ok(::cpio::NewcReader::new(header)?.entry().clone())
}
