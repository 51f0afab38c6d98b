//! Turns a child's answer into a trial with a plain sentence.

use itertools::Itertools;

use super::{
    Api, Stage, Status, Trial,
    exit::how_it_ended,
    link::{Ending, Reply},
    protocol::{Failure, Request},
};
use crate::catalog::{DriverError, Refusal};

/// The message of a success is left to [`shown`].
pub fn trial(api: Api, reply: Reply) -> Trial {
    let Reply {
        stage,
        facts,
        ending,
        elapsed,
    } = reply;
    let driver = format!(
        "The {api} {}",
        if api == Api::Hip { "runtime" } else { "driver" }
    );
    let mut trial = match ending {
        Ending::Succeeded => Trial::new(Status::Loaded, stage, ""),
        Ending::Failed(failure) => failed(api, &driver, stage, failure),
        Ending::Crashed(status) => {
            let how = status
                .map(|status| format!(" ({})", how_it_ended(status)))
                .unwrap_or_default();
            Trial::new(
                Status::Crashed,
                stage,
                format!("{driver} crashed while {stage}{how}"),
            )
        }
        Ending::TimedOut(limit) => {
            let seconds = limit.as_secs_f64();
            let message =
                format!("{driver} timed out after {seconds} s while {stage}, and was stopped");
            Trial::new(Status::TimedOut, stage, message)
        }
    };
    trial.log = facts.log.trim().to_owned();
    trial.seconds = elapsed.as_secs_f64();
    trial.kernels_resolved = facts.kernels_resolved;
    trial.kernels_missing = facts.kernels_missing;
    trial.arch_taken = facts.arch_taken;
    trial.compiled_from = facts.compiled_from;
    trial.launched = facts.launched;
    trial
}

/// Says exactly what a successful trial proved.
pub fn shown(trial: &Trial, request: &Request, device: &str) -> String {
    let Request::Load(job) = request else {
        return format!("The self-test kernel was launched on {device} and gave the right result");
    };
    let code = trial
        .arch_taken
        .as_ref()
        .map(|arch| format!(" as {arch} code"))
        .unwrap_or_default();
    let kernels = match trial.kernels_resolved {
        0 => "no kernels to resolve".to_owned(),
        1 => "1 kernel resolved".to_owned(),
        count => format!("{count} kernels resolved"),
    };
    let launch = match &job.launch {
        Some(launch) if trial.launched => {
            format!(
                "{} was launched and ran to its end, with its results unchecked",
                launch.kernel
            )
        }
        Some(_) => "nothing was run, since launching is for CUDA only".to_owned(),
        None => "nothing was run".to_owned(),
    };
    format!("Loaded on {device}{code}, with {kernels}; {launch}")
}

fn failed(api: Api, driver: &str, stage: Stage, failure: Failure) -> Trial {
    let known = failure
        .code
        .and_then(|code| DriverError::find(api.vendor(), code));
    let name = failure
        .name
        .or_else(|| known.map(|error| error.name.to_owned()));
    // HIP 5 gives the name again in place of a sentence.
    let text = failure.text.filter(|text| Some(text) != name.as_ref());
    let text = text.or_else(|| Some((*known?.texts.first()?).to_owned()));
    let label = failure.code.map(|code| {
        // Level Zero's codes are documented in hexadecimal.
        let number = if api == Api::LevelZero {
            format!("{code:#x}")
        } else {
            code.to_string()
        };
        format!(
            " (error {})",
            [Some(&number), name.as_ref()]
                .into_iter()
                .flatten()
                .join(", ")
        )
    });

    let is_the_machine = failure
        .code
        .is_some_and(|code| Refusal::find(api.argument(), code).is_none());
    let (status, what) = match stage {
        Stage::StartProcess => (
            Status::Unavailable,
            format!("The process for {api} could not be started"),
        ),
        _ if failure.unsupported || stage < Stage::Load => {
            (Status::Unavailable, format!("{driver} is not usable"))
        }
        Stage::Load | Stage::Resolve if is_the_machine => (
            Status::Unavailable,
            format!("{driver} gave an error that says nothing about the code"),
        ),
        _ if is_the_machine => (
            Status::Unavailable,
            "The code loaded, but this machine could not run it".to_owned(),
        ),
        Stage::Launch => (
            Status::Refused,
            "The code loaded, but its launch failed".to_owned(),
        ),
        Stage::CheckResult => (
            Status::Refused,
            "The self-test kernel ran, but failed its check".to_owned(),
        ),
        _ => (Status::Refused, format!("{driver} refused the code")),
    };
    let mut message = [Some(what), failure.detail, text]
        .into_iter()
        .flatten()
        .join(": ")
        + &label.unwrap_or_default();
    // Trouble before the load is worded by detection, which knows more of the machine.
    if let Some(error) = known.filter(|_| is_the_machine && stage >= Stage::Load) {
        message += &format!(". {}. {}", error.cause, error.fix);
    }
    Trial {
        error: failure.code,
        error_name: name,
        ..Trial::new(status, stage, message)
    }
}
