//! The runtimes that we can ask, and their devices.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{inventory::Vendor, machine::Gpu};

/// An interface through which a driver can be asked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Api {
    /// NVIDIA's driver API.
    Cuda,
    /// AMD's runtime.
    Hip,
    /// Intel's GPU interface.
    LevelZero,
    /// For Intel GPUs, and for processors.
    #[serde(rename = "opencl")]
    OpenCl,
}

/// Something that code can be loaded on.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Device {
    /// What it was found through. A GPU that two APIs see is two devices.
    pub api: Api,
    /// Its place among the devices of this API.
    pub ordinal: usize,
    /// As that API describes it. For OpenCL it may be a processor.
    pub gpu: Gpu,
}

impl Api {
    /// In the order in which their devices are listed.
    pub const ALL: &[Self] = &[Self::Cuda, Self::Hip, Self::LevelZero, Self::OpenCl];

    /// The vendor whose GPUs we reach through it.
    pub fn vendor(self) -> Vendor {
        match self {
            Self::Cuda => Vendor::Nvidia,
            Self::Hip => Vendor::Amd,
            Self::LevelZero | Self::OpenCl => Vendor::Intel,
        }
    }

    /// What we wait for while it starts.
    pub(super) fn software(self) -> &'static str {
        match self {
            Self::Cuda => "the CUDA driver",
            Self::Hip => "the HIP runtime",
            Self::LevelZero => "the Level Zero driver",
            Self::OpenCl => "the OpenCL driver",
        }
    }

    /// Its name on the child's command line.
    pub(super) fn argument(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::Hip => "hip",
            Self::LevelZero => "level-zero",
            Self::OpenCl => "opencl",
        }
    }
}

impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Cuda => "CUDA",
            Self::Hip => "HIP",
            Self::LevelZero => "Level Zero",
            Self::OpenCl => "OpenCL",
        })
    }
}
