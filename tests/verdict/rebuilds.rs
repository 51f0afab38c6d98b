//! A rebuild is advised only with values that the build tools take.

use std::fs;

use crate::{
    Opened, machine, open,
    support::{cubins, fixture},
};

fn commands(opened: &Opened, gpu: &str) -> Vec<String> {
    let result = opened.result(&machine(gpu));
    let mut fixes = result["fixes"].as_array().unwrap().iter();
    let rebuild = fixes.find(|fix| fix["kind"] == "rebuild").unwrap();
    serde_json::from_value(rebuild["commands"].clone()).unwrap()
}

#[test]
fn a_gpu_without_a_sycl_name_gets_its_triple_and_an_option() {
    // With this ELF type it is a binary for the CPU runtime, which no GPU takes.
    let mut binary = fs::read(fixture("llvm-amd/hip-host.o")).unwrap();
    binary[16..18].copy_from_slice(&0xff04u16.to_le_bytes());
    let program = open(&[&binary]);
    let general = |triple, option| format!("{triple} -Xsycl-target-backend={triple} {option}");
    for (gpu, value) in [
        ("sm_90", "nvidia_gpu_sm_90".to_owned()),
        ("gfx1100", "amd_gpu_gfx1100".to_owned()),
        ("acm-g10", "intel_gpu_dg2_g10".to_owned()),
        (
            "sm_120",
            general("nvptx64-nvidia-cuda", "--cuda-gpu-arch=sm_120"),
        ),
        (
            "gfx950",
            general("amdgcn-amd-amdhsa", "--offload-arch=gfx950"),
        ),
        ("12.61.7", general("spir64_gen", "\"-device 12.61.7\"")),
    ] {
        assert_eq!(commands(&program, gpu), [format!("-fsycl-targets={value}")]);
    }
}

#[test]
fn cuda_values_are_those_that_nvcc_and_pytorch_take() {
    let library = open(&[&cubins("90")]);
    assert_eq!(commands(&library, "sm_110")[2], "TORCH_CUDA_ARCH_LIST=11.0");
    for gpu in ["sm_30", "sm_88", "sm_130"] {
        assert_eq!(commands(&library, gpu).len(), 2, "{gpu}");
    }
    assert_eq!(
        commands(&library, "sm_21"),
        [
            "-gencode arch=compute_20,code=sm_20",
            "CMAKE_CUDA_ARCHITECTURES=20"
        ]
    );
}
