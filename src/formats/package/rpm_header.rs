//! The headers of an RPM package. The rpm crate panics on an entry whose offset is out of range.

use itertools::izip;

use crate::{
    formats::{
        bytes::{Bytes, Result},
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

/// The bits of a requirement's flags, in the order in which they are written.
const COMPARISONS: [(u64, &str); 3] = [(2, "<"), (4, ">"), (8, "=")];

/// Entries of a tag, a type, an offset into the store and a count, and then that store.
pub struct Header<'a> {
    entries: Bytes<'a>,
    store: Bytes<'a>,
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

    /// The store from the tag's first value on, and how many values it has.
    fn values(&self, tag: u64) -> Option<(Bytes<'a>, usize)> {
        let count = self.entries.len() / ENTRY_SIZE;
        let mut entries = self.entries.table(0, count, ENTRY_SIZE, "entries").ok()?;
        let entry = entries.find(|&entry| number(entry, 0) == Ok(tag))?;
        let values = self.store.skip(number(entry, 8).ok()?);
        Some((values, number(entry, 12).ok()? as usize))
    }

    fn texts(&self, tag: u64) -> impl Iterator<Item = std::borrow::Cow<'a, str>> {
        let (values, count) = self.values(tag).unwrap_or_default();
        let texts = values.data.split_inclusive(|&byte| byte == 0);
        texts.take(count).map(|text| Bytes::new(text).text())
    }

    fn numbers(&self, tag: u64) -> impl Iterator<Item = u64> {
        let (values, count) = self.values(tag).unwrap_or_default();
        (0..count as u64).map_while(move |index| number(values, 4 * index).ok())
    }
}

/// RPM is big-endian.
fn number(bytes: Bytes, at: u64) -> Result<u64> {
    bytes.u32(at).map(|value| value.swap_bytes().into())
}
