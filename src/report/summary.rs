//! The verdict in a sentence that support staff can forward.

use itertools::Itertools;

use super::{
    describe::{coverage, judged_gpu_name},
    reasons::explain,
    words::{and_list, count},
};
use crate::{
    analysis::{Analysis, GpuResult},
    inventory::Target,
    verdict::{Basis, FileVerdict, Outcome, Part, Reason, Role, Setting, Verdict, Visibility},
};

pub fn headline(analysis: &Analysis, result: &GpuResult) -> String {
    let hidden = if result.visibility == Visibility::Hidden {
        ", were it not hidden"
    } else {
        ""
    };
    let gpu = format!(
        "{}{}",
        judged_gpu_name(result),
        if result.verdict.works() { hidden } else { "" }
    );
    let opening = match result.verdict {
        Verdict::Runs => format!("Runs on {gpu}"),
        Verdict::Jit => format!("Runs on {gpu} after a JIT compile"),
        Verdict::Partial
            if result
                .counted_files()
                .all(|(_, file)| file.loading().0 == 0) =>
        {
            format!("Will not run in full on {gpu}")
        }
        Verdict::Partial => format!("Runs only in part on {gpu}"),
        Verdict::Fails => format!("Will not run on {gpu}"),
        Verdict::Unknown => format!("Cannot tell whether it runs on {gpu}"),
        Verdict::None => return no_code(analysis),
    };
    // The files that set the verdict; worst first, and of equals the largest.
    let decides = |file: &FileVerdict| file.verdict == result.verdict || file.verdict.is_negative();
    let deciding = result.counted_files().filter(|(_, file)| decides(file));
    let deciding = deciding
        .sorted_by_key(|(index, file)| {
            (
                file.verdict,
                std::cmp::Reverse(analysis.files()[*index].size()),
            )
        })
        .collect_vec();
    let clause = |&(index, file): &(usize, &FileVerdict)| {
        file_clause(analysis, index, file, &result.setting)
    };
    match &deciding[..] {
        [] => opening,
        [only] => format!("{opening}: {}", clause(only)),
        all if result.verdict == Verdict::Runs => {
            format!(
                "{opening}: the {} files that count all have ready-made code for it",
                all.len()
            )
        }
        [first, others @ ..] => {
            let names = and_list(
                others
                    .iter()
                    .map(|(index, _)| analysis.files()[*index].name()),
                3,
            );
            format!("{opening}: {}. Also affected: {names}", clause(first))
        }
    }
}

/// Why there is nothing to judge.
pub fn no_code(analysis: &Analysis) -> String {
    let inventory = &analysis.inventory;
    if analysis.images().next().is_some() {
        let targets = analysis
            .files()
            .iter()
            .flat_map(|file| &file.images)
            .map(|image| &image.target);
        let kinds = and_list(
            targets
                .map(|target| target.kind)
                .sorted()
                .dedup()
                .map(|kind| kind.title()),
            9,
        );
        return format!(
            "No loadable GPU code for this device: the {kinds} here is input for a linker or a graphics API"
        );
    }
    match inventory.named_programs().collect_vec()[..] {
        [program] => {
            let libraries = and_list(program.libraries.iter().map(|(name, _)| name), 8);
            format!("No GPU code of its own: {} needs {libraries}", program.path)
        }
        _ if inventory.without_gpu_code > 1 => {
            format!(
                "No GPU code in any of {}",
                count(inventory.without_gpu_code, "file")
            )
        }
        _ => "No GPU code".to_owned(),
    }
}

pub fn file_clause(
    analysis: &Analysis,
    index: usize,
    result: &FileVerdict,
    setting: &Setting,
) -> String {
    let (file, groups) = (&analysis.files()[index], &analysis.groups[index].all);
    let name = file.name();
    let counted = |outcome| {
        result
            .parts
            .iter()
            .filter(move |part| part.role == Role::Counted && part.choice.outcome == outcome)
    };
    let targets = |part: &Part| &groups[part.group].targets;
    let chosen = |outcome| {
        let winners = counted(outcome).filter_map(|part| Some(&targets(part)[part.choice.winner?]));
        and_list(
            winners
                .sorted_by_key(|target| &target.arch)
                .map(Target::label)
                .dedup(),
            4,
        )
    };
    let cause = |outcome| {
        let part =
            counted(outcome).max_by_key(|part| (!part.choice.nothing_fits(), part.units.len()))?;
        let cause = part
            .choice
            .cause
            .as_ref()
            .filter(|cause| **cause != Reason::NothingFits)
            .or_else(|| telling_reason(part))?;
        Some(explain(
            cause,
            part.choice.winner.map(|winner| &targets(part)[winner]),
            targets(part),
            setting,
        ))
    };
    let has = |outcome| coverage(counted(outcome).flat_map(targets));
    let all_too_new = |outcome| {
        let mut reasons = counted(outcome).flat_map(|part| &part.choice.reasons);
        if reasons.all(|reason| *reason == Reason::NewerGpu) {
            ", all for newer GPUs"
        } else {
            ""
        }
    };
    match (result.verdict, result.basis) {
        (_, Basis::Unreadable) if file.source.is_none() => {
            format!("{name} cannot be read: {}", file.problems[0].message)
        }
        (_, Basis::Unreadable) => {
            format!(
                "{name} is damaged {}",
                file.problems[0].to_string().replacen(':', ";", 1)
            )
        }
        (_, Basis::CodeInKpack) => {
            let archives = and_list(file.links.kpack_archives.iter().flatten(), 4);
            format!(
                "{name} keeps its GPU code in kpack archives{}{archives}",
                if archives.is_empty() { "" } else { ": " }
            )
        }
        (Verdict::None, _) => format!("{name} has no code that this device loads"),
        (_, Basis::OtherVendor) if result.parts.is_empty() => {
            format!("{name} is for another vendor's GPUs")
        }
        (_, Basis::OtherVendor) => {
            format!(
                "{name} has only {}",
                has(Outcome::Fails).replace(", and no PTX", "")
            )
        }
        (Verdict::Runs, _) => format!("{name} has {} code for it", chosen(Outcome::Native)),
        (Verdict::Jit, _) => match cause(Outcome::Jit) {
            Some(cause) => format!("in {name}, {cause}"),
            None if counted(Outcome::Native).next().is_some() => {
                format!(
                    "part of {name} is compiled from {} at first use",
                    chosen(Outcome::Jit)
                )
            }
            None => format!(
                "{name} is compiled from {} at first use",
                chosen(Outcome::Jit)
            ),
        },
        (Verdict::Unknown, _) => format!(
            "for {name}, {}",
            cause(Outcome::Unknown).unwrap_or_default()
        ),
        (Verdict::Fails, _) => cause(Outcome::Fails).map_or_else(
            || {
                format!(
                    "{name} has only {}{}",
                    has(Outcome::Fails),
                    all_too_new(Outcome::Fails)
                )
            },
            |cause| match cause.strip_prefix("it ") {
                Some(predicate) => format!("{name} {predicate}"),
                None => format!("in {name}, {cause}"),
            },
        ),
        (Verdict::Partial, _) => {
            let kernels = counted(Outcome::Fails)
                .flat_map(|part| &part.kernels)
                .unique_by(|name| name.mangled())
                .count();
            let what = if kernels == 0 {
                "some of the code".to_owned()
            } else {
                count(kernels, "kernel")
            };
            match cause(Outcome::Fails) {
                Some(cause) => format!("{what} in {name} will not load: {cause}"),
                None => format!(
                    "{name} lacks {what}, for which it has only {}{}",
                    has(Outcome::Fails),
                    all_too_new(Outcome::Fails)
                ),
            }
        }
    }
}

/// Where nothing fits, a reason that a list of architectures would not show.
fn telling_reason(part: &Part) -> Option<&Reason> {
    let is_telling = |reason: &&Reason| {
        matches!(
            reason,
            Reason::NeedsRocm(_) | Reason::Switch(_) | Reason::TegraGpu
        )
    };
    part.choice
        .reasons
        .iter()
        .find(is_telling)
        .filter(|_| part.choice.nothing_fits())
}
