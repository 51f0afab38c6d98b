//! The processors and operating systems that host code is built for.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Version;

/// What a program or library is built for.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct Platform {
    /// By its file format.
    pub system: System,
    /// By its header.
    pub cpu: Cpu,
}

/// An operating system.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum System {
    /// Also WSL.
    Linux,
    /// Without WSL.
    Windows,
    /// Apple's.
    Macos,
}

/// A processor's instruction set.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Cpu {
    /// Intel's and AMD's, with 64 bits.
    X86_64,
    /// Arm with 64 bits, as in a Jetson or a Grace.
    Aarch64,
    /// IBM's POWER.
    Ppc64le,
    /// Intel's and AMD's, with 32 bits.
    X86,
    /// Any other.
    #[serde(other)]
    Other,
}

/// A Linux system's C library.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CLibrary {
    /// GNU's, with its version.
    Glibc(Version),
    /// As in Alpine.
    Musl,
}

impl CLibrary {
    /// `None` for musl.
    pub fn glibc(self) -> Option<Version> {
        match self {
            Self::Glibc(version) => Some(version),
            Self::Musl => None,
        }
    }
}

impl fmt::Display for CLibrary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Glibc(version) => write!(f, "glibc {version}"),
            Self::Musl => f.write_str("musl"),
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} on {}", self.system, self.cpu)
    }
}

impl fmt::Display for System {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Linux => "Linux",
            Self::Windows => "Windows",
            Self::Macos => "macOS",
        })
    }
}

impl fmt::Display for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::X86_64 => "x86-64",
            Self::Aarch64 => "Arm",
            Self::Ppc64le => "POWER",
            Self::X86 => "32-bit x86",
            Self::Other => "another processor",
        })
    }
}
