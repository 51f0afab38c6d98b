//! The kit's one command.

use std::{
    env, fs,
    io::{self, IsTerminal},
    path::PathBuf,
    process::ExitCode,
    time::Duration,
};

use anyhow::{Context, Result};
use clap::Parser;
use fatscope::{
    driver::{self, Api, Device, Host, Status},
    progress::Progress,
};
use gpu_kit::{Agreement, Stock};

const DISAGREES: u8 = 1;
const CANNOT_RUN: u8 = 2;
const NO_ANSWER: u8 = 3;

/// Puts fatscope's rules to this computer's GPU drivers, and writes their answers to one file.
///
/// It loads small pieces of code and launches none. The exit status is 0 if every answer is as predicted,
/// 1 if one is not or a driver crashed or hung, 2 if the kit itself failed, and 3 if there was no GPU to ask
/// or a probe got no answer.
#[derive(Parser)]
struct Arguments {
    /// Where to write the answers
    #[arg(long, value_name = "FILE", default_value = "gpu-answers.json")]
    out: PathBuf,
    /// How long the driver may take over one probe
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    timeout: u64,
}

fn main() -> ExitCode {
    if let [_, first, api] = &env::args_os().collect::<Vec<_>>()[..]
        && first == driver::CHILD_ARGUMENT
    {
        return driver::serve(&api.to_string_lossy());
    }
    ExitCode::from(run(Arguments::parse()).unwrap_or_else(|error| {
        eprintln!("gpu-kit: {error:#}");
        CANNOT_RUN
    }))
}

fn run(arguments: Arguments) -> Result<u8> {
    let stock = Stock::read(&env::current_exe()?.with_file_name(Stock::FILE_NAME))?;
    let (host, timeout) = (Host::current(), Duration::from_secs(arguments.timeout));
    eprintln!("Asking the drivers for their devices");
    let detection = host.detect(Api::ALL, Some(timeout), &Progress::default())?;
    for fault in &detection.machine.problems {
        println!("{fault}");
    }
    let broke_down = (detection.unavailable.iter())
        .any(|(_, trial)| matches!(trial.status, Status::Crashed | Status::TimedOut));

    let answers = gpu_kit::ask(&host, &detection, &stock, timeout, show_progress)?;
    let out = arguments.out.display();
    fs::write(&arguments.out, answers.to_json()?).with_context(|| format!("cannot write {out}"))?;

    let mut worst = None;
    for device in &answers.devices {
        let comparisons = gpu_kit::compare(device, &answers.machine, &stock)?;
        let (name, count) = (device.gpu.name.escape_debug(), comparisons.len());
        println!("{name} through {}: {count} probes", device.api);
        println!("{}", gpu_kit::summary(&comparisons));
        worst = worst.max(comparisons.iter().map(|one| one.agreement).max());
    }
    let (words, status) = match worst {
        _ if broke_down => ("A driver crashed or hung as it started", DISAGREES),
        Some(Agreement::Disagrees) => ("A driver disagrees with the rules", DISAGREES),
        Some(Agreement::Unanswered) => ("Some probes got no answer", NO_ANSWER),
        Some(Agreement::Agrees | Agreement::Open) => ("Every prediction held", 0),
        None => ("There is no GPU to ask, so no rule was tested", NO_ANSWER),
    };
    println!("{words}. Please send {out}");
    Ok(status)
}

fn show_progress(device: &Device, done: usize, all: usize) {
    if io::stderr().is_terminal() {
        let end = if done == all { "\n" } else { "" };
        eprint!("\r{}: probe {done} of {all}{end}", device.api);
    }
}
