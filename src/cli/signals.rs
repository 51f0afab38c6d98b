//! Ctrl+C, SIGTERM and SIGHUP end the process as they would anyway, once it has cleaned up.

use std::{
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
};

use crate::shutdown;

static IS_RECEIVED: AtomicBool = AtomicBool::new(false);

fn clean_up() {
    IS_RECEIVED.store(true, SeqCst);
    shutdown::clean_up();
}

/// After a signal, what a job came to is no answer. This then waits for the signal to end the process.
pub fn give_way() {
    while IS_RECEIVED.load(SeqCst) {
        thread::park();
    }
}

/// Dying of the signal, where an exit status would not, also stops a shell's loop.
#[cfg(unix)]
pub fn listen() -> std::io::Result<()> {
    use signal_hook::{
        consts::{SIGHUP, SIGINT, SIGTERM},
        iterator::Signals,
        low_level::emulate_default_handler,
    };

    let mut signals = Signals::new([0; 0])?;
    let handle = signals.handle();
    // The thread comes first: a handler that nobody listens to would swallow its signal.
    thread::Builder::new()
        .name("signals".into())
        .spawn(move || {
            if let Some(signal) = signals.forever().next() {
                clean_up();
                let _ = emulate_default_handler(signal);
            }
        })?;
    [SIGHUP, SIGINT, SIGTERM]
        .into_iter()
        .filter(|&signal| !is_ignored(signal))
        .try_for_each(|signal| handle.add_signal(signal))
}

/// As SIGHUP is under `nohup`.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeroes are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(windows)]
pub fn listen() -> Result<(), ctrlc::Error> {
    const INTERRUPTED: i32 = 130;
    ctrlc::set_handler(|| {
        clean_up();
        std::process::exit(INTERRUPTED)
    })
}
