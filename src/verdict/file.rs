//! A file's verdict, with the parts that it rests on.

use std::sync::Arc;

use serde::Serialize;

use super::{Choice, Outcome, Verdict};
use crate::inventory::Name;

#[derive(Debug, Clone)]
pub struct FileVerdict {
    pub verdict: Verdict,
    pub basis: Basis,
    pub parts: Vec<Part>,
    /// False only where the file was found to have none; a large one that runs is not opened to see.
    pub has_kernels: bool,
}

/// The units of one group that fare alike. Payload facts can split a group.
#[derive(Debug, Clone)]
pub struct Part {
    pub group: usize,
    pub units: Arc<[usize]>,
    pub choice: Choice,
    pub role: Role,
    /// The kernels that are missing, or for a skipped part those of its first unit.
    pub kernels: Vec<Name>,
}

/// What a part means for the verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Counted,
    NoKernels,
    /// The library picks its kernels per GPU, and this part does not decide.
    PickedByLibrary,
    ArchSpecific,
    ForNewerGpus,
    NamedForOtherGpus,
    /// Link input, loose images, or another runtime's code, beside code that does count.
    OutsidePool,
}

/// The step that decided.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    EveryUnit,
    /// Every unit but those that look meant for other GPUs.
    EveryUnitButSpecific,
    WidestList,
    AnyUnit,
    OtherVendor,
    LinkInputOnly,
    Unreadable,
    CodeInKpack,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Stops once the verdict is certain, and leaves out the parts that did not decide it.
    VerdictOnly,
    Explained,
}

impl Basis {
    /// Inferred from the library's pattern, as opposed to following from the runtime's rules.
    pub fn is_inferred(self) -> bool {
        matches!(
            self,
            Self::EveryUnitButSpecific | Self::WidestList | Self::AnyUnit
        )
    }
}

impl Part {
    pub fn is_missing(&self) -> bool {
        self.role == Role::Counted && self.choice.outcome == Outcome::Fails
    }

    pub fn is_skipped(&self) -> bool {
        !matches!(
            self.role,
            Role::Counted | Role::OutsidePool | Role::NoKernels
        ) && !self.choice.outcome.loads()
    }
}

impl FileVerdict {
    pub fn pool(&self) -> impl Iterator<Item = &Part> {
        self.parts
            .iter()
            .filter(|part| part.role != Role::OutsidePool)
    }

    /// How many of the pool's units load, and how many there are.
    pub fn loading(&self) -> (usize, usize) {
        let loading = self.pool().filter(|part| part.choice.outcome.loads());
        (unit_count(loading), unit_count(self.pool()))
    }
}

pub(super) fn unit_count<'a>(parts: impl Iterator<Item = &'a Part>) -> usize {
    parts.map(|part| part.units.len()).sum()
}
