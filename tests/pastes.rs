//! Machine descriptions as people paste and type them, and saved machines.

#![allow(clippy::unwrap_used)]

use std::{fs, path::Path};

use fatscope::{
    catalog::{AmdArch, IntelArch, NvidiaArch, Release, products::Model},
    inventory::{Arch, Vendor, Version},
    machine::{
        DescriptionError, FaultKind, Gpu, MAX_DESCRIPTION_BYTES, Machine, read_description,
        saved::{Store, StoreError},
    },
};
use itertools::Itertools;
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

fn fixture(name: &str) -> String {
    fs::read_to_string(Path::new("tests/fixtures/cases/pastes").join(name)).unwrap()
}

fn read(text: &str) -> Machine {
    read_description(text.as_bytes()).unwrap()
}

fn arch_text(gpu: &Gpu) -> String {
    gpu.arch.as_ref().map_or("?".to_owned(), Arch::to_string)
}

/// "name=arch" for each GPU, then the driver and its CUDA version.
fn summary(text: &str) -> String {
    let machine = read(text);
    let gpus = machine.gpus.iter().map(|gpu| format!("{}={}", gpu.name, arch_text(gpu))).join(", ");
    let cuda = machine.driver_cuda.map_or("-".to_owned(), |cuda| cuda.to_string());
    format!("{gpus} / {} / {cuda}", machine.driver.as_deref().unwrap_or("-"))
}

fn faults(text: &str) -> Vec<FaultKind> {
    read(text).problems.iter().map(|fault| fault.kind).collect()
}

fn smi_table(driver: &str, cuda: &str, names: &[&str]) -> String {
    let row = |(index, name)| format!("| {index}  {name}  Off | 00000000:0{index}:00.0 Off | N/A |\n");
    let rows = names.iter().enumerate().map(row).join("");
    format!("| NVIDIA-SMI {driver}  Driver Version: {driver}  CUDA Version: {cuda} |\n{rows}")
}

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(change).join("\n")
}

fn wrapped(line: &str, width: usize) -> String {
    let (quote, line) = line.split_at(if line.starts_with("> ") { 2 } else { 0 });
    let mut out = quote.to_owned();
    for word in line.split_inclusive(' ') {
        if out.rsplit('\n').next().unwrap().len() + word.len() > width {
            out += &format!("\n{quote}");
        }
        out += word;
    }
    out
}

mod fixtures {
    use super::*;

    fn assert_all_read_as_expected(deliver: impl Fn(&str) -> Vec<u8>) {
        let expected: Value = serde_json::from_str(&fixture("expected.json")).unwrap();
        let files = fs::read_dir("tests/fixtures/cases/pastes").unwrap();
        let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
        for name in names.filter(|name| name.ends_with(".txt")) {
            let machine = read_description(&deliver(&fixture(&name))).unwrap();
            let gpus =
                machine.gpus.iter().map(|gpu| json!({"name": gpu.name, "arch": gpu.arch})).collect_vec();
            let expected = &expected[&name];
            assert_eq!(
                json!([gpus, machine.driver, machine.driver_cuda]),
                json!([expected["gpus"], expected["driver"], expected["driver_cuda"]]),
                "{name}"
            );
        }
    }

    #[test]
    fn as_saved() {
        assert_all_read_as_expected(|text| text.into());
    }

    #[test]
    fn as_utf16() {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            assert_all_read_as_expected(|text| {
                format!("\u{feff}{text}").encode_utf16().flat_map(order).collect()
            });
        }
    }

    #[test]
    fn quoted_twice() {
        assert_all_read_as_expected(|text| each_line(text, |line| format!("> > {line}\r")).into());
    }

    #[test]
    fn with_collapsed_spaces() {
        assert_all_read_as_expected(|text| each_line(text, |line| line.split_whitespace().join(" ")).into());
    }

    #[test]
    fn with_no_break_spaces_and_colours() {
        let decorate =
            |line: &str| format!("\x1b[32m{}\x1b[0m", line.replace(' ', "\u{a0}").replace("...", "…"));
        assert_all_read_as_expected(|text| each_line(text, decorate).into());
    }

    #[test]
    fn wrapped_by_mail() {
        for width in 60..=80 {
            assert_all_read_as_expected(|text| each_line(text, |line| wrapped(line, width)).into());
        }
    }

    #[test]
    fn with_text_around() {
        let before =
            "Hi, it ran on my RTX 2080 with CUDA 11.2 and driver 460.91.\nCUDA version: 11.8\n```text";
        assert_all_read_as_expected(|text| {
            format!("{before}\n{text}\n```\nNVIDIA says, buy an H200.\nAda").into()
        });
    }

    #[test]
    fn pasted_twice() {
        assert_all_read_as_expected(|text| format!("{text}\n{text}").into());
    }

    #[test]
    fn only_a_cut_name_and_a_compat_library_are_faults() {
        assert_eq!(faults(&fixture("01-smi-r470-truncated.txt")), [FaultKind::AmbiguousGpu]);
        assert_eq!(faults(&fixture("05-smi-container-compat.txt")), [FaultKind::CompatLibrary]);
        for name in ["03-smi-r575-windows.txt", "06-smi-q-r615.txt", "10-rocminfo.txt", "11-sycl-ls.txt"] {
            assert_eq!(faults(&fixture(name)), [], "{name}");
        }
    }
}

mod formats {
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
        assert_eq!(summary(&text), "NVIDIA A100-SXM4-40GB=sm_80 / 535.54.03 / 12.2");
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
            let text =
                format!("NVRM version: NVIDIA UNIX {module} 570.86.15  Thu Jan 23\nGCC version: gcc 12.2.0");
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
            "name, driver_version,\nTesla T4, 535.54.03,",
            "0, Tesla T4, GPU-1234-abcd, 70.00 W, 535.54.03, 15360 MiB",
        ] {
            assert_eq!(summary(text), "Tesla T4=sm_75 / 535.54.03 / 12.2", "{text}");
        }
        assert_eq!(summary("NVIDIA L4\nNVIDIA L4\n"), "NVIDIA L4=sm_89, NVIDIA L4=sm_89 / - / -");
        assert_eq!(summary("compute_cap\n8.6"), "sm_86=sm_86 / - / -");
    }

    #[test]
    fn query_skips_the_licence_and_uses_a_telling_generation() {
        let text = "Product Name : NVIDIA Graphics Device\nProduct Brand : NVIDIA\nProduct Architecture : Hopper\n\
                    vGPU Software Licensed Product\n  Product Name : NVIDIA Virtual Compute Server\n";
        assert_eq!(summary(text), "NVIDIA Graphics Device=sm_90 / - / -");
        assert_eq!(summary(&text.replace("Hopper", "Blackwell")), "NVIDIA Graphics Device=? / - / -");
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
        assert_eq!(summary(text), "AMD Radeon Graphics=gfx906:sramecc+:xnack- / - / -");
        assert_eq!(read(text).rocm, Some(Version::new(6, 3)));
        assert_eq!(read(&text.replace("6.3.42131", "7.16.1")).rocm, Some(Version::new(10, 1)));
        assert_eq!(summary("GPU models and configuration :  (gfx1201)"), "gfx1201=gfx1201 / - / -");
    }

    #[test]
    fn pytorch_on_intel() {
        let text =
            "Intel GPU models detected:\n* [0] _XpuDeviceProperties(name='Intel(R) Arc(TM) B580 Graphics', x";
        assert_eq!(summary(text), "Intel(R) Arc(TM) B580 Graphics=bmg-g21 / - / -");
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
        for name in ["02-smi-r535-multi-gpu.txt", "07-smi-query-csv.txt", "10-rocminfo.txt", "11-sycl-ls.txt"]
        {
            let expected = summary(&fixture(name)).to_lowercase();
            assert_eq!(summary(&fixture(name).to_lowercase()), expected);
            assert_eq!(summary(&fixture(name).to_uppercase()).to_lowercase(), expected);
        }
    }
}

mod mixed {
    use super::*;

    #[test]
    fn a_fuller_source_resolves_a_cut_name() {
        let table = fixture("01-smi-r470-truncated.txt");
        let text = format!(
            "{table}\nGPU 0: NVIDIA GeForce RTX 2080 Ti (UUID: x)\nGPU 1: Tesla V100-PCIE-32GB (UUID: y)"
        );
        let expected = "NVIDIA GeForce RTX 2080 Ti=sm_75, Tesla V100-PCIE-32GB=sm_70 / 470.161.03 / 11.4";
        assert_eq!((summary(&text).as_str(), faults(&text)), (expected, vec![]));

        let expected = "NVIDIA GeForce ...=sm_75, Tesla V100-PCIE...=sm_70 / 470.161.03 / 11.4";
        assert_eq!(summary(&format!("{table}\ncompute_cap\n7.5\n7.0")), expected);
    }

    #[test]
    fn a_runtime_may_see_fewer_gpus_in_another_order() {
        let query = "Device 0: \"NVIDIA L40S\"\nCUDA Capability Major/Minor version number: 8.9";
        let table = fixture("02-smi-r535-multi-gpu.txt");
        assert_eq!(read(&format!("{query}\n{table}")), read(&table));
        assert!(read(query).visibility_applied);
    }

    #[test]
    fn two_drivers_are_refused() {
        let text = fixture("02-smi-r535-multi-gpu.txt") + &fixture("03-smi-r575-windows.txt");
        let message = read_description(text.as_bytes()).unwrap_err().to_string();
        assert!(message.contains("535.154.05 and 576.80"), "{message}");

        let shortened = fixture("02-smi-r535-multi-gpu.txt") + "Driver version: 535.154";
        assert_eq!(read(&shortened).driver.unwrap(), "535.154.05");
    }

    #[test]
    fn lists_that_disagree_are_pointed_out() {
        let text = smi_table("550.54", "12.4", &["Tesla T4"]) + &smi_table("550.54", "12.4", &["NVIDIA L4"]);
        assert_eq!(summary(&text), "Tesla T4=sm_75, NVIDIA L4=sm_89 / 550.54 / 12.4");
        assert_eq!(faults(&text), [FaultKind::Other]);
    }

    #[test]
    fn variables() {
        let text = "GPU 0: Tesla T4\nexport CUDA_VISIBLE_DEVICES=\n$env:CUDA_FORCE_PTX_JIT = \"1\"\n\
                    HSA_OVERRIDE_GFX_VERSION=10.3.0 ./app\nMY_HSA_XNACK=1 HIP_VISIBLE_DEVICES=$GPUS\n\
                    ROCR_VISIBLE_DEVICES=GPU-4b2c1a9f\nCUDA_DISABLE_JIT: unset";
        let expected = json!({"CUDA_VISIBLE_DEVICES": "", "CUDA_FORCE_PTX_JIT": "1", "HSA_OVERRIDE_GFX_VERSION": "10.3.0"});
        assert_eq!(json!(read(text).env), expected);
        assert_eq!(faults(text), [FaultKind::Other]);
    }

    #[test]
    fn driver_errors() {
        for (text, expected) in [
            (
                "> CUDA error: no kernel image is available\n> for execution on the device",
                "CUDA_ERROR_NO_BINARY_FOR_GPU",
            ),
            ("HIP error: invalid device function", "hipErrorInvalidDeviceFunction"),
            ("failed with cudaErrorUnsupportedPtxVersion.", "CUDA_ERROR_UNSUPPORTED_PTX_VERSION"),
            ("device kernel image is invalid", "CUDA_ERROR_INVALID_IMAGE CUDA_ERROR_INVALID_SOURCE"),
            ("CUDA_ERROR_INVALID_SOURCE: device kernel image is invalid", "CUDA_ERROR_INVALID_SOURCE"),
            ("GPU 0: Tesla T4\nThe database had an initialization error", ""),
        ] {
            assert_eq!(read(text).reported_errors.join(" "), expected, "{text}");
        }
    }

    #[test]
    fn failures_of_the_tools() {
        for (text, kind) in [
            ("Failed to initialize NVML: Driver/library version mismatch", FaultKind::DriverMismatch),
            (
                "NVIDIA-SMI has failed because it couldn’t communicate with the\nNVIDIA driver.",
                FaultKind::NoDriver,
            ),
            ("No devices were found", FaultKind::NoDevice),
            ("[opencl:cpu][opencl:0] Intel(R) OpenCL, Intel(R) Core(TM) i7 OpenCL 3.0", FaultKind::NoDevice),
        ] {
            assert_eq!(faults(text), [kind], "{text}");
        }
    }

    #[test]
    fn what_is_no_description_is_refused() {
        let error = |bytes: &[u8]| read_description(bytes).unwrap_err();
        assert!(matches!(error(b" \n"), DescriptionError::Empty));
        assert!(matches!(error(b"My RTX 4090 has CUDA 12.4"), DescriptionError::Unrecognised));
        assert!(matches!(error(br#"{"schema": 1, "files": []}"#), DescriptionError::Json(_)));
        assert!(matches!(error(br#"{"schema": 1, "gpus": [{"na"#), DescriptionError::Json(_)));
        assert!(matches!(error(br#"{"schema": 2, "gpus": 7}"#), DescriptionError::NewerSchema(2)));
        assert!(matches!(error(&vec![b'x'; MAX_DESCRIPTION_BYTES + 1]), DescriptionError::TooLong));
        assert!(matches!(error("NVIDIA L4\n".repeat(600).as_bytes()), DescriptionError::TooManyGpus));
    }

    #[test]
    fn json_reads_back_alone_or_in_a_message() {
        let text = fixture("01-smi-r470-truncated.txt") + "CUDA_FORCE_PTX_JIT=1\nCUDA_ERROR_INVALID_PTX";
        let machine = read(&text);
        assert_eq!(read(&machine.to_json()), machine);
        let quoted = each_line(&machine.to_json(), |line| format!("> {line}"));
        let in_message = read(&format!("Here {{it}} is:\n{quoted}\nThanks"));
        assert_eq!((in_message.gpus, in_message.env), (machine.gpus, machine.env));
        assert_eq!(in_message.problems.len(), 1);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_damage_panics(edits in prop::collection::vec((any::<prop::sample::Index>(), 0..300usize, ".{0,4}"), 1..12)) {
            let names = ["06-smi-q-r615.txt", "07-smi-query-csv.txt", "10-rocminfo.txt", "11-sycl-ls.txt", "12-email-quoted-wsl.txt"];
            let mut bytes = fixture(names[edits[0].0.index(names.len())]).into_bytes();
            for (place, length, insert) in &edits {
                let start = place.index(bytes.len() + 1);
                bytes.splice(start..bytes.len().min(start + length % 40), insert.bytes());
                if let Ok(gpu) = Gpu::parse(&String::from_utf8_lossy(&bytes[start..bytes.len().min(start + length)])) {
                    prop_assert!(gpu.arch.is_some());
                }
            }
            if let Ok(machine) = read_description(&bytes) {
                prop_assert_eq!(read(&machine.to_json()), machine);
            }
        }
    }
}

mod names {
    use super::*;

    #[test]
    fn as_nvidia_smi_prints_them() {
        for (name, arch) in [
            ("GeForce RTX 208...", "sm_75"),
            ("GeForce RTX 20...", "?"),
            ("GeForce GTX TIT...", "?"),
            ("GeForce GTX 960M", "sm_50"),
            ("GeForce GTX 960", "sm_52"),
            ("GeForce GT 730", "?"),
            ("GeForce 840M", "sm_50"),
            ("TITAN X (Pascal)", "sm_61"),
            ("NVIDIA A10...", "?"),
            ("NVIDIA A100-SXM...", "sm_80"),
            ("NVIDIA A10-24Q", "sm_86"),
            ("GRID A100D-40C", "sm_80"),
            ("NVIDIA RTXA6000-8Q", "sm_86"),
            ("NVIDIA T1200 L...", "sm_75"),
            ("NVIDIA RTX A500...", "sm_86"),
            ("NVIDIA Quadro ...", "?"),
            ("NVIDIA GeForce RTX 3050 ...", "?"),
            ("NVIDIA GeForce RTX 3060 ...", "sm_86"),
            ("NVIDIA RTX 4000 SFF Ada ...", "sm_89"),
            ("NVIDIA GH200 480GB", "sm_90"),
            ("NVIDIA GeForce RTX 6090", "?"),
        ] {
            let gpu = &read(&smi_table("580.65.06", "13.0", &[name])).gpus[0];
            assert_eq!((gpu.name.as_str(), arch_text(gpu).as_str()), (name, arch));
            assert_eq!(gpu.vendor(), Some(Vendor::Nvidia));
        }
    }

    #[test]
    fn as_people_type_them() {
        for (typed, arch) in [
            ("rtx4090", "sm_89"),
            (" RTX  4070ti ", "sm_89"),
            ("3090", "sm_86"),
            ("h100", "sm_90"),
            ("Jetson Orin Nano", "sm_87"),
            ("8.9", "sm_89"),
            ("SM_90a", "sm_90"),
            ("sm_130", "sm_130"),
            ("mi300x", "gfx942:sramecc+:xnack-"),
            ("MI50", "gfx906:xnack-"),
            ("7900 XTX", "gfx1100"),
            ("RX 6800M", "gfx1031"),
            ("gfx90a:xnack+", "gfx90a:sramecc+:xnack+"),
            ("gfx90c", "gfx90c"),
            ("gfx1400", "gfx1400"),
            ("Arc A770", "dg2-g10"),
            ("Arc Pro A40", "dg2-g11"),
            ("acm-g10", "dg2-g10"),
            ("12.55.8", "dg2-g10"),
            ("cpu", "x86_64"),
        ] {
            assert_eq!(Gpu::parse(typed).map(|gpu| arch_text(&gpu)).as_deref(), Ok(arch), "{typed}");
        }
        assert_eq!(Gpu::parse("rtx4090").unwrap().name, "GeForce RTX 4090");
    }

    #[test]
    fn unclear_ones_are_refused() {
        for (typed, clue) in [
            ("RTX 5000", "Quadro RTX 5000 (sm_75) or RTX 5000 Ada (sm_89)"),
            ("GT 730", "ambiguous"),
            ("titan x", "ambiguous"),
            ("580", "Radeon RX 580"),
            ("Blackwell", "ambiguous"),
            ("AMD Radeon Graphics", "sm_89"),
            ("RTX A6000 Ada", "unknown"),
            ("A100 H100", "ambiguous"),
            ("dg2", "dg2-g11"),
            ("gfx11-generic", "not one AMD GPU"),
            ("570.86.15", "unknown"),
            ("", "unknown"),
        ] {
            let message = Gpu::parse(typed).unwrap_err();
            assert!(message.contains(clue), "{typed}: {message}");
        }
    }

    #[test]
    fn each_product_resolves_to_its_own_architecture() {
        let chip = |arch: Option<Arch>| arch.unwrap().to_string().split(':').next().unwrap().to_owned();
        for (name, models) in Model::all().into_group_map_by(Model::full_name) {
            let expected = (models.len() == 1).then(|| chip(models[0].arch()));
            assert_eq!(Gpu::parse(&name).ok().map(|gpu| chip(gpu.arch)), expected, "{name}");
        }
    }

    #[test]
    fn the_products_agree_with_the_examples_of_each_architecture() {
        let nvidia = NvidiaArch::ALL.iter().map(|arch| (format!("sm_{}", arch.number), arch.examples));
        let amd = AmdArch::ALL.iter().map(|arch| (arch.name.to_owned(), arch.examples));
        let intel = IntelArch::ALL.iter().map(|arch| (arch.name.to_owned(), arch.examples));
        for (arch, examples) in nvidia.chain(amd).chain(intel) {
            // Intel's are partly ranges of processors, which nobody types.
            for example in
                examples.iter().filter(|name| !name.contains("generation") && **name != "Panther Lake")
            {
                assert_eq!(
                    Gpu::parse(example).map(|gpu| gpu.arch),
                    Gpu::parse(&arch).map(|gpu| gpu.arch),
                    "{example}"
                );
            }
        }
    }

    #[test]
    fn drivers() {
        let set = |text: &str| {
            let mut machine = Machine::default();
            machine
                .set_driver(text)
                .map(|()| format!("{} {}", machine.driver.unwrap(), machine.driver_cuda.unwrap()))
        };
        assert_eq!(set("570.86").unwrap(), "570.86 12.8");
        assert_eq!(set("R570").unwrap(), "570 12.8");
        assert_eq!(set("999.1").unwrap(), format!("999.1 {}", Release::newest().cuda));
        assert!(set("12.8").unwrap_err().contains("--cuda 12.8"));
        assert!(set("570.x").unwrap_err().contains("570.86"));
    }
}

mod saved {
    use super::*;

    #[test]
    fn any_name_round_trips_inside_the_folder() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path().join("machines"));
        assert!(store.names().is_empty());
        let names = ["%41%", "../up", "a/b\\c:d?", "con", "Lab", "lab", "Łódź 研究室."];
        let machine =
            |name: &str| Machine { driver: Some(name.to_owned()), ..read(&fixture("10-rocminfo.txt")) };
        for name in names {
            store.save(name, &Machine::default()).unwrap();
            store.save(name, &machine(name)).unwrap();
        }
        assert_eq!(store.names(), names);
        for name in names {
            assert_eq!(store.load(name).unwrap(), machine(name));
        }
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        assert!(matches!(store.save("", &machine("")), Err(StoreError::EmptyName)));
        assert!(matches!(store.save(&"x".repeat(300), &machine("")), Err(StoreError::LongName)));
    }

    #[test]
    fn a_damaged_file_costs_only_itself() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path());
        store.save("bad", &Machine::default()).unwrap();
        let file = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
        fs::write(&file, "{\"gpus\": [").unwrap();
        store.save("good", &Machine::default()).unwrap();

        assert!(store.load("bad").unwrap_err().to_string().contains(file.to_str().unwrap()));
        assert_eq!(store.load("good").unwrap(), Machine::default());
        store.remove("bad").unwrap();
        assert_eq!(store.names(), ["good"]);
        assert!(matches!(store.load("bad"), Err(StoreError::NotFound(_))));
    }
}
