//! The verdict in a sentence that support staff can forward.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{
    describe::{coverage, judged_gpu_name, targets_held},
    findings::{message, subject_name},
    reasons::{Explanation, explain},
    words::{and_list, count},
};
use crate::{
    analysis::{Analysis, GpuResult},
    inventory::Target,
    verdict::{
        Evidence, Finding, Grounds, Judgement, Outcome, Part, Reason, Standing, Verdict, Visibility,
    },
};

pub fn headline(analysis: &Analysis, result: &GpuResult) -> String {
    let judgement = &result.judgement;
    let gpu = judged_gpu_name(result);
    let unless = if result.setting.visibility == Visibility::Hidden {
        ", were it not hidden"
    } else {
        ""
    };
    let opening = match judgement.verdict {
        Verdict::Runs => format!("Runs on {gpu}{unless}"),
        Verdict::Jit => format!("Runs on {gpu} after a JIT compile{unless}"),
        Verdict::Partial
            if judgement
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
    let fault = deciding_fault(judgement).map(|fault| message(analysis, result, fault));
    match fault.or_else(|| input_clause(analysis, result)) {
        Some(cause) => format!("{opening}: {cause}"),
        None => opening,
    }
}

/// The fault of the machine that sets the verdict, if one does.
pub(super) fn deciding_fault(judgement: &Judgement) -> Option<&Finding> {
    let mut faults = judgement
        .general
        .iter()
        .filter(|finding| finding.subject.is_hardware() && finding.is_trouble());
    faults.find(|finding| finding.verdict() == judgement.verdict)
}

/// The files and programs that set the input's verdict: the chief one's cause, and the others' names.
pub(super) fn input_clause(analysis: &Analysis, result: &GpuResult) -> Option<String> {
    let judgement = &result.judgement;
    let decides = |verdict: Verdict| verdict == judgement.input_verdict || verdict.is_negative();
    let programs = (judgement.general.iter())
        .filter(|finding| !finding.subject.is_hardware() && decides(finding.verdict()))
        .sorted_by_key(|finding| subject_name(analysis, finding.subject))
        .collect_vec();
    // Worst first, and of equals the largest.
    let files = (judgement.counted_files())
        .filter(|(_, judged)| decides(judged.verdict))
        .map(|(index, judged)| (index, judged.verdict, &analysis.files()[index]))
        .sorted_by_key(|(_, verdict, file)| (*verdict, Reverse(file.size()), &file.path))
        .collect_vec();
    if judgement.input_verdict == Verdict::Runs && files.len() > 1 {
        return Some(format!(
            "the {} files that count all have ready-made code for it",
            files.len()
        ));
    }

    let chief = match programs.first() {
        Some(program) => message(analysis, result, program),
        None => file_clause(analysis, result, files.first()?.0),
    };
    let program_names = programs
        .iter()
        .map(|finding| subject_name(analysis, finding.subject));
    let others = program_names
        .chain(files.iter().map(|(.., file)| file.name()))
        .skip(1)
        .collect_vec();
    Some(if others.is_empty() {
        chief
    } else {
        format!("{chief}. Also affected: {}", and_list(others, 3))
    })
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

/// The chief cause of a file's verdict. What the image check found is summed up over the parts,
/// and a finding of any other check speaks for itself.
pub fn file_clause(analysis: &Analysis, result: &GpuResult, index: usize) -> String {
    let judged = &result.judgement.files[index];
    let sets_verdict = |finding: &&Finding| {
        let own = Verdict::from(finding.effect);
        let counts = finding.waiver.is_none() || finding.waiver == judged.waiver;
        counts && own != Verdict::None && (own == judged.verdict || own.is_negative())
    };
    let mut others = judged
        .findings
        .iter()
        .filter(|finding| !finding.evidence.follows_from_choice());
    let is_codeless = |finding: &&Finding| {
        finding.evidence == Evidence::OtherVendor {} && judged.parts.is_empty()
    };
    match others
        .find(sets_verdict)
        .or_else(|| judged.findings.iter().find(is_codeless))
    {
        Some(finding) => message(analysis, result, finding),
        None => PartsOfFile {
            analysis,
            result,
            index,
        }
        .clause(),
    }
}

struct PartsOfFile<'a> {
    analysis: &'a Analysis,
    result: &'a GpuResult,
    index: usize,
}

impl PartsOfFile<'_> {
    fn clause(&self) -> String {
        let (name, judged) = (
            self.analysis.files()[self.index].name(),
            &self.result.judgement.files[self.index],
        );
        match judged.verdict {
            Verdict::None => format!("{name} has no code that this device loads"),
            _ if judged.grounds == Grounds::OtherVendor => {
                format!(
                    "{name} has only {}",
                    targets_held(self.targets(Outcome::Fails))
                )
            }
            Verdict::Runs => format!("{name} has {} code for it", self.chosen(Outcome::Native)),
            Verdict::Jit => match self.cause(Outcome::Jit) {
                Some(cause) => format!("in {name}, {cause}"),
                None if self.deciding(Outcome::Native).next().is_some() => {
                    format!(
                        "part of {name} is compiled from {} at first use",
                        self.chosen(Outcome::Jit)
                    )
                }
                None => format!(
                    "{name} is compiled from {} at first use",
                    self.chosen(Outcome::Jit)
                ),
            },
            Verdict::Unknown => match self.cause(Outcome::Unknown) {
                Some(cause) => format!("for {name}, {cause}"),
                None => format!("{name} is in doubt"),
            },
            Verdict::Fails => match self.cause(Outcome::Fails) {
                Some(cause) => cause.about(name),
                None => format!("{name} has only {}", self.unfit_code()),
            },
            Verdict::Partial => match self.cause(Outcome::Fails) {
                Some(cause) => format!("{} in {name} will not load: {cause}", self.missing()),
                None => format!(
                    "{name} lacks {}, for which it has only {}",
                    self.missing(),
                    self.unfit_code()
                ),
            },
        }
    }

    fn deciding(&self, outcome: Outcome) -> impl Iterator<Item = &(Part, Standing)> {
        let parts = self.result.judgement.files[self.index].deciding_parts();
        parts.filter(move |(_, standing)| standing.outcome == outcome)
    }

    fn targets(&self, outcome: Outcome) -> impl Iterator<Item = &Target> {
        self.deciding(outcome)
            .flat_map(|(part, _)| self.analysis.targets(self.index, part))
    }

    /// `sm_80 and sm_86`.
    fn chosen(&self, outcome: Outcome) -> String {
        let winners = self
            .deciding(outcome)
            .filter_map(|(part, _)| self.winner(part));
        and_list(
            winners
                .sorted_by_key(|target| &target.arch)
                .map(Target::label)
                .dedup(),
            4,
        )
    }

    fn winner(&self, part: &Part) -> Option<&Target> {
        Some(&self.analysis.targets(self.index, part)[part.choice.winner?])
    }

    /// That of the largest part, where it says more than that nothing fits.
    fn cause(&self, outcome: Outcome) -> Option<Explanation> {
        let (part, _) = self
            .deciding(outcome)
            .max_by_key(|(part, _)| (!part.choice.nothing_fits(), part.units.len()))?;
        let choice = &part.choice;
        // A list of architectures would not show these.
        let is_telling = |reason: &&Reason| {
            matches!(
                reason,
                Reason::NeedsRocm(_) | Reason::Switch(_) | Reason::TegraGpu
            )
        };
        let cause = if choice.nothing_fits() {
            choice.reasons.iter().find(is_telling)?
        } else {
            choice.cause.as_ref()?
        };
        Some(explain(
            cause,
            self.winner(part),
            self.analysis.targets(self.index, part),
            &self.result.setting,
        ))
    }

    fn unfit_code(&self) -> String {
        let mut reasons = self
            .deciding(Outcome::Fails)
            .flat_map(|(part, _)| &part.choice.reasons);
        let remark = if reasons.all(|reason| *reason == Reason::NewerGpu) {
            ", all for newer GPUs"
        } else {
            ""
        };
        format!("{}{remark}", coverage(self.targets(Outcome::Fails)))
    }

    fn missing(&self) -> String {
        let kernels = self
            .deciding(Outcome::Fails)
            .flat_map(|(_, standing)| &standing.kernels);
        match kernels.unique_by(|name| name.mangled()).count() {
            0 => "some of the code".to_owned(),
            number => count(number, "kernel"),
        }
    }
}
