//! How long a driver may take, and what counts as a sign that it is still at work.

use std::{fs, time::Duration};

use super::Stage;

/// Two limits, of which the first to be reached ends the wait.
#[derive(Debug, Clone, Copy)]
pub struct Patience {
    without_progress: Duration,
    in_all: Duration,
}

/// Follows one request. Times count from its start.
#[derive(Debug)]
pub struct Deadline {
    patience: Patience,
    last_progress: Duration,
    stage: Stage,
    most_open_files: usize,
}

impl Patience {
    /// Eight GPUs without persistence mode can spend 24 s in one call, which need show no progress.
    pub const FOR_DETECTION: Self = Self {
        without_progress: Duration::from_secs(60),
        in_all: Duration::from_secs(300),
    };

    /// A limit that no progress extends.
    pub fn exactly(limit: Duration) -> Self {
        Self {
            without_progress: limit,
            in_all: limit,
        }
    }
}

impl Deadline {
    pub fn new(patience: Patience) -> Self {
        Self {
            patience,
            last_progress: Duration::ZERO,
            stage: Stage::default(),
            most_open_files: 0,
        }
    }

    /// A later stage is progress, and so is one more open file, since each GPU has a device file.
    /// Use of the processor is not: a driver that is stuck often spins.
    pub fn observe(&mut self, now: Duration, stage: Stage, open_files: usize) {
        if stage > self.stage || open_files > self.most_open_files {
            self.last_progress = now;
            self.stage = stage;
            self.most_open_files = self.most_open_files.max(open_files);
        }
    }

    /// When the wait ends, unless there is more progress.
    pub fn due(&self) -> Duration {
        // Whole seconds, because a message quotes the result.
        Duration::from_secs(self.last_progress.as_secs())
            .saturating_add(self.patience.without_progress)
            .min(self.patience.in_all)
    }
}

/// Zero where the system does not tell.
pub fn open_files(process: u32) -> usize {
    if cfg!(target_os = "linux") {
        fs::read_dir(format!("/proc/{process}/fd")).map_or(0, Iterator::count)
    } else {
        0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The second at which the wait ends, after these sights of a second, a stage and open files.
    fn due(patience: Patience, sights: &[(u64, Stage, usize)]) -> u64 {
        let mut deadline = Deadline::new(patience);
        for &(second, stage, files) in sights {
            deadline.observe(Duration::from_secs(second), stage, files);
        }
        deadline.due().as_secs()
    }

    #[test]
    fn only_a_new_stage_or_one_more_file_extends_the_wait() {
        let after = |later| due(Patience::FOR_DETECTION, &[(0, Stage::Initialize, 5), later]);
        assert_eq!(after((50, Stage::Initialize, 5)), 60);
        assert_eq!(after((50, Stage::Initialize, 4)), 60);
        assert_eq!(after((50, Stage::Initialize, 6)), 110);
        assert_eq!(after((50, Stage::ListDevices, 5)), 110);
    }

    #[test]
    fn progress_does_not_move_the_last_limit() {
        let busy = [(9, Stage::Initialize, 5), (290, Stage::Initialize, 6)];
        assert_eq!(due(Patience::FOR_DETECTION, &busy), 300);
        assert_eq!(
            due(Patience::exactly(Duration::from_secs(10)), &busy[..1]),
            10
        );
    }
}
