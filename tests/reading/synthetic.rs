//! Layouts that are known from documents and real libraries, but that no sample has.

use fatscope::inventory::{Compression, Placement, SyclBackend};

use super::*;

#[test]
fn a_zebins_ip_version_overrides_its_family() {
    let family = note("IntelGT", 1, &bytes![1270u32]);
    let ip_version = note("IntelGT", 6, &bytes![12u32 << 22 | 56 << 14 | 5]);
    let zebin =
        |notes: &[u8]| open(&elf(INTEL_GT, &[(".note.intelgt.compat", NOTE, notes)])).sound();
    assert_eq!(zebin(&family).labels(), ["dg2"]);
    assert_eq!(zebin(&bytes![family, ip_version]).labels(), ["dg2-g11"]);
}

#[test]
fn a_library_whose_code_is_in_kpack_archives_is_not_without_gpu_code() {
    let reference =
        message_pack(&json!({"kpack_search_paths": ["../.kpack/blas_@GFXARCH@.kpack"]}));
    let sections = [
        (".hip_fatbin", PROGBITS, &[0; 64][..]),
        (".rocm_kpack_ref", PROGBITS, &reference),
    ];
    let opened = open(&elf(X86_64, &sections)).sound();
    assert_eq!(
        opened.files()[0].links.kpack_archives.as_deref().unwrap(),
        ["../.kpack/blas_@GFXARCH@.kpack"]
    );
    assert_eq!(opened.verdict("gfx90a"), Verdict::Unknown);
}

/// A linked program with one SYCL image and a version 3 descriptor.
fn sycl_library() -> Vec<u8> {
    let (strings, module) = (padded(b"spir64\0-O2\0twice\0", 8), sample("plain.spv"));
    let (triple, options, name) = (FIRST_SECTION, FIRST_SECTION + 7, FIRST_SECTION + 11);
    let entries = FIRST_SECTION + strings.len();
    let image = entries + 32;
    let constants = bytes![strings, 0u64, name, [0; 16], module];
    let spans = bytes![image, image + module.len(), entries, entries + 32, [0; 16]];
    let descriptor = bytes![3u16, 4u8, [0; 5], triple, options, 0u64, spans];
    let table = bytes![image, module.len()];
    elf(
        X86_64,
        &[
            (".rodata", PROGBITS, &constants),
            (".data.rel.ro", PROGBITS, &descriptor),
            (".tgtimg", PROGBITS, &table),
        ],
    )
}

#[test]
fn a_sycl_descriptor_of_version_3_is_read_alone_and_in_an_archive() {
    for file in [sycl_library(), ar(&[("linked.so", &sycl_library())])] {
        let opened = open(&file).sound();
        assert_eq!(opened.hashes(), [Some(sha256(&sample("plain.spv")))]);
        let image = opened.all_images()[0];
        assert_eq!(
            image.target.sycl.as_ref().unwrap().backend,
            SyclBackend::Portable
        );
        assert_eq!(image.build.options.as_deref(), Some("-O2"));
        assert_eq!(opened.files()[0].units[0].kernels, ["twice"]);
    }
}

#[test]
fn compressed_bundles_that_state_no_length_follow_one_another() {
    let with_zstd = sample("bundle-ccob1-zstd.hipfb");
    let version_2 = sample("bundle-ccob2-zlib.hipfb");
    let with_zlib = bytes!["CCOB", 1u16, 0u16, version_2[12..]];
    let section = bytes![with_zstd, with_zlib, [0; 100], with_zstd];
    let opened = open(&elf(X86_64, &[(".hip_fatbin", PROGBITS, &section)])).sound();
    assert_eq!(
        opened.labels().join(" "),
        "gfx906:xnack- gfx1030 gfx1151 gfx900 gfx906:xnack- gfx1030"
    );
    assert!(opened.hashes().iter().all(Option::is_some));
}

#[test]
fn cubins_among_other_data_are_found_plain_and_as_zstd_frames() {
    let (plain, packed) = (sample("cu135_sm75.cubin"), sample("cu135_sm100f.cubin"));
    let data = bytes![
        "odd",
        plain,
        "between",
        zstd(&packed),
        zstd(b"other data"),
        "\x7fELF"
    ];
    let opened = open(&elf(X86_64, &[(".rodata", PROGBITS, &data)])).sound();
    assert_eq!(opened.labels(), ["sm_75", "sm_100f"]);
    assert_eq!(
        opened.hashes(),
        [Some(sha256(&plain)), Some(sha256(&packed))]
    );
    assert_eq!(opened.all_images()[1].target.compression, Compression::Zstd);
    assert!(
        opened.files()[0]
            .units
            .iter()
            .all(|unit| unit.placement == Placement::Loose)
    );
}

#[test]
fn magic_numbers_met_by_chance_are_no_problem() {
    let magics: [&[u8]; 6] = [
        &fatbin(&[])[..8],
        b"__CLANG_OFFLOAD_BUNDLE__",
        b"CCOB",
        b"\x10\xff\x10\xad",
        b"\x28\xb5\x2f\xfd",
        b"\x7fELF",
    ];
    let data = magics.join(&[b'x'; 100][..]);
    assert!(
        open(&elf(X86_64, &[(".rodata", PROGBITS, &data)]))
            .files()
            .is_empty()
    );
}

#[test]
fn every_metadata_note_of_a_code_object_is_read() {
    let opened = open(&code_object(&[&["second"], &["third", "first"]])).sound();
    assert_eq!(opened.labels(), ["gfx90a"]);
    assert_eq!(opened.kernel_names(), ["first", "second", "third"]);
    assert_eq!(
        opened.kernels(opened.images().next().unwrap())[0].registers,
        Some(7)
    );
}

#[test]
fn a_big_coff_object_has_its_sections_named() {
    let (fatbin, class) = (
        ptx_fatbin(80),
        b"\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8",
    );
    let (data_at, size) = (56u32 + 40, fatbin.len() as u32);
    let header = bytes![
        0u16,
        0xffffu16,
        2u16,
        0x8664u16,
        0u32,
        class,
        [0; 16],
        1u32,
        data_at + size,
        1u32
    ];
    let section = bytes![padded(b"/4", 8), [0; 8], size, data_at, [0; 16]];
    let opened = open(&bytes![
        header,
        section,
        fatbin,
        [0; 20],
        19u32,
        "__nv_relfatbin\0"
    ])
    .sound();
    let file = &opened.files()[0];
    assert_eq!(
        (file.format, file.units[0].placement),
        ("COFF object", Placement::Relocatable)
    );
    assert_eq!(
        file.containers[0].section.as_deref(),
        Some("__nv_relfatbin")
    );
}

#[test]
fn a_mach_o_library_needs_what_it_loads_and_not_itself() {
    let command =
        |kind: u32, name: &str| bytes![kind, 56u32, 24u32, [0; 12], padded(name.as_bytes(), 32)];
    let commands = bytes![
        command(0xd, "libmine_cuda.dylib"),
        command(0xc, "@rpath/libcudart.10.1.dylib")
    ];
    let file = bytes![
        0xfeed_facfu32,
        0x0100_0007u32,
        3u32,
        6u32,
        2u32,
        commands.len() as u32,
        [0; 8],
        commands
    ];
    let opened = open(&file).sound();
    assert_eq!(
        opened.inventory.programs[0].libraries,
        [("libcudart.10.1.dylib".to_owned(), None)]
    );
}

#[test]
fn an_image_that_is_a_member_of_a_static_archive_is_listed() {
    let cubin = padded(&sample("cu135_sm75.cubin"), 2);
    let header = format!(
        "{:<48}{:<10}`\n",
        "a.cubin/        0           0     0     644",
        cubin.len()
    );
    let archive = open(&bytes!["!<arch>\n", header.as_str(), cubin]).sound();
    assert_eq!(archive.labels(), ["sm_75"]);
}
