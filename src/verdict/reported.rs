//! How the errors in a machine's description stand to the findings.

use super::{Effect, Evidence, Finding, Judgement, Verdict};
use crate::{
    catalog::{Blame, DriverError},
    machine::Machine,
};

/// Where no image fits and the rules cannot tell the error, drivers have given each of these.
const ERRORS_OF_NO_IMAGE: [i32; 3] = [200, 209, 218];

/// An error that a pasted text mentions.
#[derive(Debug, Clone, Copy)]
pub struct ReportedError {
    /// The error.
    pub error: &'static DriverError,
    /// What the input has to do with it.
    pub bearing: Bearing,
}

/// What the input has to do with a reported error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bearing {
    /// A finding leads to this very error.
    Predicted,
    /// No input causes it.
    OfTheMachine,
    /// The input works, so something else failed.
    Unexplained,
    /// The input fails in another way.
    Different,
    /// There is no verdict to set it beside.
    Unjudged,
}

impl ReportedError {
    /// For each error in the description, given the machine's verdict and its GPUs' judgements.
    pub(crate) fn all(machine: &Machine, verdict: Verdict, judgements: &[Judgement]) -> Vec<Self> {
        let findings = || judgements.iter().flat_map(|judgement| judgement.findings());
        let bearing = |error: &DriverError| match verdict {
            _ if findings().any(|finding| predicts(finding, error)) => Bearing::Predicted,
            _ if matches!(
                error.blame,
                Blame::Machine | Blame::JitCompiler | Blame::Process
            ) =>
            {
                Bearing::OfTheMachine
            }
            Verdict::Runs | Verdict::Jit => Bearing::Unexplained,
            Verdict::Fails | Verdict::Partial => Bearing::Different,
            Verdict::Unknown | Verdict::None => Bearing::Unjudged,
        };
        machine
            .errors()
            .map(|error| Self {
                error,
                bearing: bearing(error),
            })
            .collect()
    }
}

fn predicts(finding: &Finding, error: &DriverError) -> bool {
    if finding.waiver.is_some() || finding.effect > Effect::Partial {
        return false;
    }
    match (&finding.evidence, finding.error) {
        // This is the report itself.
        (Evidence::MachineError { .. }, _) => false,
        (Evidence::NoImage(_), _) if error.blame == Blame::EarlierLoad => true,
        (_, Some(predicted)) => predicted.code == error.code,
        (Evidence::NoImage(_), None) => ERRORS_OF_NO_IMAGE.contains(&error.code),
        (_, None) => false,
    }
}
