//! An assessment, arranged so that any row can look up its status.

use super::theme::Tone;
use crate::{
    analysis::{Analysis, Assessment, ImageRef},
    inventory::File,
    report::{self, Answer},
    verdict::{Effect, JudgedFile, Outcome, Part, Reason, Standing, Verdict, Waiver},
};

pub struct Judged {
    pub assessment: Assessment,
    pub answers: Vec<Answer>,
    /// Each set of the same GPUs gets a column, which indexes `answers` and the assessment's results.
    pub columns: usize,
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

    pub fn of_part((part, standing): &(Part, Standing)) -> Self {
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
        Self {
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

    pub fn file_status(&self, column: usize, file: usize) -> Badge {
        let judged = self.file(column, file);
        match judged.waiver {
            Some(_) if !judged.verdict.works() => Badge::neutral("not counted"),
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
        let tone = Badge::of_part(judged).tone;
        match standing.outcome {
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
                && self
                    .place(column, at)
                    .is_some_and(|(part, _)| Badge::of_part(part).tone < Tone::Slow)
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
