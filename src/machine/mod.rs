//! A list of GPUs with their drivers and variables, however we learned of it.

mod description;
mod json;
pub mod saved;
mod typed;
mod typed_error;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::inventory::{Arch, Feature, Vendor, Version};
pub use description::{DescriptionError, MAX_DESCRIPTION_BYTES, read_description};
pub(crate) use json::MachineDocument;
pub use typed_error::{DriverNumberError, GpuError};

/// The variables that change which image a runtime picks, or which GPUs it sees.
pub const VARIABLES: &[&str] = &[
    "CUDA_FORCE_PTX_JIT",
    "CUDA_FORCE_JIT",
    "CUDA_DISABLE_PTX_JIT",
    "CUDA_DISABLE_JIT",
    "CUDA_VISIBLE_DEVICES",
    "CUDA_DEVICE_ORDER",
    "HSA_OVERRIDE_GFX_VERSION",
    "HSA_XNACK",
    "HSA_ENABLE_SRAMECC",
    "HIP_FORCE_SPIRV_CODEOBJECT",
    "HIP_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
];

/// This is also the stored form: a later release must still read every field.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Machine {
    pub gpus: Vec<Gpu>,
    /// The kernel driver's own number, such as `570.86.15`.
    pub driver: Option<String>,
    /// The CUDA version of the driver library. Rules use this one, never `driver`.
    pub driver_cuda: Option<Version>,
    pub rocm: Option<Version>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    #[serde(default)]
    pub problems: Vec<Fault>,
    /// The paths of the vendor libraries that detection loaded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub libraries: Vec<String>,
    /// The names of the driver errors that a pasted text mentions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reported_errors: Vec<String>,
    /// The runtime itself listed these GPUs, so the variables that hide GPUs have had their effect.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub visibility_applied: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Gpu {
    pub name: String,
    /// `None` where the name is cut short or ambiguous. For AMD, before any override.
    pub arch: Option<Arch>,
    /// Stands in for `arch` where that is unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vendor: Option<Vendor>,
    /// Features that the device itself reported as missing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lacks: Vec<Feature>,
}

/// Something wrong with the machine or its description, as opposed to the binary.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fault {
    pub kind: FaultKind,
    pub vendor: Option<Vendor>,
    pub message: String,
    pub fix: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FaultKind {
    NoDriver,
    StubLibrary,
    NoDevice,
    HiddenDevices,
    DriverMismatch,
    CompatLibrary,
    MissingJitCompiler,
    DriverCrashed,
    DriverHung,
    AmbiguousGpu,
    #[serde(other)]
    Other,
}

impl Fault {
    pub fn new(
        kind: FaultKind,
        vendor: Option<Vendor>,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self {
            kind,
            vendor,
            message: message.into(),
            fix: Some(fix.into()),
        }
    }
}

/// The message, then its fix.
impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.message)?;
        self.fix.iter().try_for_each(|fix| write!(f, ". {fix}"))
    }
}

impl Gpu {
    pub fn new(name: impl Into<String>, arch: Arch) -> Self {
        Self {
            name: name.into(),
            arch: Some(arch),
            ..Self::default()
        }
    }

    pub fn vendor(&self) -> Option<Vendor> {
        self.arch.as_ref().map_or(self.vendor, Arch::vendor)
    }
}

impl Machine {
    /// Prepares for another NVIDIA driver: drops all that was true only of this one.
    pub fn forget_driver(&mut self) {
        (self.driver, self.driver_cuda, self.visibility_applied) = (None, None, false);
        self.problems
            .retain(|fault| fault.kind != FaultKind::CompatLibrary);
    }

    /// Whether a switch such as `CUDA_FORCE_PTX_JIT` is set, and to what.
    pub fn switch(&self, name: &str) -> Option<bool> {
        self.env
            .get(name)
            .map(|value| !matches!(value.trim(), "" | "0"))
    }
}

/// The ROCm release of a HIP version. They agree up to 7.14, and HIP 7.15 is ROCm 10.0.
pub fn rocm_of_hip(hip: Version) -> Version {
    match hip {
        Version {
            major: 7,
            minor: minor @ 15..,
        } => Version::new(10, minor - 15),
        _ => hip,
    }
}
