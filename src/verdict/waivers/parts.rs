//! Waivers within one file.

use super::{Waiver, variants};
use crate::{
    inventory::{Runtime, Vendor},
    verdict::{
        Effect, Finding, Outcome, Part, Reason, Step, Subject, TrialEnding,
        case::{Case, CaseFile},
        pattern::Pattern,
    },
};

/// What the waivers made of a file's parts.
pub struct PartWaivers {
    /// For each part.
    pub by_part: Vec<Option<Waiver>>,
    /// The code that all the rest depends on does not load.
    pub has_dead_core: bool,
}

/// Waives findings on the file's parts.
pub fn waive_parts(case: &Case, file: &CaseFile, findings: &mut [Finding]) -> PartWaivers {
    overrule_predictions(findings);
    let best = file
        .relevant_parts()
        .map(|(_, part)| part.choice.outcome)
        .max();
    let by_part = file
        .division
        .parts
        .iter()
        .map(|part| waiver_for(case, file, part, best));
    let mut waivers = PartWaivers {
        by_part: by_part.collect(),
        has_dead_core: false,
    };
    if matches!(
        file.division.pattern,
        Pattern::Whole | Pattern::WholeWithExtras
    ) {
        variants::weigh(case, file, &mut waivers);
    }

    for finding in findings {
        let Subject::Part { part, .. } = finding.subject else {
            continue;
        };
        let Some(waiver) = waivers.by_part[part] else {
            continue;
        };
        // What a library picks for this GPU is its ready-made code, so that still counts.
        let is_picked = waiver == Waiver::PickedByLibrary
            && file.division.parts[part].choice.outcome == Outcome::Native;
        if !is_picked {
            finding.waive(waiver);
        }
    }
    // A driver that has loaded it knows better.
    waivers.has_dead_core &= !case.observations.trials.iter().any(|trial| {
        trial.file == file.index
            && trial.predicted == Outcome::Fails
            && trial.ending == TrialEnding::Loaded
            && trial.setting.loads_like(case.setting)
    });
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

/// `best` is the best outcome in the file. A strict policy has left no pattern but `Whole`.
fn waiver_for(case: &Case, file: &CaseFile, part: &Part, best: Option<Outcome>) -> Option<Waiver> {
    let (pattern, group) = (file.division.pattern, file.group(part));
    match pattern {
        _ if !part.is_relevant => None,
        _ if !part.has_kernels => Some(Waiver::NoKernels),
        Pattern::WholeWithExtras if group.is_extra() => Some(Waiver::ExtraInData),
        Pattern::Widest(widest) if part.group != widest => Some(Waiver::PickedByLibrary),
        Pattern::OnePerGpu if Some(part.choice.outcome) != best => Some(Waiver::PickedByLibrary),
        _ => lacks_checked_feature(case, file, part).then_some(Waiver::OptionalFeature),
    }
}

/// oneMKL and dpnp keep kernels for fp64 beside those for fp32, and ask the device first.
fn lacks_checked_feature(case: &Case, file: &CaseFile, part: &Part) -> bool {
    let checks_features = || {
        file.groups.is_vendor_library
            || case
                .known_package(file.index)
                .is_some_and(|known| known.checks_features)
    };
    matches!(part.choice.cause, Some(Reason::Lacks(_) | Reason::MayLack(_)))
        && file.group(part).runtime == Runtime::Sycl
        && case.policy.allows(Waiver::OptionalFeature)
        // Where no device of this kind has them, as with Intel's assembly on a CPU, nothing stands in.
        && case.setting.vendor() == Some(Vendor::Intel)
        && checks_features()
}
