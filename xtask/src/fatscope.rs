//! The executable under test, and the parts of its JSON that the tasks read.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use serde::{Deserialize, de::DeserializeOwned};
use xshell::{Shell, cmd};

use crate::cache;

#[derive(clap::Args)]
pub struct Choice {
    /// The executable to use [default: a release build, made now]
    #[arg(long, value_name = "PATH")]
    fatscope: Option<PathBuf>,
}

pub struct Fatscope {
    pub path: PathBuf,
}

#[derive(Deserialize)]
pub struct File {
    pub path: String,
    pub format: String,
    pub images: Vec<Image>,
    pub problems: Vec<Problem>,
}

#[derive(Deserialize)]
pub struct Problem {
    pub message: String,
}

#[derive(Deserialize)]
pub struct Image {
    pub id: String,
    pub kind: String,
    pub arch: Option<String>,
    pub container: Option<String>,
    pub section: Option<String>,
    pub obfuscated: bool,
    pub sha256: Option<String>,
    pub kernels: Option<Vec<Kernel>>,
}

#[derive(Deserialize)]
pub struct Kernel {
    pub name: String,
    pub registers: Option<u32>,
    pub stack: Option<u32>,
    pub shared: Option<u32>,
    pub local: Option<u32>,
    pub constant: Option<u32>,
}

/// The answer for one GPU.
#[derive(Deserialize)]
pub struct Answer {
    pub verdict: String,
    pub summary: String,
    pub files: Vec<JudgedFile>,
}

#[derive(Deserialize)]
pub struct JudgedFile {
    pub units: usize,
    pub units_loading: usize,
}

impl Choice {
    pub fn build(self) -> Result<Fatscope> {
        if let Some(path) = self.fatscope {
            let found = path
                .canonicalize()
                .with_context(|| format!("cannot find {}", path.display()));
            return Ok(Fatscope { path: found? });
        }
        let sh = repository_shell()?;
        cmd!(sh, "cargo build --release --locked").run()?;
        let target = env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into());
        Ok(Fatscope {
            path: cache::repository().join(target).join("release/fatscope"),
        })
    }
}

pub fn repository_shell() -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(cache::repository());
    Ok(sh)
}

impl Fatscope {
    pub fn list(&self, path: &Path, options: &[&str]) -> Result<Vec<File>> {
        #[derive(Deserialize)]
        struct List {
            files: Vec<File>,
        }
        Ok(self.json::<List>("list", path, options)?.files)
    }

    pub fn check(&self, path: &Path, gpu: &str) -> Result<Answer> {
        #[derive(Deserialize)]
        struct Check {
            results: Vec<Answer>,
        }
        self.json::<Check>("check", path, &["--gpu", gpu])?
            .results
            .pop()
            .context("no result")
    }

    /// The exit status is not looked at: a negative answer is still an answer.
    fn json<T: DeserializeOwned>(&self, command: &str, path: &Path, options: &[&str]) -> Result<T> {
        let output = Command::new(&self.path)
            .args([command, "--json"])
            .arg(path)
            .args(options)
            .output()?;
        serde_json::from_slice(&output.stdout).with_context(|| {
            format!(
                "fatscope {command} ({}): {}",
                output.status,
                String::from_utf8_lossy(&output.stderr).trim()
            )
        })
    }
}
