//! A `dist-info`'s `RECORD`, whose rows are a path, a hash and a size.

use std::ops::Range;

use data_encoding::{BASE64URL_NOPAD, HEXLOWER_PERMISSIVE};

use super::FileList;
use crate::formats::limits;

#[derive(Default)]
pub struct Record {
    pub files: FileList,
    /// The libraries and Python files that have a hash and are not empty.
    code: Vec<Row>,
    /// Their hashes as written, since few are ever looked at.
    hashes: Vec<u8>,
}

struct Row {
    path: Range<usize>,
    hash: Range<usize>,
    size: Option<u64>,
}

/// What a package says that it installed as one library or Python file.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub path: &'a str,
    pub size: Option<u64>,
    hash: &'a [u8],
}

impl Record {
    pub fn read(data: &[u8]) -> Option<Self> {
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .from_reader(data);
        let (mut record, mut row) = (Self::default(), csv::ByteRecord::new());
        while reader.read_byte_record(&mut row).ok()? {
            if row.len() != 3 {
                return None;
            }
            record.push(&String::from_utf8_lossy(&row[0]), &row[1], &row[2]);
        }
        Some(record)
    }

    fn push(&mut self, path: &str, hash: &[u8], size: &[u8]) {
        let is_code = path.ends_with(".py") || is_library(path);
        if let Some(path) = self.files.push(path)
            && is_code
            && (1..=limits::NAME_BYTES).contains(&hash.len())
            && size != b"0"
        {
            let start = self.hashes.len();
            self.hashes.extend_from_slice(hash);
            let hash = start..self.hashes.len();
            let size = str::from_utf8(size).ok().and_then(|it| it.parse().ok());
            self.code.push(Row { path, hash, size });
        }
    }

    pub fn code(&self) -> impl ExactSizeIterator<Item = Entry<'_>> {
        self.code.iter().map(|row| Entry {
            path: self.files.at(row.path.clone()).trim_start_matches("./"),
            size: row.size,
            hash: &self.hashes[row.hash.clone()],
        })
    }

    pub fn weight(&self) -> usize {
        self.files.weight() + self.code.capacity() * size_of::<Row>() + self.hashes.capacity()
    }
}

impl Entry<'_> {
    /// Some tools write it padded, or in hexadecimal.
    pub fn sha256(&self) -> Option<Vec<u8>> {
        let padded = self.hash.strip_prefix(b"sha256=")?;
        let text = padded.strip_suffix(b"=").unwrap_or(padded);
        match text.len() {
            43 => BASE64URL_NOPAD.decode(text).ok(),
            64 => HEXLOWER_PERMISSIVE.decode(text).ok(),
            _ => None,
        }
    }

    /// False where it cannot be told, as with equal sizes and hashes of different kinds.
    pub fn differs_from(&self, other: &Self) -> bool {
        let sizes_differ = || self.size.zip(other.size).is_some_and(|(a, b)| a != b);
        let hashes = || self.sha256().zip(other.sha256());
        self.hash != other.hash && hashes().map_or_else(sizes_differ, |(a, b)| a != b)
    }
}

/// By its name, since the file itself may have been replaced.
pub fn is_library(path: &str) -> bool {
    let unversioned = path.trim_end_matches(|it: char| it == '.' || it.is_ascii_digit());
    [".so", ".pyd", ".dll", ".dylib"]
        .iter()
        .any(|end| unversioned.ends_with(end))
}
