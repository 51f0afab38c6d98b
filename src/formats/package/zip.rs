//! zip archives, which wheels and `.conda` packages are.

use std::{cmp::Reverse, io::Cursor};

use rayon::prelude::*;
use zip::{CompressionMethod, ZipArchive};

use super::{Contents, Unpacker};
use crate::{
    formats::{bytes::Bytes, limits},
    inventory::{Problem, Source},
};

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub fn is_zip(data: &[u8]) -> bool {
    data.starts_with(b"PK\x03\x04")
}

pub fn read(unpacker: &Unpacker, data: &[u8], source: &Source, depth: usize) -> Contents {
    let archive = match ZipArchive::new(Cursor::new(data)) {
        // A cut archive can end in a stored one, whose directory is then found in its place.
        Ok(archive) if archive.offset() == 0 => archive,
        Ok(_) => return read_without_directory(unpacker, data, "it is missing", depth),
        Err(error) => return read_without_directory(unpacker, data, &error.to_string(), depth),
    };
    if archive.len() > limits::COUNT {
        return Contents::unreadable(limits::too_many("members"));
    }
    let sizes =
        |index| archive.by_index_data(index).map_or((0, 0), |entry| (entry.compressed_size(), entry.size()));
    let total =
        |size: fn((u64, u64)) -> u64| (0..archive.len()).map(sizes).map(size).fold(0, u64::saturating_add);
    if let Err(error) = unpacker.reserve(total(|(_, unpacked)| unpacked)) {
        return Contents::unreadable(error);
    }
    if total(|(stored, _)| stored) > data.len() as u64 {
        return read_without_directory(unpacker, data, "its members overlap", depth);
    }
    // The largest member sets the pace, so it starts first.
    let mut order: Vec<_> = (0..archive.len()).collect();
    order.sort_by_cached_key(|&index| Reverse(sizes(index).1));
    let read =
        |archive: &mut Archive, index| (index, read_member(unpacker, archive, index, data, source, depth));
    let mut members: Vec<_> = order.into_iter().par_bridge().map_with(archive.clone(), read).collect();
    members.sort_by_key(|(index, _)| *index);
    let mut contents = Contents::default();
    members.into_iter().for_each(|(_, member)| contents.absorb(member));
    contents
}

fn read_member(
    unpacker: &Unpacker,
    archive: &mut Archive,
    index: usize,
    data: &[u8],
    source: &Source,
    depth: usize,
) -> Contents {
    let name = archive.name_for_index(index).and_then(Result::ok).unwrap_or("?".into()).into_owned();
    let contents = match archive.by_index(index) {
        Err(error) => Contents::unreadable(error),
        Ok(member) if !member.is_file() || unpacker.progress.is_cancelled() => Contents::default(),
        Ok(member) => match member.data_start().filter(|_| member.compression() == CompressionMethod::Stored)
        {
            Some(start) => {
                let stored = Bytes::new(data).skip(start).take(member.compressed_size());
                unpacker.read(stored.data, source.slice(stored.start, stored.len()), depth)
            }
            None => {
                let (size, ratio) =
                    (member.size(), member.compressed_size() as f64 / member.size().max(1) as f64);
                unpacker.read_stream(&mut unpacker.meter(member, ratio), size, depth)
            }
        },
    };
    contents.under(&name)
}

/// A download that broke off has lost its directory, but each member has a header of its own.
fn read_without_directory(unpacker: &Unpacker, mut data: &[u8], cause: &str, depth: usize) -> Contents {
    let message = format!("the zip archive is cut off or its directory is damaged ({cause})");
    let mut contents = Contents::damaged(Problem::at(data.len() as u64, message));
    for _ in 0..limits::COUNT {
        let Ok(Some(member)) = zip::read::read_zipfile_from_stream(&mut data) else { break };
        let (name, size) = (String::from_utf8_lossy(member.name_raw()).into_owned(), member.size());
        if unpacker.reserve(size).is_err() {
            break;
        }
        contents.absorb(unpacker.read_stream(&mut unpacker.meter(member, 0.0), size, depth).under(&name));
    }
    contents
}
