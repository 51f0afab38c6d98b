//! Tells a file that must load whole from one that picks among its units.
//!
//! "Every fatbin must fit" fails cuBLASLt on every GPU, and "anything fits" passes cuSPARSELt on a T4.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Facts, Group};
use crate::inventory::{Placement, Runtime};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pattern {
    /// Every unit is needed.
    Whole,
    /// Every unit but those for one architecture among other data, which the program picks from.
    WholeWithExtras,
    /// A vendor's library. The group with the widest list, at this index, holds the code that every GPU needs.
    Widest(usize),
    /// One architecture to a unit: all of them together are the choice.
    OnePerGpu,
}

impl Pattern {
    /// `groups` are those that a program would load on the GPU, with their indices.
    pub fn of(groups: &[(usize, &Group)], is_vendor_library: bool, facts: &Facts) -> Self {
        let picks = |group: &Group| {
            matches!(group.runtime, Runtime::Cuda | Runtime::Hip)
                || group.placement == Placement::Loose
        };
        if groups.len() < 2 || !groups.iter().all(|(_, group)| picks(group)) {
            return Self::Whole;
        }
        if groups.iter().all(|(_, group)| group.is_extra()) {
            return Self::OnePerGpu;
        }
        let has_extras = groups.iter().any(|(_, group)| group.is_extra());
        if !is_vendor_library && !has_extras {
            return Self::Whole;
        }
        let widest = (groups.iter().filter(|(_, group)| !group.is_extra()))
            .sorted_by_key(|(_, group)| Reverse((group.width, group.units.len())))
            .find(|(_, group)| {
                group.is_large || facts.any_has_kernels(group.units.iter().copied())
            });
        match widest {
            None if has_extras => Self::OnePerGpu,
            None => Self::Whole,
            Some(_) if !is_vendor_library => Self::WholeWithExtras,
            Some((index, group)) if group.width > 1 => Self::Widest(*index),
            Some(_) => Self::OnePerGpu,
        }
    }

    /// Whether every unit of this group must load, as opposed to the program picking among them.
    pub fn needs_all_of(self, group: &Group) -> bool {
        match self {
            Self::Whole => true,
            Self::WholeWithExtras => !group.is_extra(),
            Self::Widest(_) | Self::OnePerGpu => false,
        }
    }
}
