//! Notices that the open files have been rebuilt.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use eframe::egui::Context;

use crate::inventory::Stamp;

const INTERVAL: Duration = Duration::from_millis(700);

/// A path, and how it was when it was read; `None` if it was not there.
pub type Watched = (PathBuf, Option<Stamp>);

pub fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().map(|metadata| Stamp::from(&metadata))
}

/// Polls, since change notification misses network shares and a linker's replace-by-rename.
pub struct Watcher(Arc<AtomicBool>);

impl Watcher {
    pub fn start(watched: Vec<Watched>, context: Context) -> Self {
        let changed = Arc::new(AtomicBool::new(false));
        let flag = Arc::downgrade(&changed);
        let watch = move || {
            let mut before = Vec::new();
            while flag.strong_count() > 0 && !watched.is_empty() {
                thread::sleep(INTERVAL);
                let now: Vec<_> = watched.iter().map(|(path, _)| stamp(path)).collect();
                // Wait until the writer has finished, and the file is back.
                let is_settled = now == before && now.iter().any(Option::is_some);
                if is_settled && watched.iter().zip(&now).any(|((_, then), now)| then != now) {
                    flag.upgrade().inspect(|flag| flag.store(true, Relaxed));
                    return context.request_repaint();
                }
                before = now;
            }
        };
        // Without the thread, the user can still reload.
        let _ = thread::Builder::new().name("watcher".into()).spawn(watch);
        Self(changed)
    }

    /// True once.
    pub fn take_change(&self) -> bool {
        self.0.swap(false, Relaxed)
    }
}
