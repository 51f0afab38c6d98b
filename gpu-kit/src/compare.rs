//! Sets a driver's answers against the rules.

use std::fmt;

use anyhow::Result;
use fatscope::machine::Machine;

use crate::{Answer, DeviceAnswers, Expected, Got, Stock, expected};

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Agreement {
    Agrees,
    /// The rules make no prediction, so the answer is news.
    Open,
    /// The machine stood in the way, as a full GPU does.
    Unanswered,
    Disagrees,
}

#[derive(Debug)]
pub struct Comparison<'a> {
    pub answer: &'a Answer,
    pub expected: Expected,
    pub agreement: Agreement,
}

/// For each of a device's answers.
pub fn compare<'a>(
    answers: &'a DeviceAnswers,
    machine: &Machine,
    stock: &Stock,
) -> Result<Vec<Comparison<'a>>> {
    let device = answers.device();
    let compare_one = |answer: &'a Answer| {
        let expected = expected(&answer.probe, &device, machine, stock)?;
        Ok(Comparison {
            answer,
            agreement: agreement(&expected, &answer.got),
            expected,
        })
    };
    answers.answers.iter().map(compare_one).collect()
}

fn agreement(expected: &Expected, got: &Got) -> Agreement {
    match (expected, got) {
        // No rule foresees either, so neither is the answer to an open question.
        (_, Got::Crashed | Got::Hung) => Agreement::Disagrees,
        (_, Got::NotTried(_)) => Agreement::Unanswered,
        (Expected::Open(_), _) => Agreement::Open,
        (Expected::Answer(Got::Refused(None)) | Expected::NoKernels, Got::Refused(_)) => {
            Agreement::Agrees
        }
        (Expected::NoKernels, Got::Loaded(found)) if found.is_empty() => Agreement::Agrees,
        (Expected::AtLeast(markers), Got::Loaded(found))
            if markers.iter().all(|it| found.contains(it)) =>
        {
            Agreement::Agrees
        }
        (Expected::Answer(answer), _) if answer == got => Agreement::Agrees,
        _ => Agreement::Disagrees,
    }
}

impl fmt::Display for Comparison<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Answer { probe, got } = self.answer;
        write!(f, "{}", serde_json::json!(probe.code))?;
        for (name, value) in &probe.variables {
            write!(f, " {name}={value:?}")?;
        }
        write!(f, ": predicted {}, got {got}", self.expected)
    }
}
