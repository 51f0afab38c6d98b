//! Debian packages.

use super::{Contents, Unpacker};
use crate::{
    formats::{
        bytes::Bytes,
        host::archive,
        metadata::{Clue, Fact},
    },
    inventory::{Problem, Source},
};

pub fn is_deb(data: &[u8]) -> bool {
    let first = archive::members(Bytes::new(data)).next();
    first.is_some_and(|first| first.is_ok_and(|first| first.name == "debian-binary"))
}

pub fn read(unpacker: &Unpacker, data: &[u8], source: &Source, depth: usize) -> Contents {
    let (mut contents, mut has_files, mut control) = (Contents::default(), false, None);
    let read = |stored: Bytes| {
        let source = source.slice(stored.start, stored.len());
        unpacker.read("", stored.data, source, depth)
    };
    for member in archive::members(Bytes::new(data)) {
        match member {
            Ok(member) if member.name.starts_with("data.tar") && !has_files => {
                contents = read(member.data);
                has_files = true;
            }
            Ok(member) if member.name.starts_with("control.tar") => {
                control.get_or_insert(member.data);
            }
            Ok(_) => {}
            Err(problem) => contents.add_problem(problem),
        }
    }
    if !has_files && contents.files.is_empty() {
        contents.add_problem(Problem::at(
            data.len() as u64,
            "the Debian package ends before its files",
        ));
    }
    // Read last and only for its description, so that its damage costs nothing else.
    let clues = control.map(read).unwrap_or_default().clues;
    let description = clues.iter().find_map(|clue| match &*clue.fact {
        Fact::DebianControl(description) => Some(description.clone()),
        _ => None,
    });
    let described = description.map(Fact::Described);
    contents.clues.extend(described.map(Clue::new));
    contents
}
