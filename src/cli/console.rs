//! Standard output, progress on standard error, and Ctrl+C.

use std::{
    io::{self, BufWriter, IsTerminal, Write},
    sync::{
        Arc, Mutex, Once, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::Duration,
};

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::{arguments::Format, warn};
use crate::{
    progress::Progress,
    report::{terminal::Terminal, waiting_line},
};

const TICK: Duration = Duration::from_millis(200);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
/// The job that has files or a child process to clean up before we may exit.
static CANCELLABLE: Mutex<Option<Arc<Progress>>> = Mutex::new(None);

pub fn was_interrupted() -> bool {
    INTERRUPTED.load(Relaxed)
}

/// Runs a job, with a bar on the terminal if it takes long enough to need one.
pub fn with_progress<T>(label: &'static str, job: impl FnOnce(&Progress) -> T) -> T {
    let progress = Progress::default();
    if io::stderr().is_terminal() {
        show(Some(label), &progress, job)
    } else {
        job(&progress)
    }
}

/// The same, for a job that Ctrl+C must stop in good order. A second Ctrl+C ends it at once.
pub fn with_cancel<T>(label: &'static str, job: impl FnOnce(&Progress) -> T) -> T {
    cancellable(Some(label), job)
}

/// The same, for a job that only waits, and so has no use for a bar.
pub fn with_cancel_and_no_bar<T>(job: impl FnOnce(&Progress) -> T) -> T {
    cancellable(None, job)
}

fn cancellable<T>(label: Option<&'static str>, job: impl FnOnce(&Progress) -> T) -> T {
    static HANDLER: Once = Once::new();
    let current = || CANCELLABLE.lock().unwrap_or_else(PoisonError::into_inner);
    let progress = Arc::new(Progress::default());
    *current() = Some(progress.clone());
    HANDLER.call_once(|| {
        // Without a handler, Ctrl+C still ends the process.
        let _ = ctrlc::set_handler(move || match current().take() {
            Some(progress) => {
                INTERRUPTED.store(true, Relaxed);
                progress.cancel();
            }
            None => std::process::exit(super::Exit::Interrupted as i32),
        });
    });
    let result = show(label, &progress, job);
    *current() = None;
    result
}

/// The bar is drawn only on a terminal. What the job waits for is said in a log too, once.
fn show<T>(
    label: Option<&'static str>,
    progress: &Progress,
    job: impl FnOnce(&Progress) -> T,
) -> T {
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
        job(progress)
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
