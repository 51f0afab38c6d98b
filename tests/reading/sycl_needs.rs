//! What a SYCL image needs, whichever release of the compiler numbered its aspects.

use fatscope::inventory::Feature::{self, Aspect, Atomic64, Fp64, IntelEsimd, SubGroupSize};

use crate::*;

const INT64_ATOMICS: u32 = 12;
const DOUBLE_ATOMIC_ADD: u32 = 6034;

/// A module that also declares this capability.
fn spirv_with(capability: u32) -> Vec<u8> {
    let plain = sample("plain.spv");
    bytes![plain[..20], 17u16, 2u16, capability, plain[20..]]
}

/// A linked program with one image. A sub-group size and the mark of ESIMD are optional.
fn program(image: &[u8], aspects: &[u32], size: Option<u32>, is_esimd: bool) -> Vec<u8> {
    let mut constants = Vec::new();
    let mut place = |data: &[u8]| {
        let start = FIRST_SECTION + constants.len();
        constants.extend(padded(&bytes![data, 0u8], 8));
        (start, start + data.len())
    };
    let numbers: Vec<u8> = aspects.iter().flat_map(|one| one.to_le_bytes()).collect();
    let list = bytes![8 * numbers.len(), numbers];
    let mut needs = bytes![place(b"aspects").0, place(&list).0, 2u64, list.len()];
    if let Some(size) = size {
        needs.extend(bytes![
            place(b"reqd_sub_group_size").0,
            0u64,
            1u64,
            size,
            0u32
        ]);
    }
    let misc = bytes![place(b"isEsimdImage").0, 0u64, 1u64, u64::from(is_esimd)];
    let (needs, misc) = (place(&needs), place(&misc));
    let sets = bytes![
        bytes![place(b"SYCL/device requirements").0, needs.0, needs.1],
        bytes![place(b"SYCL/misc properties").0, misc.0, misc.1]
    ];
    let (sets, triple, image) = (place(&sets), place(b"spir64").0, place(image));
    let spans = bytes![image.0, image.1, [0; 16], sets.0, sets.1];
    let descriptor = bytes![3u16, 4u8, [0; 5], triple, [0; 16], spans];
    elf(
        X86_64,
        &[
            (".rodata", PROGBITS, &constants),
            (".data.rel.ro", PROGBITS, &descriptor),
            (".tgtimg", PROGBITS, &bytes![image.0, image.1 - image.0]),
        ],
    )
}

fn needs(file: &[u8]) -> Vec<Feature> {
    open(file).sound().all_images()[0].target.needs.clone()
}

#[test]
fn an_esimd_image_needs_no_sub_group_size() {
    let module = sample("plain.spv");
    for aspect in [49, 53] {
        let file = program(&module, &[aspect], Some(1), true);
        assert_eq!(needs(&file), [IntelEsimd]);
        assert_eq!(open(&file).verdict("pvc"), Verdict::Jit);
    }
    let file = program(&module, &[], Some(8), false);
    assert_eq!(needs(&file), [SubGroupSize(8)]);
    assert_eq!(open(&file).verdict("pvc"), Verdict::Fails);
}

#[test]
fn capabilities_explain_an_aspect_of_either_numbering() {
    for capability in [INT64_ATOMICS, DOUBLE_ATOMIC_ADD] {
        let module = spirv_with(capability);
        let zebin = elf(INTEL_GT, &[(".spv", 0xff00_0009, &module)]);
        let archive = ar(&[("64.12.60.7", &zebin)]);
        for image in [zstd(&module), module, zebin, archive] {
            for aspect in [27, 28] {
                let file = program(&image, &[6, aspect], None, false);
                assert_eq!(needs(&file), [Fp64, Atomic64]);
            }
        }
    }
}

#[test]
fn a_number_that_nothing_explains_stays_open() {
    for aspect in [27, 49, 53] {
        let file = program(&sample("plain.spv"), &[aspect], None, false);
        assert_eq!(needs(&file), [Aspect(aspect)]);
        assert_eq!(open(&file).verdict("tgllp"), Verdict::Unknown);
    }
}

#[test]
fn a_binary_runs_on_the_steppings_that_intel_lists() {
    let zebin = |major: u32, minor: u32, revision: u32| {
        let version = major << 22 | minor << 14 | revision;
        let notes = note("IntelGT", 6, &version.to_le_bytes());
        elf(INTEL_GT, &[(".note.intelgt.compat", NOTE, &notes)])
    };
    let loads = |file: &[u8]| {
        let opened = open(file);
        ["bmg-g21", "bmg-g31", "lnl-m", "dg2-g10"].map(|gpu| opened.verdict(gpu) != Verdict::Fails)
    };
    assert_eq!(loads(&zebin(20, 1, 1)), [true, true, true, false]);
    assert_eq!(loads(&zebin(20, 1, 4)), [true, true, true, false]);
    assert_eq!(loads(&zebin(12, 55, 4)), [false; 4]);
    // In an archive the driver finds it only by its own major and minor version.
    let archive = ar(&[("64.20.1.4", &zebin(20, 1, 4))]);
    assert_eq!(loads(&archive), [true, false, false, false]);
}
