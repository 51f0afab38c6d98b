//! What libraries are called, what they export, and which of them are compilers.

use fatscope::inventory::{CompilerKind, Exports, Version};

use super::{
    programs::{EXECUTABLE, SHARED, SONAME, linked},
    *,
};

const DYNSYM: u32 = 11;
const FUNCTION: u8 = 0x12;
const OBJECT: u8 = 0x11;

/// A library with GPU code. Each symbol is a name, a type and whether it is defined.
fn exporting(symbols: &[(&str, u8, bool)]) -> Vec<u8> {
    let (mut strings, mut table) = (vec![0], Vec::new());
    for &(name, kind, is_defined) in symbols {
        let (name_at, section) = (strings.len() as u32, u16::from(is_defined));
        table.extend(bytes![name_at, kind, 0u8, section, [0; 16]]);
        strings.extend(bytes![name, 0u8]);
    }
    let sections: [(_, _, &[u8]); 3] = [
        (".dynstr", STRTAB, &strings),
        (".dynsym", DYNSYM, &table),
        (".nv_fatbin", PROGBITS, &ptx_fatbin(80)),
    ];
    patched(elf(X86_64, &sections), 16, SHARED)
}

fn exports_of(symbols: &[(&str, u8, bool)]) -> Option<Exports> {
    let opened = open(&tar(&[("a.so", &exporting(symbols))])).sound();
    opened.files()[0].links.exports
}

#[test]
fn the_digest_depends_only_on_the_set_of_c_functions() {
    let function = |name| (name, FUNCTION, true);
    let others = [
        function("_ZN1a1bEv"),
        ("imported", FUNCTION, false),
        ("data", OBJECT, true),
    ];
    let plain = exports_of(&["a", "b"].map(function));
    assert!(!plain.unwrap().is_python_module_only);
    let shuffled = [["b", "a", "b"].map(function), others].concat();
    assert_eq!(exports_of(&shuffled), plain);
    assert_eq!(
        exports_of(&["a", "b", "vsnprintf", "sscanf_s"].map(function)),
        plain
    );
    assert_ne!(exports_of(&[function("ab")]), plain);
    assert_eq!(exports_of(&others), None);
    let module = exports_of(&["PyInit__C", "_init"].map(function));
    assert!(module.unwrap().is_python_module_only);
    let alone = open(&exporting(&[function("a")]));
    assert_eq!(alone.files()[0].links.exports, None);
}

#[test]
fn compilers_are_known_by_name_and_give_their_version() {
    use CompilerKind::{Hiprtc, Nvrtc, Ptxas};
    let library = |soname| linked(SHARED, soname, &[(SONAME, 1)], false);
    let program = linked(EXECUTABLE, "libc.so.6", &[], true);
    let cuda = Some(Version::new(12, 8));
    for (name, file, expected) in [
        ("a", library("libnvrtc.so.12"), Some((Nvrtc, cuda))),
        ("a", library("libhiprtc.so.6"), Some((Hiprtc, None))),
        ("a", library("libnvrtc-builtins.so.12.8"), None),
        ("a", library("nvrtc.cpython-311.so"), None),
        ("bin/ptxas-blackwell", program.clone(), Some((Ptxas, cuda))),
        ("bin/nvcc", program, None),
    ] {
        // The banner lies across the border between two of the windows that are searched.
        let banner = "Cuda compilation tools, release 12.8, V12.8.93";
        let file = bytes![padded(&file, (1 << 20) - 10), banner];
        let opened = open(&tar(&[(name, &file)]));
        let compiler = opened.inventory.programs[0].compiler;
        assert_eq!(compiler.map(|it| (it.kind, it.cuda)), expected, "{name}");
    }
}

#[test]
fn libraries_are_remembered_but_not_watched_and_objects_are_neither() {
    let library = linked(SHARED, "/opt/libplain.so.1", &[(SONAME, 1)], false);
    let folder = folder_with("plain.so", &library);
    write(
        folder.path(),
        "object.o",
        &patched(library.clone(), 16, 1u16),
    );
    write(folder.path(), "static.a", &ar(&[("plain.so", &library)]));
    let opened = open_path(folder.path());
    let program = opened.inventory.programs.iter().exactly_one().unwrap();
    assert_eq!(program.soname.as_deref(), Some("libplain.so.1"));
    assert_eq!(program.needed, ["libplain.so.1"]);
    assert_eq!(opened.inventory.stamps, []);
    assert_eq!(open(&library).inventory.named_programs().count(), 0);
}
