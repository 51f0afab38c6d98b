//! Fetches wheels for any platform, whatever Python runs pip.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

/// The wheel alone, as it is published.
pub const DOWNLOAD: [&str; 2] = ["download", "--no-deps"];
/// With all that it requires.
pub const INSTALL: [&str; 2] = ["install", "--target=."];

/// Wheels for each are tried in turn, since old and new packages have none in common.
const PYTHONS: [&str; 3] = ["3.11", "3.12", "3.8"];

/// Works in the shell's folder. `platform` is such as `linux-aarch64`.
pub fn run(sh: &Shell, verb: [&str; 2], requirement: &str, platform: &str) -> Result<()> {
    let platforms = match platform.strip_prefix("linux-") {
        Some(cpu) => (17..40)
            .rev()
            .map(|glibc| format!("--platform=manylinux_2_{glibc}_{cpu}"))
            .chain([format!("--platform=manylinux2014_{cpu}")])
            .collect(),
        None => vec!["--platform=win_amd64".to_owned()],
    };
    let attempt = |python: &str| {
        let pip = cmd!(
            sh,
            "python3 -m pip {verb...} --quiet --only-binary=:all: --python-version={python}"
        );
        pip.args(&platforms).arg(requirement).quiet().run()
    };
    ensure!(
        PYTHONS.iter().any(|python| attempt(python).is_ok()),
        "pip finds no wheel"
    );
    Ok(())
}
