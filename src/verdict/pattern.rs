//! Tells a CUDA library that must load whole from one that picks its kernels for each GPU.
//!
//! "Every fatbin must fit" fails cuBLASLt on every GPU, and "anything fits" passes cuSPARSELt on a
//! T4. The thresholds here were fitted to real packages; they are not NVIDIA's.

use itertools::Itertools;

use super::Group;
use crate::{
    catalog::NvidiaArch,
    inventory::{Kind, Name, Placement, Runtime, Sm, Suffix},
};

/// A file with this many different architecture lists picks its kernels per GPU.
const MANY_LISTS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pattern {
    /// Every fatbin is needed.
    Whole,
    /// An ordinary build, with extras in data sections that the library picks from itself.
    WholeWithExtras,
    /// The group with the widest list holds the code that every GPU needs.
    Widest(usize),
    /// One architecture to a fatbin: all of them together are the choice.
    OnePerGpu,
}

impl Pattern {
    pub fn of(groups: &[Group], pool: &[usize]) -> Self {
        let cuda = pool
            .iter()
            .map(|&index| (index, &groups[index]))
            .filter(|(_, group)| group.runtime == Runtime::Cuda)
            .collect_vec();
        if !pool.is_empty()
            && pool
                .iter()
                .all(|&index| groups[index].placement == Placement::Loose)
        {
            return Self::OnePerGpu;
        }
        if cuda.iter().map(|(_, group)| list(group)).unique().count() < MANY_LISTS {
            return Self::Whole;
        }
        let units = |registered| {
            cuda.iter()
                .filter(|(_, group)| (group.placement == Placement::Registered) == registered)
                .map(|(_, group)| group.units.len())
                .sum::<usize>()
        };
        let plain = cuda.iter().filter(|(_, group)| {
            group.placement == Placement::Registered && !is_arch_specific(group)
        });
        if units(true) > units(false) && plain.map(|(_, group)| reach(group)).unique().count() <= 2
        {
            return Self::WholeWithExtras;
        }
        match cuda
            .iter()
            .rev()
            .max_by_key(|(_, group)| (list(group).len(), group.units.len()))
        {
            Some((index, widest)) if list(widest).len() > 1 => Self::Widest(*index),
            _ => Self::OnePerGpu,
        }
    }
}

fn cubins(group: &Group) -> impl Iterator<Item = Sm> {
    group
        .targets
        .iter()
        .filter(|target| target.kind == Kind::Cubin)
        .filter_map(|target| target.sm())
}

/// The architecture numbers of a group's cubins.
fn list(group: &Group) -> Vec<u16> {
    cubins(group).map(|sm| sm.number).sorted().dedup().collect()
}

/// The lowest cubin of each major version, which is all that decides where a list runs.
fn reach(group: &Group) -> Vec<u16> {
    list(group)
        .into_iter()
        .dedup_by(|a, b| a / 10 == b / 10)
        .collect()
}

/// Every image is `a` or `f` code.
pub fn is_arch_specific(group: &Group) -> bool {
    group.runtime == Runtime::Cuda
        && group
            .loadable()
            .all(|target| target.sm().is_some_and(|sm| sm.suffix != Suffix::Plain))
}

pub fn is_for_newer_gpus(group: &Group, gpu: Sm) -> bool {
    group.runtime == Runtime::Cuda
        && group
            .loadable()
            .all(|target| target.sm().is_some_and(|sm| sm.number > gpu.number))
}

/// Nearly all of the kernels say that they are for a generation that the group has and the GPU is not.
pub fn is_named_for_other_gpus(group: &Group, kernels: &[Name], gpu: Sm) -> bool {
    let generation =
        |sm: Sm| NvidiaArch::find(sm.number).map(|arch| arch.generation.to_ascii_lowercase());
    // "Ada" is also in "Adam" and "adaptive".
    let others = cubins(group)
        .filter_map(generation)
        .filter(|name| name != "ada" && Some(name) != generation(gpu).as_ref());
    let others = others.unique().collect_vec();
    let is_named = |kernel: &&Name| {
        let name = kernel.mangled().to_ascii_lowercase();
        others.iter().any(|generation| name.contains(generation))
    };
    !kernels.is_empty() && kernels.iter().filter(is_named).count() * 10 >= kernels.len() * 9
}
