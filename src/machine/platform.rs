//! The computer around the GPUs, as far as it is known.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::inventory::{CLibrary, Cpu, System, Version};

/// Each part is null where nothing tells.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MachinePlatform {
    /// Its operating system.
    pub system: Option<System>,
    /// Its processor.
    pub cpu: Option<Cpu>,
    /// On Linux.
    pub c_library: Option<CLibrary>,
    /// The Python that a description names, such as `3.11`.
    pub python: Option<Version>,
}

/// The machine is the one that we run on, so its libraries can be looked at.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ThisComputer {
    /// The folders of `LD_LIBRARY_PATH`, or on Windows the system's own and those of `PATH`.
    pub library_path: Vec<PathBuf>,
}

impl MachinePlatform {
    /// Nothing is known of it.
    pub fn is_unknown(&self) -> bool {
        *self == Self::default()
    }
}
