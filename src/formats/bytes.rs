//! A view of untrusted bytes with no operation that can panic.

use std::{borrow::Cow, cell::Cell};

use crate::inventory::Problem;

pub type Result<T> = std::result::Result<T, Problem>;

/// That of a section in a 64-bit ELF file.
const LONGEST_RECORD: u64 = 64;

/// Integers are little-endian, and offsets count from the view's own first byte.
#[derive(Clone, Copy, Default)]
pub struct Bytes<'a> {
    pub data: &'a [u8],
    /// Where the view begins in the file or stream around it.
    pub start: u64,
}

impl<'a> Bytes<'a> {
    pub fn new(data: &'a [u8]) -> Self {
        Self { data, start: 0 }
    }

    pub fn len(self) -> u64 {
        self.data.len() as u64
    }

    pub fn end(self) -> u64 {
        self.start + self.len()
    }

    pub fn starts_with(self, magic: &[u8]) -> bool {
        self.data.starts_with(magic)
    }

    pub fn problem(self, message: impl Into<String>) -> Problem {
        Problem::at(self.start, message)
    }

    /// Everything from `at` on, which may be nothing.
    pub fn skip(self, at: u64) -> Self {
        let at = at.min(self.len());
        Self {
            data: &self.data[at as usize..],
            start: self.start + at,
        }
    }

    /// At most the first `len` bytes.
    pub fn take(self, len: u64) -> Self {
        Self {
            data: &self.data[..len.min(self.len()) as usize],
            ..self
        }
    }

    pub fn slice(self, at: u64, len: u64, what: &str) -> Result<Self> {
        let rest = self.skip(at);
        if at <= self.len() && len <= rest.len() {
            return Ok(rest.take(len));
        }
        Err(rest.problem(format!(
            "{what} is cut off: it needs {len} bytes and {} are there",
            rest.len()
        )))
    }

    /// A table of `count` records of `size` bytes each, checked as a whole before any is read.
    pub fn table(
        self,
        at: u64,
        count: u64,
        size: u64,
        what: &str,
    ) -> Result<impl Iterator<Item = Self> + use<'a>> {
        let table = self.slice(at, count.saturating_mul(size), what)?;
        Ok((0..count).map(move |index| table.skip(index * size).take(size)))
    }

    fn array<const N: usize>(self, at: u64) -> Result<[u8; N]> {
        let rest = self.skip(at);
        rest.data
            .first_chunk()
            .copied()
            .ok_or_else(|| rest.problem("the data ends inside a header"))
    }

    pub fn u8(self, at: u64) -> Result<u8> {
        self.array(at).map(u8::from_le_bytes)
    }

    pub fn u16(self, at: u64) -> Result<u16> {
        self.array(at).map(u16::from_le_bytes)
    }

    pub fn u32(self, at: u64) -> Result<u32> {
        self.array(at).map(u32::from_le_bytes)
    }

    pub fn u64(self, at: u64) -> Result<u64> {
        self.array(at).map(u64::from_le_bytes)
    }

    /// A 32-bit field that is an offset, a size or a count.
    pub fn size32(self, at: u64) -> Result<u64> {
        self.u32(at).map(u64::from)
    }

    /// The last `len` bytes, or as many as there are.
    pub fn tail(self, len: u64) -> Self {
        self.skip(self.len().saturating_sub(len))
    }

    /// There are bytes, and all are zeros.
    pub fn is_blank(self) -> bool {
        self.len() > 0 && self.data.iter().all(|&byte| byte == 0)
    }

    /// With more of them than padding or the last record of a table has.
    pub fn ends_in_zeros(self) -> bool {
        self.len() >= LONGEST_RECORD && self.tail(LONGEST_RECORD).is_blank()
    }

    pub fn until_nul(self) -> Self {
        memchr::memchr(0, self.data).map_or(self, |end| self.take(end as u64))
    }

    /// A short NUL-terminated label, such as a target name or compiler options.
    pub fn text(self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.take(4096).until_nul().data)
    }
}

/// Bytes that the parts of a whole may take between them. Parts that overlap could otherwise make
/// a small file stand for endless work.
pub struct Room(pub u64);

impl Room {
    pub fn claim(&mut self, len: u64, at: Bytes, parts: &str) -> Result<()> {
        self.0 = self
            .0
            .checked_sub(len)
            .ok_or_else(|| at.problem(format!("{parts} overlap")))?;
        Ok(())
    }
}

/// A table of NUL-terminated names. Names may overlap, so that a small table could stand for
/// endless text; only so much is handed out.
pub struct Strings<'a> {
    table: Bytes<'a>,
    allowance: Cell<u64>,
}

impl<'a> Strings<'a> {
    pub fn new(table: Bytes<'a>) -> Self {
        Self {
            table,
            allowance: Cell::new(table.len().saturating_mul(16).saturating_add(4 << 20)),
        }
    }

    /// The name that `place`, a view into the table, begins with.
    pub fn at(&self, place: Bytes) -> Result<&'a [u8]> {
        self.get(place.start.saturating_sub(self.table.start))
    }

    pub fn get(&self, at: u64) -> Result<&'a [u8]> {
        let name = self
            .table
            .skip(at)
            .take(self.allowance.get().saturating_add(1))
            .until_nul();
        let left = self.allowance.replace(0).checked_sub(name.len());
        self.allowance.set(
            left.ok_or_else(|| name.problem("the names in a string table overlap without end"))?,
        );
        Ok(name.data)
    }
}
