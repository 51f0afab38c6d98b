//! From fatbins to a file, and from files to a run.

use fatscope::{
    analysis::{Analysis, Members, compare},
    progress::Progress,
    verdict::Verdict::{Fails, Jit, None, Partial, Runs, Unknown},
    verdict::{Observations, Policy},
};

use crate::{
    machine, open, open_fixture,
    support::{Entry, bundle, cubins, fatbin},
};

#[test]
fn a_list_that_stops_short_is_partial_and_names_its_kernels() {
    let library = open_fixture("nvidia/cu129_partial_coverage.so");
    library.expect(&[
        ("sm_61", Fails),
        ("sm_75", Runs),
        ("sm_89", Runs),
        ("sm_90", Partial),
        ("sm_120", Partial),
    ]);
    let file = &library.result(&machine("sm_90"))["files"][0];
    assert_eq!(
        (&file["units_loading"], &file["units"], &file["inferred"]),
        (&1.into(), &2.into(), &false.into())
    );
    assert_eq!(file["groups"][1]["kernels"][0]["name"], "fill");
    open_fixture("nvidia/cu129_static.a").expect(&[("sm_80", Runs), ("sm_90", Partial)]);
}

#[test]
fn a_link_stub_neither_spoils_nor_rescues_a_program() {
    open_fixture("nvidia/cu135_app_stripped").expect(&[
        ("sm_86", Runs),
        ("sm_120", Jit),
        ("sm_75", Fails),
    ]);
}

#[test]
fn a_library_with_many_lists_is_judged_by_its_widest() {
    let library = open(&[&[
        cubins("75 80 90"),
        cubins("80"),
        cubins("90a"),
        cubins("100"),
        cubins("75 80"),
    ]
    .concat()]);
    library.expect(&[
        ("sm_75", Runs),
        ("sm_90", Runs),
        ("sm_100", Partial),
        ("sm_120", Fails),
    ]);
    assert_eq!(
        library.result(&machine("sm_90"))["files"][0]["inferred"],
        true
    );
    assert_eq!(library.strict_verdict("sm_90"), Partial);
}

#[test]
fn single_architecture_fatbins_are_one_choice() {
    let ptx = fatbin(&[Entry::ptx("70", "8.0", &["kernel"])]);
    let library = open(&[&[cubins("70"), cubins("80"), cubins("90"), ptx].concat()]);
    library.expect(&[("sm_86", Runs), ("sm_120", Jit), ("sm_61", Fails)]);
}

#[test]
fn architecture_specific_extras_do_not_count() {
    let library = open(&[&[cubins("80 90"), cubins("90a")].concat()]);
    library.expect(&[("sm_80", Runs), ("sm_90", Runs), ("sm_100", Fails)]);
    assert_eq!(library.strict_verdict("sm_80"), Partial);
    // With no plain code beside it, nothing says that it is an extra.
    open(&[&[cubins("100a"), cubins("90a")].concat()]).expect(&[("sm_90", Partial)]);
}

#[test]
fn up_to_a_tenth_may_be_for_newer_gpus() {
    for (plain, expected) in [(9, Runs), (8, Partial)] {
        open(&[&[cubins("75 90").repeat(plain), cubins("90")].concat()])
            .expect(&[("sm_75", expected)]);
    }
}

#[test]
fn kernels_named_for_another_generation_do_not_count() {
    let named = |name: &str| {
        let kernels = fatbin(&[Entry::stub("70"), Entry::ptx("90a", "8.0", &[name])]);
        open(&[&[cubins("70 80"), kernels].concat()]).verdict("sm_80")
    };
    assert_eq!(
        ["winogradVoltaKernel", "_Z11volta_sgemmv"].map(named),
        [Runs; 2]
    );
    assert_eq!(
        ["winogradKernel", "update_voltage", "VoltageKernel"].map(named),
        [Partial; 3]
    );
}

#[test]
fn the_driver_relinks_from_relocatable_fatbins() {
    for name in [
        "nvidia/cu135_app_rdc_reloc_ptx",
        "nvidia/cu135_dlto_linked.so",
    ] {
        open_fixture(name).expect(&[("sm_120", Jit), ("sm_75", Fails)]);
    }
    open_fixture("nvidia/cu135_dlto_linked.so").expect(&[
        ("sm_120 cuda=13.0", Fails),
        ("sm_120 CUDA_DISABLE_PTX_JIT=1", Fails),
    ]);
}

#[test]
fn link_input_is_no_loadable_code() {
    for name in [
        "nvidia/cu135_sm90.ltoir",
        "nvidia/cu135_sm80.optixir",
        "nvidia/cu135_empty.fatbin",
        "llvm-amd/hip-rdc.o",
        "sycl-intel/sycl_spir64.o",
        "sycl-intel/vulkan_shader.spv",
    ] {
        open_fixture(name).expect(&[
            ("sm_90", None),
            ("gfx1100", None),
            ("dg2-g10", None),
            ("", None),
        ]);
    }
    open_fixture("nvidia/cu129_rdc.o").expect(&[("sm_80", Runs), ("sm_120", Jit)]);
}

#[test]
fn several_files() {
    let ptx = fatbin(&[Entry::ptx("70", "8.0", &["kernel"])]);
    open(&[&cubins("80"), &cubins("80 90")]).expect(&[
        ("sm_80", Runs),
        ("sm_90", Partial),
        ("sm_100", Fails),
    ]);
    open(&[&cubins("80"), &ptx, b"no GPU code"]).expect(&[("sm_80", Jit)]);
    open(&[&cubins("80"), &cubins("90a")]).expect(&[("sm_80", Runs), ("sm_100", Fails)]);
    open(&[&cubins("80"), &bundle(&[("gfx1100", Some(5))])]).expect(&[
        ("sm_80", Runs),
        ("gfx1100", Runs),
        ("gfx90a", Fails),
    ]);
}

#[test]
fn a_file_without_kernels_counts_only_alone() {
    let stub = fatbin(&[Entry::stub("75")]);
    open(&[&cubins("90"), &stub]).expect(&[("sm_90", Runs), ("sm_75", Fails)]);
    open(&[&stub]).expect(&[("sm_90", Fails), ("sm_75", Runs)]);
}

#[test]
fn a_trifle_of_ptx_does_not_make_a_large_environment_jit() {
    let mut large = cubins("90");
    large.resize(32 << 20, 0);
    let environment = open(&[&large, &fatbin(&[Entry::ptx("80", "7.1", &["copy"])])]);
    assert_eq!(
        (
            environment.verdict("sm_90"),
            environment.strict_verdict("sm_90")
        ),
        (Runs, Jit)
    );
    assert!(
        environment.result(&machine("sm_90"))["notes"]
            .to_string()
            .contains("lib1.so compiles")
    );
}

#[test]
fn damage_that_could_change_the_answer_makes_it_unknown() {
    let whole = cubins("80 90");
    open(&[&whole[..whole.len() - 100]]).expect(&[("sm_80", Unknown), ("sm_90", Unknown)]);
    let mut spoiled = whole.clone();
    spoiled[16 + 64] = 0;
    open(&[&spoiled]).expect(&[("sm_80", Unknown), ("sm_90", Runs)]);
}

#[test]
fn one_group_splits_where_its_toolkits_differ() {
    let built_with = |toolkit| fatbin(&[Entry::cubin("80", toolkit)]);
    // Enough of them that their payloads are not all read on opening.
    let library = open(&[&[built_with("11.8").repeat(300), built_with("12.1")].concat()]);
    library.expect(&[("sm_80 cuda=12.0", Runs), ("sm_80 cuda=11.4", Partial)]);
}

#[test]
fn llvm_takes_the_first_image_and_sycl_answers_per_kernel() {
    open_fixture("llvm-amd/omp-nvidia-amd.elf").expect(&[
        ("sm_89", Runs),
        ("gfx90a", Runs),
        ("sm_90", Fails),
        ("gfx1030", Fails),
    ]);
    open_fixture("llvm-amd/package-v1-mixed.bin").expect(&[("sm_80", Runs)]);
    open_fixture("sycl-intel/libsycl_gpu_aot.so").expect(&[
        ("skl", Runs),
        ("dg2-g10", Partial),
        ("pvc", Jit),
        ("sm_89", Fails),
    ]);
    open_fixture("sycl-intel/sycl_cpu_aot.exe").expect(&[("cpu", Runs), ("pvc", Jit)]);
    open_fixture("sycl-intel/ocloc_fat.bin").expect(&[
        ("pvc", Runs),
        ("dg2-g11", Jit),
        ("cpu", Fails),
    ]);
    open_fixture("sycl-intel/zebin_dg2.bin").expect(&[("dg2-g11", Runs), ("pvc", Jit)]);
    open_fixture("sycl-intel/zebin_pvc_no_ir.bin").expect(&[("pvc", Runs), ("dg2-g10", Fails)]);
    open_fixture("sycl-intel/fp64.spv").expect(&[
        ("pvc", Jit),
        ("dg2-g10", Fails),
        ("icllp", Unknown),
    ]);
}

#[test]
fn rocm_kernel_files_for_other_processors_do_not_count() {
    let verdict = |names: [&str; 2]| {
        let folder = tempfile::TempDir::new().unwrap();
        for (name, processor) in names.into_iter().zip(["gfx1100", "gfx90a"]) {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, bundle(&[(processor, Some(5))])).unwrap();
        }
        let analysis = Analysis::open(
            &[folder.path().into()],
            Members::Keep,
            &Policy::default(),
            &Progress::default(),
        )
        .unwrap();
        analysis
            .assess(
                &machine("gfx1100"),
                &Policy::default(),
                &Observations::default(),
                &Progress::default(),
            )
            .unwrap()
            .verdict
    };
    assert_eq!(verdict(["blas/k-gfx1100.co", "blas/k-gfx90a.co"]), Runs);
    assert_eq!(verdict(["blas/k-gfx1100.co", "fft/k-gfx90a.co"]), Partial);
    assert_eq!(
        verdict(["gfx1100-gfx90a/a.co", "gfx1100-gfx90a/b.co"]),
        Partial
    );
}

#[test]
fn a_partial_build_can_lose_more() {
    let second = |archs: &str| {
        fatbin(
            &archs
                .split(' ')
                .map(|arch| Entry::cubin(arch, "12.8").renaming("saxpy", "daxpy"))
                .collect::<Vec<_>>(),
        )
    };
    let [old, new] = ["80 90", "80"]
        .map(|archs| open(&[&[cubins("80 90"), second(archs), cubins("80")].concat()]));
    let comparison = compare(
        &old.analysis,
        &new.analysis,
        &Policy::default(),
        &Progress::default(),
    )
    .unwrap();
    let lost: Vec<_> = comparison
        .gpus
        .iter()
        .filter(|change| change.is_lost())
        .map(|change| (change.new.arch.to_string(), change.kernels_lost))
        .collect();
    // `daxpy`, and the second fatbin's copy of the kernel that they all have.
    assert_eq!(lost, [("sm_90".to_owned(), 2)]);
}

#[test]
fn a_waiver_hides_no_loss_and_new_waived_code_is_a_note() {
    let compared = |old: &[u8], new: &[u8]| {
        let (old, new) = (open(&[old]), open(&[new]));
        assert_eq!([old.verdict("sm_80"), new.verdict("sm_80")], [Runs; 2]);
        let comparison = compare(
            &old.analysis,
            &new.analysis,
            &Policy::default(),
            &Progress::default(),
        )
        .unwrap();
        let a100 = "sm_80".parse().unwrap();
        let is_lost = comparison
            .gpus
            .iter()
            .any(|change| change.new.arch == a100 && change.is_lost());
        (is_lost, comparison.newly_waived.contains(&a100))
    };
    let with_variant = [cubins("80 90"), cubins("90a")].concat();
    assert_eq!(
        compared(&cubins("80 90").repeat(2), &with_variant),
        (true, false)
    );
    assert_eq!(compared(&cubins("80 90"), &with_variant), (false, true));
    assert_eq!(compared(&with_variant, &with_variant), (false, false));
}
