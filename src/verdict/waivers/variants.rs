//! Weighs the fatbins that do not load in a CUDA file of which others do. They are variants for
//! other GPUs, or a slip in the build, or the very core of the file.
//!
//! The *first* fatbin is the first with kernels and a plain image. Linkers put a program's own
//! objects before its libraries, so it shows which GPUs the program itself was built for.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Waiver, parts::PartWaivers};
use crate::{
    catalog::VendorLibrary,
    inventory::{Name, Runtime, Sm},
    verdict::{
        Outcome, Part,
        case::{Case, CaseFile},
    },
};

/// A part with its index in the file's division.
type Indexed<'a> = (usize, &'a Part);

struct Scales<'a> {
    case: &'a Case<'a>,
    file: &'a CaseFile<'a>,
    gpu: Sm,
    /// The CUDA parts that no other waiver covers.
    counted: Vec<Indexed<'a>>,
    first: Option<Indexed<'a>>,
}

pub fn weigh(case: &Case, file: &CaseFile, waivers: &mut PartWaivers) {
    let Some(gpu) = case.setting.sm() else {
        return;
    };
    let counted = (file.relevant_parts())
        .filter(|(index, part)| {
            waivers.by_part[*index].is_none() && file.group(part).runtime == Runtime::Cuda
        })
        .collect_vec();
    if case.policy.strict
        || counted
            .iter()
            .map(|(_, part)| part.choice.outcome)
            .all_equal()
    {
        return;
    }
    let scales = Scales {
        case,
        file,
        gpu,
        first: first_fatbin(file, &counted),
        counted,
    };
    let first_misses = scales.first_is(Outcome::Fails);

    let mut remaining = Vec::new();
    for &(index, part) in scales.with(Outcome::Fails) {
        waivers.by_part[index] = scales.as_variant((index, part));
        if waivers.by_part[index].is_none() {
            remaining.push((index, part));
        }
    }
    let misses_outnumber = units(remaining.iter()) > units(scales.loading());
    if !first_misses && !misses_outnumber {
        for (index, _) in remaining.extract_if(.., |(_, part)| scales.is_newer_only(part)) {
            waivers.by_part[index] = Some(Waiver::ForNewerGpus);
        }
    }
    waivers.has_dead_core = first_misses && misses_outnumber;

    // This reads every fatbin that loads, so it comes last, and only where it can change the verdict.
    let is_compiled_in_part =
        scales.first_is(Outcome::Native) && scales.with(Outcome::Jit).next().is_some();
    if !waivers.has_dead_core
        && (!remaining.is_empty() || is_compiled_in_part)
        && scales.has_vendor_code()
    {
        scales.let_first_decide(waivers);
    }
}

fn first_fatbin<'a>(file: &CaseFile, counted: &[Indexed<'a>]) -> Option<Indexed<'a>> {
    let plain = || {
        counted
            .iter()
            .filter(|(_, part)| !file.group(part).is_arch_specific())
    };
    let unit = file
        .facts
        .first_with_kernels(plain().map(|(_, part)| part.units.iter().copied()).kmerge())?;
    plain()
        .find(|(_, part)| part.units.binary_search(&unit).is_ok())
        .copied()
}

fn units<'a>(parts: impl Iterator<Item = &'a Indexed<'a>>) -> usize {
    parts.map(|(_, part)| part.units.len()).sum()
}

impl<'a> Scales<'a> {
    fn with(&self, outcome: Outcome) -> impl Iterator<Item = &Indexed<'a>> {
        self.counted
            .iter()
            .filter(move |(_, part)| part.choice.outcome == outcome)
    }

    fn loading(&self) -> impl Iterator<Item = &Indexed<'a>> {
        self.counted
            .iter()
            .filter(|(_, part)| part.choice.outcome.loads())
    }

    fn loading_units(&self) -> impl Iterator<Item = usize> {
        self.loading()
            .flat_map(|(_, part)| part.units.iter().copied())
    }

    fn first_is(&self, outcome: Outcome) -> bool {
        self.first
            .is_some_and(|(_, part)| part.choice.outcome == outcome)
    }

    fn is_newer_only(&self, part: &Part) -> bool {
        part.choice.nothing_fits() && self.file.group(part).is_newer_than(self.gpu)
    }

    /// A cubin in the first fatbin shows that the builders knew this GPU.
    fn builders_knew_gpu(&self) -> bool {
        match self.first {
            Some(_) => self.first_is(Outcome::Native),
            None => self.with(Outcome::Native).next().is_some(),
        }
    }

    /// Code that fits and is refused by the driver is never a variant, nor is the first fatbin.
    fn as_variant(&self, (index, part): Indexed) -> Option<Waiver> {
        if !part.choice.nothing_fits() || self.first.is_some_and(|(first, _)| first == index) {
            return None;
        }
        let (group, is_newer_only) = (self.file.group(part), self.is_newer_only(part));
        let has_variants = self
            .case
            .known_package(self.file.index)
            .is_some_and(|known| known.has_variants);
        if is_newer_only && group.is_arch_specific() {
            Some(Waiver::ArchSpecific)
        } else if !self.builders_knew_gpu() {
            None
        } else if group.is_tied() {
            Some(Waiver::ArchSpecific)
        } else if has_variants && !is_newer_only {
            Some(Waiver::PackageHasVariants)
        } else {
            self.has_only_other_instances(part)
                .then_some(Waiver::OtherInstances)
        }
    }

    /// Its kernels are all instances of templates that the loading fatbins instantiate too. The
    /// very same kernels are no excuse: those were simply built for too few GPUs.
    fn has_only_other_instances(&self, part: &Part) -> bool {
        let facts = self.file.facts;
        let own = facts.payloads(part.units.iter().copied());
        if own.is_empty() || !own.iter().all(|payload| payload.has_only_templates()) {
            return false;
        }
        let loading = facts.payloads(self.loading_units());
        let instantiated: FxHashSet<_> = loading
            .iter()
            .flat_map(|payload| payload.instantiated())
            .collect();
        if !own
            .iter()
            .flat_map(|payload| payload.instantiated())
            .all(|template| instantiated.contains(template))
        {
            return false;
        }
        let loaded: FxHashSet<_> = loading
            .iter()
            .flat_map(|payload| payload.names())
            .map(Name::identity)
            .collect();
        own.iter()
            .flat_map(|payload| payload.names())
            .any(|name| !loaded.contains(&name.identity()))
    }

    /// A namespace shows that a vendor's library is linked in, but not which fatbins are its.
    fn has_vendor_code(&self) -> bool {
        let loading = self.file.facts.payloads(self.loading_units());
        self.first.is_some()
            && loading
                .iter()
                .flat_map(|payload| payload.namespaces())
                .any(|namespace| VendorLibrary::owns_namespace(namespace))
    }

    /// The vendor's code picks its own kernels, and needs just its widest list.
    fn let_first_decide(&self, waivers: &mut PartWaivers) {
        let size = |(_, part): &&Indexed| (self.file.group(part).width, part.units.len());
        let widest = self
            .counted
            .iter()
            .rev()
            .max_by_key(size)
            .filter(|(_, part)| !part.choice.outcome.loads());
        let deciding = [self.first.as_ref(), widest].map(|part| part.map(|(index, _)| *index));
        for (index, part) in self
            .counted
            .iter()
            .filter(|(index, _)| !deciding.contains(&Some(*index)))
        {
            if part.choice.outcome != Outcome::Native {
                waivers.by_part[*index].get_or_insert(Waiver::VendorCodeLinkedIn);
            }
        }
        waivers.has_dead_core = self.first_is(Outcome::Fails);
    }
}
