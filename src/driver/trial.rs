//! What came of asking a driver.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a trial ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// Every step that was asked for succeeded.
    Loaded,
    /// The driver turned down the code or its launch. The stage tells which.
    Refused,
    /// The process that held the driver died.
    Crashed,
    /// The driver did not answer within the limit, and its process was killed.
    TimedOut,
    /// There was no driver, device or entry point to ask, or the machine gave an error of its own,
    /// such as running out of memory. This says nothing about the code.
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
    /// Starting the child process that holds the driver.
    #[default]
    StartProcess,
    /// Finding and opening the vendor's library.
    OpenLibrary,
    /// The driver's own start, such as `cuInit`.
    Initialize,
    /// Asking which devices there are.
    ListDevices,
    /// Setting up the chosen device.
    CreateContext,
    /// Handing over the code, with any JIT compilation.
    Load,
    /// Looking up each kernel by name.
    Resolve,
    /// Running a kernel to its end.
    Launch,
    /// Comparing what the self-test kernel wrote with what it should have.
    CheckResult,
}

/// One attempt to get code into a driver.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Trial {
    /// How it ended.
    pub status: Status,
    /// The last stage that was entered.
    pub stage: Stage,
    /// The driver's own code, such as 209, if it returned one.
    pub error: Option<i32>,
    /// That code's name, such as `CUDA_ERROR_NO_BINARY_FOR_GPU`, if it is known.
    pub error_name: Option<String>,
    /// What was shown, or what happened at which stage.
    pub message: String,
    /// The compiler's and the driver's own words. After a crash or a hang, what it last printed.
    pub log: String,
    /// From the start of loading, so it includes any JIT compilation but not the driver's start.
    pub seconds: f64,
    /// How many kernels the driver found by name in the loaded code.
    pub kernels_resolved: usize,
    /// The mangled names of those that it did not find.
    pub kernels_missing: Vec<String>,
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
            kernels_missing: Vec::new(),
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
