//! RPM packages: a lead, a signature header, a header, and a cpio archive that is mostly compressed.

use std::io::{self, Read};

use super::{Contents, Unpacker, rpm_header::Header, stream};
use crate::{
    formats::{
        bytes::Bytes,
        limits::{self, Excess},
        metadata::{Clue, Fact},
    },
    inventory::{File, Source},
};

const MAGIC: &[u8] = b"\xed\xab\xee\xdb";
const LEAD_SIZE: u64 = 96;
/// Begins a member that has an index into the header in place of a name and a size.
const INDEXED_MEMBER: &[u8] = b"07070X";
const FILE_TYPE_MASK: u32 = 0o170_000;
const REGULAR_FILE: u32 = 0o100_000;

pub fn is_rpm(data: &[u8]) -> bool {
    data.starts_with(MAGIC)
}

pub fn read(unpacker: &Unpacker, data: &[u8], _: &Source, depth: usize) -> Contents {
    let bytes = Bytes::new(data);
    let header = Header::parse(bytes.skip(LEAD_SIZE))
        .and_then(|signature| Header::parse(bytes.skip(signature.end().next_multiple_of(8))));
    let header = match header {
        Ok(header) => header,
        Err(problem) => return Contents::damaged(problem),
    };
    let payload = bytes.skip(header.end());
    let read_payload = |archive: &mut dyn Read| {
        let (mut contents, mut file_count) = (Contents::default(), 0);
        if let Err(error) = read_members(unpacker, archive, depth, &mut contents, &mut file_count) {
            let message = format!("the RPM's files cannot all be read: {error}");
            contents.add_problem(payload.problem(message));
        }
        contents.mark_as_archive(false, file_count);
        contents
    };
    let mut contents = match stream::is_compressed(payload.data) {
        true => stream::unpack(unpacker, payload.data, read_payload),
        false => read_payload(&mut { payload.data }),
    };
    if let Some(clue) = header.description().map(Fact::Described).map(Clue::new) {
        unpacker.remember(clue.weight());
        contents.clues.push(clue);
    }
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
            // Reading on to the end has the decoder verify its checksum.
            return io::copy(archive, &mut io::sink()).map(drop);
        }
        let size = u64::from(entry.file_size());
        unpacker.reserve(size)?;
        let mut padded = Read::take(&mut *archive, size.next_multiple_of(4));
        if entry.mode() & FILE_TYPE_MASK == REGULAR_FILE {
            let name = entry.name().trim_start_matches("./").trim_matches('/');
            let member = unpacker.read_stream(name, &mut padded.by_ref().take(size), size, depth);
            unpacker.remember(size_of::<File>() + name.len());
            contents.absorb(unpacker.named(member, name));
            *file_count += 1;
        }
        io::copy(&mut padded, &mut io::sink())?;
    }
    Err(io::Error::other(Excess::Count { what: "members" }))
}

fn next_entry(archive: &mut dyn Read) -> io::Result<cpio::newc::Entry> {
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
    Ok(cpio::NewcReader::new(header)?.entry().clone())
}
