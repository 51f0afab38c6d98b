//! The command line.

mod arguments;
mod commands;
mod console;
mod load;
mod machine;

use std::{io, process::ExitCode};

use clap::Parser;

use self::arguments::Arguments;
use crate::{machine::saved::Store, progress::Cancelled, report::printable, ui, verdict::Verdict};

/// Scripts depend on these numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    Success = 0,
    Negative = 1,
    BadInput = 2,
    NoAnswer = 3,
    Interrupted = 130,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("{0}")]
    Input(String),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
    #[error("interrupted")]
    Interrupted(#[from] Cancelled),
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::Input(message)
    }
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Runs | Verdict::Jit => Self::Success,
            Verdict::Partial | Verdict::Fails => Self::Negative,
            Verdict::Unknown | Verdict::None => Self::NoAnswer,
        }
    }
}

pub fn run() -> ExitCode {
    let arguments = Arguments::parse();
    let result = match arguments.command {
        Some(command) => commands::run(command),
        None => open_window(arguments.window),
    };
    let exit = result.unwrap_or_else(|error| {
        warn(&error.to_string());
        if console::was_interrupted() { Exit::Interrupted } else { Exit::BadInput }
    });
    ExitCode::from(exit as u8)
}

fn open_window(window: arguments::Window) -> Result<Exit, Error> {
    // A mistyped command would otherwise open an empty window.
    if let Some(missing) = window.paths.iter().find(|path| !path.exists()) {
        return Err(
            format!("{} is neither a file nor a command; see fatscope --help", missing.display()).into()
        );
    }
    let machine = window.machine.is_given().then(|| window.machine.resolve()).transpose()?;
    ui::run(ui::Start {
        paths: window.paths,
        machine,
        store: Store::in_config_dir(),
        renderer: window.renderer,
    })?;
    Ok(Exit::Success)
}

/// Unlike `eprintln!`, this does not panic when nobody is listening.
fn warn(message: &str) {
    let _ = io::Write::write_all(&mut io::stderr(), format!("fatscope: {}\n", printable(message)).as_bytes());
}
