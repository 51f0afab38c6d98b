//! From files to a package, and from packages to an environment.

use std::fs;

use fatscope::{
    report::terminal::Terminal,
    verdict::Verdict::{Fails, Jit, None, Partial, Runs, Unknown},
};
use serde_json::{Value, json};

use crate::{
    Opened, machine,
    site::{Binary, Site},
    support::{Entry, cubins, fatbin, fixture},
};

fn ptx(arch: &str) -> Vec<u8> {
    fatbin(&[Entry::ptx(arch, "7.8", &["kernel"])])
}

/// A vendor's library: a wide list, and kernels for single GPUs.
fn picking(widest: &str) -> Vec<u8> {
    [cubins("90a"), cubins(widest), cubins("80"), cubins("100")].concat()
}

/// Each package's verdict, with its waiver if it has one.
fn packages(opened: &Opened, words: &str) -> Value {
    let result = opened.result(&machine(words));
    let entry = |package: &Value| {
        let words = [&package["verdict"], &package["waiver"]]
            .into_iter()
            .filter_map(Value::as_str);
        (
            package["name"].as_str().unwrap().to_owned(),
            json!(words.collect::<Vec<_>>().join(" ")),
        )
    };
    Value::Object(
        result["packages"]
            .as_array()
            .unwrap()
            .iter()
            .map(entry)
            .collect(),
    )
}

fn summary(opened: &Opened, words: &str) -> String {
    opened.result(&machine(words))["summary"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn only_a_vendors_library_is_judged_by_its_widest_list() {
    let named = |name| Site::new().library(name, &picking("75 80 90")).open();
    let vendors = named("libcublas.so.12");
    vendors.expect(&[
        ("sm_75", Runs),
        ("sm_90", Runs),
        ("sm_100", Partial),
        ("sm_120", Fails),
    ]);
    assert_eq!(
        vendors.result(&machine("sm_90"))["files"][0]["inferred"],
        true
    );
    assert_eq!(vendors.strict_verdict("sm_90"), Partial);
    assert_eq!(
        vendors.result(&machine("sm_120"))["fixes"][0]["kind"],
        "other-release"
    );
    for name in ["libmine.so", "cublas.cpython-311-x86_64-linux-gnu.so"] {
        named(name).expect(&[("sm_90", Partial)]);
    }
}

#[test]
fn code_for_one_architecture_among_data_is_a_choice() {
    let data = [cubins("70"), cubins("80"), cubins("90"), ptx("70")].concat();
    let with = |fatbins: &[u8], data: &[u8]| {
        Site::new()
            .binary(
                "lib.so",
                Binary {
                    fatbins,
                    data,
                    ..Binary::default()
                },
            )
            .open()
    };
    with(b"", &data).expect(&[("sm_86", Runs), ("sm_120", Jit), ("sm_61", Fails)]);
    with(&fatbin(&[Entry::stub("75")]), &data).expect(&[("sm_86", Runs), ("sm_61", Fails)]);
    with(&cubins("75 80"), &data).expect(&[("sm_75", Runs), ("sm_90", Fails)]);
    // With several architectures, it counts wherever it lies.
    with(&cubins("80 90"), &cubins("70 80")).expect(&[("sm_90", Partial)]);
}

#[test]
fn a_module_for_other_gpus_is_a_note_unless_something_links_to_it() {
    let with = |module: &str, path: &str, needs: &[&str]| {
        let core = Binary {
            fatbins: &cubins("75 80 90 100"),
            needs,
            ..Binary::default()
        };
        Site::new()
            .package("ops", &[])
            .binary("ops/lib/core.so", core)
            .library(path, &cubins(module))
            .open()
    };
    let newer = with("80 90", "ops/lib/flash.so", &[]);
    newer.expect(&[("sm_75", Runs), ("sm_100", Partial)]);
    assert!(
        newer.result(&machine("sm_75"))["notes"]
            .to_string()
            .contains("other GPUs: flash.so")
    );
    assert_eq!(newer.strict_verdict("sm_75"), Partial);
    with("80 90", "ops/flash.so", &[]).expect(&[("sm_75", Partial)]);
    with("80 90a", "ops/lib/flash.so", &[]).expect(&[("sm_100", Runs)]);
    with("80 90", "ops/lib/flash.so", &["flash.so"]).expect(&[("sm_75", Partial)]);
    with("70", "ops/tests/old.so", &[]).expect(&[("sm_80", Runs)]);
}

#[test]
fn of_builds_with_the_same_functions_one_counts() {
    let site = |second: &[&str]| {
        let build = |archs, exports| (cubins(archs), exports);
        let [old, new] = [build("61 75", &["quantize"][..]), build("75 90", second)];
        (Site::new().package("bitsandbytes", &[]))
            .binary(
                "bnb/libbitsandbytes_cuda118.so",
                Binary {
                    fatbins: &old.0,
                    exports: old.1,
                    ..Binary::default()
                },
            )
            .binary(
                "bnb/libbitsandbytes_cuda128.so",
                Binary {
                    fatbins: &new.0,
                    exports: new.1,
                    ..Binary::default()
                },
            )
    };
    site(&["quantize", "_private"]).open().expect(&[
        ("sm_61", Runs),
        ("sm_90", Runs),
        ("sm_100", Fails),
    ]);
    site(&["attend"]).open().expect(&[("sm_90", Partial)]);
    let beside_torch = site(&["quantize"])
        .package("torch", &[])
        .file("torch/version.py", b"cuda = '11.8'\n");
    beside_torch
        .open()
        .expect(&[("sm_61", Runs), ("sm_90", Fails)]);

    for (cuda, verdict) in [("12.9", Unknown), ("13.0", Fails)] {
        let version = format!("cuda = '{cuda}'\n");
        let without_build = site(&["quantize"])
            .package("torch", &[])
            .file("torch/version.py", version.as_bytes());
        without_build.open().expect(&[("sm_75", verdict)]);
    }

    // conda calls it pytorch, and its own dist-info tells what Python calls it.
    let [version, metadata] = ["torch/version.py", "torch-1.0.dist-info/METADATA"]
        .map(|path| format!("lib/python3.12/site-packages/{path}"));
    let entry = json!({"name": "pytorch", "version": "1.0", "files": [version, metadata]});
    let beside_pytorch = site(&["quantize"])
        .no_package()
        .file(&version, b"cuda = '11.8'\n")
        .file(
            &metadata,
            b"Metadata-Version: 2.1\nName: torch\nVersion: 1.0\n",
        )
        .file(&metadata.replace("METADATA", "RECORD"), b"")
        .file(
            "conda-meta/pytorch-1.0-0.json",
            entry.to_string().as_bytes(),
        );
    beside_pytorch
        .open()
        .expect(&[("sm_61", Runs), ("sm_90", Fails)]);
}

#[test]
fn files_with_the_same_functions_both_count_if_they_differ_or_one_is_linked_to() {
    let site = |kernel| {
        let (old, new) = (ptx("75"), fatbin(&[Entry::ptx("90", "8.0", &[kernel])]));
        let plugin = |fatbins| Binary {
            fatbins,
            exports: &["plugin_init"],
            ..Binary::default()
        };
        (Site::new().package("editor", &[]))
            .binary("e/libblur.so", plugin(&old))
            .binary("e/libsharpen.so", plugin(&new))
    };
    let alternative = |site: Site| {
        let result = site.open().result(&machine("sm_80"));
        result.to_string().contains("other-alternative")
    };
    assert!(alternative(site("kernel")));
    assert!(!alternative(site("sharpen")));
    let user = Binary {
        needs: &["libsharpen.so"],
        ..Binary::default()
    };
    let linked = site("kernel").package("app", &[]).binary("app/_C.so", user);
    linked.open().expect(&[("sm_80", Partial)]);
}

#[test]
fn a_file_that_the_user_names_counts() {
    let site = (Site::new().library("libcore.so", &cubins("75 80")))
        .library("libextra.so", &cubins("80"))
        .library("libcudnn.so.9", &picking("80 90"))
        .open();
    site.expect(&[("sm_75", Runs)]);
    let folder = site._folder.as_ref().unwrap().path();
    for other in ["libextra.so", "libcudnn.so.9"] {
        Opened::at(&[folder.join("libcore.so"), folder.join(other)]).expect(&[("sm_75", Partial)]);
    }
}

#[test]
fn a_cubin_for_other_gpus_is_a_note_only_if_its_path_says_so() {
    let site = |old: &str| {
        let cubin = |name: &str| fs::read(fixture(&format!("nvidia/{name}"))).unwrap();
        (Site::new().file("k/softmax.cubin", &cubin("cu135_sm75.cubin")))
            .file(old, &cubin("cu118_sm52.cubin"))
            .open()
    };
    site("k/gemm_sm52.cubin").expect(&[("sm_75", Runs)]);
    site("k/gemm.cubin").expect(&[("sm_75", Partial)]);
}

#[test]
fn a_package_that_only_calls_a_vendors_library_fails_with_it() {
    let caller = Binary {
        needs: &["libcudnn.so.9"],
        ..Binary::default()
    };
    let site = (Site::new()
        .package("caller", &[])
        .binary("caller/_C.so", caller))
    .package("cudnn", &[])
    .library("nvidia/libcudnn.so.9", &picking("80 90"))
    .package("other", &[])
    .library("other/lib.so", &cubins("70 80"))
    .open();
    site.expect(&[("sm_80", Runs), ("sm_70", Partial), ("sm_61", Fails)]);
    assert_eq!(packages(&site, "sm_70")["caller"], "fails");
    let notes = site.result(&machine("sm_70"))["notes"].to_string();
    assert!(!notes.contains("matters only"), "{notes}");
}

#[test]
fn of_two_changes_that_are_both_needed_neither_is_enough() {
    let site = (Site::new().package("frame", &["blas"]))
        .library("frame/lib.so", &[cubins("70 80"), cubins("61")].concat())
        .package("blas", &[])
        .library("nvidia/libcublas.so.12", &picking("80 90"))
        .open();
    let result = site.result(&machine("sm_70"));
    let enough: Vec<_> = result["fixes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|fix| &fix["enough"])
        .collect();
    assert_eq!(enough, [false, false]);
    assert!(summary(&site, "sm_70").contains("Besides, it depends on libcublas.so.12"));
}

/// A framework with a dependent, a library that it requires, and two that it does without.
fn environment(required: &str) -> Opened {
    let linking = |fatbins, needs| Binary {
        fatbins,
        needs,
        ..Binary::default()
    };
    let small = cubins("61 70 80 90");
    (Site::new().package("frame", &["blas", "fft", "sparse"]))
        .library("frame/libframe_cuda.so", &cubins("70 80 90").repeat(5))
        .binary("frame/libframe.so", linking(b"", &["libframe_cuda.so"]))
        .binary(
            "frame/libframe_linalg.so",
            linking(&small, &["libframe.so"]),
        )
        .package("vision", &["frame"])
        .binary("vision/_C.so", linking(&small, &["libframe.so"]))
        .package("blas", &[])
        .library("nvidia/libcublas.so.12", &picking(required))
        .package("fft", &[])
        .library("nvidia/libcufft.so.11", &ptx("50"))
        .package("sparse", &[])
        .library("nvidia/libcusparseLt.so.0", &cubins("80 90"))
        .package("plain", &[])
        .open()
}

#[test]
fn dependencies_neither_spoil_nor_rescue_a_package() {
    let healthy = environment("61 70 80 90");
    healthy.expect(&[("sm_70", Runs), ("sm_90", Runs), ("sm_61", Fails)]);
    assert_eq!(
        packages(&healthy, "sm_70"),
        json!({"blas": "runs dependency", "fft": "jit dependency", "frame": "runs", "plain": "none", "sparse": "fails dependency", "vision": "runs"})
    );
    assert_eq!(
        summary(&healthy, "sm_70"),
        "frame 1.0 and vision 1.0 run on sm_70"
    );
    assert_eq!(healthy.strict_verdict("sm_70"), Partial);
}

#[test]
fn a_failure_spreads_along_links_and_names_its_source() {
    let site = environment("61 70 80 90");
    assert_eq!(packages(&site, "sm_61")["vision"], "fails");
    assert_eq!(
        summary(&site, "sm_61"),
        "frame 1.0 will not run on sm_61: libframe_cuda.so has only code for sm_70, sm_80 and sm_90, and no PTX, \
         all for newer GPUs. Also affected: vision"
    );
}

#[test]
fn a_required_library_that_fails_leaves_its_dependents_partial() {
    let site = environment("80 90");
    let result = site.result(&machine("sm_70"));
    assert_eq!(
        [&packages(&site, "sm_70")["frame"], &result["verdict"]],
        ["partial"; 2]
    );
    assert!(
        summary(&site, "sm_70")
            .starts_with("frame 1.0 runs only in part on sm_70: it depends on libcublas.so.12")
    );
    assert_eq!(
        json!([result["fixes"][0]["of"], result["fixes"][1]]),
        json!(["blas", null])
    );
}

#[test]
fn a_package_that_compiles_its_kernels_is_judged_by_its_compiler() {
    let plugin = |site: Site| {
        site.package("sim", &[]).binary(
            "sim/plugin.so",
            Binary {
                needs: &["libnvrtc.so.12"],
                ..Binary::default()
            },
        )
    };
    let with_nvrtc = |release: &str| {
        let banner = format!("Cuda compilation tools, release {release}, V{release}.1\0");
        let nvrtc = Binary {
            data: banner.as_bytes(),
            ..Binary::default()
        };
        plugin(Site::new())
            .package("nvrtc", &[])
            .binary("nvidia/libnvrtc.so.12", nvrtc)
            .open()
    };
    plugin(Site::new()).open().expect(&[
        ("sm_80", Unknown),
        ("gfx1100", Fails),
        ("sm_120 cuda=12.0", Fails),
    ]);
    with_nvrtc("12.4").expect(&[("sm_80", Jit), ("sm_120", Unknown)]);
    with_nvrtc("12.4").expect(&[
        ("sm_80 cuda=11.8", Fails),
        ("sm_80 cuda=12.2", Unknown),
        ("sm_80 cuda=12.4", Jit),
    ]);
    with_nvrtc("13.0").expect(&[("sm_61", Fails), ("sm_120", Jit)]);

    let kernels = b"import triton\n\n@triton.jit\ndef add(x):\n    pass\n";
    let pure = |site: Site| {
        site.package("attention", &[])
            .file("attention/kernels.py", kernels)
    };
    pure(Site::new())
        .open()
        .expect(&[("sm_80", Unknown), ("sm_61", Fails)]);
    Site::new()
        .package("plain", &[])
        .file("plain/a.py", b"pass")
        .open()
        .expect(&[("sm_80", None)]);

    // Beside ready-made kernels it is a note, and keeps nothing alive.
    let beside = pure(plugin(Site::new()))
        .package("frame", &[])
        .library("frame/lib.so", &cubins("61 80"))
        .open();
    beside.expect(&[("sm_80", Runs), ("sm_61", Runs), ("sm_90", Fails)]);
}

#[test]
fn the_text_stays_short_however_many_files_there_are() {
    let site = (0..300).fold(Site::new().package("cubins", &[]), |site, index| {
        site.file(&format!("c/{index}.fatbin"), &cubins("100"))
    });
    let opened = site.open();
    let lines = |is_verbose| {
        let mut out = Vec::new();
        let assessment = opened.assess(&machine("sm_90"));
        Terminal {
            out: &mut out,
            colour: false,
        }
        .check(&opened.analysis, &assessment, is_verbose)
        .unwrap();
        out.iter().filter(|byte| **byte == b'\n').count()
    };
    assert!(lines(false) < 20 && lines(true) > 300);
}
