//! The vendors' own libraries, on a computer with no GPU.

use std::path::Path;

use fatscope::{
    driver::{Api, Host, Stage, Status, Trial},
    inventory::{Arch, Version},
    machine::{FaultKind, Machine},
    progress::Progress,
};

use crate::{
    assert_contains, detect,
    driver_double::{Double, PATIENCE, opencl_cpu_env, vendor},
    faults, fixture, load, session,
};

const DRIVER: &str = "cuda-compat/cuda-compat";
const STUB: &str = "cuda-stub/lib/stubs";

/// A computer with these libraries and no GPU, or `None` where this one cannot play that part.
fn host_with(folders: &[&str]) -> Option<Host> {
    // `/dev/nvidiactl` is no sign of a GPU: libcuda creates it whenever it runs as root.
    if [
        "/proc/driver/nvidia",
        "/dev/kfd",
        "/dev/dri/renderD128",
        "/dev/dxg",
    ]
    .iter()
    .any(|file| Path::new(file).exists())
    {
        eprintln!("skipped, since this computer has a GPU");
        return None;
    }
    let folders: Vec<_> = folders
        .iter()
        .map(|folder| vendor(folder))
        .collect::<Option<_>>()?;
    Some(
        Host::new(env!("CARGO_BIN_EXE_fatscope").as_ref())
            .with("LD_LIBRARY_PATH", folders.join(":")),
    )
}

/// Checks that detection and a load both end in this error.
fn unavailable(host: &Host, api: Api, code: i32, name: &str) -> (Machine, Vec<FaultKind>) {
    let detection = detect(host, api);
    for trial in [
        &detection.unavailable[0].1,
        &load(&mut session(host, api), b"code", &[]),
    ] {
        let Trial {
            status,
            error,
            error_name,
            ..
        } = trial;
        assert_eq!(
            (*status, *error, error_name.as_deref()),
            (Status::Unavailable, Some(code), Some(name))
        );
    }
    assert!(detection.devices.is_empty());
    let kinds = faults(&detection);
    (detection.machine, kinds)
}

#[test]
fn with_no_library_only_the_missing_nvidia_driver_is_a_fault() {
    let Some(host) = host_with(&[]) else { return };
    // Many desktop packages bring an OpenCL loader along.
    let detection = host
        .detect(
            &[Api::Cuda, Api::Hip, Api::LevelZero],
            Some(PATIENCE),
            &Progress::default(),
        )
        .unwrap();
    if !detection.machine.libraries.is_empty() {
        return eprintln!(
            "skipped, since this computer has {:?}",
            detection.machine.libraries
        );
    }
    assert_eq!(faults(&detection), [FaultKind::NoDriver]);
    let outcomes: Vec<_> = detection
        .unavailable
        .iter()
        .map(|(_, trial)| (trial.status, trial.stage))
        .collect();
    assert_eq!(outcomes, [(Status::Unavailable, Stage::OpenLibrary); 3]);
    assert_eq!(
        load(&mut session(&host, Api::Cuda), b"code", &[]).status,
        Status::Unavailable
    );
}

#[test]
fn the_real_cuda_driver_gives_its_version_but_no_device() {
    let Some(host) = host_with(&[DRIVER]) else {
        return;
    };
    let (machine, faults) = unavailable(&host, Api::Cuda, 100, "CUDA_ERROR_NO_DEVICE");
    assert_eq!(
        (machine.driver_cuda, faults),
        (Some(Version::new(13, 2)), vec![FaultKind::NoDevice])
    );
    assert_contains(&machine.libraries[0], "libcuda.so.595");
}

#[test]
fn the_link_stub_is_named() {
    let Some(host) = host_with(&[STUB]) else {
        return;
    };
    let (machine, faults) = unavailable(&host, Api::Cuda, 34, "CUDA_ERROR_STUB_LIBRARY");
    assert_eq!(
        (machine.driver_cuda, faults),
        (None, vec![FaultKind::StubLibrary])
    );
    assert_contains(
        &machine.problems[0].message,
        "stubs/libcuda.so is the CUDA toolkit's link stub",
    );
}

#[test]
fn a_stub_before_the_driver_is_passed_over_and_reported() {
    let Some(host) = host_with(&[STUB, DRIVER]) else {
        return;
    };
    let (machine, faults) = unavailable(&host, Api::Cuda, 100, "CUDA_ERROR_NO_DEVICE");
    assert_eq!(faults, [FaultKind::NoDevice, FaultKind::StubLibrary]);
    assert_contains(
        &machine.problems[1].message,
        "stubs/libcuda.so hides the driver",
    );
}

#[test]
fn a_stub_under_the_drivers_name_is_said_to_hide_it() {
    let Some(host) = host_with(&[STUB, DRIVER]) else {
        return;
    };
    let links = Double::empty();
    std::os::unix::fs::symlink(
        vendor(STUB).unwrap() + "/libcuda.so",
        links.path().join("libcuda.so.1"),
    )
    .unwrap();
    let path = format!("{}:{}", links.path().display(), host.env["LD_LIBRARY_PATH"]);
    let (machine, faults) = unavailable(
        &host.with("LD_LIBRARY_PATH", path),
        Api::Cuda,
        34,
        "CUDA_ERROR_STUB_LIBRARY",
    );
    assert_eq!(faults, [FaultKind::StubLibrary]);
    assert_contains(&machine.problems[0].message, "libcuda.so.595");
}

#[test]
fn real_hip_gives_its_version_but_no_device() {
    let Some(host) = host_with(&["hip/lib"]) else {
        return;
    };
    let (machine, faults) = unavailable(&host, Api::Hip, 100, "hipErrorNoDevice");
    assert_eq!((machine.rocm, faults), (Some(Version::new(6, 3)), vec![]));
}

#[test]
fn the_real_level_zero_loader_finds_no_driver() {
    let Some(host) = host_with(&["level-zero/lib"]) else {
        return;
    };
    let (machine, _) = unavailable(
        &host,
        Api::LevelZero,
        0x7800_0001,
        "ZE_RESULT_ERROR_UNINITIALIZED",
    );
    assert_contains(&machine.libraries[0], "libze_loader.so.1");
}

#[test]
fn the_real_opencl_loader_finds_no_platform() {
    let Some(host) = host_with(&["opencl/lib"]) else {
        return;
    };
    let nowhere = Double::empty();
    let host = host.with("OCL_ICD_VENDORS", nowhere.path().display().to_string());
    assert_eq!(
        unavailable(&host, Api::OpenCl, -1001, "CL_PLATFORM_NOT_FOUND_KHR").1,
        []
    );
}

#[test]
fn intels_cpu_runtime_loads_good_spirv_and_refuses_the_rest() {
    let Some(env) = opencl_cpu_env() else { return };
    let machine = Double::empty();
    let host = Host {
        env: env.into(),
        ..machine.host()
    };
    let detection = detect(&host, Api::OpenCl);
    assert_eq!(detection.devices[0].gpu.arch, Some(Arch::Cpu));
    assert!(detection.machine.gpus.is_empty() && detection.machine.problems.is_empty());

    let mut session = session(&host, Api::OpenCl);
    let sample = |name| fixture(&format!("sycl-intel/{name}"));
    let plain = sample("plain.spv");
    let refusals: [(&[u8], &[&str], _, _); 7] = [
        (
            &sample("unresolved.spv"),
            &["calls_missing"],
            Some(-11),
            "Symbols not found",
        ),
        (
            &sample("inline_asm.spv"),
            &["asm_seven"],
            None,
            "<inline asm>",
        ),
        (
            &sample("vulkan_shader.spv"),
            &[],
            Some(-11),
            "unsupported capability",
        ),
        (
            &sample("zebin_dg2.bin"),
            &[],
            Some(-42),
            "CL_INVALID_BINARY",
        ),
        (&plain[..600], &["add_one"], None, "no kernels"),
        (&plain[..600], &[], None, "no kernels"),
        (&plain, &["absent"], Some(-46), "kernel absent"),
    ];
    for (bytes, kernels, error, words) in refusals {
        let trial = load(&mut session, bytes, kernels);
        assert_eq!(
            (trial.status, trial.error),
            (Status::Refused, error),
            "{trial:?}"
        );
        assert_contains(&trial.message, words);
    }
    for kernels in [&["add_one", "scale"][..], &[]] {
        let trial = load(&mut session, &plain, kernels);
        assert_eq!(
            (trial.status, trial.kernels_resolved),
            (Status::Loaded, 2),
            "{trial:?}"
        );
    }
}
