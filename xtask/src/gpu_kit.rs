//! Makes the folder that puts the rules to a real driver.

use std::{env, path::PathBuf};

use anyhow::Result;
use gpu_kit::Stock;
use xshell::cmd;

use crate::{cache, executable};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write the kit to
    #[arg(long, value_name = "DIR", default_value = "target/gpu-kit")]
    out: PathBuf,
}

pub fn run(args: Args) -> Result<()> {
    let sh = executable::repository_shell()?;
    cmd!(sh, "cargo build --release --locked --package gpu-kit").run()?;
    let out = std::path::absolute(args.out)?;
    sh.create_dir(&out)?;
    let program = format!("gpu-kit{}", env::consts::EXE_SUFFIX);
    sh.copy_file(executable::released(&program), &out)?;
    sh.copy_file("gpu-kit/README.md", &out)?;
    sh.copy_file("LICENSE", &out)?;
    Stock::from_fixtures(&cache::fixture(""))?.write(&out.join(Stock::FILE_NAME))?;
    println!(
        "The kit is {}: copy it anywhere, and run {program}",
        out.display()
    );
    Ok(())
}
