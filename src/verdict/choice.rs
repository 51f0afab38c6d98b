//! What a runtime makes of one unit.

use serde::Serialize;

use crate::{
    catalog::DriverError,
    inventory::{Feature, Target, Vendor, Version},
};

/// From worst to best.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Fails,
    Unknown,
    Jit,
    Native,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Choice {
    pub outcome: Outcome,
    /// The image that the runtime settles on, even if it then fails to load.
    pub winner: Option<usize>,
    /// Why the unit does not load, or may not.
    pub cause: Option<Reason>,
    pub error: Option<&'static DriverError>,
    /// For each image, why it was chosen or passed over.
    pub reasons: Vec<Reason>,
    /// The winner is a cubin whose toolkit, which only its payload tells, may be too new.
    pub(super) depends_on_toolkit: bool,
}

/// Why an image is chosen or not, and why a unit fails or is in doubt. `report` has the words.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Reason {
    Chosen,
    /// Chosen for coming first, where the CUDA driver would take the image with this index.
    ChosenAsFirst(usize),
    /// Fits, but another image is preferred.
    Outranked,
    NothingFits,

    OtherVendor,
    LinkInput,
    Shader,
    OlderMajor,
    NewerGpu,
    TegraCode,
    TegraGpu,
    ExactOnly,
    OtherFamily,
    OtherProcessor,
    FeatureMismatch(&'static str),
    NotTakenByRuntime,
    LabelledForOtherDevice,
    /// An environment variable takes the image out of the choice.
    Switch(&'static str),
    NeedsRocm(Version),
    /// For its compression.
    BundleNeedsRocm(Version),

    PtxTooNew(Version),
    PtxOlderThanTarget(Version),
    ToolkitTooNew(Option<Version>),
    ZstdTooNew,
    RuntimeTooNew(Version),
    DriverTooOld(Version),
    DriverTooNew(Version),
    CompatNotSupported,
    BadOverride,
    OtherGpuUnsupported(String),
    RefusedByDriver,
    Lacks(Feature),
    /// Loads after the driver links it again from the file's relocatable code.
    Relinked,
    /// Loads after the driver compiles the SPIR-V inside it.
    Recompiled,

    GpuUnknown,
    Damaged,
    /// The named fact is missing.
    Unsettled(&'static str),
    MayLack(Feature),
}

impl Reason {
    /// Leaves the outcome unknown, where the others make it a failure.
    pub fn is_doubt(&self) -> bool {
        matches!(
            self,
            Self::GpuUnknown | Self::Damaged | Self::Unsettled(_) | Self::MayLack(_)
        )
    }

    fn cuda_error(&self) -> Option<i32> {
        match self {
            Self::RuntimeTooNew(_) => Some(35),
            Self::DriverTooOld(_) | Self::DriverTooNew(_) => Some(100),
            Self::ZstdTooNew => Some(200),
            Self::PtxOlderThanTarget(_) => Some(218),
            Self::PtxTooNew(_) => Some(222),
            Self::CompatNotSupported => Some(804),
            _ => None,
        }
    }
}

impl Outcome {
    pub fn loads(self) -> bool {
        self >= Self::Jit
    }
}

impl Choice {
    /// Takes the image with the highest rank; of equals, the first. With none, the first doubt
    /// leaves the outcome unknown.
    pub(super) fn rank<R: Ord>(
        targets: &[Target],
        mut fit: impl FnMut(usize, &Target) -> Result<R, Reason>,
    ) -> Self {
        let mut best: Option<(usize, R)> = None;
        let mut reasons = Vec::with_capacity(targets.len());
        for (index, target) in targets.iter().enumerate() {
            reasons.push(fit(index, target).map_or_else(
                |reason| reason,
                |rank| {
                    if best.as_ref().is_none_or(|(_, best)| rank > *best) {
                        best = Some((index, rank));
                    }
                    Reason::Outranked
                },
            ));
        }
        let winner = best.map(|(index, _)| index);
        let mut choice = Self {
            outcome: Outcome::Native,
            winner,
            cause: None,
            error: None,
            reasons,
            depends_on_toolkit: false,
        };
        let Some(winner) = winner else {
            let doubt = choice
                .reasons
                .iter()
                .find(|reason| reason.is_doubt())
                .cloned();
            return choice.blocked(doubt.unwrap_or(Reason::NothingFits));
        };
        choice.reasons[winner] = Reason::Chosen;
        if targets[winner].kind.is_jit_input() {
            choice.outcome = Outcome::Jit;
        }
        choice
    }

    pub(super) fn rejecting_all(targets: &[Target], reason: Reason) -> Self {
        Self::rank::<()>(targets, |_, _| Err(reason.clone())).blocked(reason)
    }

    /// The same choice, which does not load after all, or may not.
    pub(super) fn blocked(mut self, cause: Reason) -> Self {
        self.outcome = if cause.is_doubt() {
            Outcome::Unknown
        } else {
            Outcome::Fails
        };
        self.error = cause
            .cuda_error()
            .and_then(|code| DriverError::find(Vendor::Nvidia, code));
        self.depends_on_toolkit &= cause.is_doubt();
        if let Some(winner) = self.winner {
            self.reasons[winner] = cause.clone();
        }
        self.cause = Some(cause);
        self
    }

    pub(super) fn with_error(self, vendor: Vendor, code: Option<i32>) -> Self {
        Self {
            error: code.and_then(|code| DriverError::find(vendor, code)),
            ..self
        }
    }

    /// The winner itself is known to be damaged, and is all that the driver gets.
    pub fn refused_as_damaged(self) -> Self {
        Self {
            outcome: Outcome::Fails,
            ..self.blocked(Reason::Damaged)
        }
    }

    pub fn nothing_fits(&self) -> bool {
        self.cause == Some(Reason::NothingFits)
    }

    /// The winner, unless the load fails.
    pub fn selected(&self) -> Option<usize> {
        self.winner.filter(|_| self.outcome != Outcome::Fails)
    }
}
