//! The compilers that packages bring along to build kernels at run time.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Version;

/// A program or library that compiles GPU code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Compiler {
    /// Which one it is.
    pub kind: CompilerKind,
    /// Its own CUDA version, read from its bytes. Always `None` for hipRTC.
    pub cuda: Option<Version>,
}

/// The compilers that are recognised.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CompilerKind {
    /// NVIDIA's library that compiles CUDA C++.
    Nvrtc,
    /// NVIDIA's program that compiles PTX.
    Ptxas,
    /// AMD's library that compiles HIP.
    Hiprtc,
}
