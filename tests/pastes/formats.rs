//! The layouts of each tool that the fixtures do not show.

use super::*;

#[test]
fn old_table_without_a_cuda_version() {
    let text = "| NVIDIA-SMI 4.304.84   Driver Version: 304.84 |\n\
                |   0  Tesla K20m               | 0000:04:00.0     Off |    0 |\n\
                | N/A   31C    P8    15W / 225W |   0%   11MB / 4799MB |   0% |\n\
                |    0            Not Supported                               |";
    assert_eq!(summary(text), "Tesla K20m=sm_35 / 304.84 / 5.0");
}

#[test]
fn mig_rows_and_lines_are_not_gpus() {
    let text = smi_table("535.54.03", "12.2", &["NVIDIA A100-SXM4-40GB"])
        + "| MIG devices: |\n|  0    1   0   0  |  11MiB / 20096MiB | 42  0 |\n\
           GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-5d5ba0d6)\n  MIG 3g.20gb  Device  0: (UUID: MIG-c6d4f1ef)";
    assert_eq!(
        summary(&text),
        "NVIDIA A100-SXM4-40GB=sm_80 / 535.54.03 / 12.2"
    );
    assert!(!read(&text).to_json().contains("5d5ba0d6"));
}

#[test]
fn jetson_numbers_follow_no_branch() {
    let text = "| NVIDIA-SMI 540.4.0  Driver Version: 540.4.0  CUDA Version: 12.6 |\n\
                |   0  Orin (nvgpu)    N/A  | N/A     N/A |  N/A |\n| N/A N/A N/A | Not Supported | N/A |";
    assert_eq!(summary(text), "Orin (nvgpu)=sm_87 / 540.4.0 / 12.6");
    assert_eq!(faults(text), []);
    let both = format!("{text}\n{}", fixture("08-devicequery-orin.txt"));
    assert_eq!(summary(&both), summary(text));
}

#[test]
fn a_driver_past_our_data_is_no_compat_library() {
    let driver = format!("{}.10.01", Release::newest().branch + 10);
    assert_eq!(faults(&smi_table(&driver, "19.0", &["NVIDIA H200"])), []);
}

#[test]
fn proc_version() {
    for module in ["x86_64 Kernel Module ", "Open Kernel Module for x86_64 "] {
        let text = format!(
            "NVRM version: NVIDIA UNIX {module} 570.86.15  Thu Jan 23\nGCC version: gcc 12.2.0"
        );
        assert_eq!(summary(&text), " / 570.86.15 / 12.8");
    }
}

#[test]
fn csv_with_and_without_a_header() {
    for text in [
        "name, compute_cap, driver_version\nTesla T4, 7.5, 535.54.03\nThanks, Ann, IT",
        "\"driver_version\";\"name\"\n\"535.54.03\";\"Tesla T4\"",
        "$ nvidia-smi --query-gpu=name,power.draw,driver_version --format=csv,noheader,nounits\n\
         Tesla T4, 410.25, 535.54.03",
        "name\tdriver_version\nTesla T4\t535.54.03",
        "driver_version\n535.54.03\nname\nTesla T4\nNVIDIA support sent me here",
        "name, driver_version,\nTesla T4, 535.54.03,",
        "0, Tesla T4, GPU-1234-abcd, 70.00 W, 535.54.03, 15360 MiB",
    ] {
        assert_eq!(summary(text), "Tesla T4=sm_75 / 535.54.03 / 12.2", "{text}");
    }
    assert_eq!(
        summary("NVIDIA L4\nNVIDIA L4\n"),
        "NVIDIA L4=sm_89, NVIDIA L4=sm_89 / - / -"
    );
    assert_eq!(summary("compute_cap\n8.6"), "sm_86=sm_86 / - / -");
}

#[test]
fn query_skips_the_licence_and_uses_a_telling_generation() {
    let text = "Product Name : NVIDIA Graphics Device\nProduct Brand : NVIDIA\nProduct Architecture : Hopper\n\
                vGPU Software Licensed Product\n  Product Name : NVIDIA Virtual Compute Server\n";
    assert_eq!(summary(text), "NVIDIA Graphics Device=sm_90 / - / -");
    assert_eq!(
        summary(&text.replace("Hopper", "Blackwell")),
        "NVIDIA Graphics Device=? / - / -"
    );
}

#[test]
fn a_bug_report_form_gives_the_toolkit_not_the_driver() {
    let text = "GPU 0: Tesla T4\nDriver version: 535.54.03\nCUDA version: 11.8";
    assert_eq!(summary(text), "Tesla T4=sm_75 / 535.54.03 / 12.2");
}

#[test]
fn vllm_on_rocm() {
    let text = "ROCM used to build PyTorch   : 6.2.41133\n\
                GPU models and configuration : AMD Radeon Graphics (gfx906:sramecc+:xnack-)\n\
                Nvidia driver version        : Could not collect\nHIP runtime version          : 6.3.42131";
    assert_eq!(
        summary(text),
        "AMD Radeon Graphics=gfx906:sramecc+:xnack- / - / -"
    );
    assert_eq!(read(text).rocm, Some(Version::new(6, 3)));
    assert_eq!(
        read(&text.replace("6.3.42131", "7.16.1")).rocm,
        Some(Version::new(10, 1))
    );
    assert_eq!(
        summary("GPU models and configuration :  (gfx1201)"),
        "gfx1201=gfx1201 / - / -"
    );
}

#[test]
fn pytorch_on_intel() {
    let text = "Intel GPU models detected:\n* [0] _XpuDeviceProperties(name='Intel(R) Arc(TM) B580 Graphics', x";
    assert_eq!(
        summary(text),
        "Intel(R) Arc(TM) B580 Graphics=bmg-g21 / - / -"
    );
}

#[test]
fn older_sycl_ls() {
    let text = "[opencl:gpu:2] Intel(R) OpenCL HD Graphics, Intel(R) Graphics [0x56a0] 3.0 [22.43.24595.30]\n\
                [ext_oneapi_level_zero:gpu:0] Intel(R) Level-Zero, Intel(R) Graphics [0x56a0] 1.3 [1.3.24595]\n\
                [ext_oneapi_cuda:gpu:0] NVIDIA CUDA BACKEND, NVIDIA GeForce RTX 3090 8.8 [CUDA 12.2]\n\
                [hip:gpu][hip:0] AMD HIP BACKEND, AMD Radeon PRO W6800 gfx1030 [HIP 60140.9]";
    let expected = "Intel(R) Graphics [0x56a0]=dg2-g10, NVIDIA GeForce RTX 3090=sm_86, \
                    AMD Radeon PRO W6800=gfx1030 / - / 12.2";
    assert_eq!(summary(text), expected);
    assert_eq!(read(text).rocm, Some(Version::new(6, 1)));
}

#[test]
fn letter_case_does_not_matter() {
    for name in [
        "02-smi-r535-multi-gpu.txt",
        "07-smi-query-csv.txt",
        "10-rocminfo.txt",
        "11-sycl-ls.txt",
    ] {
        let expected = summary(&fixture(name)).to_lowercase();
        assert_eq!(summary(&fixture(name).to_lowercase()), expected);
        assert_eq!(
            summary(&fixture(name).to_uppercase()).to_lowercase(),
            expected
        );
    }
}
