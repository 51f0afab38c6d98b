//! The headers of an RPM package. The rpm crate panics on an entry whose offset is out of range.

use std::borrow::Cow;

use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;

use super::{FILE_TYPE, REGULAR_FILE, SYMBOLIC_LINK, cpio::Member};
use crate::{
    formats::{
        bytes::{Bytes, Result},
        limits,
        metadata::{Description, requirement},
    },
    inventory::PackageKind,
};

const MAGIC: &[u8] = b"\x8e\xad\xe8\x01";
const ENTRY_SIZE: u64 = 16;

const NAME: u64 = 1000;
const VERSION: u64 = 1001;
const RELEASE: u64 = 1002;
const EPOCH: u64 = 1003;
const REQUIRE_FLAGS: u64 = 1048;
const REQUIRE_NAME: u64 = 1049;
const REQUIRE_VERSION: u64 = 1050;
const FILE_MODES: u64 = 1030;
const FILE_FLAGS: u64 = 1037;
const FILE_INODES: u64 = 1096;
const FOLDER_INDEXES: u64 = 1116;
const BASE_NAMES: u64 = 1117;
const FOLDER_NAMES: u64 = 1118;
const LONG_FILE_SIZES: u64 = 5008;

/// The flag of a file that belongs to the package, and is not in its payload.
const GHOST: u64 = 1 << 6;

/// The bits of a requirement's flags, in the order in which they are written.
const COMPARISONS: [(u64, &str); 3] = [(2, "<"), (4, ">"), (8, "=")];

/// Entries of a tag, a type, an offset into the store and a count, and then that store.
pub struct Header<'a> {
    entries: Bytes<'a>,
    store: Bytes<'a>,
}

/// The files by index, to which the payload refers in format 6 and where a file is over 4 GiB.
pub struct Files<'a> {
    folders: Vec<Cow<'a, str>>,
    rows: Vec<FileRow<'a>>,
    /// For each inode, the last of its names, which comes with its bytes.
    last_names: FxHashMap<u64, usize>,
}

struct FileRow<'a> {
    folder: usize,
    name: Cow<'a, str>,
    mode: u32,
    size: u64,
    inode: u64,
    is_ghost: bool,
}

impl Files<'_> {
    pub fn member(&self, index: usize) -> Option<Member> {
        let row = self.rows.get(index)?;
        let folder = self
            .folders
            .get(row.folder)
            .filter(|it| it.len() + row.name.len() <= limits::PATH_BYTES)?;
        let has_bytes = match row.mode & FILE_TYPE {
            REGULAR_FILE => self.last_names.get(&row.inode) == Some(&index),
            kind => kind == SYMBOLIC_LINK,
        };
        Some(Member {
            name: format!("{folder}{}", row.name),
            mode: row.mode,
            size: has_bytes.then_some(row.size),
        })
    }
}

impl<'a> Header<'a> {
    pub fn parse(bytes: Bytes<'a>) -> Result<Self> {
        let start = bytes.slice(0, 16, "an RPM header")?;
        if !start.starts_with(MAGIC) {
            return Err(start.problem("an RPM header has lost its magic number"));
        }
        let entries = bytes.slice(16, number(start, 8)? * ENTRY_SIZE, "an RPM header")?;
        let store = bytes.slice(16 + entries.len(), number(start, 12)?, "an RPM header")?;
        Ok(Self { entries, store })
    }

    /// Where it ends in the package.
    pub fn end(&self) -> u64 {
        self.store.end()
    }

    pub fn description(&self) -> Option<Description> {
        let text = |tag| self.texts(tag).next();
        let epoch = self.numbers(EPOCH).next().map(|epoch| format!("{epoch}:"));
        let epoch = epoch.unwrap_or_default();
        let version = format!("{epoch}{}-{}", text(VERSION)?, text(RELEASE)?);
        let columns = izip!(
            self.texts(REQUIRE_NAME),
            self.numbers(REQUIRE_FLAGS),
            self.texts(REQUIRE_VERSION)
        );
        // These name features of rpm itself.
        let packages = columns.filter(|(name, ..)| !name.starts_with("rpmlib("));
        let requires = packages.filter_map(|(name, flags, version)| {
            let set = COMPARISONS.iter().filter(|(bit, _)| flags & bit != 0);
            let operator: String = set.map(|(_, sign)| *sign).collect();
            requirement(&name, &format!("{operator} {version}"), false)
        });
        Description::new(PackageKind::Rpm, &text(NAME)?, &version, requires)
    }

    pub fn files(&self) -> Files<'a> {
        let columns = izip!(
            self.numbers(FOLDER_INDEXES),
            self.texts(BASE_NAMES),
            self.wide::<2>(FILE_MODES),
            self.wide::<8>(LONG_FILE_SIZES),
            self.numbers(FILE_INODES),
            self.numbers(FILE_FLAGS)
        );
        let row = |(folder, name, mode, size, inode, flags): (u64, _, u64, _, _, u64)| FileRow {
            folder: folder as usize,
            name,
            mode: mode as u32,
            size,
            inode,
            is_ghost: flags & GHOST != 0,
        };
        let rows = columns.take(limits::COUNT).map(row).collect_vec();
        let stored = rows
            .iter()
            .enumerate()
            .filter(|(_, row)| !row.is_ghost && row.mode & FILE_TYPE == REGULAR_FILE);
        Files {
            folders: self.texts(FOLDER_NAMES).take(limits::COUNT).collect(),
            last_names: stored.map(|(index, row)| (row.inode, index)).collect(),
            rows,
        }
    }

    /// The store from the tag's first value on, and how many values it has.
    fn values(&self, tag: u64) -> Option<(Bytes<'a>, usize)> {
        let count = self.entries.len() / ENTRY_SIZE;
        let mut entries = self.entries.table(0, count, ENTRY_SIZE, "entries").ok()?;
        let entry = entries.find(|&entry| number(entry, 0) == Ok(tag))?;
        let values = self.store.skip(number(entry, 8).ok()?);
        Some((values, number(entry, 12).ok()? as usize))
    }

    fn texts(&self, tag: u64) -> impl Iterator<Item = Cow<'a, str>> {
        let (values, count) = self.values(tag).unwrap_or_default();
        let texts = values.data.split_inclusive(|&byte| byte == 0);
        texts.take(count).map(|text| Bytes::new(text).text())
    }

    fn numbers(&self, tag: u64) -> impl Iterator<Item = u64> {
        self.wide::<4>(tag)
    }

    /// Numbers of this many bytes each.
    fn wide<const WIDTH: usize>(&self, tag: u64) -> impl Iterator<Item = u64> {
        let (values, count) = self.values(tag).unwrap_or_default();
        let each = values.data.as_chunks::<WIDTH>().0.iter().take(count);
        each.map(|bytes| {
            bytes
                .iter()
                .fold(0, |number, &byte| number << 8 | u64::from(byte))
        })
    }
}

/// RPM is big-endian.
fn number(bytes: Bytes, at: u64) -> Result<u64> {
    bytes.u32(at).map(|value| value.swap_bytes().into())
}
