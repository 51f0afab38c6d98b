//! RPM packages: a lead, a signature header, a header, and a cpio archive that is mostly compressed.

use std::{cell::LazyCell, io::Read};

use super::{Contents, Unpacker, cpio, rpm_header::Header, stream};
use crate::{
    formats::{
        bytes::Bytes,
        metadata::{Clue, Fact},
    },
    inventory::Source,
};

const MAGIC: &[u8] = b"\xed\xab\xee\xdb";
const LEAD_SIZE: u64 = 96;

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
    let files = LazyCell::new(|| header.files());
    let by_index = |index| files.member(index);
    let read_payload = |archive: &mut dyn Read| {
        cpio::read_stream(unpacker, archive, &by_index, payload.start, depth)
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
