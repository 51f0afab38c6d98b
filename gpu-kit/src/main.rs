//! The kit's one command.

use std::{
    env,
    io::{self, IsTerminal},
    path::{self, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anyhow::Result;
use clap::Parser;
use fatscope::driver::{self, Device, Host};
use gpu_kit::{Conclusion, Stock};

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
    // A bare root file system may have no /proc to tell where this program is.
    let as_started = || path::absolute(env::args_os().next().unwrap_or_default());
    let program = env::current_exe().or_else(|_| as_started())?;
    let stock = Stock::read(&program.with_file_name(Stock::FILE_NAME))?;
    let (timeout, out) = (Duration::from_secs(arguments.timeout), &arguments.out);
    eprintln!("Asking the drivers, which can take a few minutes");
    let run = gpu_kit::run(&Host::new(&program), &stock, timeout, out, show_progress)?;
    let (words, status) = match run.conclusion {
        Conclusion::AllHeld => ("Every prediction held", 0),
        Conclusion::Disagrees => ("A driver disagrees with the rules", DISAGREES),
        Conclusion::BrokeDown => ("A driver crashed or hung as it started", DISAGREES),
        Conclusion::SomeUnanswered => ("Some probes got no answer", NO_ANSWER),
        Conclusion::NoDevice => ("There is no GPU to ask, so no rule was tested", NO_ANSWER),
    };
    println!(
        "{}\n{words}. The answers are in {}",
        run.text,
        out.display()
    );
    Ok(status)
}

fn show_progress(device: &Device, done: usize, all: usize) {
    if io::stderr().is_terminal() {
        let end = if done == all { "\n" } else { "" };
        eprint!("\r{}: probe {done} of {all}{end}", device.api);
    }
}
