//! Where a Python package's libraries are found, and which of several copies it gets.

use std::fs;

use serde_json::json;
use tempfile::TempDir;

use super::names;
use crate::{
    binary::{Binary, kernels, plain},
    site::Site,
};

/// A folder outside the site with one library, and a machine that has it on `LD_LIBRARY_PATH`.
fn on_library_path(name: &str, binary: Binary) -> (TempDir, String) {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(name), binary.linked_as(name)).unwrap();
    let words = format!("sm_80 LD_LIBRARY_PATH={}", folder.path().display());
    (folder, words)
}

#[test]
fn what_torch_has_loaded_wins_over_the_library_path() {
    const CUDART: &str = "libcudart.so.12";
    let with = |torch_needs: &[&str]| {
        let torch = kernels().module().needs(torch_needs);
        let extension = kernels().needs(&[CUDART]).imports(&["cudaNew"]);
        (Site::installed().package("nvidia-cuda-runtime-cu12", &[]))
            .binary("nvidia/libcudart.so.12", plain().exports(&["cudaNew"]))
            .package("torch", &["nvidia-cuda-runtime-cu12"])
            .binary("torch/_C.so", torch.rpath("$ORIGIN/../nvidia"))
            .package("vision", &["torch"])
            .binary("vision/_C.so", extension)
            .open()
    };
    let (folder, words) = on_library_path(CUDART, plain().exports(&["cudaOld"]));
    with(&[CUDART]).is_healthy(&words);

    let not_loaded = with(&[]);
    not_loaded.is_healthy("sm_80");
    not_loaded.alarm(&words, "partial missing-symbol");
    let fix = not_loaded.fix(&words, "take-off-library-path");
    assert_eq!(fix["folder"], json!(folder.path()));
}

#[test]
fn a_newer_torch_opens_its_own_nvjitlink_first() {
    const JITLINK: &str = "libnvJitLink.so.12";
    let with = |torch: &str| {
        let cusparse = kernels()
            .needs(&[JITLINK])
            .imports(&["__nvJitLinkAdd_12_8"]);
        let module = kernels().module().needs(&["libcusparse.so.12"]);
        (Site::installed().package("nvidia-nvjitlink-cu12", &[]))
            .binary(
                "nvidia/libnvJitLink.so.12",
                plain().exports(cusparse.imports),
            )
            .package("nvidia-cusparse-cu12", &["nvidia-nvjitlink-cu12"])
            .binary("nvidia/libcusparse.so.12", cusparse.runpath("$ORIGIN"))
            .package(torch, &["nvidia-cusparse-cu12", "nvidia-nvjitlink-cu12"])
            .binary("torch/_C.so", module.rpath("$ORIGIN/../nvidia"))
            .open()
    };
    let (_folder, words) = on_library_path(JITLINK, plain().exports(&["__nvJitLinkAdd_12_1"]));
    with("torch==2.8.0").is_healthy(&words);
    let old = with("torch==2.5.1");
    old.is_healthy("sm_80");
    old.alarm(&words, "fails missing-symbol");
}

#[test]
fn a_vendors_library_gets_what_torch_has_loaded_before_it() {
    const CUBLAS: &str = "libcublas.so.12";
    let with = |torch_needs: &[&str]| {
        let cusolver = kernels().needs(&[CUBLAS]).imports(&["cublasNew"]);
        let torch = kernels().module().needs(torch_needs);
        (Site::installed().package("nvidia-cublas-cu12", &[]))
            .binary(
                "nvidia/libcublas.so.12",
                kernels().exports(cusolver.imports),
            )
            .package("nvidia-cusolver-cu12", &["nvidia-cublas-cu12"])
            .binary("nvidia/libcusolver.so.11", cusolver.runpath("$ORIGIN"))
            .package("torch", &["nvidia-cublas-cu12", "nvidia-cusolver-cu12"])
            .binary("torch/_C.so", torch.rpath("$ORIGIN/../nvidia"))
            .open()
    };
    let (_folder, words) = on_library_path(CUBLAS, plain().exports(&["cublasOld"]));
    with(&[CUBLAS]).is_healthy(&words);
    with(&[]).alarm(&words, "partial required-library-fails");
}

#[test]
fn a_vendors_wheel_serves_only_those_that_look_there() {
    let with = |requires: &[&str]| {
        (Site::installed().package("nvidia-cublas-cu12", &[]))
            .binary("nvidia/cublas/libcublas.so.99", kernels())
            .package("ops", requires)
            .binary("ops/libops.so", kernels().needs(&["libcublas.so.99"]))
    };
    with(&["nvidia-cublas-cu12"]).open().is_healthy("sm_80");

    let site = with(&[]);
    let folder = site.path("nvidia/cublas");
    let opened = site.open();
    opened.alarm("sm_80", "unknown library-off-path");
    let fix = opened.fix("sm_80", "add-to-library-path");
    assert_eq!(fix["folders"], json!([folder]));
    opened.is_healthy(&format!("sm_80 LD_LIBRARY_PATH={}", folder.display()));
}

#[test]
fn tritons_private_copy_serves_nobody_else() {
    let with = |holder: &str| {
        (Site::installed().package(holder, &[]))
            .binary("holder/libcupti.so.99", plain())
            .package("torch", &[holder])
            .binary(
                "torch/libtorch_cuda.so",
                kernels().needs(&["libcupti.so.99"]),
            )
            .open()
    };
    with("nvidia-cuda-cupti-cu12").is_healthy("sm_80");
    let finding = with("triton").alarm("sm_80", "unknown missing-library");
    assert_eq!(names(&finding), ["libcupti.so.99"]);
}

#[test]
fn cudnn_opens_its_parts_at_first_use() {
    let with = |parts: &[&str]| {
        let site = (Site::installed().package("ops", &["nvidia-cudnn-cu12"]))
            .binary("ops/libops.so", kernels().needs(&["libcudnn.so.9"]))
            .package("nvidia-cudnn-cu12", &[])
            .binary("nvidia/libcudnn.so.9", plain().runpath("$ORIGIN"));
        let add = |site: Site, it| site.binary(&format!("nvidia/libcudnn_{it}.so.9"), kernels());
        parts.iter().fold(site, add).open()
    };
    with(&["graph", "ops", "cnn"]).is_healthy("sm_80");
    let finding = with(&["graph", "cnn"]).alarm("sm_80", "unknown missing-library");
    assert_eq!(names(&finding), ["libcudnn_ops.so.9"]);
    assert_eq!(finding["evidence"]["at_first_use"], true);
}

#[test]
fn a_name_among_strings_counts_if_it_is_trusted_and_of_one_version() {
    let with = |strings: &[u8]| {
        let site = Site::installed().package("ops", &[]);
        site.binary("ops/libops.so", kernels().data(strings)).open()
    };
    let finding = with(b"libcublas.so.99\0").alarm("sm_80 here", "unknown missing-library");
    assert_eq!(names(&finding), ["libcublas.so.99"]);
    with(b"libcublas.so.98\0libcublas.so.99\0").is_healthy("sm_80 here");
    with(b"libnvinfer.so.99\0").is_healthy("sm_80 here");
}

#[test]
fn a_program_gets_only_what_the_loader_finds() {
    let with = |runpath: &dyn Fn(&Site) -> String| {
        let files = ["bin/serve", "lib/libmodel.so"];
        let entry = json!({"name": "serve", "version": "1.0", "files": files});
        let site = Site::new();
        let (runpath, program) = (runpath(&site), kernels().program());
        site.binary(files[0], program.needs(&["libmodel.so"]).runpath(&runpath))
            .binary(files[1], plain())
            .file("conda-meta/serve-1.0-0.json", entry.to_string().as_bytes())
            .open()
    };
    with(&|_| "$ORIGIN/../lib".into()).is_healthy("sm_80");
    with(&|site| site.path("lib").display().to_string()).is_healthy("sm_80");
    with(&|_| "$ORIGIN".into()).alarm("sm_80", "unknown missing-library");
}

#[test]
fn a_toolkits_stub_shadows_the_driver() {
    const DRIVER: &str = "libcuda.so.1";
    let with = |runpath: &str| {
        (Site::installed().package("ops", &[]))
            .binary("ops/libops.so", kernels().needs(&[DRIVER]).runpath(runpath))
            .binary("ops/stubs/libcuda.so.1", plain().exports(&["cuInit"]))
            .open()
    };
    let finding = with("$ORIGIN/stubs").alarm("sm_80", "fails stub-driver");
    let path = finding["evidence"]["path"].as_str().unwrap();
    assert!(path.ends_with("ops/stubs/libcuda.so.1"));

    let out_of_the_way = with("$ORIGIN");
    out_of_the_way.is_healthy("sm_80");
    // NVIDIA's stub needs no library, and its driver needs the C library.
    let (_stub, words) = on_library_path(DRIVER, plain().exports(&["cuInit"]));
    out_of_the_way.alarm(&words, "fails stub-driver");
    let (_driver, words) = on_library_path(DRIVER, plain().needs(&["libc.so.6"]));
    out_of_the_way.is_healthy(&words);
}

#[test]
fn condas_python_lends_its_rpath_to_the_modules_that_it_imports() {
    let with = |python: Binary| {
        let ops = kernels().needs(&["libbase.so"]).imports(&["start"]);
        (Site::under("lib/python3.11/site-packages").package("ops", &[]))
            .binary("ops/libops.so", ops.wanted_version("V2"))
            .binary("ops/libbase.so", plain().exports(&["start"]).version("V1"))
            .no_package()
            .binary(
                "../../libbase.so",
                plain().exports(&["start"]).version("V2"),
            )
            .binary("../../../bin/python", python.program())
            .open()
    };
    with(plain().rpath("$ORIGIN/../lib")).is_healthy("sm_80");
    with(plain()).alarm("sm_80", "fails missing-symbol");
}
