//! Load failures from public reports, with their outcomes.

use fatscope::{
    inventory::{Arch, Packing, Placement, Runtime, SyclBackend, SyclLabel, Target},
    machine::{Gpu, Machine},
    verdict::{self, Fix, Reason, Setting},
};
use serde_json::{Value, json};

use crate::{
    machine, open,
    support::{Entry, bundle, fatbin, fixture},
};

fn cases(name: &str) -> Vec<Value> {
    let cases: Vec<Value> =
        serde_json::from_slice(&std::fs::read(fixture("cases").join(name)).unwrap()).unwrap();
    assert!(cases.len() > 10);
    cases
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn images(case: &Value) -> impl Iterator<Item = &Value> {
    case["images"].as_array().unwrap().iter()
}

fn cuda_entries(case: &Value) -> Vec<Entry> {
    let entry = |image: &Value| match text(&image["kind"]) {
        "ptx" => Entry::ptx(text(&image["arch"]), text(&image["ptx_isa"]), &["kernel"]),
        _ => Entry::cubin(text(&image["arch"]), text(&image["toolkit"])),
    };
    images(case)
        .map(|image| entry(image).with_zstd(image["compression"] == "zstd"))
        .collect()
}

fn cuda_machine(case: &Value) -> String {
    format!("{} cuda={}", text(&case["gpu"]), text(&case["driver_cuda"]))
}

#[test]
fn cuda_cases() {
    for case in cases("cuda.json") {
        let group = open(&[&fatbin(&cuda_entries(&case))]).group(&cuda_machine(&case));
        for field in ["outcome", "selected", "error"] {
            assert_eq!(group[field], case[field], "{field} of {}", case["name"]);
        }
    }
}

#[test]
fn the_first_fix_cures_each_failing_cuda_case() {
    for case in cases("cuda.json")
        .into_iter()
        .filter(|case| case["outcome"] == "fails")
    {
        let (mut entries, mut machine) = (cuda_entries(&case), machine(&cuda_machine(&case)));
        match &open(&[&fatbin(&entries)]).assess(&machine).results[0].fixes[0].fix {
            Fix::UpgradeDriver { driver, .. } => machine.set_driver(driver).unwrap(),
            Fix::Rebuild {
                arch,
                toolkit,
                newest_toolkit,
                ..
            } => {
                assert!(
                    newest_toolkit.is_none_or(|newest| Some(newest) >= *toolkit),
                    "{}",
                    case["name"]
                );
                entries.push(Entry::cubin(
                    arch,
                    &newest_toolkit.or(*toolkit).unwrap().to_string(),
                ));
            }
            other => panic!("{other:?} for {}", case["name"]),
        }
        assert!(
            open(&[&fatbin(&entries)]).assess(&machine).verdict.works(),
            "{}",
            case["name"]
        );
    }
}

#[test]
fn amd_cases() {
    for case in cases("amd.json") {
        let entries: Vec<_> = images(&case)
            .map(|image| {
                (
                    text(&image["arch"]),
                    image["code_object_version"]
                        .as_u64()
                        .map(|version| version as u8),
                )
            })
            .collect();
        let mut machine = machine(text(&case["gpu"]));
        machine.rocm = serde_json::from_value(case["rocm"].clone()).unwrap();
        machine.env = serde_json::from_value(case["env"].clone()).unwrap();
        let group = &open(&[&bundle(&entries)]).result(&machine)["files"][0]["groups"][0];
        let id = case["selected_index"]
            .as_u64()
            .map(|index| format!("1.{}", index + 1));
        assert_eq!(
            [
                &group["outcome"],
                &group["selected"],
                &group["selected_id"],
                &group["error_name"]
            ],
            [
                &case["outcome"],
                &case["selected"],
                &json!(id),
                &case["error"]
            ],
            "{}",
            case["name"]
        );
    }
}

#[test]
fn sycl_cases() {
    for case in cases("sycl.json") {
        let in_archive = images(&case)
            .filter(|image| image["target"] == "spir64_gen")
            .count()
            > 1;
        let mut previous = "";
        let targets = images(&case).map(|image| {
            let (name, arch) = (
                text(&image["target"]),
                image["arch"]
                    .as_str()
                    .map(|arch| arch.parse::<Arch>().unwrap()),
            );
            let is_named = name.starts_with("intel_gpu_");
            let label = SyclLabel {
                backend: if is_named {
                    SyclBackend::IntelGpu
                } else {
                    SyclBackend::from_triple(name)
                },
                compile_target: arch.clone().filter(|_| is_named),
                continues: std::mem::replace(&mut previous, name) == name,
            };
            Target {
                needs: serde_json::from_value(image["needs"].clone()).unwrap(),
                packing: if in_archive && name == "spir64_gen" {
                    Packing::Archive
                } else {
                    Packing::Single
                },
                sycl: Some(label),
                ..Target::new(serde_json::from_value(image["kind"].clone()).unwrap(), arch)
            }
        });
        let gpu = Gpu::parse(text(&case["device"]["arch"])).unwrap();
        let setting = Setting::new(
            Machine {
                gpus: vec![gpu],
                ..Machine::default()
            },
            0,
        );
        let choice = verdict::select(
            Runtime::Sycl,
            Placement::Registered,
            &targets.collect::<Vec<_>>(),
            &setting,
        );
        let error = choice.cause.as_ref().map(|cause| match cause {
            Reason::NothingFits => "no-image",
            Reason::RefusedByDriver => "invalid-binary",
            Reason::Lacks(_) => "missing-feature",
            other => panic!("{other:?}"),
        });
        assert_eq!(
            json!([choice.outcome, choice.selected(), error]),
            json!([case["outcome"], case["selected"], case["error"]]),
            "{}",
            case["name"]
        );
    }
}
