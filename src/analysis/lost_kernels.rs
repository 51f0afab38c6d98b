//! Counts the kernels that a GPU loses between two builds, which a verdict can hide: a build that
//! was `partial` stays so, and a waiver cannot tell a slip from a variant. The old build can.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Analysis, Column, compare::KernelPair, judging::Judge};
use crate::{
    inventory::{Arch, ImageRef},
    progress::{Cancelled, Progress},
    verdict::{Depth, Judgement, Outcome, Policy, Setting},
};

/// What one GPU loses.
#[derive(Default)]
pub struct Losses {
    /// Kernels of which a copy loaded in the old build, and does not in the new.
    pub lost: usize,
    /// Other kernels that gain a copy that does not load, and is waived.
    pub newly_waived: usize,
}

/// How many units hold one kernel, by how they fare.
#[derive(Clone, Copy, Default)]
struct Copies {
    loading: usize,
    failing: usize,
    waived: usize,
}

/// For each of `archs`, with the newest driver.
pub fn count(
    builds: [&Analysis; 2],
    kernels: &[KernelPair],
    archs: &[&Arch],
    policy: &Policy,
    progress: &Progress,
) -> Result<Vec<Losses>, Cancelled> {
    let settings = archs
        .iter()
        .map(|arch| Setting::new(Column::Newest.machine(arch), 0))
        .collect_vec();
    let [old, new] = builds.map(|build| {
        Judge::new(build, policy, &build.observations(), progress)
            .judge(&settings, Depth::Explained)
    });
    let (old, new) = (old?, new?);
    if !new.iter().any(has_failing_part) {
        return Ok(archs.iter().map(|_| Losses::default()).collect());
    }

    let numbers = number_names(kernels);
    let [old_units, new_units] = builds.map(|build| kernels_by_unit(build, &numbers));
    let losses = old.iter().zip(&new).map(|(old, new)| {
        progress.check()?;
        let mut losses = Losses::default();
        let (old, new) = (
            copies(old, &old_units, kernels.len()),
            copies(new, &new_units, kernels.len()),
        );
        for (old, new) in old
            .iter()
            .zip(&new)
            .filter(|(old, new)| new.failing > old.failing)
        {
            if new.loading < old.loading {
                losses.lost += 1;
            } else if new.waived > old.waived {
                losses.newly_waived += 1;
            }
        }
        Ok(losses)
    });
    losses.collect()
}

fn has_failing_part(judgement: &Judgement) -> bool {
    let mut parts = judgement
        .files
        .iter()
        .flat_map(|file| file.relevant_parts());
    parts.any(|(_, standing)| standing.outcome == Outcome::Fails)
}

/// From the identity of a name in either build to its place among the pairs.
fn number_names(kernels: &[KernelPair]) -> FxHashMap<usize, usize> {
    let mut numbers = FxHashMap::default();
    for (number, pair) in kernels.iter().enumerate() {
        let (old, new) = pair.or_default();
        numbers.extend(
            old.iter()
                .chain(new)
                .map(|entry| (entry.name.identity(), number)),
        );
    }
    numbers
}

/// By file and unit, the numbers of its kernels.
fn kernels_by_unit(build: &Analysis, numbers: &FxHashMap<usize, usize>) -> Vec<Vec<Vec<usize>>> {
    let in_unit = |file: usize, images: &[usize]| {
        let kernels = images
            .iter()
            .flat_map(|&image| build.kernels(ImageRef { file, image }));
        kernels
            .map(|kernel| numbers[&kernel.name.identity()])
            .sorted_unstable()
            .dedup()
            .collect()
    };
    (build.files().iter().enumerate())
        .map(|(index, file)| {
            file.units
                .iter()
                .map(|unit| in_unit(index, &unit.images))
                .collect()
        })
        .collect()
}

fn copies(judgement: &Judgement, by_unit: &[Vec<Vec<usize>>], kernels: usize) -> Vec<Copies> {
    let mut all = vec![Copies::default(); kernels];
    for (file, units) in judgement.files.iter().zip(by_unit) {
        for (part, standing) in file.relevant_parts() {
            let fails = standing.outcome == Outcome::Fails;
            let is_waived = standing
                .waiver
                .or(file.waiver)
                .is_some_and(|waiver| waiver.is_guess());
            for &kernel in part.units.iter().flat_map(|&unit| &units[unit]) {
                all[kernel].loading += usize::from(standing.outcome.loads());
                all[kernel].failing += usize::from(fails);
                all[kernel].waived += usize::from(fails && is_waived);
            }
        }
    }
    all
}
