//! What has been seen, as opposed to predicted.

use std::collections::BTreeSet;

use super::{Outcome, Setting};
use crate::{catalog::DriverError, inventory::ImageRef};

/// What deeper reading and trial loads have shown. A verdict takes them as an argument, so that it
/// never depends on what happens to have been read before.
#[derive(Debug, Clone, Default)]
pub struct Observations {
    /// The images whose payloads proved damaged.
    pub damaged: BTreeSet<ImageRef>,
    /// The units that a driver was given.
    pub trials: Vec<TrialResult>,
}

/// A driver's answer for one whole unit.
#[derive(Debug, Clone)]
pub struct TrialResult {
    /// The GPU and driver that answered. The result counts for no other.
    pub setting: Setting,
    /// Index into the inventory's files.
    pub file: usize,
    /// Index into that file's units.
    pub unit: usize,
    /// What the rules expected of the driver alone, with no program around the unit.
    pub predicted: Outcome,
    /// What the driver did.
    pub ending: TrialEnding,
}

/// How a trial ended, as far as that says anything of the code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TrialEnding {
    /// The code got into the driver.
    Loaded,
    /// The driver turned it down, with this error if we know it.
    Refused(Option<&'static DriverError>),
    /// The driver crashed or hung over it.
    BrokeDown,
}

impl Observations {
    /// The damaged images of one file, by their indices in it.
    pub fn damaged_in(&self, file: usize) -> impl Iterator<Item = usize> {
        let images = ImageRef { file, image: 0 }..ImageRef {
            file: file + 1,
            image: 0,
        };
        self.damaged.range(images).map(|at| at.image)
    }
}
