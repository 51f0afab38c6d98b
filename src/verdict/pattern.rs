//! Guesses whether a CUDA library must load whole, or picks its kernels for each GPU.
//!
//! "Every fatbin must fit" fails cuBLASLt on every GPU, and "anything fits" passes cuSPARSELt on a
//! T4. The thresholds here were fitted to real packages; they are not NVIDIA's.

use itertools::Itertools;

use super::Group;
use crate::inventory::{Placement, Runtime};

/// A file with this many different architecture lists picks its kernels per GPU.
const MANY_LISTS: usize = 4;
/// An ordinary build has one list, and perhaps a second for its newest kernels.
const MOST_ORDINARY_LISTS: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pattern {
    /// Every fatbin is needed.
    Whole,
    /// An ordinary build, with extras in data sections that the library picks from itself.
    WholeWithExtras,
    /// The group with the widest list, at this index, holds the code that every GPU needs.
    Widest(usize),
    /// One architecture to a fatbin: all of them together are the choice.
    OnePerGpu,
}

impl Pattern {
    pub fn of(groups: &[Group]) -> Self {
        let primary = || {
            groups
                .iter()
                .enumerate()
                .filter(|(_, group)| group.is_primary)
        };
        if primary()
            .map(|(_, group)| group.placement)
            .dedup()
            .eq([Placement::Loose])
        {
            return Self::OnePerGpu;
        }
        let cuda = || primary().filter(|(_, group)| group.runtime == Runtime::Cuda);
        if cuda()
            .map(|(_, group)| group.cubin_numbers())
            .unique()
            .count()
            < MANY_LISTS
        {
            return Self::Whole;
        }
        if is_ordinary_build(cuda().map(|(_, group)| group)) {
            return Self::WholeWithExtras;
        }
        // Of equals, the first.
        let widest = cuda()
            .rev()
            .max_by_key(|(_, group)| (group.cubin_numbers().len(), group.units.len()));
        match widest {
            Some((index, group)) if group.cubin_numbers().len() > 1 => Self::Widest(index),
            _ => Self::OnePerGpu,
        }
    }

    /// Whether every unit of this group must load, as opposed to the library picking among them.
    pub fn needs_all_of(self, group: &Group) -> bool {
        match self {
            Self::Whole => true,
            Self::WholeWithExtras => group.placement == Placement::Registered,
            Self::Widest(_) | Self::OnePerGpu => false,
        }
    }
}

/// Most fatbins are registered at start-up, and those were built for the same GPUs.
fn is_ordinary_build<'a>(groups: impl Iterator<Item = &'a Group>) -> bool {
    let (registered, extras): (Vec<&Group>, Vec<&Group>) =
        groups.partition(|group| group.placement == Placement::Registered);
    let units = |groups: &[&Group]| groups.iter().map(|group| group.units.len()).sum::<usize>();
    let plain = registered.iter().filter(|group| !group.is_arch_specific());
    units(&registered) > units(&extras)
        && plain.map(|group| reach(group)).unique().count() <= MOST_ORDINARY_LISTS
}

/// The lowest cubin of each major version, which is all that decides where a list runs.
fn reach(group: &Group) -> Vec<u16> {
    group
        .cubin_numbers()
        .into_iter()
        .dedup_by(|a, b| a / 10 == b / 10)
        .collect()
}
