//! Redraws the pictures in `screenshots/`.

use std::env;

use anyhow::Result;
use xshell::cmd;

use crate::{executable, packages};

pub fn run() -> Result<()> {
    let library = |name| packages::named(name)?.library();
    let inputs = env::join_paths([
        library("torch-2.6")?,
        library("torch-2.8")?,
        library("vllm")?,
    ])?;
    let sh = executable::repository_shell()?;
    cmd!(
        sh,
        "cargo test --locked --release --test window -- --ignored every_tab"
    )
    .env("SCREENSHOT_INPUTS", inputs)
    .run()?;
    Ok(())
}
