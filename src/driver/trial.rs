//! What came of asking a driver.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Loaded,
    /// The driver turned down the code or its launch. The stage tells which.
    Refused,
    Crashed,
    TimedOut,
    /// There was no driver, device or entry point to ask. This says nothing about the code.
    Unavailable,
}

/// The steps of a trial, in order.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    #[default]
    StartProcess,
    OpenLibrary,
    Initialize,
    ListDevices,
    CreateContext,
    Load,
    Resolve,
    Launch,
    CheckResult,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Trial {
    pub status: Status,
    /// The last stage that was entered.
    pub stage: Stage,
    pub error: Option<i32>,
    pub error_name: Option<String>,
    /// What was shown, or what happened at which stage.
    pub message: String,
    /// The compiler's and the driver's own words. After a crash or a hang, what it last printed.
    pub log: String,
    /// From the start of loading, so it includes any JIT compilation but not the driver's start.
    pub seconds: f64,
    pub kernels_resolved: usize,
    /// The architecture of the machine code in use. After JIT compilation it is the GPU's own.
    pub arch_taken: Option<String>,
    /// The virtual architecture that this machine code was compiled from, such as `compute_80`.
    pub compiled_from: Option<String>,
    /// A kernel was launched and ran to its end.
    pub launched: bool,
}

impl Trial {
    /// A trial that showed nothing but its status.
    pub fn new(status: Status, stage: Stage, message: impl Into<String>) -> Self {
        Self {
            status,
            stage,
            error: None,
            error_name: None,
            message: message.into(),
            log: String::new(),
            seconds: 0.0,
            kernels_resolved: 0,
            arch_taken: None,
            compiled_from: None,
            launched: false,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Loaded => "loaded",
            Self::Refused => "refused",
            Self::Crashed => "crashed",
            Self::TimedOut => "timed out",
            Self::Unavailable => "unavailable",
        })
    }
}

/// Reads well after "while".
impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::StartProcess => "starting its process",
            Self::OpenLibrary => "opening its library",
            Self::Initialize => "initializing",
            Self::ListDevices => "listing devices",
            Self::CreateContext => "creating a context",
            Self::Load => "loading the code",
            Self::Resolve => "resolving kernels",
            Self::Launch => "launching the kernel",
            Self::CheckResult => "checking the kernel's result",
        })
    }
}
