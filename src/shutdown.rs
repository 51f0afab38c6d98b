//! Ends the process in good order: no temporary file and no child process is left.

use std::{
    sync::{
        Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

/// A disk or a driver that hangs must not keep the process alive.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
static HOLDS: Mutex<Holds> = Mutex::new(Holds {
    count: 0,
    is_closed: false,
});
static RELEASED: Condvar = Condvar::new();

struct Holds {
    count: usize,
    is_closed: bool,
}

/// Keeps the process from ending. Take it before making what must be cleaned up, and drop it after.
#[derive(Debug)]
pub struct Hold(());

fn holds() -> MutexGuard<'static, Holds> {
    HOLDS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Never returns once [`clean_up`] has, since the process is about to end.
pub fn hold() -> Hold {
    let open = RELEASED.wait_while(holds(), |holds| holds.is_closed);
    open.unwrap_or_else(PoisonError::into_inner).count += 1;
    Hold(())
}

impl Drop for Hold {
    fn drop(&mut self) {
        holds().count -= 1;
        if has_begun() {
            RELEASED.notify_all();
        }
    }
}

/// From then on, every job counts as cancelled.
pub fn has_begun() -> bool {
    HAS_BEGUN.load(Relaxed)
}

/// Cancels every job and waits for the holds to end. All that is left to do then is to exit.
pub fn clean_up() {
    HAS_BEGUN.store(true, Relaxed);
    let waited = RELEASED.wait_timeout_while(holds(), LONGEST_WAIT, |holds| holds.count > 0);
    let (mut holds, _) = waited.unwrap_or_else(PoisonError::into_inner);
    holds.is_closed = true;
}
