//! The compiled code that probes are made of.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::Read,
    path::Path,
};

use anyhow::{Context, Result};

/// The folders of compiler output, each with an `expected.json` that names its files.
pub const SAMPLE_FOLDERS: [&str; 3] = ["nvidia", "llvm-amd", "sycl-intel"];

/// Files by name: an empty kernel for each target, such as `cubin/12.9-sm_90`, and the samples.
pub struct Stock(BTreeMap<String, Vec<u8>>);

impl Stock {
    /// In the kit, and in the fixtures' `probes` folder, where it lacks the samples.
    pub const FILE_NAME: &str = "stock.tar.zst";

    pub fn read(archive: &Path) -> Result<Self> {
        let files =
            unpack(archive).with_context(|| format!("cannot read {}", archive.display()))?;
        Ok(Self(files))
    }

    /// Takes the path of `tests/fixtures`.
    pub fn from_fixtures(fixtures: &Path) -> Result<Self> {
        let mut stock = Self::read(&fixtures.join("probes").join(Self::FILE_NAME))?;
        for folder in SAMPLE_FOLDERS {
            let index = fs::read(fixtures.join(folder).join("expected.json"))?;
            let index: serde_json::Map<_, _> = serde_json::from_slice(&index)?;
            for name in index.keys().map(|name| format!("{folder}/{name}")) {
                stock.0.insert(name.clone(), fs::read(fixtures.join(name))?);
            }
        }
        Ok(stock)
    }

    pub fn write(&self, archive: &Path) -> Result<()> {
        let mut builder = tar::Builder::new(zstd::Encoder::new(File::create(archive)?, 0)?);
        for (name, bytes) in &self.0 {
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.len() as u64);
            header.set_mode(0o644);
            builder.append_data(&mut header, name, &bytes[..])?;
        }
        builder.into_inner()?.finish()?;
        Ok(())
    }

    pub fn get(&self, name: &str) -> Result<&[u8]> {
        let bytes = self.0.get(name).map(Vec::as_slice);
        bytes.with_context(|| format!("there is no file {name} to make a probe of"))
    }

    /// The whole names of the files in a folder, sorted.
    pub fn names_in(&self, folder: &str) -> impl Iterator<Item = &str> {
        let names = self.0.keys().map(String::as_str);
        names.filter(move |name| name.split('/').next() == Some(folder))
    }
}

fn unpack(archive: &Path) -> Result<BTreeMap<String, Vec<u8>>> {
    let mut files = BTreeMap::new();
    for member in tar::Archive::new(zstd::Decoder::new(File::open(archive)?)?).entries()? {
        let (mut member, mut bytes) = (member?, Vec::new());
        if member.header().entry_type().is_file() {
            member.read_to_end(&mut bytes)?;
            files.insert(String::from_utf8(member.path_bytes().into())?, bytes);
        }
    }
    Ok(files)
}
