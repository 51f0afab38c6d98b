//! Sparse members of pax archives, in GNU's formats 0.0, 0.1 and 1.0. The tar crate takes them for plain ones.

use std::io::{self, Read};

use itertools::Itertools;

use crate::formats::limits::{self, Excess};

const BLOCK: usize = super::tar::BLOCK as usize;

/// What a member's attributes say of it.
#[derive(Default)]
pub struct Sparse {
    pub name: Option<String>,
    /// With its holes.
    pub size: u64,
    /// The offset and the length of each piece, in turn. Format 1.0 has these before its data.
    map: Vec<u64>,
    has_map_in_data: bool,
}

/// A member with its holes filled in.
pub struct Filled<R> {
    stored: R,
    pieces: std::vec::IntoIter<(u64, u64)>,
    piece: std::ops::Range<u64>,
    position: u64,
    size: u64,
}

impl Sparse {
    /// `None` for any other member.
    pub fn of<R: Read>(entry: &mut tar::Entry<R>) -> io::Result<Option<Self>> {
        let mut found: Option<Self> = None;
        if !entry.header().entry_type().is_file() {
            return Ok(None);
        }
        for attribute in entry.pax_extensions()?.into_iter().flatten().flatten() {
            let Some(key) = attribute.key_bytes().strip_prefix(b"GNU.sparse.") else {
                continue;
            };
            let (sparse, value) = (
                found.get_or_insert_default(),
                String::from_utf8_lossy(attribute.value_bytes()),
            );
            match key {
                b"name" => sparse.name = Some(value.into_owned()),
                b"size" | b"realsize" => sparse.size = number(&value)?,
                b"major" => sparse.has_map_in_data = value != "0",
                b"map" => sparse.map = value.split_terminator(',').map(number).try_collect()?,
                b"offset" | b"numbytes" => sparse.map.push(number(&value)?),
                _ => {}
            }
        }
        Ok(found)
    }

    pub fn fill<R: Read>(mut self, mut stored: R) -> io::Result<Filled<R>> {
        if self.has_map_in_data {
            self.map = read_map(&mut stored)?;
        }
        let pieces = self.map.into_iter().tuples().collect_vec().into_iter();
        Ok(Filled {
            stored,
            pieces,
            piece: 0..0,
            position: 0,
            size: self.size,
        })
    }
}

/// Lines with the number of pieces and then their offsets and lengths, padded to whole blocks.
fn read_map(stored: &mut impl Read) -> io::Result<Vec<u64>> {
    let (mut numbers, mut line) = (Vec::<u64>::new(), String::new());
    loop {
        let mut block = [0; BLOCK];
        stored.read_exact(&mut block)?;
        for byte in block {
            match byte {
                b'\n' => numbers.push(number(&std::mem::take(&mut line))?),
                _ if line.len() < BLOCK => line.push(byte.into()),
                _ => return Err(damaged()),
            }
            match numbers[..] {
                [count, ..] if count > limits::COUNT as u64 => {
                    return Err(io::Error::other(Excess::Count { what: "pieces" }));
                }
                [count, ref map @ ..] if map.len() as u64 == 2 * count => return Ok(map.to_vec()),
                _ => {}
            }
        }
    }
}

fn number(text: &str) -> io::Result<u64> {
    text.parse().map_err(|_| damaged())
}

fn damaged() -> io::Error {
    io::Error::other("the map of a sparse member is damaged")
}

impl<R: Read> Read for Filled<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.position >= self.piece.end && self.position < self.size {
            let (offset, len) = self.pieces.next().unwrap_or((self.size, 0));
            let end = offset
                .checked_add(len)
                .filter(|&end| offset >= self.position && end <= self.size);
            self.piece = offset..end.ok_or_else(damaged)?;
        }
        let is_hole = self.position < self.piece.start;
        let end = if is_hole {
            self.piece.start
        } else {
            self.piece.end
        };
        let len = (end - self.position).min(buffer.len() as u64) as usize;
        match is_hole {
            true => buffer[..len].fill(0),
            false => self.stored.read_exact(&mut buffer[..len])?,
        }
        self.position += len as u64;
        Ok(len)
    }
}
