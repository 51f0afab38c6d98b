//! Tells the parent where we are, before each step that might be our last.

use std::{ffi::CStr, fs::File, io::Write};

use super::{Result, library::c_string};
use crate::driver::{
    Stage,
    protocol::{self, DriverFacts, Event, Failure},
};

pub struct Journal {
    output: File,
    pub facts: DriverFacts,
}

impl Journal {
    pub fn new(output: File) -> Self {
        let mut journal = Self {
            output,
            facts: DriverFacts::default(),
        };
        // Ends any line that a preloaded library began before the channel was ours.
        journal.write(b"\n");
        journal
    }

    pub fn enter(&mut self, stage: Stage) {
        self.share_facts();
        self.send(&Event::Entering(stage));
    }

    pub fn share_facts(&mut self) {
        self.send(&Event::Learned(self.facts.clone()));
    }

    pub fn finish(&mut self, failure: Option<Failure>) {
        self.share_facts();
        self.send(&Event::Done(failure));
        self.facts = DriverFacts::default();
    }

    pub fn log(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.facts.log += text.trim();
            self.facts.log.push('\n');
        }
    }

    /// Tries every kernel, so that a failure can say how many are affected.
    pub fn resolve(
        &mut self,
        kernels: &[String],
        mut resolve: impl FnMut(&CStr) -> Result<()>,
    ) -> Result<()> {
        self.enter(Stage::Resolve);
        let failures: Vec<_> = kernels
            .iter()
            .filter_map(|name| Some((name, c_string(name).and_then(|name| resolve(&name)).err()?)))
            .collect();
        self.facts.kernels_resolved = kernels.len() - failures.len();
        self.facts.kernels_missing = failures.iter().map(|&(name, _)| name.clone()).collect();
        let others = failures.len().saturating_sub(1);
        let Some((name, mut failure)) = failures.into_iter().next() else {
            return Ok(());
        };
        failure.detail.get_or_insert_with(|| match others {
            0 => format!("kernel {name} did not resolve"),
            _ => format!("kernel {name} and {others} more did not resolve"),
        });
        Err(failure)
    }

    fn send(&mut self, event: &Event) {
        if let Ok(line) = protocol::encode(event) {
            self.write(&line);
        }
    }

    fn write(&mut self, bytes: &[u8]) {
        // This fails only when the parent is gone, and then the request thread ends the process.
        let _ = self.output.write_all(bytes);
    }
}
