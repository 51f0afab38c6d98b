//! `ar` archives: static libraries, Debian packages and ocloc's fat binaries.

use std::borrow::Cow;

use goblin::archive;

use crate::formats::bytes::{Bytes, Result};

pub const MAGIC: &[u8] = archive::MAGIC;

pub struct ArchiveMember<'a> {
    pub name: Cow<'a, str>,
    pub data: Bytes<'a>,
}

/// The members in order, without the index and the name table. They are read one at a time, so
/// that a cut archive gives what it has, the last member in part, and then the problem.
pub fn members(bytes: Bytes) -> impl Iterator<Item = Result<ArchiveMember>> {
    let mut at = if bytes.starts_with(MAGIC) {
        MAGIC.len()
    } else {
        usize::MAX
    };
    let (mut long_names, mut cut) = (Bytes::default(), None);
    let mut index = None;
    std::iter::from_fn(move || {
        while at < bytes.data.len() {
            let header = bytes.skip(at as u64);
            let member = match archive::Member::parse(bytes.data, &mut at) {
                Ok(member) => member,
                Err(error) => {
                    (at, index) = (usize::MAX, None);
                    return Some(Err(
                        header.problem(format!("bad archive member header: {error}"))
                    ));
                }
            };
            let size = member.size() as u64;
            cut = bytes.slice(member.offset, size, "an archive member").err();
            let data = bytes.skip(member.offset).take(size);
            at = ((data.end() - bytes.start) as usize).next_multiple_of(2);
            let name = match member.raw_name().trim_end() {
                "//" => {
                    long_names = data;
                    continue;
                }
                "/" => {
                    index.get_or_insert(data);
                    continue;
                }
                "/SYM64/" => continue,
                name => match name.strip_prefix('/').and_then(|at| at.parse().ok()) {
                    Some(at) => long_name(long_names.skip(at)),
                    None => Bytes::new(member.extended_name().as_bytes()).text(),
                },
            };
            return Some(Ok(ArchiveMember { name, data }));
        }
        let last_member = index.take().and_then(last_indexed_member);
        cut.take()
            .or_else(|| bytes.slice(last_member?, 1, "the archive").err())
            .map(Err)
    })
}

/// Only the index shows a cut between two members. It has a count and then offsets, big-endian.
fn last_indexed_member(index: Bytes) -> Option<u64> {
    let mut numbers = index
        .data
        .as_chunks()
        .0
        .iter()
        .map(|number| u32::from_be_bytes(*number));
    let count = numbers.next()?;
    numbers.take(count as usize).max().map(u64::from)
}

/// GNU ends a long name with a slash and a newline, Microsoft with a NUL.
fn long_name(at: Bytes) -> Cow<str> {
    at.text()
        .lines()
        .next()
        .unwrap_or_default()
        .trim_end_matches('/')
        .to_owned()
        .into()
}
