//! An assessment, arranged so that any row can look up its status.

use itertools::Itertools;

use super::theme::Tone;
use crate::{
    analysis::{Analysis, Assessment, ImageRef},
    machine::Machine,
    progress::{Cancelled, Progress},
    report::{self, Finding},
    verdict::{Outcome, Part, Reason, Role, Verdict},
};

pub struct Judged {
    pub assessment: Assessment,
    pub findings: Vec<Finding>,
    pub reported_errors: Vec<String>,
    /// The GPUs that get a column: one of each kind.
    pub columns: Vec<usize>,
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

    pub const fn neutral(word: &'static str) -> Self {
        Self {
            tone: Tone::Neutral,
            word,
        }
    }

    pub fn of_part(part: &Part) -> Self {
        match part.role {
            Role::Counted => Verdict::from(part.choice.outcome).into(),
            Role::NoKernels => Self::neutral("no kernels"),
            Role::OutsidePool => Self::neutral("not counted"),
            _ if part.choice.outcome.loads() => Verdict::from(part.choice.outcome).into(),
            _ => Self::neutral("other GPUs"),
        }
    }
}

impl Judged {
    pub fn new(
        analysis: &Analysis,
        machine: &Machine,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let assessment = analysis.assess(machine, false, progress)?;
        let kind = |&index: &usize| {
            (
                &assessment.gpus[index].gpu.name,
                &assessment.gpus[index].gpu.arch,
            )
        };
        let columns = (0..assessment.gpus.len()).unique_by(kind).collect_vec();
        let places_in = |gpu: usize, index: usize| {
            let file = &analysis.files()[index];
            let mut places = vec![None; file.images.len()];
            for (number, part) in assessment.gpus[gpu].files[index].parts.iter().enumerate() {
                for (position, &image) in part
                    .units
                    .iter()
                    .flat_map(|&unit| file.units[unit].images.iter().enumerate())
                {
                    // A SYCL image can be in several units, and shows the one that chooses it.
                    if places[image].is_none() || part.choice.winner == Some(position) {
                        places[image] = Some((number as u32, position as u32));
                    }
                }
            }
            places
        };
        Ok(Self {
            places: columns
                .iter()
                .map(|&gpu| {
                    (0..analysis.files().len())
                        .map(|file| places_in(gpu, file))
                        .collect()
                })
                .collect(),
            findings: report::findings(analysis, &assessment),
            reported_errors: report::reported_errors(&assessment),
            columns,
            assessment,
        })
    }

    pub fn parts(&self, column: usize, file: usize) -> &[Part] {
        &self.assessment.gpus[self.columns[column]].files[file].parts
    }

    pub fn place(&self, column: usize, at: ImageRef) -> Option<(&Part, usize)> {
        let (part, position) = self.places[column][at.file][at.image]?;
        Some((
            &self.parts(column, at.file)[part as usize],
            position as usize,
        ))
    }

    pub fn file_status(&self, column: usize, file: usize) -> Badge {
        let result = &self.assessment.gpus[self.columns[column]];
        match result.files[file].verdict {
            verdict if result.counted[file] || verdict.works() || verdict == Verdict::None => {
                verdict.into()
            }
            _ => Badge::neutral("not counted"),
        }
    }

    pub fn image_status(&self, column: usize, at: ImageRef) -> Badge {
        let Some((part, position)) = self.place(column, at) else {
            return Badge::BLANK;
        };
        let reason = &part.choice.reasons[position];
        let is_winner = part.choice.winner == Some(position);
        match part.choice.outcome {
            Outcome::Jit if is_winner && *reason == Reason::Chosen => Badge {
                tone: Tone::Slow,
                word: "chosen, JIT",
            },
            _ if is_winner => Badge {
                tone: Badge::of_part(part).tone,
                word: report::short_reason(reason),
            },
            _ => Badge::neutral(report::short_reason(reason)),
        }
    }

    /// Whether the image is in a unit that some GPU needs and cannot load, or may not.
    pub fn is_troubled(&self, at: ImageRef) -> bool {
        let counts = |column: usize| self.assessment.gpus[self.columns[column]].counted[at.file];
        (0..self.columns.len()).any(|column| {
            counts(column)
                && self
                    .place(column, at)
                    .is_some_and(|(part, _)| Badge::of_part(part).tone < Tone::Slow)
        })
    }
}
