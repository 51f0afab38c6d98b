//! Builds a folder of installed packages, with libraries that gcc links around our fatbins.

use std::{fs, path::Path, process::Command};

use tempfile::TempDir;

use crate::Opened;

pub struct Site {
    folder: TempDir,
    /// The RECORD that the next files go into.
    record: Option<String>,
}

/// What goes into one shared library.
#[derive(Default)]
pub struct Binary<'a> {
    /// In the section that the CUDA runtime registers.
    pub fatbins: &'a [u8],
    /// Among its read-only data.
    pub data: &'a [u8],
    /// Sonames, which need not be in the site.
    pub needs: &'a [&'a str],
    /// C functions.
    pub exports: &'a [&'a str],
}

impl Site {
    pub fn new() -> Self {
        Self {
            folder: TempDir::new().unwrap(),
            record: None,
        }
    }

    /// Begins a package, of version 1.0.
    pub fn package(mut self, name: &str, requires: &[&str]) -> Self {
        let info = format!("{}-1.0.dist-info", name.replace('-', "_"));
        let requires: String = requires
            .iter()
            .map(|name| format!("Requires-Dist: {name}\n"))
            .collect();
        self.record = None;
        self = self.file(
            &format!("{info}/METADATA"),
            format!("Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{requires}").as_bytes(),
        );
        self = self.file(&format!("{info}/RECORD"), b"");
        Self {
            record: Some(format!("{info}/RECORD")),
            ..self
        }
    }

    /// The files that follow are in no Python package.
    pub fn no_package(self) -> Self {
        Self {
            record: None,
            ..self
        }
    }

    pub fn file(self, path: &str, bytes: &[u8]) -> Self {
        let full = self.folder.path().join(path);
        fs::create_dir_all(full.parent().unwrap()).unwrap();
        fs::write(full, bytes).unwrap();
        if let Some(record) = self
            .record
            .as_ref()
            .map(|record| self.folder.path().join(record))
        {
            fs::write(
                &record,
                fs::read_to_string(&record).unwrap() + path + ",,\n",
            )
            .unwrap();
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
        let scratch = TempDir::new().unwrap();
        let mut source = ".section .note.GNU-stack,\"\"\n".to_owned();
        for (section, bytes) in [(".nv_fatbin", binary.fatbins), (".rodata", binary.data)] {
            if !bytes.is_empty() {
                fs::write(scratch.path().join(section), bytes).unwrap();
                source += &format!(".section {section},\"a\"\n.balign 8\n.incbin \"{section}\"\n");
            }
        }
        for name in binary.exports {
            source += &format!(".text\n.globl {name}\n.type {name},%function\n{name}: nop\n");
        }
        fs::write(scratch.path().join("code.s"), source).unwrap();
        fs::write(scratch.path().join("empty.s"), "").unwrap();
        binary
            .needs
            .iter()
            .for_each(|name| link(scratch.path(), name, &["empty.s"]));
        let name = path.rsplit('/').next().unwrap();
        link(scratch.path(), name, &[&["code.s"], binary.needs].concat());
        self.file(path, &fs::read(scratch.path().join(name)).unwrap())
    }

    pub fn open(self) -> Opened {
        Opened {
            analysis: Opened::at(&[self.folder.path().into()]).analysis,
            _folder: Some(self.folder),
        }
    }
}

fn link(folder: &Path, name: &str, inputs: &[&str]) {
    let mut gcc = Command::new("gcc");
    gcc.args([
        "-shared",
        "-nostdlib",
        "-Wl,--no-as-needed,-z,noexecstack",
        &format!("-Wl,-soname,{name}"),
        "-o",
        name,
    ]);
    assert!(
        gcc.args(inputs)
            .current_dir(folder)
            .status()
            .unwrap()
            .success()
    );
}
