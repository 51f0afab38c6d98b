//! What a long job and whoever waits for it tell each other.

use std::sync::{
    Mutex, MutexGuard, PoisonError,
    atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use crate::shutdown;

/// Work done so far, in any one unit, what holds it up, and a request to stop.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicU64,
    total: AtomicU64,
    cancelled: AtomicBool,
    awaited: Mutex<Vec<&'static str>>,
}

/// A wait, which ends when this is dropped.
#[derive(Debug)]
pub struct Waiting<'a> {
    progress: &'a Progress,
    name: &'static str,
}

/// The job stopped early because it was asked to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;

impl Progress {
    /// Announces more work. The total may grow while the job runs.
    pub fn expect(&self, amount: u64) {
        self.total.fetch_add(amount, Relaxed);
    }

    /// Counts work as done, in the unit of [`Self::expect`].
    pub fn advance(&self, amount: u64) {
        self.done.fetch_add(amount, Relaxed);
    }

    /// The share of the announced work that is done, from 0 to 1.
    pub fn fraction(&self) -> f32 {
        (self.done.load(Relaxed) as f32 / self.total.load(Relaxed).max(1) as f32).min(1.0)
    }

    /// Tells that the job is held up by something outside it.
    pub fn wait_for(&self, name: &'static str) -> Waiting<'_> {
        self.names().push(name);
        Waiting {
            progress: self,
            name,
        }
    }

    /// What the job is held up by now, oldest first.
    pub fn awaited(&self) -> Vec<&'static str> {
        self.names().clone()
    }

    fn names(&self) -> MutexGuard<'_, Vec<&'static str>> {
        self.awaited.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Asks the job to stop at its next check. This cannot be undone.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Whether the job has been asked to stop; it may still be running.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed) || shutdown::has_begun()
    }

    /// Fails once the job has been asked to stop, so that `?` ends it.
    pub fn check(&self) -> Result<(), Cancelled> {
        if self.is_cancelled() {
            Err(Cancelled)
        } else {
            Ok(())
        }
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.progress.names().retain(|name| *name != self.name);
    }
}
