//! An assessment, arranged so that any row can look up its status.

use itertools::Itertools;

use super::theme::Tone;
use crate::{
    analysis::{Analysis, Assessment, ImageRef},
    inventory::File,
    report::{self, Answer},
    verdict::{
        Effect, Finding, JudgedFile, Outcome, Part, Reason, Standing, Step, Subject, Verdict,
        Waiver,
    },
};

pub struct Judged {
    pub assessment: Assessment,
    pub answers: Vec<Answer>,
    /// Each set of the same GPUs gets a column, which indexes `answers` and the assessment's results.
    pub columns: usize,
    /// For each result, the files and programs whose libraries count against it, worst first.
    pub culprits: Vec<Vec<Subject>>,
    /// Those of all results, and then the named ones: what the Libraries tab offers by itself.
    pub library_subjects: Vec<Subject>,
    /// What stands in the way of the input before any GPU is asked.
    pub host_troubles: Vec<(Verdict, String)>,
    /// By file, the index of its package.
    packages: Vec<Option<usize>>,
    /// By column, file and image.
    places: Vec<Vec<Vec<PlaceInPart>>>,
}

/// The part that an image is in, and its position in its unit.
type PlaceInPart = Option<(u32, u32)>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Badge {
    pub tone: Tone,
    pub word: &'static str,
}

impl From<Verdict> for Badge {
    fn from(verdict: Verdict) -> Self {
        Self {
            tone: verdict.into(),
            word: verdict.word(),
        }
    }
}

impl Badge {
    pub const BLANK: Self = Self::neutral("");

    const BLOCKED: Self = Self {
        tone: Tone::Bad,
        word: "blocked",
    };

    pub const fn neutral(word: &'static str) -> Self {
        Self {
            tone: Tone::Neutral,
            word,
        }
    }

    fn of_part((part, standing): &(Part, Standing)) -> Self {
        match standing.waiver {
            _ if !part.is_relevant => Self::neutral("not counted"),
            Some(Waiver::NoKernels) => Self::neutral("no kernels"),
            Some(_) if !standing.outcome.loads() => Self::neutral("other GPUs"),
            _ => Verdict::from(Effect::from(standing.outcome)).into(),
        }
    }
}

impl Judged {
    pub fn new(analysis: &Analysis, assessment: Assessment) -> Self {
        let places = assessment.listed().map(|result| {
            let files = analysis.files().iter().zip(&result.judgement.files);
            files
                .map(|(file, judged)| places_in(file, judged))
                .collect()
        });
        let culprits = (assessment.results.iter())
            .map(|result| report::library_culprits(analysis, &result.judgement))
            .collect_vec();
        let named = report::named_binaries(analysis);
        let package_of = |file| analysis.layout.package_of(Subject::File(file));
        Self {
            library_subjects: (culprits.iter().flatten().chain(&named))
                .copied()
                .unique()
                .collect(),
            culprits,
            host_troubles: report::host_troubles(analysis, &assessment, None),
            packages: (0..analysis.files().len()).map(package_of).collect(),
            places: places.collect(),
            answers: report::answers(analysis, &assessment),
            columns: assessment.listed().count(),
            assessment,
        }
    }

    pub fn file(&self, column: usize, file: usize) -> &JudgedFile {
        &self.assessment.results[column].judgement.files[file]
    }

    pub fn place(&self, column: usize, at: ImageRef) -> Option<(&(Part, Standing), usize)> {
        let (part, position) = self.places[column][at.file][at.image]?;
        Some((
            &self.file(column, at.file).parts[part as usize],
            position as usize,
        ))
    }

    /// The fault of the file's package as a whole that keeps the file from being loaded.
    pub fn package_fault(&self, column: usize, file: usize) -> Option<&Finding> {
        let package = self.packages[file]?;
        let findings = &self.assessment.results[column].judgement.packages[package].findings;
        (findings.iter())
            .find(|it| it.subject == Subject::Package(package) && it.stops_before_driver())
    }

    /// Whether something counts against this result before its GPU code does.
    pub fn has_host_trouble(&self, result: usize) -> bool {
        let mut findings = self.assessment.results[result].judgement.findings();
        findings.any(|finding| finding.step < Step::Driver && finding.is_trouble())
    }

    /// The findings on the file as a whole, and on its package, that count before its GPU code does.
    pub fn host_faults(&self, column: usize, file: usize) -> impl Iterator<Item = &Finding> {
        let on_file = (self.file(column, file).findings.iter())
            .take_while(move |it| it.subject == Subject::File(file));
        let on_file = on_file.filter(|it| it.step < Step::Driver && it.is_trouble());
        on_file.chain(self.package_fault(column, file))
    }

    /// Code that fits is of no use in a file that does not load.
    pub fn part_status(&self, column: usize, file: usize, part: &(Part, Standing)) -> Badge {
        let own = Badge::of_part(part);
        let may_load = !matches!(own.tone, Tone::Bad | Tone::Neutral);
        match may_load
            && self
                .host_faults(column, file)
                .any(Finding::stops_before_driver)
        {
            true => Badge::BLOCKED,
            false => own,
        }
    }

    pub fn file_status(&self, column: usize, file: usize) -> Badge {
        let judged = self.file(column, file);
        match judged.waiver {
            Some(_) if !judged.verdict.works() => Badge::neutral("not counted"),
            _ if judged.verdict.works() && self.package_fault(column, file).is_some() => {
                Badge::BLOCKED
            }
            _ => judged.verdict.into(),
        }
    }

    pub fn image_status(&self, column: usize, at: ImageRef) -> Badge {
        let Some((judged @ (part, standing), position)) = self.place(column, at) else {
            return Badge::BLANK;
        };
        let reason = &part.choice.reasons[position];
        if part.choice.winner != Some(position) {
            return Badge::neutral(report::short_reason(reason));
        }
        let status = self.part_status(column, at.file, judged);
        let tone = status.tone;
        match standing.outcome {
            _ if status == Badge::BLOCKED => status,
            Outcome::Fails if standing.overridden_by.is_some() => Badge {
                tone,
                word: "blocked",
            },
            Outcome::Jit if *reason == Reason::Chosen => Badge {
                tone: Tone::Slow,
                word: "chosen, JIT",
            },
            _ => Badge {
                tone,
                word: report::short_reason(reason),
            },
        }
    }

    /// Whether the image is in a unit that some GPU needs and cannot load, or may not.
    pub fn is_troubled(&self, at: ImageRef) -> bool {
        (0..self.columns).any(|column| {
            self.file(column, at.file).counts()
                && (self.host_faults(column, at.file).next().is_some()
                    || self
                        .place(column, at)
                        .is_some_and(|(part, _)| Badge::of_part(part).tone < Tone::Slow))
        })
    }
}

fn places_in(file: &File, judged: &JudgedFile) -> Vec<PlaceInPart> {
    let mut places = vec![None; file.images.len()];
    for (number, (part, _)) in judged.parts.iter().enumerate() {
        let images = part
            .units
            .iter()
            .flat_map(|&unit| file.units[unit].images.iter().enumerate());
        for (position, &image) in images {
            // A SYCL image can be in several units, and shows the one that chooses it.
            if places[image].is_none() || part.choice.winner == Some(position) {
                places[image] = Some((number as u32, position as u32));
            }
        }
    }
    places
}
