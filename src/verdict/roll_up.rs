//! From the outcomes of a file's groups to its verdict.

use super::{
    Choice, Facts, Group, Groups, Outcome, Reason, Setting, Verdict, cuda,
    file::{Basis, Depth, FileVerdict, Part, Role, unit_count},
    pattern::{self, Pattern},
    select,
};
use crate::inventory::{Arch, File, Placement, Runtime};
use itertools::Itertools;

/// An image without kernels is a few kilobytes.
const LARGEST_STUB: u64 = 16 << 10;

/// With `strict`, every miss that has kernels counts.
pub fn judge_file(
    file: &File,
    groups: &Groups,
    setting: &Setting,
    facts: &Facts,
    strict: bool,
    depth: Depth,
) -> FileVerdict {
    let judge = Judge {
        file,
        groups,
        setting,
        facts,
        strict,
        depth,
    };
    let mut result = judge.roll_up();
    if file.links.kpack_archives.is_some() && result.verdict == Verdict::None {
        let is_for_gpu = setting
            .vendor
            .is_none_or(|vendor| vendor == crate::inventory::Vendor::Amd);
        (result.verdict, result.basis) = if is_for_gpu {
            (Verdict::Unknown, Basis::CodeInKpack)
        } else {
            (Verdict::Fails, Basis::OtherVendor)
        };
    }
    // What was lost may have held a unit that does not fit, or the code that seems to be absent.
    if !file.problems.is_empty()
        && (!result.verdict.is_negative()
            || result.basis == Basis::OtherVendor && result.parts.is_empty())
    {
        (result.verdict, result.basis) = (Verdict::Unknown, Basis::Unreadable);
    }
    let may_be_stub = result.verdict < Verdict::Runs
        || file.images.iter().all(|image| image.size() < LARGEST_STUB);
    if facts.has_siblings() && may_be_stub && result.basis == Basis::EveryUnit {
        result.has_kernels =
            facts.any_has_kernels(result.pool().flat_map(|part| part.units.iter().copied()));
    }
    if depth == Depth::Explained {
        for part in &mut result.parts {
            if part.is_missing()
                && (result.verdict == Verdict::Partial
                    || groups.all[part.group].runtime == Runtime::Sycl)
            {
                part.kernels = facts.kernels(part.units.iter().copied());
            } else if part.is_skipped() {
                part.kernels = facts.kernels([part.units[0]]);
            }
        }
    }
    result
}

struct Judge<'a> {
    file: &'a File,
    groups: &'a Groups,
    setting: &'a Setting,
    facts: &'a Facts<'a>,
    strict: bool,
    depth: Depth,
}

impl Judge<'_> {
    fn roll_up(&self) -> FileVerdict {
        let (all, vendor) = (&self.groups.all, self.setting.vendor);
        let is_for_gpu = |group: &Group| {
            vendor.is_none() && self.setting.arch.is_none()
                || group.loadable().any(|target| group.is_for(target, vendor))
        };
        let runtimes = self
            .groups
            .pool
            .iter()
            .map(|&index| &all[index])
            .filter(|group| is_for_gpu(group))
            .map(|group| group.runtime)
            .dedup()
            .collect_vec();
        let is_foreign = runtimes.is_empty();
        let pool = self
            .groups
            .pool
            .iter()
            .copied()
            .filter(|&index| is_foreign || runtimes.contains(&all[index].runtime))
            .collect_vec();
        let pattern = if self.strict
            || is_foreign
            || self.setting.arch.as_ref().and_then(Arch::sm).is_none()
                && self.groups.pattern != Pattern::OnePerGpu
        {
            Pattern::Whole
        } else {
            self.groups.pattern
        };
        if let (Pattern::Widest(main), Depth::VerdictOnly) = (pattern, self.depth) {
            let verdict = verdict_of(&self.parts(main, Role::Counted));
            if verdict != Verdict::Fails {
                return FileVerdict {
                    verdict,
                    basis: Basis::WidestList,
                    parts: Vec::new(),
                    has_kernels: true,
                };
            }
        }

        let role = |index: usize| match pattern {
            _ if pool.binary_search(&index).is_err() => Role::OutsidePool,
            Pattern::WholeWithExtras if all[index].placement != Placement::Registered => {
                Role::PickedByLibrary
            }
            Pattern::Widest(main) if index != main => Role::PickedByLibrary,
            _ => Role::Counted,
        };
        let wanted = (0..all.len())
            .filter(|&index| self.depth == Depth::Explained || role(index) != Role::OutsidePool);
        let mut parts = wanted
            .flat_map(|index| self.parts(index, role(index)))
            .collect_vec();
        let in_pool = || parts.iter().filter(|part| part.role != Role::OutsidePool);
        let has_link_input = || {
            all.iter().any(|group| {
                group
                    .targets
                    .iter()
                    .any(|target| !group.can_load(target) && group.is_for(target, vendor))
            })
        };
        let (verdict, basis) = match pattern {
            _ if pool.is_empty() || is_foreign && has_link_input() => {
                (Verdict::None, Basis::LinkInputOnly)
            }
            _ if is_foreign => (Verdict::Fails, Basis::OtherVendor),
            Pattern::Widest(_) => match verdict_of(&parts) {
                Verdict::Fails if in_pool().any(|part| part.choice.outcome == Outcome::Native) => {
                    (Verdict::Partial, Basis::WidestList)
                }
                verdict => (verdict, Basis::WidestList),
            },
            Pattern::OnePerGpu => {
                let best = in_pool()
                    .map(|part| part.choice.outcome)
                    .max()
                    .unwrap_or(Outcome::Fails);
                let others = parts
                    .iter_mut()
                    .filter(|part| part.role == Role::Counted && part.choice.outcome != best);
                others.for_each(|part| part.role = Role::PickedByLibrary);
                (best.into(), Basis::AnyUnit)
            }
            Pattern::Whole | Pattern::WholeWithExtras => {
                self.set_aside_empty_units(&mut parts);
                if !self.strict && verdict_of(&parts) == Verdict::Partial {
                    self.excuse_specific_units(&mut parts);
                }
                (
                    verdict_of(&parts),
                    if verdict_of(&parts) != Verdict::Fails && parts.iter().any(Part::is_skipped) {
                        Basis::EveryUnitButSpecific
                    } else {
                        Basis::EveryUnit
                    },
                )
            }
        };
        FileVerdict {
            verdict,
            basis,
            parts,
            has_kernels: true,
        }
    }

    fn choose(&self, group: &Group) -> Choice {
        let mut choice = select(group.runtime, group.placement, &group.targets, self.setting);
        if group.device_linked && choice.winner.is_none() && self.setting.obstacle.is_none() {
            choice = match self.worst_link_input() {
                Some(input) if input.outcome.loads() => Choice {
                    outcome: Outcome::Jit,
                    cause: Some(Reason::Relinked),
                    error: None,
                    ..choice
                },
                Some(Choice {
                    winner: Some(_),
                    cause: Some(cause),
                    ..
                }) => choice.blocked(cause),
                _ => choice,
            };
        }
        let runtime = self
            .file
            .links
            .cuda_runtime
            .filter(|_| self.setting.arch.as_ref().and_then(Arch::sm).is_some());
        match runtime.filter(|&needed| needed > self.setting.driver) {
            Some(needed) => choice.blocked(Reason::RuntimeTooNew(needed)),
            None if group.damaged && !matches!(choice.cause, Some(Reason::OtherVendor)) => {
                choice.blocked(Reason::Damaged)
            }
            None => choice,
        }
    }

    /// The driver can link device code again only if it can use every relocatable fatbin.
    fn worst_link_input(&self) -> Option<Choice> {
        let inputs = self.groups.all.iter().filter(|group| {
            group.runtime == Runtime::Cuda && group.placement == Placement::Relocatable
        });
        let choices = inputs
            .map(|group| select(group.runtime, group.placement, &group.targets, self.setting));
        choices
            .min_by_key(|choice| (choice.outcome, choice.winner.is_some()))
            .filter(|_| self.setting.disable_jit.is_none())
    }

    fn parts(&self, index: usize, role: Role) -> Vec<Part> {
        let group = &self.groups.all[index];
        let mut choice = self.choose(group);
        choice.depends_on_toolkit &= role != Role::OutsidePool;
        let part = |units, choice| Part {
            group: index,
            units,
            choice,
            role,
            kernels: Vec::new(),
        };
        let Some(winner) = choice
            .selected()
            .filter(|_| choice.depends_on_toolkit || self.facts.has_damage())
        else {
            return vec![part(group.units.clone(), choice)];
        };
        let fact = |unit: usize| {
            let image = self.file.units[unit].images[winner];
            (
                self.facts.is_damaged(image),
                choice
                    .depends_on_toolkit
                    .then(|| self.facts.toolkit(image))
                    .flatten(),
            )
        };
        let mut by_fact = std::collections::BTreeMap::<_, Vec<usize>>::new();
        group
            .units
            .iter()
            .for_each(|&unit| by_fact.entry(fact(unit)).or_default().push(unit));
        let settled = by_fact.into_iter().map(|(fact, units)| match fact {
            (true, _) => (choice.clone().blocked(Reason::Damaged), units),
            (_, Some(toolkit)) => (
                cuda::with_toolkit(choice.clone(), toolkit, self.setting),
                units,
            ),
            (_, None) => (choice.clone(), units),
        });
        let settled = settled.collect_vec();
        let merge = |alike: &[(Choice, Vec<usize>)]| {
            part(
                alike
                    .iter()
                    .flat_map(|(_, units)| units)
                    .copied()
                    .sorted()
                    .collect(),
                alike[0].0.clone(),
            )
        };
        settled.chunk_by(|a, b| a.0 == b.0).map(merge).collect()
    }

    /// Link stubs and sources without device code leave fatbins with no kernels, built for the
    /// default target. They are looked for only where they could change the verdict.
    fn set_aside_empty_units(&self, parts: &mut Vec<Part>) {
        let counted = || parts.iter().filter(|part| part.role == Role::Counted);
        if counted().map(|part| part.choice.outcome).all_equal() {
            return;
        }
        let has_kernels = |outcome| {
            let units = counted()
                .filter(|part| part.choice.outcome == outcome)
                .flat_map(|part| part.units.iter().copied());
            self.facts.any_has_kernels(units)
        };
        let (native, jit) = (has_kernels(Outcome::Native), has_kernels(Outcome::Jit));
        let mut sorted = Vec::new();
        for part in parts.iter() {
            let (with, without): (Vec<_>, Vec<_>) =
                part.units
                    .iter()
                    .partition(|&&unit| match part.choice.outcome {
                        _ if part.role != Role::Counted => true,
                        Outcome::Native => native,
                        Outcome::Jit => jit,
                        Outcome::Fails | Outcome::Unknown => {
                            self.facts.has_kernels(unit).unwrap_or(true)
                        }
                    });
            let halves = [(with, part.role), (without, Role::NoKernels)]
                .into_iter()
                .filter(|(units, _)| !units.is_empty());
            sorted.extend(halves.map(|(units, role)| Part {
                units: units.into(),
                role,
                ..part.clone()
            }));
        }
        // A file with no kernels at all is judged by what it has.
        if sorted.iter().any(|part| part.role == Role::Counted) {
            *parts = sorted;
        }
    }

    /// A list that merely stops short of the GPU is never excused: plain code could have been built.
    fn excuse_specific_units(&self, parts: &mut [Part]) {
        let Some(gpu) = self.setting.arch.as_ref().and_then(Arch::sm) else {
            return;
        };
        let group = |part: &Part| &self.groups.all[part.group];
        let is_miss = |part: &Part| {
            part.is_missing() && part.choice.nothing_fits() && group(part).runtime == Runtime::Cuda
        };
        let plain = || {
            parts.iter().filter(|part| {
                part.role == Role::Counted && !pattern::is_arch_specific(group(part))
            })
        };
        if plain().next().is_none() {
            return;
        }
        let newer = unit_count(
            plain().filter(|part| is_miss(part) && pattern::is_for_newer_gpus(group(part), gpu)),
        );
        let few_are_newer = newer * 10 <= unit_count(plain());
        for part in parts.iter_mut().filter(|part| is_miss(part)) {
            if pattern::is_arch_specific(group(part)) {
                part.role = Role::ArchSpecific;
            } else if few_are_newer && pattern::is_for_newer_gpus(group(part), gpu) {
                part.role = Role::ForNewerGpus;
            } else if pattern::is_named_for_other_gpus(
                group(part),
                &self.facts.kernels(part.units.iter().copied()),
                gpu,
            ) {
                part.role = Role::NamedForOtherGpus;
            }
        }
    }
}

/// All of the counted parts must load.
fn verdict_of(parts: &[Part]) -> Verdict {
    let outcomes = parts
        .iter()
        .filter(|part| part.role == Role::Counted)
        .map(|part| part.choice.outcome);
    match outcomes.minmax().into_option() {
        Some((Outcome::Fails, best)) if best > Outcome::Fails => Verdict::Partial,
        Some((worst, _)) => worst.into(),
        None => Verdict::None,
    }
}
