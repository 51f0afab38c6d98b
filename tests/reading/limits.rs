//! Bombs, false sizes, overlaps and nesting: each is refused by name, or costs no more than its size.

use fatscope::formats::limits::{NESTING, PROBLEMS};

use super::*;

const TERABYTE: u64 = 1 << 40;

#[track_caller]
fn assert_refused(file: &[u8], words: &str) {
    let opened = open(file);
    opened.assert_problem(words);
    assert!(!opened.verdict("sm_80").works());
}

#[test]
fn packages_nest_up_to_the_limit() {
    let in_zip: fn(&[u8]) -> Vec<u8> = |inner| zip(&[("a", inner)]);
    for wrap in [
        in_zip,
        gzip,
        |inner| tar(&[("a", inner)]),
        |inner| ar(&[("a", inner)]),
    ] {
        let nested = (0..NESTING).fold(library(80), |inner, _| wrap(&inner));
        assert_eq!(open(&nested).sound().labels(), ["compute_80"]);
        assert_refused(&wrap(&nested), "limit of 16 levels");
    }
}

#[test]
fn containers_nest_up_to_the_limit() {
    assert_refused(
        &(0..100).fold(ptx(80), |inner, _| offload_binary(1, &inner)),
        "limit of 16 levels",
    );
}

#[test]
fn a_package_that_states_too_large_a_size_is_refused_unread() {
    let huge_member = tar_header("huge", tar::EntryType::Regular, TERABYTE);
    let huge_frame = bytes![
        b"\x28\xb5\x2f\xfd\xc0\x38",
        TERABYTE,
        zstd_bomb(b"", 8)[6..]
    ];
    let mut wheel = zip(&[("a", b"text"), ("b", b"text"), ("c", b"text")]);
    for at in memchr::memmem::find_iter(&wheel.clone(), b"PK\x01\x02") {
        wheel = patched(wheel, at + 24, u32::MAX - 1);
    }
    for package in [gzip(&huge_member), huge_frame, wheel] {
        assert_refused(&package, "limit of 8.0 GiB");
    }
}

#[test]
fn a_tar_name_is_not_unpacked_without_end() {
    let header = tar_header("././@LongLink", tar::EntryType::GNULongName, 1 << 30);
    assert_refused(&zstd_bomb(&header, 8 << 10), "limit of 1.0 MiB");
}

#[test]
fn an_image_that_would_unpack_past_the_limit_is_refused_and_its_neighbour_is_not() {
    let bomb = zstd_entry(CUBIN_ENTRY, 80, &zstd_bomb(b"", 16 << 10), 2 << 30);
    let opened = open(&fatbin(&bytes![bomb, entry(PTX_ENTRY, 70, &ptx(70))]));
    opened.assert_problem("limit of 1.0 GiB");
    assert_eq!(opened.labels(), ["compute_70"]);
}

#[test]
fn a_small_image_in_a_huge_stream_is_refused() {
    let frame = zstd_bomb(&bundle(&[("gfx90a", &code_object(&[]))]), 16 << 10);
    assert_refused(
        &bytes![
            "CCOB",
            3u16,
            1u16,
            32 + frame.len(),
            2u64 << 30,
            0u64,
            frame
        ],
        "limit of 1.0 GiB",
    );
    assert_refused(
        &patched(sample("cu135_concat.fatbin"), 16 + 0x38, TERABYTE),
        "limit of 1.0 GiB",
    );
}

#[test]
fn an_image_is_unpacked_no_further_than_it_states() {
    assert_refused(
        &fatbin(&zstd_entry(CUBIN_ENTRY, 80, &zstd_bomb(b"", 64 << 10), 100)),
        "zstd data is damaged",
    );
}

#[test]
fn the_reading_stops_after_too_many_problems() {
    let opened = open(&fatbin(&entry(CUBIN_ENTRY, 5000, b"x")).repeat(5 * PROBLEMS));
    opened.assert_problem("limit of 1000 problems");
    assert_eq!(opened.all_problems().len(), PROBLEMS + 1);
}

#[test]
fn entries_that_share_their_bytes_do_not_multiply() {
    let opened = open(&(0..10).fold(ptx(80), |inner, _| offload_binary(50, &inner)));
    opened.assert_problem("overlap");
    assert!(opened.labels().len() < 50);
}

#[test]
fn bundle_entries_that_share_their_bytes_do_not_multiply() {
    let image = code_object(&[&[&"k".repeat(10_000)]]);
    let record = bytes![32usize + 100 * 32, image.len(), 8u64, "a-gfx90a"];
    assert_refused(
        &bytes![
            "__CLANG_OFFLOAD_BUNDLE__",
            100u64,
            record.repeat(100),
            image
        ],
        "overlap",
    );
}

#[test]
fn sections_that_overlap_are_read_once() {
    let library = library(80);
    let section = &library[library.len() - 128..][..64];
    let opened = open(&patched(bytes![library, section.repeat(1000)], 60, 1003u16)).sound();
    assert_eq!(opened.labels(), ["compute_80"]);
}

#[test]
fn zip_members_that_overlap_are_read_once() {
    let wheel = stored_zip(&[("a000", &library(80))]);
    let (directory, end) = (find(&wheel, b"PK\x01\x02"), find(&wheel, b"PK\x05\x06"));
    let record = |index| {
        patched(
            wheel[directory..end].to_vec(),
            47,
            format!("{index:03}").as_str(),
        )
    };
    let records = (0..100).flat_map(record).collect_vec();
    let trailer = patched(
        wheel[end..].to_vec(),
        8,
        bytes![100u16, 100u16, records.len() as u32],
    );
    let opened = open(&bytes![wheel[..directory], records, trailer]);
    opened.assert_problem("overlap");
    assert_eq!(opened.labels(), ["compute_80"]);
}

#[test]
fn names_that_overlap_do_not_multiply() {
    let name = "n".repeat(100_000);
    let library = elf(X86_64, &[(&name, PROGBITS, b"")]);
    let section = &library[library.len() - 128..][..64];
    assert_refused(
        &patched(bytes![library, section.repeat(1000)], 60, 1003u16),
        "overlap",
    );
}

#[test]
fn a_name_that_would_demangle_without_end_is_shown_as_it_is() {
    // Each parameter is a pair of the one before it.
    let pairs: String = ('0'..='9')
        .chain('A'..='Z')
        .map(|last| format!("S_IS{last}_S{last}_E"))
        .collect();
    let name = format!("_Z1f1PIiiE{pairs}");
    let opened = open(&code_object(&[&[&name]])).sound();
    assert_eq!(
        opened.kernels(opened.images().next().unwrap())[0]
            .name
            .demangled(),
        name
    );
}

#[test]
fn an_image_with_too_many_layers_is_refused() {
    let manifest = json!([{"Layers": vec!["layer"; 5000]}]).to_string();
    let image = tar(&[
        ("manifest.json", manifest.as_bytes()),
        ("layer", &tar(&[("a.so", &library(80))])),
    ]);
    assert_refused(&image, "limit of 4096 layers");
}
