//! Units that any runtime would treat alike. A library has thousands of units and a few dozen groups.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{pattern::Pattern, sycl};
use crate::inventory::{
    Arch, Feature, File, Kind, Placement, Runtime, SyclBackend, Target, Vendor,
};

#[derive(Debug)]
pub struct Group {
    pub runtime: Runtime,
    pub placement: Placement,
    pub targets: Vec<Target>,
    pub device_linked: bool,
    pub damaged: bool,
    /// Indices into the file's units.
    pub units: Arc<[usize]>,
}

/// A file's groups, with what can be said of them before a GPU is chosen.
#[derive(Debug)]
pub struct Groups {
    pub all: Vec<Group>,
    /// The groups that a verdict rests on.
    pub(super) pool: Vec<usize>,
    pub(super) pattern: Pattern,
}

impl Groups {
    pub fn of(file: &File) -> Self {
        let mut index_of = FxHashMap::default();
        let mut members: Vec<Vec<usize>> = Vec::new();
        for (index, unit) in file.units.iter().enumerate() {
            let targets: Vec<_> = unit
                .images
                .iter()
                .map(|&image| &file.images[image].target)
                .collect();
            let key = (
                unit.runtime,
                unit.placement,
                unit.device_linked,
                unit.damaged,
                targets,
            );
            let group = *index_of.entry(key).or_insert(members.len());
            members.resize_with(members.len().max(group + 1), Vec::new);
            members[group].push(index);
        }
        let group = |units: Vec<usize>| {
            let first = &file.units[units[0]];
            Group {
                runtime: first.runtime,
                placement: first.placement,
                targets: first
                    .images
                    .iter()
                    .map(|&image| file.images[image].target.clone())
                    .collect(),
                device_linked: first.device_linked,
                damaged: first.damaged,
                units: units.into(),
            }
        };
        let all: Vec<Group> = members.into_iter().map(group).collect();

        // Link input and loose images count only where their runtime has nothing else.
        let tier = |group: &Group| match group.placement {
            _ if !group.targets.iter().any(|target| group.can_load(target)) => None,
            Placement::Relocatable => Some(1),
            Placement::Loose => Some(2),
            _ => Some(0),
        };
        let mut first_tier = FxHashMap::<Runtime, u8>::default();
        for (runtime, tier) in all
            .iter()
            .filter_map(|group| Some((group.runtime, tier(group)?)))
        {
            first_tier
                .entry(runtime)
                .and_modify(|first| *first = tier.min(*first))
                .or_insert(tier);
        }
        let in_pool =
            |group: &Group| tier(group).is_some_and(|tier| first_tier[&group.runtime] == tier);
        let pool: Vec<usize> = (0..all.len())
            .filter(|&index| in_pool(&all[index]))
            .collect();
        Self {
            pattern: Pattern::of(&all, &pool),
            all,
            pool,
        }
    }
}

impl Group {
    /// False for what only a linker or a graphics API takes.
    pub fn can_load(&self, target: &Target) -> bool {
        match target.kind {
            Kind::Ltoir | Kind::Optixir => false,
            Kind::Bitcode => {
                self.runtime == Runtime::LlvmOffload
                    && matches!(self.placement, Placement::Registered | Placement::Data)
            }
            _ => !target.needs.contains(&Feature::Graphics),
        }
    }

    /// Whether the image is meant for this vendor's GPUs; `None` stands for a CPU.
    pub fn is_for(&self, target: &Target, vendor: Option<Vendor>) -> bool {
        match self.runtime {
            Runtime::Cuda => vendor == Some(Vendor::Nvidia),
            Runtime::Hip => vendor == Some(Vendor::Amd),
            Runtime::LlvmOffload if target.arch.is_some() => {
                target.arch.as_ref().and_then(Arch::vendor) == vendor
            }
            Runtime::LlvmOffload | Runtime::Sycl => matches!(
                (sycl::backend(target), vendor),
                (
                    SyclBackend::Portable | SyclBackend::IntelGpu,
                    Some(Vendor::Intel)
                ) | (SyclBackend::Portable | SyclBackend::Cpu, None)
                    | (SyclBackend::Cuda, Some(Vendor::Nvidia))
                    | (SyclBackend::Hip, Some(Vendor::Amd))
            ),
        }
    }

    pub fn loadable(&self) -> impl Iterator<Item = &Target> {
        self.targets.iter().filter(|target| self.can_load(target))
    }
}
