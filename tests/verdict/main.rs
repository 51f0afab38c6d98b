//! The rules, on the recorded cases and on files that each test writes.

#![allow(clippy::unwrap_used)]

mod cases;
mod gpu;
mod machines;
mod properties;
mod roll_up;
#[path = "../support/mod.rs"]
mod support;

use std::{fs, path::PathBuf};

use fatscope::{
    analysis::{Analysis, Assessment, Members},
    machine::{Gpu, Machine},
    progress::Progress,
    verdict::Verdict,
};
use tempfile::TempDir;

/// Files that have been written and opened.
struct Opened {
    analysis: Analysis,
    _folder: TempDir,
}

fn open(files: &[&[u8]]) -> Opened {
    let folder = TempDir::new().unwrap();
    let paths: Vec<PathBuf> = (0..files.len())
        .map(|index| folder.path().join(format!("lib{index}.so")))
        .collect();
    paths
        .iter()
        .zip(files)
        .for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
    Opened {
        analysis: Analysis::open(&paths, Members::Keep, &[], &Progress::default()).unwrap(),
        _folder: folder,
    }
}

fn open_fixture(path: &str) -> Opened {
    open(&[&fs::read(support::fixture(path)).unwrap()])
}

/// Reads words such as `sm_89 cuda=12.4 CUDA_FORCE_PTX_JIT=1`.
fn machine(words: &str) -> Machine {
    let mut machine = Machine::default();
    for word in words.split_whitespace() {
        match word.split_once('=') {
            None => machine.gpus.push(Gpu::parse(word).unwrap()),
            Some(("cuda", version)) => machine.driver_cuda = version.parse().ok(),
            Some(("rocm", version)) => machine.rocm = version.parse().ok(),
            Some(("driver", number)) => machine.set_driver(number).unwrap(),
            Some((name, value)) => _ = machine.env.insert(name.to_owned(), value.to_owned()),
        }
    }
    machine
}

impl Opened {
    fn assess(&self, machine: &Machine) -> Assessment {
        self.analysis
            .assess(machine, false, &Progress::default())
            .unwrap()
    }

    fn verdict(&self, words: &str) -> Verdict {
        self.assess(&machine(words)).verdict
    }

    fn strict_verdict(&self, words: &str) -> Verdict {
        self.analysis
            .assess(&machine(words), true, &Progress::default())
            .unwrap()
            .verdict
    }

    /// The `check` document's entry for the first GPU.
    fn result(&self, machine: &Machine) -> serde_json::Value {
        fatscope::report::json::check(&self.analysis, &self.assess(machine))["results"][0].clone()
    }

    fn group(&self, words: &str) -> serde_json::Value {
        self.result(&machine(words))["files"][0]["groups"][0].clone()
    }

    #[track_caller]
    fn expect(&self, expectations: &[(&str, Verdict)]) {
        for (words, expected) in expectations {
            assert_eq!(self.verdict(words), *expected, "on {words}");
        }
    }
}
