//! A DLL's imports, which are looked for by name in the DLL that it names.

use std::fs;

use serde_json::json;

use super::names;
use crate::{site::Site, support::fixture};

const ON_WINDOWS: &str = "sm_80 platform=windows-x86_64";

fn importer() -> Vec<u8> {
    fs::read(fixture("nvidia/clang22_windows.dll")).unwrap()
}

fn asked_of_cudart() -> Vec<String> {
    let file = importer();
    let imports = goblin::pe::PE::parse(&file).unwrap().imports;
    let of_cudart = imports.iter().filter(|it| it.dll == "cudart64_12.dll");
    of_cudart.map(|it| it.name.to_string()).collect()
}

/// A DLL for x86-64 with one section, which holds the names that it exports.
fn exporting(names: &[String]) -> Vec<u8> {
    const SECTION: usize = 0x200;
    const DIRECTORY_SIZE: usize = 40;
    let table = SECTION + DIRECTORY_SIZE;
    let mut file = vec![0; table + 4 * names.len()];
    let mut fields = Vec::new();
    for (index, name) in names.iter().enumerate() {
        fields.push((table + 4 * index, file.len()));
        file.extend(name.bytes().chain([0]));
    }
    file.resize(file.len().next_multiple_of(SECTION), 0);
    let (size, coff, optional, section) = (file.len() - SECTION, 0x84, 0x98, 0x188);
    fields.extend([
        (0, 0x5a4d),                      // MZ
        (0x3c, 0x80),                     // where the signature is
        (0x80, 0x4550),                   // PE
        (coff, 0x8664 | 1 << 16),         // the processor, and one section
        (coff + 16, 0xf0 | 0x2022 << 16), // the next header's size, and that it is a DLL
        (optional, 0x20b),                // 64 bits
        (optional + 32, SECTION),         // alignment in memory
        (optional + 36, SECTION),         // and in the file
        (optional + 108, 16),             // the number of directories
        (optional + 112, SECTION),        // that of exports
        (optional + 116, size),
        (section + 8, size),
        (section + 12, SECTION),
        (section + 16, size),
        (section + 20, SECTION),
        (SECTION + 24, names.len()),
        (SECTION + 32, table),
    ]);
    for (at, value) in fields {
        file[at..at + 4].copy_from_slice(&(value as u32).to_le_bytes());
    }
    file
}

fn site(requires: &[&str]) -> Site {
    (Site::installed().package("ops", requires)).file("ops/ops.dll", &importer())
}

#[test]
fn a_dll_is_found_whatever_the_case_of_its_name() {
    let finding = site(&[])
        .open()
        .alarm(ON_WINDOWS, "unknown missing-library");
    assert_eq!(names(&finding), ["cudart64_12.dll"]);
    for name in ["ops/cudart64_12.dll", "ops/CUDART64_12.DLL"] {
        let complete = site(&[]).file(name, &exporting(&asked_of_cudart())).open();
        complete.is_healthy(ON_WINDOWS);
        complete.alarm("sm_80 platform=linux-x86_64", "fails wrong-platform");
    }
}

#[test]
fn a_dll_must_export_each_name_that_is_asked_of_it() {
    let asked = asked_of_cudart();
    let old = site(&[]).file("ops/cudart64_12.dll", &exporting(&asked[1..]));
    let evidence = &old.open().alarm(ON_WINDOWS, "fails missing-symbol")["evidence"];
    assert_eq!(evidence["library"]["file"], "cudart64_12.dll");
    assert_eq!(evidence["symbols"], json!(asked[..1]));
}

#[test]
fn a_vendors_wheel_is_reached_through_path_and_not_through_linuxs_variable() {
    let site = (site(&[]).package("nvidia-cuda-runtime-cu12", &[]))
        .file("nvidia/cudart64_12.dll", &exporting(&asked_of_cudart()));
    let folder = site.path("nvidia").display().to_string();
    let opened = site.open();
    opened.alarm(ON_WINDOWS, "unknown library-off-path");
    assert_eq!(
        opened.fix(ON_WINDOWS, "add-to-library-path")["variable"],
        "PATH"
    );
    opened.is_healthy(&format!("{ON_WINDOWS} PATH=C:\\Windows;{folder}"));
    let words = format!("{ON_WINDOWS} LD_LIBRARY_PATH={folder}");
    opened.alarm(&words, "unknown library-off-path");
}
