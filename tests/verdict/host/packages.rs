//! What packages do to each other: overwrites, builds without the GPU, and NumPy 2.

use serde_json::json;

use crate::{
    binary::{kernels, plain},
    site::Site,
};

fn with_cpu_torch(site: Site) -> Site {
    (site.package("torch", &[])).binary("torch/_C.so", plain().module())
}

fn with_gpu_torch(site: Site) -> Site {
    (site.package("torch", &[])).binary("torch/_C.so", kernels().module())
}

#[test]
fn a_cpu_wheel_over_the_gpu_one_fails_and_the_reverse_is_a_note() {
    let gpu = |site: Site| {
        site.package("onnxruntime-gpu", &[])
            .binary("ort/libprovider.so", kernels())
            .binary("ort/_state.so", plain().module().data(b"with CUDA"))
    };
    let cpu =
        |site: Site| (site.package("onnxruntime", &[])).binary("ort/_state.so", plain().module());

    let broken = cpu(gpu(Site::installed())).open();
    let finding = broken.alarm("sm_80", "fails overwritten");
    assert_eq!(finding["package"], "onnxruntime-gpu");
    assert_eq!(finding["evidence"]["by"], "onnxruntime");
    assert_eq!(broken.fix("sm_80", "remove-package")["name"], "onnxruntime");

    let working = gpu(cpu(Site::installed())).open();
    working.is_healthy("sm_80");
    let note = working.finding("sm_80", "note overwritten");
    assert_eq!(note["evidence"]["by"], "onnxruntime-gpu");
}

#[test]
fn a_symbol_lost_to_an_overwrite_is_blamed_on_the_winner() {
    let torch = kernels().needs(&["libnccl.so.2"]).imports(&["ncclNew"]);
    let site = || {
        (Site::installed().package("torch", &["nvidia-nccl-cu12"]))
            .binary("torch/libtorch_cuda.so", torch)
            .package("nvidia-nccl-cu12", &[])
            .binary(
                "nvidia/libnccl.so.2",
                kernels().exports(&["ncclOld", "ncclNew"]),
            )
    };
    site().open().is_healthy("sm_80");
    let opened = (site().package("nvidia-nccl-cu11", &[]))
        .binary("nvidia/libnccl.so.2", kernels().exports(&["ncclOld"]))
        .open();
    let finding = opened.alarm("sm_80", "fails missing-symbol");
    assert_eq!(
        finding["evidence"]["library"]["package"],
        "nvidia-nccl-cu11"
    );
    assert_eq!(
        opened.fix("sm_80", "remove-package")["name"],
        "nvidia-nccl-cu11"
    );
}

#[test]
fn a_cpu_only_torch_fails_where_nothing_else_uses_the_gpu() {
    let leftovers = (Site::installed().package("nvidia-cublas-cu12", &[]))
        .binary("nvidia/libcublas.so.12", kernels());
    let triton =
        (Site::installed().package("triton", &[])).binary("triton/_C.so", plain().module());
    for site in [Site::installed(), leftovers, triton] {
        let opened = with_cpu_torch(site).open();
        let finding = opened.alarm("sm_80", "fails cpu-only-build");
        assert_eq!(finding["package"], "torch");
        assert_eq!(opened.fix("sm_80", "gpu-build")["of"], "torch");
    }
    with_gpu_torch(Site::installed()).open().is_healthy("sm_80");
}

#[test]
fn beside_a_gpu_package_it_counts_only_if_that_requires_it() {
    let with = |requires: &[&str]| {
        let site = with_cpu_torch(Site::installed()).package("ops", requires);
        site.binary("ops/libops.so", kernels()).open()
    };
    let finding = with(&["torch"]).alarm("sm_80", "partial cpu-only-build");
    assert_eq!(finding["evidence"]["required_by"], json!(["ops"]));
    let by_choice = with(&[]);
    by_choice.is_healthy("sm_80");
    by_choice.finding("sm_80", "note cpu-only-build");
}

#[test]
fn a_cpu_only_torchvision_is_noted_beside_a_torch_for_the_gpu() {
    let opened = (with_gpu_torch(Site::installed()).package("torchvision", &["torch"]))
        .binary("torchvision/_C.so", plain().module())
        .open();
    opened.is_healthy("sm_80");
    let note = opened.finding("sm_80", "note cpu-only-build");
    assert_eq!(note["package"], "torchvision");
}

#[test]
fn a_package_whose_gpu_code_may_be_elsewhere_is_not_called_cpu_only() {
    let editable =
        (Site::installed().package("torch", &[])).file("__editable__.torch.pth", b"/src");
    let jaxlib =
        || (Site::installed().package("jaxlib", &[])).binary("jaxlib/_jax.so", plain().module());
    let with_plugin =
        (jaxlib().package("jax-cuda12-plugin", &[])).binary("plugin/ops.so", kernels());
    let split = (Site::installed().package("torch", &["libtorch"]))
        .binary("torch/_C.so", plain().module())
        .package("libtorch", &[])
        .binary("libtorch/libtorch_cuda.so", kernels());
    for site in [editable, with_plugin, split, with_cpu_torch(Site::new())] {
        let findings = site.open().findings("sm_80");
        assert!(findings.iter().all(|it| it["code"] != "cpu-only-build"));
    }
    jaxlib().open().alarm("sm_80", "fails cpu-only-build");
}

#[test]
fn an_editable_torch_may_have_its_libraries_in_its_source_folder() {
    let opened = (Site::installed().package("torch", &[]))
        .file("__editable__.torch.pth", b"/src")
        .package("ops", &["torch"])
        .binary("ops/libops.so", kernels().needs(&["libc10.so"]))
        .open();
    assert_eq!(opened.alarms("sm_80 here"), ["unknown missing-library"]);
}

#[test]
fn numpy_2_breaks_a_module_that_knows_only_numpy_1() {
    let with = |numpy: &str, strings: &[u8]| {
        (Site::installed().package("ops", &["numpy"]))
            .binary("ops/_core.so", kernels().module().data(strings))
            .package(numpy, &[])
            .file("numpy/__init__.py", b"")
            .open()
    };
    let old = b"numpy.core._multiarray_umath\0_ARRAY_API\0";
    let both = [&old[..], b"numpy._core._multiarray_umath\0"].concat();
    with("numpy==1.26.4", old).is_healthy("sm_80");
    with("numpy==2.3.1", &both).is_healthy("sm_80");
    let broken = with("numpy==2.3.1", old);
    let finding = broken.alarm("sm_80", "fails numpy-too-new");
    assert_eq!(finding["evidence"]["module"], "_core.so");
    assert_eq!(broken.fix("sm_80", "install")["what"], json!(["numpy<2"]));
}
