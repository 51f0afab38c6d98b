//! What could turn a negative verdict. The caller tries each change, and offers only what works.

use serde::Serialize;

use super::{Reason, Setting, Visibility, hip, setting::FIRST_MINOR_COMPATIBLE_DRIVER};
use crate::{
    catalog::{AmdArch, NvidiaArch, Release},
    inventory::{Arch, Feature, Runtime, Sm, SyclBackend, Vendor, Version},
    machine::{FaultKind, Machine},
};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Fix {
    UnsetVariable {
        name: String,
    },
    SetVariable {
        name: String,
        value: String,
    },
    RemoveCompatLibrary,
    UpgradeDriver {
        cuda: Version,
        driver: String,
    },
    DowngradeDriver {
        cuda: Version,
        driver: String,
    },
    UpgradeRocm {
        rocm: Version,
    },
    /// `toolkit` is the oldest that can build the target, and `newest_toolkit` the newest whose output this machine loads.
    Rebuild {
        arch: String,
        gencode: String,
        cmake_cuda_architectures: String,
        torch_cuda_arch_list: String,
        toolkit: Option<Version>,
        newest_toolkit: Option<Version>,
        without_zstd: bool,
        /// The files have code for the GPU already, in a form that this driver does not take.
        has_arch: bool,
    },
    #[serde(rename = "rebuild")]
    RebuildOffload {
        offload_arch: String,
        code_object_version: Option<u8>,
    },
    #[serde(rename = "rebuild")]
    RebuildSycl {
        sycl_target: String,
    },
    #[serde(rename = "rebuild")]
    RebuildUncompressed,
    AvoidFeature {
        feature: String,
    },
    /// The files have no code for this vendor's GPUs.
    OtherBuild {
        vendor: Option<Vendor>,
    },
    IdentifyGpu,
    ReplaceFile,
    TrialLoad,
}

/// The releases at which HIP's rules change.
pub const ROCM_STEPS: [Version; 7] = [
    Version::new(4, 1),
    Version::new(5, 2),
    Version::new(6, 2),
    Version::new(6, 3),
    Version::new(6, 4),
    Version::new(7, 0),
    Version::new(7, 2),
];

impl Release {
    /// The oldest Linux driver of this release on which every verdict for the release holds.
    pub fn safe_driver(&self) -> String {
        if self.cuda == Version::new(11, 0) {
            FIRST_MINOR_COMPATIBLE_DRIVER.to_owned()
        } else {
            self.driver()
        }
    }
}

/// Changes to the machine, cheapest kind first. Within a kind, the first that works is the one to offer.
pub fn machine_changes(machine: &Machine, index: usize) -> Vec<Vec<(Fix, Machine)>> {
    let changed = |change: &dyn Fn(&mut Machine)| {
        let mut machine = machine.clone();
        change(&mut machine);
        machine
    };
    let set = |name: &str, value: String| {
        let machine = changed(&|machine| {
            machine.env.insert(name.to_owned(), value.clone());
            machine.visibility_applied = false;
        });
        (
            Fix::SetVariable {
                name: name.to_owned(),
                value,
            },
            machine,
        )
    };
    let unset = |names: &[&String]| {
        let name = names
            .iter()
            .map(|name| name.as_str())
            .collect::<Vec<_>>()
            .join(" ");
        (
            Fix::UnsetVariable { name },
            changed(&|machine| machine.env.retain(|name, _| !names.contains(&name))),
        )
    };
    // Each JIT variable has an older twin, which takes over when it is unset.
    let with_twin = |name: &String| {
        machine
            .env
            .keys()
            .filter(|other| other.replace("_PTX", "") == name.replace("_PTX", ""))
            .collect::<Vec<_>>()
    };
    let mut kinds: Vec<_> = machine
        .env
        .keys()
        .map(|name| vec![unset(&[name]), unset(&with_twin(name))])
        .collect();
    match &machine.gpus[index].arch {
        Some(Arch::Nvidia(_)) => {
            let with_driver = |driver: Option<String>, cuda| {
                changed(&|machine| {
                    machine.forget_driver();
                    (machine.driver, machine.driver_cuda) = (driver.clone(), cuda);
                })
            };
            let own = machine
                .driver
                .as_deref()
                .and_then(Release::of_driver)
                .map(|release| release.cuda);
            let has_compat = machine
                .problems
                .iter()
                .any(|fault| fault.kind == FaultKind::CompatLibrary);
            if has_compat && own.is_some() {
                kinds.push(vec![(
                    Fix::RemoveCompatLibrary,
                    with_driver(machine.driver.clone(), own),
                )]);
            }
            if let Some(current) = own.filter(|_| has_compat).or(machine.driver_cuda).or(own) {
                let change = |release: &Release| {
                    let (cuda, driver) = (release.cuda, release.safe_driver());
                    let machine = with_driver(Some(driver.clone()), Some(cuda));
                    (
                        if cuda >= current {
                            Fix::UpgradeDriver { cuda, driver }
                        } else {
                            Fix::DowngradeDriver { cuda, driver }
                        },
                        machine,
                    )
                };
                let (older, newer) = Release::ALL
                    .split_at(Release::ALL.partition_point(|release| release.cuda < current));
                kinds.push(newer.iter().chain(older.iter().rev()).map(change).collect());
            }
        }
        Some(Arch::Amd(gpu)) => {
            let count = machine
                .gpus
                .iter()
                .filter(|gpu| gpu.vendor() == Some(Vendor::Amd))
                .count();
            let alone = (0..count).map(|ordinal| set("HIP_VISIBLE_DEVICES", ordinal.to_string()));
            kinds.push(
                alone
                    .filter(|(_, machine)| Visibility::of(machine)[index] == Visibility::Visible)
                    .collect(),
            );
            kinds.push(vec![
                set("HSA_XNACK", "0".to_owned()),
                set("HSA_XNACK", "1".to_owned()),
            ]);
            // Within one RDNA generation the instruction set is the same.
            let own =
                AmdArch::find(&gpu.processor).filter(|arch| arch.generation.starts_with("RDNA"));
            let siblings = AmdArch::ALL.iter().filter(|arch| {
                own.is_some_and(|own| own.generation == arch.generation && own.name != arch.name)
            });
            kinds.push(
                siblings
                    .filter_map(|arch| hip::override_value(arch.name))
                    .map(|value| set(hip::OVERRIDE, value))
                    .collect(),
            );
            let newer = ROCM_STEPS
                .into_iter()
                .filter(|step| machine.rocm.is_some_and(|rocm| rocm < *step));
            kinds.push(
                newer
                    .map(|rocm| {
                        (
                            Fix::UpgradeRocm { rocm },
                            changed(&|machine| machine.rocm = Some(rocm)),
                        )
                    })
                    .collect(),
            );
        }
        _ => {}
    }
    kinds
}

/// What to do to the binary about a unit of this runtime that fails, or may, for this cause.
pub fn rebuild(
    runtime: Runtime,
    cause: &Reason,
    needs: &[Feature],
    setting: &Setting,
) -> Option<Fix> {
    let Some(arch) = &setting.arch else {
        return Some(Fix::IdentifyGpu);
    };
    let intel_only = needs
        .iter()
        .find(|need| matches!(need, Feature::IntelInlineAsm | Feature::IntelEsimd));
    Some(match (cause, runtime, arch) {
        (Reason::Damaged, ..) => Fix::ReplaceFile,
        (cause, ..) if cause.is_doubt() => Fix::TrialLoad,
        (
            Reason::DriverTooOld(_)
            | Reason::DriverTooNew(_)
            | Reason::CompatNotSupported
            | Reason::BadOverride,
            ..,
        ) => return None,
        (Reason::ToolkitTooNew(_), Runtime::LlvmOffload | Runtime::Sycl, _) => return None,
        (Reason::BundleNeedsRocm(_), ..) => Fix::RebuildUncompressed,
        (Reason::OtherVendor, ..) => Fix::OtherBuild {
            vendor: arch.vendor(),
        },
        (Reason::Lacks(feature), ..) => Fix::AvoidFeature {
            feature: feature.to_string(),
        },
        (_, Runtime::Sycl, Arch::Nvidia(_) | Arch::Amd(_) | Arch::Cpu) if intel_only.is_some() => {
            Fix::AvoidFeature {
                feature: intel_only?.to_string(),
            }
        }
        (_, Runtime::Sycl, _) => Fix::RebuildSycl {
            sycl_target: match arch {
                Arch::Nvidia(sm) => format!("nvidia_gpu_{sm}"),
                Arch::Amd(gfx) => format!("amd_gpu_{}", gfx.processor),
                Arch::Intel(name) => format!("intel_gpu_{}", name.replace(['-', '.'], "_")),
                Arch::Cpu => SyclBackend::Portable.triple().to_owned(),
            },
        },
        (Reason::OtherGpuUnsupported(name), ..) => {
            let (_, other) = setting
                .other_amd_gpus
                .iter()
                .find(|(other, _)| other == name)?;
            Fix::RebuildOffload {
                offload_arch: other.processor.clone(),
                code_object_version: None,
            }
        }
        (_, Runtime::Cuda, Arch::Nvidia(gpu)) => rebuild_cuda(*gpu, cause, setting),
        (_, _, Arch::Amd(gfx)) => {
            let version = [((5, 2), 4), ((6, 3), 5)]
                .into_iter()
                .find(|((major, minor), _)| setting.rocm_before(*major, *minor));
            Fix::RebuildOffload {
                offload_arch: gfx.processor.clone(),
                code_object_version: version.map(|(_, version)| version),
            }
        }
        (_, _, Arch::Nvidia(sm)) => Fix::RebuildOffload {
            offload_arch: sm.to_string(),
            code_object_version: None,
        },
        _ => Fix::OtherBuild {
            vendor: arch.vendor(),
        },
    })
}

fn rebuild_cuda(gpu: Sm, cause: &Reason, setting: &Setting) -> Fix {
    let known = NvidiaArch::find(gpu.number);
    // The table's 12.7 was a driver without a toolkit.
    let toolkit = Release::introducing(gpu)
        .map(|release| release.cuda)
        .max(known.map(|arch| arch.first_driver));
    let driver = setting.driver.max(toolkit.unwrap_or(setting.driver));
    let last_of_major = Release::ALL
        .iter()
        .map(|release| release.cuda)
        .rfind(|cuda| cuda.major == driver.major);
    let by_driver = if driver.major < 11 {
        Some(driver)
    } else {
        last_of_major.filter(|last| last.major < Release::newest().cuda.major)
    };
    let number = gpu.number;
    Fix::Rebuild {
        arch: gpu.to_string(),
        gencode: format!("-gencode arch=compute_{number},code=sm_{number}"),
        cmake_cuda_architectures: number.to_string(),
        torch_cuda_arch_list: format!("{}.{}", gpu.major(), gpu.minor()),
        toolkit,
        newest_toolkit: known
            .and_then(|arch| arch.last_toolkit)
            .into_iter()
            .chain(by_driver)
            .min(),
        without_zstd: *cause == Reason::ZstdTooNew,
        has_arch: matches!(
            cause,
            Reason::ZstdTooNew | Reason::ToolkitTooNew(_) | Reason::RuntimeTooNew(_)
        ),
    }
}
