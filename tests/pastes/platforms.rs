//! The platform of a machine: pasted, typed, or implied by its GPUs.

use fatscope::machine::{MachinePlatform, ThisComputer};

use super::*;

const GPU: &str = "GPU 0: Tesla T4 (UUID: GPU-0)";
const UNAME: &str = "Linux gpu-7 5.15.0-91-generic #101-Ubuntu SMP Tue Nov 14 13:30:08 UTC 2023 x86_64 x86_64 x86_64 GNU/Linux";
const WINDOWS: &str = "OS: Microsoft Windows 11 Pro (10.0.22631 64-bit)\nLibc version: N/A\n\
    Python version: 3.12.10 (main, Apr  9 2025, 04:06:22) [MSC v.1943 64 bit (AMD64)] (64-bit runtime)\n\
    Python platform: Windows-11-10.0.22631-SP0\nArchitecture: 9";

#[track_caller]
fn assert_stated(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let platform = read(&format!("{text}\n{GPU}")).platform;
        assert_eq!(platform.to_string(), *expected, "{text}");
    }
}

fn typed(text: &str) -> MachinePlatform {
    text.parse().unwrap()
}

fn with_gpus(names: &[&str]) -> Machine {
    Machine {
        gpus: names.iter().map(|name| Gpu::parse(name).unwrap()).collect(),
        ..Machine::default()
    }
}

#[test]
fn collect_env_states_all_of_it_however_it_is_delivered() {
    let text = fixture("09-torch-collect-env.txt");
    for delivered in [
        each_line(&text, |line| format!("> {line}\r")),
        each_line(&text, |line| line.replacen(": ", "      : ", 1)),
        text.replace('\n', " "),
        text.replace("platform: ", "platform:\n"),
        text.repeat(2),
        text,
    ] {
        assert_eq!(
            read(&delivered).platform.to_string(),
            "Linux on x86-64, glibc 2.39, Python 3.12"
        );
    }
}

#[test]
fn each_tool_states_its_part() {
    assert_stated(&[
        (WINDOWS, "Windows on x86-64, Python 3.12"),
        ("OS: Microsoft Windows 11", "Windows"),
        ("- **OS**: Ubuntu 22.04.5 LTS (aarch64)", "Linux on Arm"),
        (
            "Python platform: Linux-5.15.153.1-microsoft-standard-WSL2-x86_64-with-glibc2.35",
            "Linux on x86-64, glibc 2.35",
        ),
        ("Architecture:      aarch64", "Arm"),
        (
            "Release: 22.04\nArchitecture: x86_64\nCPU op-mode(s): 32-bit, 64-bit",
            "x86-64",
        ),
        (UNAME, "Linux on x86-64"),
        (
            "Linux nano 4.9.253-tegra #1 SMP PREEMPT Mon Jul 26 12:13:06 PDT\n2021 aarch64 GNU/Linux",
            "Linux on Arm",
        ),
        (
            "ldd (Ubuntu GLIBC 2.35-0ubuntu3.8) 2.35",
            "Linux, glibc 2.35",
        ),
        ("ldd (GNU libc) 2.17", "Linux, glibc 2.17"),
        ("musl libc (x86_64)\nVersion 1.2.5", "Linux, musl"),
        ("$ python --version\nPython 3.11.4", "Python 3.11"),
    ]);
}

#[test]
fn hints_and_build_configurations_state_nothing() {
    assert!(
        read(&fixture("03-smi-r575-windows.txt"))
            .platform
            .is_unknown()
    );
    let texts = [
        "OS: Windows 11",
        "OS: Windows 11 and Ubuntu 22.04",
        "OS: Microsoft Windows 11\nI run it in WSL2",
        "Build OS: Ubuntu 20.04 (x86_64)",
        "Operating System: Windows 10 Home, 64-bit",
        "OS: macOS 14.1 (arm64)\nPython version: 3.11.4",
        "-- Python version: 3.8.10\n-- Target architecture: x86_64",
        "Required Python version: 3.9",
        "python version : 3.12.2.final.0\nplatform : linux-64",
        "Package: libcudnn9\nArchitecture: arm64",
        "Name : libnccl\nRelease : 1\nArchitecture: aarch64",
        "It worked with Python 3.10.4 on Linux x86_64",
        "torch-2.8.0-cp312-cp312-manylinux_2_28_aarch64.whl",
        "ldd (cygwin) 3.4.6",
    ];
    assert_stated(&texts.map(|text| (text, "")));
}

#[test]
fn statements_that_conflict_leave_that_part_unknown() {
    assert_stated(&[
        (&format!("{UNAME}\nArchitecture: aarch64"), "Linux"),
        (
            &format!("{WINDOWS}\n{UNAME}\nldd (GNU libc) 2.28"),
            "x86-64, Python 3.12",
        ),
        ("Libc version: glibc-2.35\nldd (GNU libc) 2.28", "Linux"),
        ("Python 3.10.4\nPython version: 3.12.1", ""),
    ]);
}

#[test]
fn an_old_python_is_not_believed_about_glibc() {
    assert_stated(&[
        (
            "Libc version: glibc-2.31\nPython version: 3.8.5\nPython platform: Linux-5.4.0-x86_64-with-glibc2.10",
            "Linux on x86-64, glibc 2.31, Python 3.8",
        ),
        (
            "Libc version: glibc-2.10\nPython version: 3.7.11",
            "Python 3.7",
        ),
    ]);
}

#[test]
fn a_platform_alone_is_no_description() {
    assert!(matches!(
        read_description(UNAME.as_bytes()),
        Err(DescriptionError::Unrecognised)
    ));
}

#[test]
fn a_saved_platform_is_read_back_alone_and_in_a_mail() {
    let machine = read(&fixture("09-torch-collect-env.txt"));
    for text in [machine.to_json(), format!("Here:\n{}", machine.to_json())] {
        assert_eq!(read(&text).platform, machine.platform);
    }
}

#[test]
fn the_usual_spellings_are_read() {
    for (spellings, expected) in [
        (
            "linux-x86_64 Linux-X86-64 linux/amd64 linux-64 linux_x64 x86_64-unknown-linux-gnu manylinux_x86_64",
            "Linux on x86-64",
        ),
        (
            "linux-aarch64 linux/arm64 linux/arm64/v8 aarch64-linux",
            "Linux on Arm",
        ),
        (
            "windows-x86_64 win_amd64 WIN-x64 win-64 win64",
            "Windows on x86-64",
        ),
        ("manylinux_2_28_x86_64", "Linux on x86-64, glibc 2.28"),
        ("manylinux2014_aarch64", "Linux on Arm, glibc 2.17"),
        (
            "musllinux_1_2_x86_64 musllinux-x86_64",
            "Linux on x86-64, musl",
        ),
        ("macosx_11_0_arm64 osx-arm64", "macOS on Arm"),
        ("win Windows", "Windows"),
        ("arm64", "Arm"),
    ] {
        for spelling in spellings.split(' ') {
            assert_eq!(typed(spelling).to_string(), expected, "{spelling}");
        }
    }
    for text in [
        "",
        "gnu",
        "linux-sparc",
        "win32",
        "linux-x86",
        "linux-windows",
        "arm64-amd64",
        "win-musl",
        "manylinux_2_x86_64",
    ] {
        assert!(text.parse::<MachinePlatform>().is_err(), "{text}");
    }
}

#[test]
fn another_platform_is_another_computer() {
    for (given, expected, is_this_computer) in [
        ("linux-x86_64", "Linux on x86-64, glibc 2.36", true),
        ("linux", "Linux on x86-64, glibc 2.36", true),
        ("manylinux_2_28", "Linux on x86-64, glibc 2.28", false),
        ("linux-aarch64", "Linux on Arm", false),
        ("win_amd64", "Windows on x86-64", false),
    ] {
        let mut machine = Machine {
            platform: typed("manylinux_2_36_x86_64"),
            this_computer: Some(ThisComputer::default()),
            ..Machine::default()
        };
        machine.forget_driver();
        machine.set_variable("LD_LIBRARY_PATH", "/opt/lib");
        machine.set_platform(&typed(given));
        assert_eq!(machine.platform.to_string(), expected);
        assert_eq!(machine.this_computer.is_some(), is_this_computer, "{given}");
    }
}

#[test]
fn some_products_imply_a_platform() {
    for (names, expected) in [
        (
            "Orin,Orin (nvgpu),Xavier,NVIDIA Tegra X1,NVIDIA Tegra X2,NVIDIA Thor,Jetson Nano",
            "Linux on Arm",
        ),
        (
            "NVIDIA GB10,DGX Spark,NVIDIA GH200 480GB,NVIDIA GH200 144G HBM3e,NVIDIA GB200,GB300",
            "Arm",
        ),
        ("sm_87,12.1,sm_110,H200,NVIDIA B200,B300,gfx90a", ""),
    ] {
        for name in names.split(',') {
            assert_eq!(
                with_gpus(&[name]).known_platform().to_string(),
                expected,
                "{name}"
            );
        }
    }
}

#[test]
fn only_what_all_gpus_imply_and_nothing_states_is_filled_in() {
    let implied = |names| with_gpus(names).known_platform().to_string();
    assert_eq!(implied(&["GH200", "GH200"]), "Arm");
    assert_eq!(implied(&["Orin", "GB10"]), "Arm");
    assert_eq!(implied(&["Orin", "A100"]), "");
    assert_eq!(implied(&["Orin", "sm_87"]), "");
    let mut machine = with_gpus(&["Orin"]);
    machine.set_platform(&typed("amd64"));
    assert_eq!(machine.known_platform().to_string(), "Linux on x86-64");
}
