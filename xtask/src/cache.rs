//! The ignored folder that holds downloads, and the places in the repository that tasks share.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use tempfile::TempDir;
use xshell::Shell;

pub fn repository() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

pub fn fixture(name: &str) -> PathBuf {
    repository().join("tests/fixtures").join(name)
}

fn root() -> Result<PathBuf> {
    let root = repository().join(".cache/bench");
    fs::create_dir_all(&root)?;
    Ok(root)
}

/// On the cache's disk, since the system's temporary folder may be too small for gigabytes.
pub fn scratch() -> Result<TempDir> {
    Ok(tempfile::Builder::new()
        .prefix("scratch-")
        .tempdir_in(root()?)?)
}

/// A folder of the cache, made on first use by running `fill` in an empty one.
/// It gets its name only afterwards, so a broken download is never mistaken for a whole one.
pub fn folder(name: &str, fill: impl FnOnce(&Shell) -> Result<()>) -> Result<PathBuf> {
    let folder = root()?.join(name);
    if !folder.exists() {
        eprintln!("Preparing {name}");
        let (staged, sh) = (scratch()?, Shell::new()?);
        sh.change_dir(staged.path());
        fill(&sh).with_context(|| format!("cannot prepare {name}"))?;
        fs::create_dir_all(folder.parent().context("the cache has no folder")?)?;
        fs::rename(staged.path(), &folder)?;
    }
    Ok(folder)
}
