//! A process that does not outlive its handle, and the limits on waiting for it.

use std::{
    io,
    process::{Child, Command, ExitStatus},
    thread,
    time::{Duration, Instant},
};

use crate::{
    progress::{Cancelled, Progress},
    shutdown::{self, Hold},
};

/// How often a wait looks up to see whether it should go on.
pub const POLL: Duration = Duration::from_millis(10);

/// How long a process may take to end once it has begun to.
pub const GRACE: Duration = Duration::from_secs(2);

/// Dropping it kills the process, and on Unix whatever that has started.
#[derive(Debug)]
pub struct Process {
    pub child: Child,
    killed: bool,
    _hold: Hold,
}

#[derive(Debug, Clone, Copy)]
pub struct Limits<'a> {
    start: Instant,
    timeout: Duration,
    progress: &'a Progress,
}

impl Process {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        #[cfg(windows)]
        {
            const CREATE_NO_WINDOW: u32 = 0x0800_0000;
            std::os::windows::process::CommandExt::creation_flags(command, CREATE_NO_WINDOW);
        }
        Ok(Self {
            _hold: shutdown::hold(),
            child: command.spawn()?,
            killed: false,
        })
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    /// Waits a bounded time only: a process stuck inside a kernel driver ignores even a kill.
    pub fn wait_briefly(&mut self) -> Option<ExitStatus> {
        let start = Instant::now();
        while self.exit_status().is_none() && start.elapsed() < GRACE {
            thread::sleep(Duration::from_millis(1));
        }
        self.exit_status()
    }

    pub fn kill(&mut self) {
        if std::mem::replace(&mut self.killed, true) {
            return;
        }
        #[cfg(unix)]
        // SAFETY: this only sends a signal, to the group that `spawn` made for this child.
        unsafe {
            libc::killpg(self.child.id().cast_signed(), libc::SIGKILL);
        }
        // An error means that it has ended already.
        let _ = self.child.kill();
        self.wait_briefly();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

impl<'a> Limits<'a> {
    pub fn from_now(timeout: Duration, progress: &'a Progress) -> Self {
        Self {
            start: Instant::now(),
            timeout,
            progress,
        }
    }

    pub fn time_is_up(&self) -> Result<bool, Cancelled> {
        self.progress.check()?;
        Ok(self.start.elapsed() >= self.timeout)
    }
}
