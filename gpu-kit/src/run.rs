//! One whole run, from finding the devices to its conclusion.

use std::{fs, path::Path, time::Duration};

use anyhow::{Context, Result};
use fatscope::{
    driver::{Api, Device, Host, Status},
    progress::Progress,
};

use crate::{Agreement, Stock, ask::ask, compare, summary::summary};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Conclusion {
    AllHeld,
    Disagrees,
    /// A driver crashed or hung before it had listed its devices.
    BrokeDown,
    SomeUnanswered,
    NoDevice,
}

pub struct Run {
    pub conclusion: Conclusion,
    /// What is wrong with the machine, and how each rule fared on each device.
    pub text: String,
}

/// Writes the answers to `out`. `on_answer` hears how many of a device's probes are done, of how many.
pub fn run(
    host: &Host,
    stock: &Stock,
    timeout: Duration,
    out: &Path,
    on_answer: impl FnMut(&Device, usize, usize),
) -> Result<Run> {
    let detection = host.detect(Api::ALL, Some(timeout), &Progress::default())?;
    let answers = ask(host, &detection, stock, timeout, on_answer)?;
    fs::write(out, answers.to_json()?)
        .with_context(|| format!("cannot write {}", out.display()))?;

    let faults = detection.machine.problems.iter();
    let mut lines: Vec<_> = faults.map(ToString::to_string).collect();
    let mut worst = None;
    for device in &answers.devices {
        let comparisons = compare(device, &answers.machine, stock)?;
        let (name, count) = (device.gpu.name.escape_debug(), comparisons.len());
        lines.push(format!("{name} through {}: {count} probes", device.api));
        lines.push(summary(&comparisons));
        worst = worst.max(comparisons.iter().map(|one| one.agreement).max());
    }
    let broke_down = (detection.unavailable.iter())
        .any(|(_, trial)| matches!(trial.status, Status::Crashed | Status::TimedOut));
    let conclusion = match worst {
        _ if broke_down => Conclusion::BrokeDown,
        Some(Agreement::Disagrees) => Conclusion::Disagrees,
        Some(Agreement::Unanswered) => Conclusion::SomeUnanswered,
        Some(Agreement::Agrees | Agreement::Open) => Conclusion::AllHeld,
        None => Conclusion::NoDevice,
    };
    Ok(Run {
        conclusion,
        text: lines.join("\n"),
    })
}
