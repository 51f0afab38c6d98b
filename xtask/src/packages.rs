//! The real packages of `packages.toml`, fetched on first use.

use std::{collections::BTreeMap, fs, path::PathBuf};

use anyhow::{Context, Result};
use fatscope::inventory::Kind;
use serde::Deserialize;
use xshell::cmd;

use crate::cache;

/// torch pins its NVIDIA wheels exactly, so this names all the GPU code of the environment.
const ENVIRONMENT: &str = "torch==2.8.0";

/// The same wheels, whatever Python runs pip.
const WHEELS_ONLY: [&str; 3] = ["--quiet", "--only-binary=:all:", "--python-version=3.11"];

/// The head of `packages.toml` explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Package {
    pub name: String,
    pub source: Source,
    pub member: Option<String>,
    pub containers: Option<usize>,
    pub images: Option<BTreeMap<Kind, usize>>,
    #[serde(default)]
    pub loose_cubins: usize,
    pub archs: Option<Vec<String>>,
    #[serde(default)]
    pub verdicts: BTreeMap<String, String>,
    #[serde(default)]
    pub checks: Vec<Check>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    Wheel { pin: String, platform: String },
    Debian(String),
    Fixture(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    NarrowFatbin,
    Llvm,
}

pub fn all() -> Result<Vec<Package>> {
    #[derive(Deserialize)]
    struct File {
        package: Vec<Package>,
    }
    Ok(toml::from_str::<File>(include_str!("../packages.toml"))?.package)
}

pub fn named(name: &str) -> Result<Package> {
    all()?
        .into_iter()
        .find(|package| package.name == name)
        .with_context(|| format!("no package is {name}"))
}

/// A Python environment with torch and its NVIDIA wheels.
pub fn environment() -> Result<PathBuf> {
    cache::folder("environment", |sh| {
        let platforms =
            ["2_28", "2_27"].map(|glibc| format!("--platform=manylinux_{glibc}_x86_64"));
        let install = cmd!(
            sh,
            "python3 -m pip install {WHEELS_ONLY...} {platforms...} --target=."
        );
        Ok(install
            .args(["--platform=manylinux2014_x86_64", ENVIRONMENT])
            .run()?)
    })
}

impl Source {
    /// The package as it is published.
    pub fn download(&self) -> Result<PathBuf> {
        let folder = match self {
            Self::Wheel { pin, platform } => {
                cache::folder(&format!("{pin}/download"), |sh| {
                    Ok(cmd!(sh, "python3 -m pip download {WHEELS_ONLY...} --no-deps --platform={platform} {pin}")
                    .run()?)
                })?
            }
            Self::Debian(pin) => cache::folder(&format!("{pin}/download"), |sh| {
                Ok(cmd!(sh, "apt-get download {pin}").run()?)
            })?,
            Self::Fixture(name) => return Ok(cache::fixture(name)),
        };
        Ok(fs::read_dir(&folder)?
            .next()
            .with_context(|| format!("{} is empty", folder.display()))??
            .path())
    }

    pub fn unpack(&self, member: &str) -> Result<PathBuf> {
        let download = self.download()?;
        let folder = match self {
            Self::Wheel { pin, .. } => cache::folder(&format!("{pin}/unpacked"), |sh| {
                Ok(cmd!(sh, "unzip -q {download} {member}").run()?)
            })?,
            Self::Debian(pin) => cache::folder(&format!("{pin}/unpacked"), |sh| {
                Ok(cmd!(sh, "dpkg-deb --extract {download} .").run()?)
            })?,
            Self::Fixture(_) => return Ok(download),
        };
        Ok(folder.join(member))
    }
}

impl Package {
    /// The member as a file of its own, for tools that open no package.
    pub fn library(&self) -> Result<PathBuf> {
        match &self.member {
            Some(member) => self.source.unpack(member),
            None => self.source.download(),
        }
    }
}

#[test]
fn the_data_file_is_well_formed() {
    assert!(named("torch-2.8").unwrap().member.is_some());
}
