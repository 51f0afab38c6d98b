//! Standard output, and progress on standard error.

use std::{
    io::{self, BufWriter, IsTerminal, Write},
    sync::mpsc,
    thread,
    time::Duration,
};

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::{arguments::Format, signals, warn};
use crate::{
    progress::Progress,
    report::{terminal::Terminal, waiting_line},
};

const TICK: Duration = Duration::from_millis(200);

/// Runs a job, with a bar on the terminal if it takes long enough to need one.
pub fn with_progress<T>(label: &'static str, job: impl FnOnce(&Progress) -> T) -> T {
    match io::stderr().is_terminal() {
        true => with_waits(Some(label), job),
        false => run(&Progress::default(), job),
    }
}

fn run<T>(progress: &Progress, job: impl FnOnce(&Progress) -> T) -> T {
    let result = job(progress);
    signals::give_way();
    result
}

/// For a job that may wait for a driver. That is said in a log too, once; the bar is drawn only
/// on a terminal, and only with a label.
pub fn with_waits<T>(label: Option<&'static str>, job: impl FnOnce(&Progress) -> T) -> T {
    let progress = &Progress::default();
    thread::scope(|scope| {
        let (_running, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            let bar = label.map_or_else(ProgressBar::hidden, |label| {
                let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%")
                    .unwrap_or_else(|_| ProgressStyle::default_bar());
                ProgressBar::new(1000).with_style(style).with_message(label)
            });
            let mut told = Vec::new();
            while finished.recv_timeout(TICK) == Err(mpsc::RecvTimeoutError::Timeout) {
                bar.set_position((progress.fraction() * 1000.0) as u64);
                let mut untold = progress.awaited();
                untold.retain(|name| !told.contains(name));
                if let Some(line) = waiting_line(&untold) {
                    bar.suspend(|| warn(&format!("{line} (Ctrl+C stops)")));
                    told.extend(untold);
                }
            }
            bar.finish_and_clear();
        });
        run(progress, job)
    })
}

/// A reader that has seen enough, such as `head`, is no error.
pub fn print(
    write: impl FnOnce(&mut BufWriter<io::StdoutLock>) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(256 << 10, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

pub fn print_text(write: impl FnOnce(&mut Terminal) -> io::Result<()>) -> io::Result<()> {
    // On Windows this also switches the console's escape codes on.
    let colour = anstream::AutoStream::auto(io::stdout()).current_choice()
        == anstream::ColorChoice::AlwaysAnsi;
    print(|out| write(&mut Terminal { out, colour }))
}

impl Format {
    pub fn print<J: Serialize>(
        self,
        json: impl FnOnce() -> J,
        text: impl FnOnce(&mut Terminal) -> io::Result<()>,
    ) -> io::Result<()> {
        if !self.json {
            return print_text(text);
        }
        print(|out| {
            match io::stdout().is_terminal() {
                true => serde_json::to_writer_pretty(&mut *out, &json())?,
                false => serde_json::to_writer(&mut *out, &json())?,
            }
            writeln!(out)
        })
    }
}
