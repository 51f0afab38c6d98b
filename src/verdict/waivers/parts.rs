//! Waivers within one file.

use heck::ToSnakeCase;

use super::Waiver;
use crate::{
    catalog::NvidiaArch,
    inventory::{Arch, Name, Runtime, Sm},
    verdict::{
        Effect, Finding, Group, Outcome, Part, Step, Subject, Verdict,
        case::{Case, CaseFile},
        fold,
        pattern::Pattern,
    },
};

/// Fatbins that are only for newer GPUs are excused while they are at most one in this many.
const FEW_NEWER_FATBINS: usize = 10;
/// Of a fatbin's kernels, one in this many may lack the name of the other generation.
const FEW_UNNAMED_KERNELS: usize = 10;

/// Waives findings on the file's parts, and gives each part's waiver.
pub fn waive_parts(case: &Case, file: &CaseFile, findings: &mut [Finding]) -> Vec<Option<Waiver>> {
    overrule_predictions(findings);
    let mut waivers = by_pattern(file);
    apply(file, &waivers, findings);

    let must_load_whole = matches!(
        file.division.pattern,
        Pattern::Whole | Pattern::WholeWithExtras
    );
    if must_load_whole
        && fold::file_verdict(findings) == Verdict::Partial
        && let Some(gpu) = case.setting.arch.as_ref().and_then(Arch::sm)
    {
        excuse_variants(case, file, gpu, &mut waivers);
        apply(file, &waivers, findings);
    }
    waivers
}

/// Takes findings that are sorted by subject.
fn overrule_predictions(findings: &mut [Finding]) {
    let is_answer =
        |finding: &Finding| finding.step == Step::TrialLoad && finding.effect != Effect::Note;
    for on_part in findings.chunk_by_mut(|a, b| a.subject == b.subject) {
        if on_part.iter().any(is_answer) {
            let predictions = on_part
                .iter_mut()
                .filter(|finding| finding.evidence.follows_from_choice());
            predictions.for_each(|finding| finding.waive(Waiver::Overruled));
        }
    }
}

fn apply(file: &CaseFile, waivers: &[Option<Waiver>], findings: &mut [Finding]) {
    for finding in findings {
        let Subject::Part { part, .. } = finding.subject else {
            continue;
        };
        let Some(waiver) = waivers[part] else {
            continue;
        };
        // What a library picks for this GPU is its ready-made code, so that still counts.
        let is_picked = waiver == Waiver::PickedByLibrary
            && file.division.parts[part].choice.outcome == Outcome::Native;
        if !is_picked {
            finding.waive(waiver);
        }
    }
}

/// A strict policy has left no pattern but `Whole`.
fn by_pattern(file: &CaseFile) -> Vec<Option<Waiver>> {
    let pattern = file.division.pattern;
    let best = file
        .relevant_parts()
        .map(|(_, part)| part.choice.outcome)
        .max();
    let waiver = |part: &Part| match pattern {
        _ if !part.is_relevant => None,
        _ if !part.has_kernels => Some(Waiver::NoKernels),
        Pattern::WholeWithExtras if !pattern.needs_all_of(file.group(part)) => {
            Some(Waiver::ExtraInData)
        }
        Pattern::Widest(widest) if part.group != widest => Some(Waiver::PickedByLibrary),
        Pattern::OnePerGpu if Some(part.choice.outcome) != best => Some(Waiver::PickedByLibrary),
        _ => None,
    };
    file.division.parts.iter().map(waiver).collect()
}

/// A list that merely stops short of the GPU is never excused: plain code could have been built.
fn excuse_variants(case: &Case, file: &CaseFile, gpu: Sm, waivers: &mut [Option<Waiver>]) {
    let counted: Vec<_> = file
        .relevant_parts()
        .filter(|(index, _)| waivers[*index].is_none())
        .collect();
    let is_miss =
        |part: &Part| part.choice.nothing_fits() && file.group(part).runtime == Runtime::Cuda;
    let is_newer = |part: &Part| is_miss(part) && is_for_newer_gpus(file.group(part), gpu);

    let plain = || {
        counted
            .iter()
            .map(|(_, part)| *part)
            .filter(|part| !file.group(part).is_arch_specific())
    };
    let plain_units: usize = plain().map(|part| part.units.len()).sum();
    let newer_units: usize = plain()
        .filter(|part| is_newer(part))
        .map(|part| part.units.len())
        .sum();
    // With no plain code beside it, nothing says that a fatbin is a variant.
    if plain_units == 0 {
        return;
    }

    let allows = |waiver| case.policy.allows(waiver);
    for &(index, part) in counted.iter().filter(|(_, part)| is_miss(part)) {
        let group = file.group(part);
        let kernels = || file.facts.kernels(part.units.iter().copied());
        waivers[index] = if allows(Waiver::ArchSpecific) && group.is_arch_specific() {
            Some(Waiver::ArchSpecific)
        } else if allows(Waiver::ForNewerGpus)
            && is_newer(part)
            && newer_units * FEW_NEWER_FATBINS <= plain_units
        {
            Some(Waiver::ForNewerGpus)
        } else if allows(Waiver::NamedForOtherGpus)
            && are_named_for_other_gpus(&kernels(), group, gpu)
        {
            Some(Waiver::NamedForOtherGpus)
        } else {
            None
        };
    }
}

fn is_for_newer_gpus(group: &Group, gpu: Sm) -> bool {
    group
        .loadable()
        .all(|target| target.sm().is_some_and(|sm| sm.number > gpu.number))
}

/// Nearly all of the kernels say that they are for a generation that the group has and the GPU is not.
fn are_named_for_other_gpus(kernels: &[Name], group: &Group, gpu: Sm) -> bool {
    let generation = |number| NvidiaArch::find(number).map(|arch| arch.generation);
    let others: Vec<_> = (group.cubin_numbers().into_iter())
        .filter_map(generation)
        // "Ada" is also in "AdaGrad" and "ada_belief".
        .filter(|&name| name != "Ada" && Some(name) != generation(gpu.number))
        .collect();
    let is_unnamed = |kernel: &&Name| {
        // Whole words only: "voltage" is not "Volta".
        let words = kernel.mangled().to_snake_case();
        let mut words = words.split(|c: char| !c.is_ascii_alphabetic());
        !words.any(|word| others.iter().any(|other| other.eq_ignore_ascii_case(word)))
    };
    !kernels.is_empty()
        && kernels.iter().filter(is_unnamed).count() * FEW_UNNAMED_KERNELS <= kernels.len()
}
