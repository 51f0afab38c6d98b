//! Named reasons why a finding does not count. They run after every check, and stay visible.

mod files;
mod parts;

pub(super) use files::{waive_files, waive_programs};
pub(super) use parts::waive_parts;
use schemars::JsonSchema;
use serde::Serialize;

/// Why a finding is only a note.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Waiver {
    /// The code has no kernels, so nothing is lost with it and nothing gained.
    NoKernels,
    /// The file is for another vendor's GPUs, beside files for this one's.
    OtherVendor,
    /// A trial load showed otherwise.
    Overruled,

    /// A guess: the library picks its kernels for each GPU, and needs only some.
    PickedByLibrary,
    /// A guess: it is an extra in a data section of an ordinary build.
    ExtraInData,
    /// A guess: code that is all `a` or `f` for other GPUs is a variant that this one does not need.
    ArchSpecific,
    /// A guess: a few fatbins that are only for newer GPUs use what this one lacks.
    ForNewerGpus,
    /// A guess: kernels that are named after another generation are for that generation.
    NamedForOtherGpus,
    /// A guess: a ROCm kernel file is named after another processor, beside one for this GPU.
    NamedForOtherProcessor,
    /// A guess: there is too little PTX to notice, beside so much code that is ready-made.
    LittleToCompile,
    /// A guess: a library without GPU code, found in a folder or package, may never be loaded.
    MayNeverLoad,
}

impl Waiver {
    /// It may hide a real fault, so a strict policy does without it.
    pub fn is_guess(self) -> bool {
        !matches!(self, Self::NoKernels | Self::OtherVendor | Self::Overruled)
    }
}
