//! Has gcc link a library or a program from a description. It needs no C library, and is never run.

use std::{fs, path::Path, process::Command, sync::LazyLock};

use tempfile::TempDir;

use crate::support::cubins;

#[derive(Default, Clone, Copy)]
pub struct Binary<'a> {
    /// In the section that the CUDA runtime registers.
    pub fatbins: &'a [u8],
    /// Among its read-only data.
    pub data: &'a [u8],
    /// Sonames, which need not be in the site.
    pub needs: &'a [&'a str],
    /// C functions.
    pub exports: &'a [&'a str],
    pub imports: &'a [&'a str],
    /// That of all its exports.
    pub version: Option<&'a str>,
    /// That of all its imports, which then come from the first library that it needs.
    pub wanted_version: Option<&'a str>,
    pub runpath: Option<&'a str>,
    pub rpath: Option<&'a str>,
    pub is_module: bool,
    pub is_program: bool,
    /// An `e_machine` in place of this computer's.
    pub cpu: Option<u16>,
}

/// A library without GPU code.
pub fn plain() -> Binary<'static> {
    Binary::default()
}

/// A library with kernels for sm_80.
pub fn kernels() -> Binary<'static> {
    static FATBINS: LazyLock<Vec<u8>> = LazyLock::new(|| cubins("80"));
    Binary {
        fatbins: &FATBINS,
        ..Binary::default()
    }
}

macro_rules! setters {
    ($($field:ident: $kind:ty),*) => {$(
        pub fn $field(self, $field: $kind) -> Self {
            Self { $field: $field.into(), ..self }
        }
    )*};
}

impl<'a> Binary<'a> {
    setters!(
        data: &'a [u8], needs: &'a [&'a str], exports: &'a [&'a str], imports: &'a [&'a str],
        version: &'a str, wanted_version: &'a str, runpath: &'a str, rpath: &'a str, cpu: u16
    );

    pub fn module(self) -> Self {
        Self {
            is_module: true,
            ..self
        }
    }

    pub fn program(self) -> Self {
        Self {
            is_program: true,
            ..self
        }
    }

    /// The last part of the path is its soname.
    pub fn linked_as(self, path: &str) -> Vec<u8> {
        let scratch = TempDir::new().unwrap();
        let name = path.rsplit('/').next().unwrap();
        self.link(scratch.path(), name);
        let mut bytes = fs::read(scratch.path().join(name)).unwrap();
        if let Some(cpu) = self.cpu {
            bytes[18..20].copy_from_slice(&cpu.to_le_bytes());
        }
        bytes
    }

    fn link(self, folder: &Path, name: &str) {
        for (index, need) in self.needs.iter().enumerate() {
            let stand_in = match self.wanted_version.filter(|_| index == 0) {
                Some(version) => plain().exports(self.imports).version(version),
                None => plain(),
            };
            stand_in.link(folder, need);
        }
        fs::write(folder.join("code.s"), self.source(folder, name)).unwrap();
        let mut gcc = Command::new("gcc");
        gcc.args(["-nostdlib", "-Wl,--no-as-needed,-z,noexecstack", "-o", name]);
        match self.is_program {
            true => gcc.args(["-pie", "-Wl,-e,0"]),
            false => gcc.args(["-shared", &format!("-Wl,-soname,{name}")]),
        };
        if let Some(version) = self.version {
            fs::write(folder.join("map"), format!("{version} {{ global: *; }};")).unwrap();
            gcc.arg("-Wl,--version-script=map");
        }
        for (tags, folders) in [("enable", self.runpath), ("disable", self.rpath)] {
            gcc.args(folders.map(|it| format!("-Wl,--{tags}-new-dtags,-rpath,{it}")));
        }
        gcc.arg("code.s").args(self.needs).current_dir(folder);
        assert!(gcc.status().unwrap().success());
    }

    fn source(self, folder: &Path, name: &str) -> String {
        let mut source = ".section .note.GNU-stack,\"\"\n".to_owned();
        for (section, bytes) in [(".nv_fatbin", self.fatbins), (".rodata", self.data)] {
            if !bytes.is_empty() {
                fs::write(folder.join(section), bytes).unwrap();
                source += &format!(".section {section},\"a\"\n.balign 8\n.incbin \"{section}\"\n");
            }
        }
        let init = format!("PyInit_{}", name.split('.').next().unwrap());
        let init = self.is_module.then_some(init.as_str());
        for name in self.exports.iter().copied().chain(init) {
            source += &format!(".text\n.globl {name}\n.type {name},%function\n{name}: nop\n");
        }
        for name in self.imports {
            source += &format!(".data\n.balign 8\n.dc.a {name}\n");
        }
        source
    }
}
