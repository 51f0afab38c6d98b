//! Builds a folder of packages, with libraries that gcc links around our fatbins.

use std::{
    fs,
    path::{Path, PathBuf},
};

use tempfile::TempDir;

use crate::Opened;
pub use crate::binary::Binary;

pub struct Site {
    folder: TempDir,
    /// Where the files go, within the folder.
    root: PathBuf,
    /// The `.dist-info` whose RECORD the next files go into.
    info: Option<String>,
}

impl Site {
    /// Its packages have been unpacked, and not installed.
    pub fn new() -> Self {
        Self::under("")
    }

    pub fn installed() -> Self {
        Self::under("site-packages")
    }

    pub fn under(root: &str) -> Self {
        let folder = TempDir::new().unwrap();
        Self {
            root: folder.path().join(root),
            folder,
            info: None,
        }
    }

    /// Begins a package: `name==version`, or a name alone for version 1.0.
    pub fn package(self, pin: &str, requires: &[&str]) -> Self {
        let (name, version) = pin.split_once("==").unwrap_or((pin, "1.0"));
        let info = format!("{}-{version}.dist-info", name.replace('-', "_"));
        let requires: String = requires
            .iter()
            .map(|name| format!("Requires-Dist: {name}\n"))
            .collect();
        let metadata =
            format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}");
        let site = (self.no_package())
            .file(&format!("{info}/METADATA"), metadata.as_bytes())
            .file(&format!("{info}/RECORD"), b"");
        Self {
            info: Some(info),
            ..site
        }
    }

    /// A file in the `.dist-info` of the package at hand.
    pub fn info(self, name: &str, text: &str) -> Self {
        let path = format!("{}/{name}", self.info.as_ref().unwrap());
        self.file(&path, text.as_bytes())
    }

    /// The files that follow are in no Python package.
    pub fn no_package(self) -> Self {
        Self { info: None, ..self }
    }

    pub fn file(self, path: &str, bytes: &[u8]) -> Self {
        let full = self.path(path);
        fs::create_dir_all(full.parent().unwrap()).unwrap();
        fs::write(full, bytes).unwrap();
        if let Some(info) = &self.info {
            let record = self.path(info).join("RECORD");
            let line = format!("{path},sha256={},{}\n", digest(bytes), bytes.len());
            fs::write(&record, fs::read_to_string(&record).unwrap() + &line).unwrap();
        }
        self
    }

    pub fn library(self, path: &str, fatbins: &[u8]) -> Self {
        self.binary(
            path,
            Binary {
                fatbins,
                ..Binary::default()
            },
        )
    }

    pub fn binary(self, path: &str, binary: Binary) -> Self {
        self.file(path, &binary.linked_as(path))
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    pub fn open(self) -> Opened {
        Opened {
            analysis: Opened::at(&[self.folder.path().into()]).analysis,
            _folder: Some(self.folder),
        }
    }
}

/// As a RECORD spells it.
fn digest(bytes: &[u8]) -> String {
    use sha2::Digest;
    data_encoding::BASE64URL_NOPAD.encode(&sha2::Sha256::digest(bytes))
}
