//! What must hold for any fatbin.

use fatscope::progress::Progress;
use proptest::{
    prelude::*,
    sample::{select, subsequence},
    test_runner::RngSeed,
};

use crate::{
    open, open_fixture,
    support::{Entry, fatbin},
};

const TARGETS: &[&str] = &[
    "52", "61", "70", "75", "80", "86", "87", "89", "90", "90a", "100", "100a", "100f", "101",
    "103", "120", "120f",
];

/// No two entries of one kind have the same target, so there are no ties.
fn entries() -> impl Strategy<Value = Vec<Entry>> {
    let cubins = (
        subsequence(TARGETS, 0..5),
        select(&["11.8", "12.4", "13.0"][..]),
        any::<bool>(),
    );
    (
        cubins,
        subsequence(TARGETS, 0..3),
        select(&["7.8", "8.4", "8.8", "9.2"][..]),
    )
        .prop_map(|((cubins, toolkit, zstd), ptx, isa)| {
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

fn assert_matrix_agrees_with_check(files: &crate::Opened, fresh: &crate::Opened) {
    for grid in files.analysis.matrix(&Progress::default()).unwrap() {
        for row in &grid.rows {
            assert_eq!(
                row.verdict,
                fresh.verdict(&row.arch.to_string()),
                "{}",
                row.arch
            );
            for (column, cell) in grid
                .columns
                .iter()
                .zip(&row.cells)
                .filter(|(_, cell)| cell.is_some())
            {
                assert_eq!(
                    *cell,
                    Some(fresh.assess(&column.machine(&row.arch)).verdict),
                    "{} with {column:?}",
                    row.arch
                );
            }
        }
    }
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(209),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn the_order_of_images_changes_nothing(
        (ordered, shuffled) in entries().prop_flat_map(|entries| (Just(entries.clone()), Just(entries).prop_shuffle())),
        gpu in select(TARGETS),
        cuda in select(&["11.8", "12.2", "12.8", "13.0", "13.5"][..]),
    ) {
        let [ordered, shuffled] = [ordered, shuffled].map(|entries| open(&[&fatbin(&entries)]).group(&format!("sm_{gpu} cuda={cuda}")));
        for field in ["outcome", "selected", "error"] {
            prop_assert_eq!(&ordered[field], &shuffled[field]);
        }
    }
}

proptest! {
    #![proptest_config(config(10))]

    #[test]
    fn matrix_agrees_with_check_on_any_libraries(libraries in prop::collection::vec(prop::collection::vec(entries(), 1..6), 1..3)) {
        let libraries: Vec<Vec<u8>> = libraries.iter().map(|fatbins| fatbins.iter().flat_map(|entries| fatbin(entries)).collect()).collect();
        let libraries: Vec<&[u8]> = libraries.iter().map(Vec::as_slice).collect();
        assert_matrix_agrees_with_check(&open(&libraries), &open(&libraries));
    }
}

#[test]
fn matrix_agrees_with_check_for_every_vendor() {
    for name in [
        "nvidia/cu135_app_stripped",
        "llvm-amd/libhip-mixed-compression.so",
        "llvm-amd/omp-nvidia-amd.elf",
        "sycl-intel/libsycl_gpu_aot.so",
    ] {
        assert_matrix_agrees_with_check(&open_fixture(name), &open_fixture(name));
    }
}
