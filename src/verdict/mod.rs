//! Pure rules: from targets and a machine to outcomes, reasons and fixes.
//!
//! Each runtime's file picks an image within one unit. [`judge_file`] rolls a file's units up, and
//! [`judge_files`] a whole run. Where a rule needs a fact from a payload, it asks [`Facts`], which
//! notes what has not been read; the caller reads that and asks again.

mod choice;
mod cuda;
mod facts;
mod file;
mod fix;
mod group;
mod hip;
mod offload;
mod pattern;
mod roll_up;
mod run;
mod setting;
mod sycl;
mod visibility;

use std::fmt;

pub use choice::{Choice, Outcome, Reason};
pub use cuda::with_toolkit;
pub use facts::{Facts, Known, Want};
pub use file::{Basis, Depth, FileVerdict, Part, Role};
pub use fix::{Fix, ROCM_STEPS, machine_changes, rebuild};
pub use group::{Group, Groups};
pub use roll_up::judge_file;
pub use run::{judge_files, judge_machine};
use serde::Serialize;
pub use setting::Setting;
pub use visibility::Visibility;

use crate::inventory::{Placement, Runtime, Target};

/// From worst to best; `None` stands apart.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Fails,
    Partial,
    Unknown,
    Jit,
    Runs,
    /// There is no loadable GPU code.
    None,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::Fails => "fails",
            Self::Partial => "partial",
            Self::Unknown => "unknown",
            Self::Jit => "jit",
            Self::Runs => "runs",
            Self::None => "none",
        }
    }

    pub fn works(self) -> bool {
        matches!(self, Self::Runs | Self::Jit)
    }

    pub fn is_negative(self) -> bool {
        matches!(self, Self::Fails | Self::Partial)
    }
}

impl From<Outcome> for Verdict {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Fails => Self::Fails,
            Outcome::Unknown => Self::Unknown,
            Outcome::Jit => Self::Jit,
            Outcome::Native => Self::Runs,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.word())
    }
}

/// Which of a unit's images its runtime would load.
pub fn select(
    runtime: Runtime,
    placement: Placement,
    targets: &[Target],
    setting: &Setting,
) -> Choice {
    let Some(arch) = &setting.arch else {
        return Choice::rejecting_all(targets, Reason::GpuUnknown);
    };
    let choice = match (runtime, arch.sm(), arch.gfx()) {
        (Runtime::Cuda, Some(gpu), _) => cuda::select(targets, placement, gpu.number, setting),
        (Runtime::Hip, _, Some(gpu)) => hip::select(targets, placement, gpu, setting),
        (Runtime::Cuda | Runtime::Hip, ..) => {
            return Choice::rejecting_all(targets, Reason::OtherVendor);
        }
        (Runtime::LlvmOffload, ..) => offload::select(targets, placement, arch, setting),
        (Runtime::Sycl, ..) => sycl::select(targets, arch, setting),
    };
    if let Some(driver) = setting.oldest_possible_driver {
        let oldest = Setting {
            driver,
            oldest_possible_driver: None,
            ..setting.clone()
        };
        if select(runtime, placement, targets, &oldest).outcome != choice.outcome {
            return choice.blocked(Reason::Unsettled(
                "which CUDA version this Jetson has; its driver number does not tell",
            ));
        }
    }
    match &setting.obstacle {
        // A doubt about the machine does not rescue code that cannot fit anyway.
        Some(doubt) if doubt.is_doubt() && choice.outcome == Outcome::Fails => choice,
        Some(obstacle) => choice.blocked(obstacle.clone()),
        None => choice,
    }
}
