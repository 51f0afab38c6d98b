//! One entry of `cases/packages.json`. `cargo xtask cases` and the replay test score by it alike.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub struct PackageCase {
    pub requirement: String,
    /// `pypi`, `conda-forge` or `debian`.
    #[allow(dead_code, reason = "only the task that downloads needs it")]
    pub source: String,
    pub platform: String,
    #[serde(default)]
    pub with_dependencies: bool,
    pub driver: Option<String>,
    /// For each GPU: `works`, `partial` or `fails`.
    pub truth: BTreeMap<String, String>,
}

impl PackageCase {
    /// Tells it from the others, and is safe as a file's name.
    pub fn name(&self) -> String {
        let requirement = self
            .requirement
            .replace("==", "-")
            .replace(['=', ':', '+'], "-");
        let dependencies = if self.with_dependencies {
            "-installed"
        } else {
            ""
        };
        format!("{requirement}-{}{dependencies}", self.platform)
    }

    /// Among the fixtures.
    pub fn recording(&self) -> String {
        format!("recorded/{}.json.zst", self.name())
    }

    /// What is wrong with a GPU's entry in the document of `check`, if anything.
    pub fn miss(&self, gpu: &str, result: &Value) -> Option<String> {
        let (truth, verdict) = (
            &self.truth[gpu],
            result["verdict"].as_str().unwrap_or_default(),
        );
        let mut findings = result["findings"].as_array().into_iter().flatten();
        let is_right = match (truth.as_str(), verdict) {
            ("works", "runs" | "jit") => true,
            // The compiler is installed apart from such a package.
            ("works", "unknown") => findings.any(|finding| {
                finding["code"] == "compiles-at-run-time" && finding["effect"] == "unknown"
            }),
            _ => truth == verdict,
        };
        (!is_right).then(|| format!("{gpu}: {verdict}, not {truth}: {}", result["summary"]))
    }
}
