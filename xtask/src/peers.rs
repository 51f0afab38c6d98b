//! The tools that we measure ourselves against, pinned and fetched on first use.

use std::path::PathBuf;

use anyhow::Result;
use xshell::cmd;

use crate::{cache, packages::Source};

const CUOBJDUMP: &str = "nvidia-cuda-cuobjdump==13.5.76";
const CUBLOATY: &str = "cubloaty==0.2.0b1";
const LLVM: &str = "llvm-tools=21";

pub fn cuobjdump() -> Result<PathBuf> {
    let wheel = Source::Wheel {
        pin: CUOBJDUMP.into(),
        platform: "manylinux2014_x86_64".into(),
    };
    wheel.unpack("nvidia/cu13/bin/cuobjdump")
}

/// The launcher, and the folder that `PYTHONPATH` must name.
pub fn cubloaty() -> Result<(PathBuf, PathBuf)> {
    let folder = cache::folder(CUBLOATY, |sh| {
        Ok(cmd!(sh, "python3 -m pip install --quiet --target=. {CUBLOATY}").run()?)
    })?;
    Ok((folder.join("bin/cubloaty"), folder))
}

pub fn llvm(tool: &str) -> Result<PathBuf> {
    let folder = cache::folder(LLVM, |sh| {
        let install = cache::repository().join(".ci/conda-forge");
        let prefix = sh.current_dir().join("prefix");
        Ok(cmd!(sh, "{install} {prefix} --quiet {LLVM}").run()?)
    })?;
    Ok(folder.join("prefix/bin").join(tool))
}
