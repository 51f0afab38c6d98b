//! 7z archives.

use std::{
    fmt::Display,
    io::{self, Cursor},
};

use sevenz_rust2::{ArchiveReader, Error, Password};

use super::{Contents, Unpacker};
use crate::{
    formats::{
        limits::{self, Excess},
        unread::Unread,
    },
    inventory::{Problem, Source},
};

pub const MAGIC: &[u8] = b"7z\xbc\xaf\x27\x1c";
/// The upper half of a member's attributes is then a Unix mode.
const HAS_UNIX_MODE: u32 = 0x8000;

pub fn is_seven_zip(data: &[u8]) -> bool {
    data.starts_with(MAGIC)
}

pub fn read(unpacker: &Unpacker, data: &[u8], source: &Source, depth: usize) -> Contents {
    let mut contents = Contents::default();
    let damage =
        |cause: &dyn Display| Problem::at(0, format!("the 7z archive cannot all be read: {cause}"));
    match read_members(unpacker, data, depth, &mut contents) {
        Ok(()) => {}
        Err(Error::UnsupportedCompressionMethod(method)) if method.starts_with("AES") => {
            contents.add_unread(Unread::encrypted(), source.clone());
        }
        Err(Error::UnsupportedCompressionMethod(method)) => {
            let what = format!("a 7z archive that needs {method}");
            contents.add_unread(Unread::Packed(what), source.clone());
        }
        Err(Error::Io(error, _)) if error.kind() == io::ErrorKind::UnexpectedEof => {
            contents.add_problem(damage(&"it is cut off, or one volume of several"));
        }
        Err(Error::Io(error, _)) => contents.add_problem(damage(&error)),
        Err(error) => contents.add_problem(damage(&error)),
    }
    contents
}

fn read_members(
    unpacker: &Unpacker,
    data: &[u8],
    depth: usize,
    contents: &mut Contents,
) -> Result<(), Error> {
    let memory_kib = (limits::WINDOW_BYTES >> 10) as usize;
    let mut reader =
        ArchiveReader::new_with_memory_limit(Cursor::new(data), Password::empty(), memory_kib)?;
    // With more, it holds whole blocks in memory.
    reader.set_thread_count(1);
    let files = &reader.archive().files;
    if files.len() > limits::COUNT {
        return Err(io::Error::other(Excess::Count { what: "members" }).into());
    }
    let total = files
        .iter()
        .map(|file| file.size)
        .fold(0, u64::saturating_add);
    unpacker.reserve(total)?;
    contents.mark_as_archive(
        false,
        files.iter().filter(|file| !file.is_directory).count(),
    );
    let ratio = data.len() as f64 / total.max(1) as f64;
    reader.for_each_entries(|entry, member| {
        let mut member = unpacker.meter(member, ratio);
        if !entry.is_directory && !entry.is_anti_item {
            let attributes = entry.windows_attributes;
            let mode = if attributes & HAS_UNIX_MODE == 0 {
                0
            } else {
                attributes >> 16
            };
            let name = entry.name.replace('\\', "/");
            let read = || unpacker.read_by_mode(&name, mode, &mut member, entry.size, depth);
            contents.absorb(unpacker.member(&name, read));
        }
        // The crate would pass over the rest too, but not stop when asked.
        io::copy(&mut member, &mut io::sink())?;
        Ok(!unpacker.has_stopped())
    })
}
