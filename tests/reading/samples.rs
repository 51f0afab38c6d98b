//! Real compilers' output against what the vendors' tools say of it.

use super::*;

#[test]
fn every_sample_matches_its_expected_images() {
    for (name, expected) in all_samples() {
        // Under a name that says nothing, or the wrong thing: only the content may count.
        let folder = folder_with("input.txt", &sample(&name));
        let list = run(
            folder.path(),
            &["list", "input.txt", "--kernels", "--hash", "--json"],
        )
        .exits(0)
        .json();
        let images = list["files"][0]["images"]
            .as_array()
            .cloned()
            .unwrap_or_default();
        assert_eq!(images.len(), expected.len(), "{name}");
        for (mut image, expected) in images.into_iter().zip(expected) {
            if let Some(kernels) = image["kernels"].as_array() {
                image["kernels"] = kernels
                    .iter()
                    .map(|kernel| kernel["name"].clone())
                    .collect();
            }
            for (key, value) in expected.as_object().unwrap() {
                if !(key == "sha256" && value.is_null()) {
                    assert_eq!(
                        &image[key], value,
                        "{key} of image {} in {name}",
                        image["id"]
                    );
                }
            }
        }
    }
}

#[test]
fn a_name_does_not_make_gpu_code() {
    let folder = tempdir().unwrap();
    for name in [
        "a.cubin",
        "a.ptx",
        "a.fatbin",
        "a.hsaco",
        "a.spv",
        "a.whl",
        "a.tar.gz",
        "libcublas.so",
    ] {
        write(
            folder.path(),
            name,
            b"BZh is how this text begins. It mentions .version and CCOB.",
        );
    }
    write(folder.path(), "empty.so", b"");
    let opened = open_path(folder.path());
    let unread = opened.files().iter().map(|file| file.name()).collect_vec();
    assert_eq!(unread, ["a.tar.gz", "a.whl", "empty.so"]);
    assert_eq!(
        (opened.images().count(), opened.inventory.without_gpu_code),
        (0, 6)
    );
}

#[test]
fn bitcode_for_a_host_is_not_gpu_code() {
    for strings in [
        "spiral x86_64-pc-linux-gnu",
        "riscv64-unknown-elf",
        "an index with no target",
    ] {
        assert!(
            open(&bytes![b"BC\xc0\xde", strings]).files().is_empty(),
            "{strings}"
        );
    }
}

#[test]
fn bitcode_is_known_by_its_triple_without_a_string_table() {
    let module = sample("hip-device.bc");
    assert_eq!(
        open(&module[..find(&module, b"amdgcn")]).labels(),
        ["bitcode"]
    );
}

#[test]
fn host_formats_are_told_apart() {
    for (name, format) in [
        ("cu118_host.o", "ELF"),
        ("clang22_windows.dll", "PE"),
        ("clang22_windows.obj", "COFF object"),
        ("clang22_macho.o", "Mach-O"),
        ("cu129_static.a", "static archive"),
        ("cu135_lz4.fatbin", "bare container"),
        ("ocloc_fat.bin", "ocloc archive"),
    ] {
        assert_eq!(open(&sample(name)).files()[0].format, format);
    }
}

#[test]
fn ptx_is_read_as_a_windows_shell_writes_it() {
    let text = String::from_utf8(ptx(80)).unwrap().replace('\n', "\r\n");
    let utf16: Vec<u8> = "\u{feff}"
        .encode_utf16()
        .chain(text.encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect();
    let opened = open(&utf16).sound();
    assert_eq!(opened.labels(), ["compute_80"]);
    assert_eq!(opened.kernel_names(), ["only"]);
}
