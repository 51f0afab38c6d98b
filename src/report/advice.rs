//! The words for each fix.

use serde::Serialize;

use crate::{analysis::GpuResult, catalog::Release, verdict::Fix};

#[derive(Debug, Clone, Serialize)]
pub struct Advice {
    #[serde(flatten)]
    pub fix: Fix,
    pub text: String,
    /// The text without its command, for a view that shows the commands beside it.
    #[serde(skip)]
    pub lead: String,
    /// What to copy. These are made from our own tables, never from a file's text.
    pub commands: Vec<String>,
    #[serde(rename = "enough")]
    pub is_enough: bool,
}

impl Advice {
    pub fn new(fix: &Fix, result: &GpuResult) -> Self {
        let (mut commands, mut lead) = (Vec::new(), None);
        let text = match fix {
            Fix::UnsetVariable { name } => format!("Unset {name}"),
            Fix::SetVariable { name, value } => {
                commands.push(format!("{name}={value}"));
                match name.as_str() {
                    "HIP_VISIBLE_DEVICES" => {
                        lead = Some("Hide the other GPUs with".to_owned());
                        format!("Hide the other GPUs with {name}={value}")
                    }
                    "HSA_OVERRIDE_GFX_VERSION" => format!(
                        "Pass the GPU off as its sibling with {name}={value}; AMD does not support this, so check the results"
                    ),
                    _ => format!("Set {name}={value}"),
                }
            }
            Fix::RemoveCompatLibrary => {
                "Take the CUDA compat folder off the library path".to_owned()
            }
            Fix::UpgradeDriver { cuda, .. } if result.setting.is_jetson() => {
                format!("Upgrade to a JetPack with CUDA {cuda} or later")
            }
            Fix::UpgradeDriver { cuda, driver } => {
                let windows = Release::at(*cuda)
                    .and_then(|release| release.windows)
                    .filter(|_| cuda.major > 11 || cuda.minor > 0);
                let windows = windows
                    .map(|number| format!("; on Windows {number}"))
                    .unwrap_or_default();
                format!("Upgrade the driver to {driver} or later (CUDA {cuda}{windows})")
            }
            Fix::DowngradeDriver { cuda, driver } => {
                format!("Go back to the branch of driver {driver} (CUDA {cuda})")
            }
            Fix::UpgradeRocm { rocm } => format!("Upgrade to ROCm {rocm} or later"),
            Fix::Rebuild {
                gencode,
                cmake_cuda_architectures,
                torch_cuda_arch_list,
                toolkit,
                newest_toolkit,
                without_zstd,
                has_arch,
                ..
            } => {
                commands.push(gencode.clone());
                commands.push(format!(
                    "CMAKE_CUDA_ARCHITECTURES={cmake_cuda_architectures}"
                ));
                commands.push(format!("TORCH_CUDA_ARCH_LIST={torch_cuda_arch_list}"));
                let toolkits = match (toolkit, newest_toolkit) {
                    (Some(oldest), Some(newest)) if oldest >= newest => format!("CUDA {oldest}"),
                    (Some(oldest), Some(newest)) => format!("CUDA {oldest} to {newest}"),
                    (Some(oldest), None) => format!("CUDA {oldest} or later"),
                    (None, _) => "a toolkit that knows this GPU".to_owned(),
                };
                let opening = if *has_arch {
                    "Rebuild"
                } else {
                    "Use a build that has this GPU, or rebuild"
                };
                let codec = if *without_zstd {
                    ", leaving out --compress-mode,"
                } else {
                    ""
                };
                lead = Some(format!("{opening} with {toolkits}{codec} and"));
                format!("{opening} with {toolkits}{codec} and {gencode}")
            }
            Fix::RebuildUncompressed => "Rebuild with --no-offload-compress".to_owned(),
            Fix::RebuildOffload {
                offload_arch,
                code_object_version,
            } => {
                let version = code_object_version
                    .map(|version| format!(" -mcode-object-version={version}"))
                    .unwrap_or_default();
                commands.push(format!("--offload-arch={offload_arch}{version}"));
                lead = Some("Rebuild with".to_owned());
                format!("Rebuild with {}", commands[0])
            }
            Fix::RebuildSycl { sycl_target } => {
                commands.push(format!("-fsycl-targets={sycl_target}"));
                format!("Rebuild with {sycl_target} added to -fsycl-targets")
            }
            Fix::AvoidFeature { feature } => {
                format!(
                    "Change the kernels so that they do not need {feature}, or use a device that has it"
                )
            }
            Fix::OtherBuild {
                vendor: Some(vendor),
            } => format!("Use a build for {vendor} GPUs"),
            Fix::OtherBuild { vendor: None } => "Use a build for this device".to_owned(),
            Fix::IdentifyGpu => {
                commands.push(
                    "nvidia-smi --query-gpu=name,compute_cap,driver_version --format=csv"
                        .to_owned(),
                );
                lead = Some("Choose the GPU above, or ask for the output of".to_owned());
                format!(
                    "Ask for the output of {} (AMD: rocminfo; Intel: sycl-ls)",
                    commands[0]
                )
            }
            Fix::ReplaceFile => "Get an undamaged copy of the file".to_owned(),
            Fix::TrialLoad => "Settle it with `fatscope load` on that machine".to_owned(),
        };
        let is_enough = !result.half_fixes.contains(fix);
        let text = if is_enough {
            text
        } else {
            format!("{text}; that is needed, but not enough alone")
        };
        Self {
            fix: fix.clone(),
            lead: lead.unwrap_or_else(|| text.clone()),
            text,
            commands,
            is_enough,
        }
    }
}
