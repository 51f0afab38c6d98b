//! Damage stays local: whole images survive, the problem has its offset, and no verdict hides it.

use std::ops::Range;

use super::*;

/// Where each image and its own header are in a sound file.
fn extents(file: &[u8]) -> Vec<Range<u64>> {
    let extent = |image: &&Image| {
        let padding = if image.entry_header.is_some() { 8 } else { 1 };
        image.entry_header.unwrap_or(image.offset)
            ..image.offset + image.stored_size.next_multiple_of(padding)
    };
    open(file).sound().all_images().iter().map(extent).collect()
}

/// Asserts that the damaged file has every image whose extent `is_whole`.
#[track_caller]
fn assert_keeps(
    damaged: &Opened,
    extents: &[Range<u64>],
    is_whole: impl Fn(&Range<u64>) -> bool,
    case: &str,
) {
    let images = damaged.all_images();
    for extent in extents.iter().filter(|extent| is_whole(extent)) {
        let is_listed = images.iter().any(|image| extent.contains(&image.offset));
        assert!(
            is_listed,
            "{case} loses the image at {extent:?}: {:?}",
            damaged.all_problems()
        );
    }
}

#[track_caller]
fn assert_reported(damaged: &Opened, case: &str) {
    let problems = damaged.all_problems();
    assert!(!problems.is_empty(), "{case} goes unreported");
    assert!(
        problems.iter().all(|problem| problem.offset.is_some()),
        "{case}: {problems:?}"
    );
    assert!(
        problems.iter().tuple_windows().all(|(a, b)| a != b),
        "{case}: {problems:?}"
    );
}

fn three_entries() -> Vec<u8> {
    let packed = zstd_entry(PTX_ENTRY, 80, &zstd(&ptx(80)), ptx(80).len() as u64);
    // Of unequal sizes: a false size that led exactly to a later entry could not be told from a true one.
    let longer = bytes![ptx(90), [b' '; 16]];
    fatbin(&bytes![
        entry(PTX_ENTRY, 70, &ptx(70)),
        packed,
        entry(PTX_ENTRY, 90, &longer)
    ])
}

/// Small files with two containers each, so that every byte can be tried.
fn small_files() -> Vec<(&'static str, Vec<u8>)> {
    let image = code_object(&[&["only"]]);
    let in_section =
        |name, container: &[u8]| elf(X86_64, &[(name, PROGBITS, &container.repeat(2))]);
    vec![
        ("fatbin", three_entries()),
        (
            "fatbins in a library",
            in_section(".nv_fatbin", &three_entries()),
        ),
        (
            "fatbins among data",
            in_section(".rodata", &three_entries()),
        ),
        (
            "bundles",
            in_section(
                ".hip_fatbin",
                &bundle(&[("gfx90a", &image), ("gfx906", &image)]),
            ),
        ),
        (
            "offload binaries",
            in_section(".llvm.offloading", &offload_binary(1, &image)),
        ),
    ]
}

#[test]
fn a_cut_at_any_byte_loses_no_image_before_it() {
    let samples = ["cu135_ptx_only.fatbin", "cu129_zstd.fatbin"].map(|name| (name, sample(name)));
    for (name, file) in small_files().into_iter().chain(samples) {
        let (extents, file) = (extents(&file), &*file.leak());
        // Less than a magic number cannot be told from any other file.
        for cut in 4..file.len() {
            let (damaged, case) = (open_in_memory(&file[..cut]), format!("{name} cut at {cut}"));
            assert_keeps(&damaged, &extents, |extent| extent.end <= cut as u64, &case);
            assert_reported(&damaged, &case);
        }
    }
}

#[test]
fn a_fatbin_that_was_cut_before_it_was_linked_in_is_reported() {
    let fatbin = three_entries();
    let host = |fatbin: &[u8]| {
        elf(
            X86_64,
            &[
                (".nv_fatbin", PROGBITS, fatbin),
                (".data", PROGBITS, &[1; 512]),
            ],
        )
    };
    let extents = extents(&host(&fatbin));
    for cut in 1..fatbin.len() {
        let (damaged, case) = (
            open_in_memory(host(&fatbin[..cut]).leak()),
            format!("a cut at {cut}"),
        );
        let whole = extents
            .iter()
            .filter(|extent| extent.end <= (FIRST_SECTION + cut) as u64);
        assert_eq!(damaged.labels().len(), whole.count(), "{case}");
        assert_reported(&damaged, &case);
    }
}

#[test]
fn a_cut_sample_keeps_its_whole_images_and_never_passes() {
    // These state no length, so a cut between two of their parts leaves a sound file.
    let is_open_ended = |name: &str| {
        [".ptx", ".bc", "ir", ".tilebc"]
            .iter()
            .any(|end| name.ends_with(end))
    };
    for (name, images) in all_samples()
        .into_iter()
        .filter(|(name, _)| !is_open_ended(name))
    {
        let (file, whole) = (sample(&name), open(&sample(&name)));
        // Images that share a stream go together, and SYCL images are found through the host's tables.
        let stands_alone = whole
            .all_images()
            .iter()
            .map(|image| image.offset)
            .all_unique()
            && !name.contains("sycl")
            && !name.contains("rdc.o");
        let extents = if stands_alone {
            extents(&file)
        } else {
            Vec::new()
        };
        // These end in padding, whose loss is no damage.
        let is_padded = name.ends_with(".dll") || name.starts_with("patchtokens");
        let len = file
            .iter()
            .rposition(|&byte| byte != 0 || !is_padded)
            .unwrap();
        let cuts = (70..len).step_by(len / 12 + 1).chain([len - 1]);
        for cut in cuts.filter(|_| !images.is_empty()) {
            let (damaged, case) = (open(&file[..cut]), format!("{name} cut at {cut}"));
            assert_keeps(&damaged, &extents, |extent| extent.end <= cut as u64, &case);
            assert_reported(&damaged, &case);
            for gpu in ["sm_90", "gfx1100", "dg2-g10"] {
                let verdict = damaged.verdict(gpu);
                assert!(!verdict.works(), "{case} is {verdict} on {gpu}");
                assert!(
                    verdict != Verdict::None || whole.verdict(gpu) == verdict,
                    "{case} seems to have no GPU code"
                );
            }
        }
    }
}

#[test]
fn a_corrupted_byte_loses_no_other_image() {
    for (name, file) in small_files() {
        let extents = extents(&file);
        // A section whose bounds are false can end in the middle of a container.
        let is_bound = |at: usize| {
            name != "fatbin"
                && at >= file.len() - 128
                && (24..40).contains(&((at + 128 - file.len()) % 64))
        };
        for (at, flip) in (0..file.len())
            .filter(|&at| !is_bound(at))
            .cartesian_product([0x01, 0x08, 0xff])
        {
            let damaged = open_in_memory(patched(file.clone(), at, file[at] ^ flip).leak());
            let case = format!("{name} with byte {at} flipped by {flip:#x}");
            if name.contains("fatbin") {
                assert_keeps(
                    &damaged,
                    &extents,
                    |extent| !extent.contains(&(at as u64)),
                    &case,
                );
            } else {
                // An image's record in a table is as much part of it as a fatbin entry's header.
                assert!(
                    damaged.labels().len() + 1 >= extents.len(),
                    "{case}: {:?}",
                    damaged.all_problems()
                );
            }
        }
    }
}

#[test]
fn damage_to_both_a_fatbins_header_and_its_first_entry_loses_only_that_entry() {
    for (at, byte) in (4..16).cartesian_product([0u8, 0x77]) {
        let damaged = open(&patched(patched(three_entries(), at, byte), 16 + 2, 0u8));
        assert_eq!(
            damaged.labels(),
            ["compute_80", "compute_90"],
            "byte {at} set to {byte}"
        );
    }
}

#[test]
fn a_false_header_size_of_a_concatenated_entry_hides_no_other() {
    let damaged = open(&patched(sample("cu135_concat.fatbin"), 16 + 5, 0xeau8));
    assert_eq!(
        damaged.labels(),
        ["sm_75", "sm_80", "sm_90a", "sm_100f", "sm_120"]
    );
}

#[test]
fn a_false_length_of_a_compressed_bundle_hides_no_other() {
    let bundle = sample("bundle-ccob2-zstd.hipfb");
    for length in [100, bundle.len() as u32 + 100, u32::MAX] {
        let section = bytes![patched(bundle.clone(), 8, length), bundle];
        let damaged = open(&elf(X86_64, &[(".hip_fatbin", PROGBITS, &section)]));
        assert_eq!(damaged.labels(), ["gfx1100", "gfx942", "gfx1100", "gfx942"]);
        assert_reported(&damaged, "a false length");
    }
}

#[test]
fn a_large_image_is_seen_to_be_cut_without_being_read() {
    let cubin = patched(
        elf(CUDA, &[(".nv.global.init", PROGBITS, &vec![0; 2 << 20])]),
        48,
        80u32,
    );
    assert_eq!(open(&cubin).sound().verdict("sm_80"), Verdict::Runs);
    assert_eq!(
        open(&cubin[..cubin.len() - 100]).verdict("sm_80"),
        Verdict::Unknown
    );
}

#[test]
fn damage_to_an_image_counts_only_where_that_image_is_chosen() {
    let entries = bytes![
        entry(PTX_ENTRY, 70, &ptx(70)),
        zstd_entry(CUBIN_ENTRY, 80, b"not zstd", 100)
    ];
    let damaged = open(&fatbin(&entries));
    assert_eq!(
        [damaged.verdict("sm_80"), damaged.verdict("sm_90")],
        [Verdict::Unknown, Verdict::Jit]
    );
}

#[test]
fn a_cut_package_shows_its_whole_members_and_never_passes() {
    let (first, second) = (library(80), library(70));
    let files: Files = &[("first.so", &first), ("second.so", &second)];
    let archive = tar(files);
    let before_second = |package: &[u8]| find(package, b"second.so");
    // Each with the least that tells its format, and the least that is sound.
    for (name, package, least, spare) in [
        ("zip", zip(files), 4, 0),
        ("stored zip", stored_zip(files), 4, 0),
        ("streamed zip", streamed_zip(files), 4, 0),
        ("tar", archive.clone(), 262, 512),
        ("deb", deb(&archive), 9, 0),
        ("tar.gz", gzip(&archive), 4, 0),
        ("tar.bz2", bzip2(&archive), 10, 0),
        ("tar.zst", zstd(&archive), 4, 0),
    ] {
        let first_ends = if name.starts_with("tar.") || name == "deb" {
            usize::MAX
        } else {
            before_second(&package)
        };
        for cut in (least..package.len() - spare).filter(|cut| cut % 4 == 0 || package.len() < 1000)
        {
            let (damaged, case) = (open(&package[..cut]), format!("{name} cut at {cut}"));
            assert_reported(&damaged, &case);
            assert!(
                cut < first_ends || damaged.paths().contains(&"first.so".to_owned()),
                "{case}"
            );
            assert!(
                cut % 16 != 0 || damaged.verdict("sm_80") == Verdict::Unknown,
                "{case}"
            );
        }
    }
}

#[test]
fn a_cut_compressed_archive_shows_the_members_before_the_cut() {
    let filler: Vec<u8> = (0..100_000u32)
        .flat_map(|number| number.wrapping_mul(0x9e37_79b9).to_le_bytes())
        .collect();
    let archive = tar(&[
        ("first.so", &library(80)),
        ("filler", &filler),
        ("second.so", &library(90)),
    ]);
    for compress in [gzip, bzip2, zstd] {
        let package = compress(&archive);
        assert_eq!(
            open(&package[..package.len() * 2 / 3]).paths(),
            ["first.so"]
        );
    }
}

#[test]
fn a_damaged_member_header_costs_only_that_member() {
    let library = library(80);
    let files: Files = &[
        ("first.so", &library),
        ("second.so", &library),
        ("third.so", &library),
    ];
    let (archive, wheel) = (tar(files), zip(files));
    let (in_archive, in_wheel) = (
        find(&archive, b"second.so"),
        find(&wheel, b"second.so") - 30,
    );
    let without_directory = wheel[..wheel.len() - 30].to_vec();
    for damaged in [
        patched(archive, in_archive, "X"),
        patched(wheel, in_wheel, "X"),
        patched(without_directory, in_wheel, "X"),
    ] {
        let damaged = open(&damaged);
        assert_eq!(damaged.paths(), ["first.so", "third.so"]);
        assert_reported(&damaged, "a member header");
    }
}

#[test]
fn a_wrong_checksum_is_reported() {
    let (archive, wheel) = (
        gzip(&tar(&[("a.so", &library(80))])),
        zip(&[("a.so", &library(80))]),
    );
    let (in_archive, in_directory) = (archive.len() - 8, find(&wheel, b"PK\x01\x02") + 16);
    for damaged in [
        patched(archive, in_archive, 0u32),
        patched(patched(wheel, in_directory, 0u32), 14, 0u32),
    ] {
        assert_eq!(open(&damaged).verdict("sm_80"), Verdict::Unknown);
    }
}

#[test]
fn a_static_archive_cut_between_members_is_noticed_by_its_index() {
    let archive = sample("cu129_static.a");
    let last_header = memchr::memmem::rfind(&archive, b"`\n\x7fELF").unwrap() - 58;
    let damaged = open(&archive[..last_header]);
    assert_eq!(damaged.labels().len(), 4);
    assert_reported(&damaged, "a cut between members");
}

#[test]
fn spirv_that_is_cut_inside_a_string_is_disassembled_up_to_there() {
    let module = sample("plain.spv");
    let text = fatscope::formats::disassemble_spirv(&module[..find(&module, b"OpenCL.std") + 4]);
    assert!(
        text.contains("OpCapability") && text.contains("cut off"),
        "{text}"
    );
}
