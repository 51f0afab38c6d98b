//! The words for each fix.

use serde::Serialize;

use crate::verdict::Fix;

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
}

impl From<&Fix> for Advice {
    fn from(fix: &Fix) -> Self {
        let mut commands = Vec::new();
        let text = match fix {
            Fix::UnsetVariable { name } => format!("Unset {name}"),
            Fix::SetVariable { name, value } => {
                commands.push(format!("{name}={value}"));
                match name.as_str() {
                    "HIP_VISIBLE_DEVICES" => format!("Hide the other GPUs with {name}={value}"),
                    "HSA_OVERRIDE_GFX_VERSION" => format!(
                        "Pass the GPU off as its sibling with {name}={value}; AMD does not support this, so check the results"
                    ),
                    _ => format!("Set {name}={value}"),
                }
            }
            Fix::RemoveCompatLibrary => "Take the CUDA compat folder off the library path".to_owned(),
            Fix::UpgradeDriver { cuda, driver } => {
                format!("Upgrade the driver to {driver} or later (CUDA {cuda})")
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
                ..
            } => {
                let codec = if *without_zstd { " --compress-mode=speed" } else { "" };
                commands.push(format!("{gencode}{codec}"));
                commands.push(format!("CMAKE_CUDA_ARCHITECTURES={cmake_cuda_architectures}"));
                commands.push(format!("TORCH_CUDA_ARCH_LIST={torch_cuda_arch_list}"));
                let toolkits = match (toolkit, newest_toolkit) {
                    (Some(oldest), Some(newest)) => format!("CUDA {oldest} to {newest}"),
                    (Some(oldest), None) => format!("CUDA {oldest} or later"),
                    (None, _) => "a toolkit that knows this GPU".to_owned(),
                };
                format!("Use a build that has this GPU, or rebuild with {gencode}{codec} ({toolkits})")
            }
            Fix::RebuildOffload { offload_arch, code_object_version } => {
                let version = code_object_version
                    .map(|version| format!(" -mcode-object-version={version}"))
                    .unwrap_or_default();
                commands.push(format!("--offload-arch={offload_arch}{version}"));
                format!("Rebuild with {}", commands[0])
            }
            Fix::RebuildSycl { sycl_target } => {
                commands.push(format!("-fsycl-targets={sycl_target}"));
                format!("Rebuild with {sycl_target} added to -fsycl-targets")
            }
            Fix::AvoidFeature { feature } => {
                format!("Change the kernels so that they do not need {feature}, or use a device that has it")
            }
            Fix::OtherBuild { vendor: Some(vendor) } => format!("Use a build for {vendor} GPUs"),
            Fix::OtherBuild { vendor: None } => "Use a build for this device".to_owned(),
            Fix::IdentifyGpu => {
                commands
                    .push("nvidia-smi --query-gpu=name,compute_cap,driver_version --format=csv".to_owned());
                format!("Ask for the output of {} (AMD: rocminfo; Intel: sycl-ls)", commands[0])
            }
            Fix::ReplaceFile => "Get an undamaged copy of the file".to_owned(),
            Fix::TrialLoad => "Settle it with `fatscope load` on that machine".to_owned(),
        };
        let lead = match (fix, commands.first()) {
            (Fix::Rebuild { .. }, Some(flags)) => text.replace(&format!("{flags} ("), "").replace(')', ""),
            (Fix::RebuildOffload { .. }, _) => "Rebuild with".to_owned(),
            (Fix::IdentifyGpu, _) => "Choose the GPU above, or ask for the output of".to_owned(),
            _ => text.clone(),
        };
        Self { fix: fix.clone(), text, lead, commands }
    }
}
