//! The answer for one GPU: its findings, and the verdicts that they fold to.

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Depth, Effect, Evidence, FileFacts, Finding, GpuVerdict, Inquiry, Outcome, Part, Subject,
    Verdict, Visibility, Waiver,
    case::{Case, CaseFile},
    checks, fold,
    pattern::Pattern,
    waivers,
};
use crate::{
    catalog::DriverError,
    inventory::{Inventory, Name, Runtime},
};

/// All that was found in one setting.
#[derive(Debug, Clone)]
pub struct Judgement {
    /// What the findings come to.
    pub verdict: Verdict,
    /// What they would come to on a machine without faults.
    pub input_verdict: Verdict,
    /// The findings on the machine, the GPU and programs, sorted by subject.
    pub general: Vec<Finding>,
    /// For each file of the inventory.
    pub files: Vec<JudgedFile>,
    has_own_code: bool,
}

/// All that was found in one file.
#[derive(Debug, Clone)]
pub struct JudgedFile {
    /// The file's own, even if it is waived beside the others.
    pub verdict: Verdict,
    /// Why the file does not count beside the others, if it does not.
    pub waiver: Option<Waiver>,
    /// What the verdict rests on.
    pub grounds: Grounds,
    /// On the file and its parts, sorted by subject.
    pub findings: Vec<Finding>,
    /// Each part with how it stands.
    pub parts: Vec<(Part, Standing)>,
}

/// What the findings and waivers leave of a part's [`Choice`](super::Choice).
#[derive(Debug, Clone)]
pub struct Standing {
    /// Whether it loads, be it waived or not.
    pub outcome: Outcome,
    /// The error that a program would get for it.
    pub error: Option<&'static DriverError>,
    /// The finding that overrides the choice, as an index into the file's findings.
    pub overridden_by: Option<usize>,
    /// Why it does not decide its file's verdict, if it does not.
    pub waiver: Option<Waiver>,
    /// The kernels that are missing, or for a waived part those of its first unit.
    pub kernels: Vec<Name>,
}

/// What a file's verdict rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Grounds {
    /// Every unit with kernels must load.
    EveryUnit,
    /// Every unit but those that look meant for other GPUs.
    EveryUnitButSpecific,
    /// The group with the widest list of architectures decides.
    WidestList,
    /// One unit that fits is enough.
    AnyUnit,
    /// Its code is all for another vendor.
    OtherVendor,
    /// It has nothing that a driver loads.
    LinkInputOnly,
    /// It is damaged, or cannot be read at all.
    Unreadable,
    /// Its code is in kpack archives.
    CodeInKpack,
}

/// Runs the checks, then the waivers, and folds what is left.
pub fn judge(files: &[FileFacts], inventory: &Inventory, inquiry: Inquiry) -> Judgement {
    let case = Case::new(files, &inventory.programs, inquiry);
    let mut general = Vec::new();
    let mut by_file = vec![Vec::new(); files.len()];
    for finding in checks::run(&case) {
        match finding.subject.file() {
            Some(file) => by_file[file].push(finding),
            None => general.push(finding),
        }
    }
    for findings in by_file.iter_mut().chain([&mut general]) {
        findings.sort_by_key(|finding| finding.subject);
    }

    let mut judged: Vec<JudgedFile> = case
        .files
        .iter()
        .zip(by_file)
        .map(|(file, findings)| judge_file(&case, file, findings))
        .collect();
    waivers::waive_files(&case, &mut judged);
    waivers::waive_programs(&case, &mut general);

    let input_verdict = fold::input_verdict(judged.iter().map(|file| &file.findings[..]), &general);
    let has_own_code = has_own_code(&general, &judged);
    if case.depth == Depth::VerdictOnly {
        // A matrix holds a thousand judgements.
        judged = Vec::new();
    }
    Judgement {
        verdict: fold::gpu_verdict(input_verdict, &general),
        input_verdict,
        general,
        files: judged,
        has_own_code,
    }
}

/// Whether anything counts but code for other vendors.
fn has_own_code(general: &[Finding], files: &[JudgedFile]) -> bool {
    let findings = general
        .iter()
        .chain(files.iter().flat_map(|file| &file.findings));
    findings
        .filter(|finding| !finding.subject.is_hardware() && finding.verdict() != Verdict::None)
        .any(|finding| finding.evidence != Evidence::OtherVendor {})
}

fn judge_file(case: &Case, file: &CaseFile, mut findings: Vec<Finding>) -> JudgedFile {
    let waivers = waivers::waive_parts(case, file, &mut findings);
    let verdict = fold::file_verdict(&findings);
    let grounds = Grounds::of(file, verdict, &findings);
    let parts = match case.depth {
        Depth::VerdictOnly => Vec::new(),
        Depth::Explained => (file.division.parts.iter().zip(waivers).enumerate())
            .map(|(index, (part, waiver))| {
                let subject = Subject::Part {
                    file: file.index,
                    part: index,
                };
                let mut standing = Standing::new(part, subject, waiver, &findings);
                standing.kernels = kernels_to_name(file, verdict, part, &standing);
                (part.clone(), standing)
            })
            .collect(),
    };
    JudgedFile {
        verdict,
        waiver: None,
        grounds,
        findings,
        parts,
    }
}

/// Where all of a file fails, naming its kernels says nothing more. SYCL answers per kernel.
fn kernels_to_name(
    file: &CaseFile,
    verdict: Verdict,
    part: &Part,
    standing: &Standing,
) -> Vec<Name> {
    let is_telling = verdict == Verdict::Partial || file.group(part).runtime == Runtime::Sycl;
    if is_telling && part.is_relevant && standing.is_missing() {
        file.facts.kernels(part.units.iter().copied())
    } else if standing.is_skipped() {
        file.facts.kernels([part.units[0]])
    } else {
        Vec::new()
    }
}

impl Standing {
    fn new(part: &Part, subject: Subject, waiver: Option<Waiver>, findings: &[Finding]) -> Self {
        let overridden_by = overriding(subject, findings).filter(|_| part.is_relevant);
        let (outcome, error) = match overridden_by.map(|index| &findings[index]) {
            Some(finding) => (
                finding.effect.outcome().unwrap_or(part.choice.outcome),
                finding.error,
            ),
            None => (part.choice.outcome, part.choice.error),
        };
        Self {
            outcome,
            error,
            overridden_by,
            waiver,
            kernels: Vec::new(),
        }
    }

    /// It is needed, and does not load.
    pub fn is_missing(&self) -> bool {
        self.waiver.is_none() && self.outcome == Outcome::Fails
    }

    /// It has kernels that do not load, or may not, and a guess excuses that.
    pub fn is_skipped(&self) -> bool {
        self.waiver.is_some_and(Waiver::is_guess) && !self.outcome.loads()
    }
}

/// The worst finding that stops the whole file, or says more of the part than its choice does.
fn overriding(part: Subject, findings: &[Finding]) -> Option<usize> {
    let on_file =
        0..findings.partition_point(|finding| matches!(finding.subject, Subject::File(_)));
    let on_part = findings.partition_point(|finding| finding.subject < part)
        ..findings.partition_point(|finding| finding.subject <= part);
    on_file
        .filter(|&index| findings[index].effect == Effect::Fails)
        .chain(on_part.filter(|&index| findings[index].effect != Effect::Note))
        .filter(|&index| !findings[index].evidence.follows_from_choice())
        .min_by_key(|&index| findings[index].effect)
}

impl Grounds {
    fn of(file: &CaseFile, verdict: Verdict, findings: &[Finding]) -> Self {
        let mut deciding = findings
            .iter()
            .filter(|finding| finding.verdict() == verdict);
        let stated = deciding.find_map(|finding| match finding.evidence {
            Evidence::UnreadableFile {} | Evidence::DamagedFile { .. } => Some(Self::Unreadable),
            Evidence::CodeInKpack { .. } => Some(Self::CodeInKpack),
            Evidence::OtherVendor {} => Some(Self::OtherVendor),
            _ => None,
        });
        let is_excused = |finding: &Finding| {
            finding.effect < Effect::Jit && finding.waiver.is_some_and(Waiver::is_guess)
        };
        stated.unwrap_or(match file.division.pattern {
            _ if verdict == Verdict::None => Self::LinkInputOnly,
            Pattern::Widest(_) => Self::WidestList,
            Pattern::OnePerGpu => Self::AnyUnit,
            _ if verdict != Verdict::Fails && findings.iter().any(is_excused) => {
                Self::EveryUnitButSpecific
            }
            _ => Self::EveryUnit,
        })
    }

    /// Inferred from how the library is built, as opposed to following from the runtime's rules.
    pub fn is_inferred(self) -> bool {
        matches!(
            self,
            Self::EveryUnitButSpecific | Self::WidestList | Self::AnyUnit
        )
    }
}

impl JudgedFile {
    /// Whether it has a say in the GPU's verdict.
    pub fn counts(&self) -> bool {
        self.waiver.is_none() && self.verdict != Verdict::None
    }

    /// The parts that a program would load on this GPU.
    pub fn relevant_parts(&self) -> impl Iterator<Item = &(Part, Standing)> {
        self.parts.iter().filter(|(part, _)| part.is_relevant)
    }

    /// Those of them that no waiver covers.
    pub fn deciding_parts(&self) -> impl Iterator<Item = &(Part, Standing)> {
        self.relevant_parts()
            .filter(|(_, standing)| standing.waiver.is_none())
    }

    /// How many of the relevant units load, and how many there are.
    pub fn loading(&self) -> (usize, usize) {
        let units = |(part, _): &(Part, Standing)| part.units.len();
        let loading = self
            .relevant_parts()
            .filter(|(_, standing)| standing.outcome.loads());
        (
            loading.map(units).sum(),
            self.relevant_parts().map(units).sum(),
        )
    }
}

impl Judgement {
    /// Those on the machine first, then those on each file.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.general
            .iter()
            .chain(self.files.iter().flat_map(|file| &file.findings))
    }

    /// What a finding does to this verdict, which is the worst of these. A waived one is a note,
    /// and code that fails beside code that does not leaves the whole `partial`.
    pub fn effect_of(&self, finding: &Finding) -> Effect {
        match finding.effect {
            _ if finding.waiver.is_some() => Effect::Note,
            Effect::Fails
                if !finding.subject.is_hardware() && self.input_verdict == Verdict::Partial =>
            {
                Effect::Partial
            }
            effect => effect,
        }
    }

    /// The files that count, with their indices.
    pub fn counted_files(&self) -> impl Iterator<Item = (usize, &JudgedFile)> {
        self.files
            .iter()
            .enumerate()
            .filter(|(_, file)| file.counts())
    }

    /// The parts that the verdict rests on, with their files' indices.
    pub fn deciding_parts(&self) -> impl Iterator<Item = (usize, &Part, &Standing)> {
        self.counted_files().flat_map(|(index, file)| {
            file.deciding_parts()
                .map(move |(part, standing)| (index, part, standing))
        })
    }

    pub(crate) fn for_machine(&self) -> GpuVerdict {
        let visibility = self
            .general
            .iter()
            .find_map(|finding| match finding.evidence {
                Evidence::GpuHidden {} | Evidence::EveryGpuHidden { .. } => {
                    Some(Visibility::Hidden)
                }
                Evidence::GpuMayBeHidden {} => Some(Visibility::Uncertain),
                _ => None,
            });

        GpuVerdict {
            verdict: self.verdict,
            visibility: visibility.unwrap_or(Visibility::Visible),
            is_foreign: !self.has_own_code,
        }
    }
}
