//! The compiled code that probes are made of.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::Read,
    path::Path,
};

use anyhow::{Context, Result};

/// Holds an empty kernel for each target, under names such as `cubin/12.9-sm_90`.
pub const STOCK: &str = "probes/stock.tar.zst";

/// The folders of compiler output, each with an `expected.json` that names its files.
pub const SAMPLE_FOLDERS: [&str; 3] = ["nvidia", "llvm-amd", "sycl-intel"];

/// Files by name.
pub struct Stock(BTreeMap<String, Vec<u8>>);

impl Stock {
    /// Reads a folder that is laid out as `tests/fixtures` is.
    pub fn open(folder: &Path) -> Result<Self> {
        Self::read(folder).with_context(|| format!("cannot read the code in {}", folder.display()))
    }

    fn read(folder: &Path) -> Result<Self> {
        let mut files = BTreeMap::new();
        let mut archive = tar::Archive::new(zstd::Decoder::new(File::open(folder.join(STOCK))?)?);
        for member in archive.entries()? {
            let (mut member, mut bytes) = (member?, Vec::new());
            if member.read_to_end(&mut bytes)? > 0 {
                files.insert(String::from_utf8(member.path_bytes().into())?, bytes);
            }
        }
        for samples in SAMPLE_FOLDERS {
            let index = fs::read(folder.join(samples).join("expected.json"))?;
            let index: serde_json::Map<_, _> = serde_json::from_slice(&index)?;
            for name in index.keys().map(|name| format!("{samples}/{name}")) {
                files.insert(name.clone(), fs::read(folder.join(name))?);
            }
        }
        Ok(Self(files))
    }

    pub fn get(&self, name: &str) -> Result<&[u8]> {
        let bytes = self.0.get(name).map(Vec::as_slice);
        bytes.with_context(|| format!("there is no file {name} to make a probe of"))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// The whole names of the files in a folder, sorted.
    pub fn names_in(&self, folder: &str) -> impl Iterator<Item = &str> {
        let names = self.0.keys().map(String::as_str);
        names.filter(move |name| name.split('/').next() == Some(folder))
    }
}
