//! The platform and library steps, on made-up sites. Each fault has a healthy twin.
//!
//! A library that must be missing on this computer has a version that no release has.

mod compilers;
mod hostile;
mod images;
mod libraries;
mod packages;
mod platform;
mod search;
mod symbols;
mod windows;

use itertools::Itertools;
use serde_json::Value;

use crate::{Opened, machine};

impl Opened {
    fn findings(&self, words: &str) -> Vec<Value> {
        let result = self.result(&machine(words));
        result["findings"].as_array().unwrap().clone()
    }

    /// The effect and code of each kind of finding that counts against the input.
    pub fn alarms(&self, words: &str) -> Vec<String> {
        let findings = self.findings(words);
        let pairs = findings.iter().map(|it| [&it["effect"], &it["code"]]);
        (pairs.map(|pair| pair.map(|it| it.as_str().unwrap())))
            .filter(|[effect, _]| !matches!(*effect, "note" | "jit"))
            .map(|pair| pair.join(" "))
            .sorted()
            .dedup()
            .collect()
    }

    #[track_caller]
    pub fn is_healthy(&self, words: &str) {
        let is_healthy = self.alarms(words).is_empty() && self.verdict(words).works();
        assert!(is_healthy, "{}", told(&self.findings(words)));
    }

    /// The first finding with that effect and code, which must keep the input from passing.
    #[track_caller]
    fn alarm(&self, words: &str, alarm: &str) -> Value {
        let finding = self.finding(words, alarm);
        assert!(!self.verdict(words).works(), "{finding:#}");
        finding
    }

    #[track_caller]
    fn finding(&self, words: &str, effect_and_code: &str) -> Value {
        let (effect, code) = effect_and_code.split_once(' ').unwrap();
        let findings = self.findings(words);
        let found = findings
            .iter()
            .find(|it| it["effect"] == effect && it["code"] == code);
        (found.cloned()).unwrap_or_else(|| panic!("no {effect_and_code} in:\n{}", told(&findings)))
    }

    #[track_caller]
    fn fix(&self, words: &str, kind: &str) -> Value {
        let fixes = self.result(&machine(words))["fixes"].clone();
        let found = fixes
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["kind"] == kind);
        (found.cloned()).unwrap_or_else(|| panic!("no {kind} in {fixes:#}"))
    }
}

fn told(findings: &[Value]) -> String {
    let line = |it: &Value| format!("{} {}: {}", it["effect"], it["code"], it["message"]);
    findings.iter().map(line).join("\n")
}

/// The names of the libraries that a finding is about.
fn names(finding: &Value) -> Vec<&str> {
    let libraries = finding["evidence"]["libraries"].as_array().unwrap().iter();
    libraries.map(|it| it["name"].as_str().unwrap()).collect()
}
