//! What is wrong with a machine, or with the runtime that a program links to, moves the verdict.

use fatscope::{
    inventory::Vendor,
    machine::{Fault, FaultKind, Machine, read_description},
    verdict::Verdict::{self, Fails, Jit, None, Runs, Unknown},
};
use serde_json::json;

use crate::{
    machine, open,
    support::{Entry, bundle, cubins, fatbin},
};

fn with_fault(words: &str, kind: FaultKind, vendor: Vendor) -> Machine {
    let fault = Fault::new(kind, Some(vendor), "It is broken", "Mend it");
    Machine {
        problems: vec![fault],
        ..machine(words)
    }
}

fn ptx() -> Vec<u8> {
    fatbin(&[Entry::ptx("70", "7.0", &["kernel"])])
}

#[test]
fn each_kind_of_fault_has_its_effect() {
    let library = open(&[&cubins("80")]);
    for (kind, with_gpu, without_gpu) in [
        (FaultKind::DriverMismatch, Fails, Fails),
        (FaultKind::NoDriver, Fails, Unknown),
        (FaultKind::NoDevice, Fails, Unknown),
        (FaultKind::StubLibrary, Fails, Unknown),
        (FaultKind::HiddenDevices, Fails, Unknown),
        (FaultKind::DriverCrashed, Unknown, Unknown),
        (FaultKind::DriverHung, Unknown, Unknown),
        (FaultKind::CompatLibrary, Runs, Unknown),
        (FaultKind::MissingJitCompiler, Runs, Unknown),
    ] {
        let verdict = |words| {
            library
                .assess(&with_fault(words, kind, Vendor::Nvidia))
                .verdict
        };
        assert_eq!(
            [verdict("sm_80"), verdict("")],
            [with_gpu, without_gpu],
            "{kind:?}"
        );
    }
}

#[test]
fn a_gpu_that_the_runtime_itself_listed_speaks_against_a_fault() {
    let verdict = |kind| {
        let listed = Machine {
            visibility_applied: true,
            ..with_fault("sm_80", kind, Vendor::Nvidia)
        };
        open(&[&cubins("80")]).assess(&listed).verdict
    };
    assert_eq!(
        [FaultKind::StubLibrary, FaultKind::NoDriver].map(verdict),
        [Runs, Unknown]
    );
}

#[test]
fn a_fault_stops_only_code_that_needs_that_driver() {
    let broken = with_fault("sm_80 gfx1100", FaultKind::DriverMismatch, Vendor::Nvidia);
    assert_eq!(
        open(&[&bundle(&[("gfx1100", Some(5))])])
            .assess(&broken)
            .verdict,
        Runs
    );
    assert_eq!(open(&[b"no GPU code"]).assess(&broken).verdict, None);
}

#[test]
fn a_repair_is_enough_only_if_the_code_then_loads() {
    let broken = with_fault("sm_80", FaultKind::DriverMismatch, Vendor::Nvidia);
    let fixes = |archs| {
        let result = open(&[&cubins(archs)]).result(&broken);
        let fixes = result["fixes"].as_array().unwrap().iter();
        json!(
            fixes
                .map(|fix| json!([fix["kind"], fix["enough"]]))
                .collect::<Vec<_>>()
        )
    };
    assert_eq!(fixes("80"), json!([["repair-fault", true]]));
    assert_eq!(
        fixes("90"),
        json!([["repair-fault", false], ["rebuild", false]])
    );
}

#[test]
fn a_fault_is_a_finding_even_with_no_gpu_to_judge() {
    let text = b"Failed to initialize NVML: Driver/library version mismatch";
    let document = open(&[&cubins("80")]).document(&read_description(text).unwrap());
    let finding = &document["findings"][0];
    assert_eq!(
        (&document["verdict"], &document["results"]),
        (&json!("fails"), &json!([]))
    );
    assert_eq!(
        json!([
            finding["code"],
            finding["evidence"]["kind"],
            finding["effect"],
            finding["basis"]
        ]),
        json!(["machine-fault", "driver-mismatch", "fails", "observed"])
    );
}

#[test]
fn without_the_jit_compiler_only_ptx_fails() {
    let machines = [
        with_fault("sm_80", FaultKind::MissingJitCompiler, Vendor::Nvidia),
        machine("sm_80 error=CUDA_ERROR_JIT_COMPILER_NOT_FOUND"),
    ];
    for lacking in machines {
        let verdict = |bytes: &[u8]| open(&[bytes]).assess(&lacking).verdict;
        assert_eq!(verdict(&cubins("80")), Runs);
        assert_eq!(verdict(&[cubins("80"), ptx()].concat()), Verdict::Partial);
        let result = open(&[&ptx()]).result(&lacking);
        assert_eq!(
            json!([
                result["verdict"],
                result["files"][0]["groups"][0]["error"],
                result["fixes"][0]["kind"]
            ]),
            json!(["fails", 221, "install-jit-compiler"])
        );
    }
    assert_eq!(open(&[&ptx()]).verdict("sm_80"), Jit);
}

#[test]
fn a_reported_error_counts_if_no_input_can_cause_it() {
    open(&[&cubins("80")]).expect(&[
        ("sm_80 error=CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", Fails),
        ("sm_80 error=CUDA_ERROR_SYSTEM_NOT_READY", Fails),
        ("sm_80 error=CUDA_ERROR_NO_DEVICE", Fails),
        ("error=CUDA_ERROR_NO_DEVICE", Unknown),
        ("sm_80 error=CUDA_ERROR_NO_BINARY_FOR_GPU", Runs),
        ("sm_80 error=CUDA_ERROR_NOT_INITIALIZED", Runs),
        ("sm_80 error=hipErrorNoDevice", Runs),
    ]);
}

#[test]
fn a_jetson_needs_no_nvidia_smi() {
    let tools = std::fs::read_to_string(crate::support::fixture(
        "cases/pastes/08-devicequery-orin.txt",
    ))
    .unwrap();
    let text = format!("bash: nvidia-smi: command not found\n{tools}");
    let jetson = read_description(text.as_bytes()).unwrap();
    let library = open(&[&fatbin(&[Entry::cubin("87", "11.4")])]);
    assert_eq!(library.assess(&jetson).verdict, Runs);
}

#[test]
fn variables_that_shortened_the_list_are_not_applied_again() {
    let mut detected = Machine {
        visibility_applied: true,
        ..machine("sm_80 CUDA_VISIBLE_DEVICES=3")
    };
    detected.forget_driver();
    assert_eq!(open(&[&cubins("80")]).assess(&detected).verdict, Runs);
}

#[cfg(target_os = "linux")]
mod linked_runtime {
    use std::{fs, path::Path, process::Command};

    use fatscope::verdict::{Policy, Verdict::*};

    use crate::{Opened, machine, support::cubins};

    /// A folder with `kernels.fatbin`, and `app` and `plugin.so`, which link to CUDA 13's runtime.
    fn build() -> tempfile::TempDir {
        let folder = tempfile::TempDir::new().unwrap();
        fs::write(folder.path().join("kernels.fatbin"), cubins("80")).unwrap();
        fs::write(folder.path().join("main.c"), "int main(void) { return 0; }").unwrap();
        for words in [
            "-shared -Wl,-soname,libcudart.so.13 -o runtime",
            "-Wl,--no-as-needed ./runtime -o app",
            "-shared -Wl,--no-as-needed ./runtime -o plugin.so",
        ] {
            let mut gcc = Command::new("gcc");
            assert!(
                gcc.arg("main.c")
                    .args(words.split(' '))
                    .current_dir(&folder)
                    .status()
                    .unwrap()
                    .success()
            );
        }
        folder
    }

    fn open(folder: &Path, names: &[&str]) -> Opened {
        Opened::at(
            &names
                .iter()
                .map(|name| folder.join(name))
                .collect::<Vec<_>>(),
        )
    }

    #[test]
    fn a_program_needs_a_driver_for_its_runtime() {
        let folder = build();
        open(folder.path(), &["app"]).expect(&[
            ("sm_80 cuda=12.4", Fails),
            ("cuda=12.4", Fails),
            ("sm_80 cuda=13.0", None),
        ]);
        for names in [
            &["app", "kernels.fatbin"][..],
            &["plugin.so", "kernels.fatbin"],
            &[""],
        ] {
            let opened = open(folder.path(), names);
            opened.expect(&[("sm_80 cuda=12.4", Partial), ("sm_80 cuda=13.0", Runs)]);
            let result = opened.result(&machine("sm_80 cuda=12.4"));
            let mut findings = result["findings"].as_array().unwrap().iter();
            assert!(findings.any(|finding| finding["error"] == 35));
            assert_eq!(result["fixes"][0]["cuda"], "13.0");
        }
    }

    #[test]
    fn a_library_that_nothing_is_known_to_load_is_waived() {
        let folder = build();
        fs::remove_file(folder.path().join("app")).unwrap();
        let (opened, old) = (open(folder.path(), &[""]), machine("sm_80 cuda=12.4"));
        let result = opened.result(&old);
        assert_eq!(
            (&result["verdict"], &result["findings"][0]["waiver"]),
            (&"runs".into(), &"may-never-load".into())
        );
        assert_eq!(
            opened
                .assess_under(
                    &old,
                    &Policy {
                        strict: true,
                        ..Policy::default()
                    }
                )
                .verdict,
            Partial
        );
    }
}
