//! Seeded inputs and machines for property tests.

use proptest::{
    collection::vec,
    prelude::*,
    sample::{select, subsequence},
    test_runner::RngSeed,
};

use super::{Entry, fatbin};

pub const TARGETS: &[&str] = &[
    "52", "61", "70", "75", "80", "86", "87", "89", "90", "90a", "100", "100a", "100f", "101",
    "103", "120", "120f",
];

const GPUS: &[&str] = &[
    "GeForce GTX 1080",
    "Tesla T4",
    "NVIDIA A100-SXM4-40GB",
    "NVIDIA H100 PCIe",
    "NVIDIA GeForce RTX 5090",
];

/// The entries of each of its fatbins.
#[derive(Debug, Clone)]
pub struct Library(pub Vec<Vec<Entry>>);

impl Library {
    pub fn bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|entries| fatbin(entries)).collect()
    }
}

pub fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(209),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// No two entries of one kind have the same target, so there are no ties.
pub fn entries() -> impl Strategy<Value = Vec<Entry>> {
    let cubins = (
        subsequence(TARGETS, 0..5),
        select(&["11.8", "12.4", "13.0"][..]),
        any::<bool>(),
    );
    let ptx = (
        subsequence(TARGETS, 0..3),
        select(&["7.8", "8.4", "8.8", "9.2"][..]),
    );
    (cubins, ptx).prop_map(|((cubins, toolkit, zstd), (ptx, isa))| {
        let cubins = cubins
            .into_iter()
            .map(|arch| Entry::cubin(arch, toolkit).with_zstd(zstd));
        cubins
            .chain(
                ptx.into_iter()
                    .map(|arch| Entry::ptx(arch, isa, &["kernel"])),
            )
            .collect()
    })
}

/// Half of the fatbins are built for most GPUs, so that every verdict comes up.
pub fn libraries() -> impl Strategy<Value = Vec<Library>> {
    let wide = select(&["7.0", "8.4"][..]).prop_map(|isa| {
        let cubins = ["75", "80", "90"].map(|arch| Entry::cubin(arch, "12.4"));
        cubins
            .into_iter()
            .chain([Entry::ptx("60", isa, &["kernel"])])
            .collect()
    });
    let some = entries().prop_filter("an empty fatbin is no code", |entries| !entries.is_empty());
    vec(vec(prop_oneof![wide, some], 1..6).prop_map(Library), 1..4)
}

/// The GPUs' names, and then the other lines of a description.
pub fn machine_parts() -> impl Strategy<Value = (Vec<&'static str>, String)> {
    let driver = select(
        &[
            "",
            "Driver Version: 535.54.03",
            "Driver Version: 570.86.15",
            "Driver Version: 590.44",
        ][..],
    );
    let trouble = prop_oneof![
        6 => Just(""),
        1 => Just("CUDA_DISABLE_PTX_JIT=1"),
        1 => Just("Failed to initialize NVML: Driver/library version mismatch"),
        1 => Just("CUDA error: PTX JIT compiler library not found"),
    ];
    (
        vec(select(GPUS), 1..4),
        (driver, trouble).prop_map(|(driver, trouble)| format!("{driver}\n{trouble}\n")),
    )
}

/// As `nvidia-smi -L` prints it.
pub fn describe(gpus: &[&str], rest: &str) -> String {
    let lines = gpus
        .iter()
        .enumerate()
        .map(|(index, name)| format!("GPU {index}: {name} (UUID: GPU-{index})\n"));
    lines.chain([rest.to_owned()]).collect()
}

pub fn machine_text() -> impl Strategy<Value = String> {
    machine_parts().prop_map(|(gpus, rest)| describe(&gpus, &rest))
}
