//! The data file. A refresh adds to it and corrects it, but takes nothing away.

use std::{collections::BTreeMap, fmt, fs, path::Path};

use anyhow::{Context, Result, ensure};
use fatscope::inventory::{Sm, Version};
use serde::{Deserialize, Serialize};

use super::driver_tables::DriverRow;

const HEADING: &str = "# CUDA releases, oldest first. `targets` lists what each one added.\n\
                       # `cargo xtask releases` rewrites this file, and keeps what NVIDIA's pages do not give.\n\n";

/// A row of the file, which the library's build turns into a constant `catalog::Release`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Release {
    pub cuda: Version,
    pub ptx_isa: Version,
    pub branch: u16,
    pub linux: Option<String>,
    pub windows: Option<String>,
    pub targets: Vec<Sm>,
}

#[derive(Serialize, Deserialize)]
struct File {
    row: Vec<Release>,
}

#[derive(Clone)]
pub struct Releases(BTreeMap<Version, Release>);

impl Releases {
    pub fn read(path: &Path) -> Result<Self> {
        let file: File = toml::from_str(&fs::read_to_string(path)?)?;
        Ok(Self(
            file.row
                .into_iter()
                .map(|release| (release.cuda, release))
                .collect(),
        ))
    }

    pub fn to_toml(&self) -> Result<String> {
        Ok(HEADING.to_owned()
            + &toml::to_string(&File {
                row: self.0.values().cloned().collect(),
            })?)
    }

    pub fn add_history(&mut self, row: Release) {
        // A target stays with the release that we first knew it in, should the page lose its early rows.
        let earlier: Vec<_> = self
            .0
            .range(..=row.cuda)
            .flat_map(|(_, old)| &old.targets)
            .collect();
        let added: Vec<_> = row
            .targets
            .iter()
            .filter(|target| !earlier.contains(target))
            .copied()
            .collect();
        for (_, later) in self.0.range_mut(row.cuda..) {
            later.targets.retain(|target| !added.contains(target));
        }
        let release = self.0.entry(row.cuda).or_insert(Release {
            targets: Vec::new(),
            ..row
        });
        (release.ptx_isa, release.branch) = (row.ptx_isa, row.branch);
        release.targets.extend(added);
    }

    pub fn add_driver(&mut self, row: DriverRow) -> Result<()> {
        let cuda = row.cuda;
        let release = self.0.get_mut(&cuda);
        let release = release
            .with_context(|| format!("the notes list CUDA {cuda}, but the PTX manual does not"))?;
        if let Some(branch) = row.branch {
            let ours = release.branch;
            ensure!(
                branch == ours,
                "CUDA {cuda} has branch R{branch} in the notes, but R{ours} in the PTX manual"
            );
        }
        release.linux = row.linux.or(release.linux.take());
        release.windows = row.windows.or(release.windows.take());
        Ok(())
    }

    /// fatscope looks releases up by branch and by PTX version, so both must rise with CUDA's.
    pub fn check(&self) -> Result<()> {
        for (a, b) in self.0.values().zip(self.0.values().skip(1)) {
            ensure!(
                a.branch < b.branch && a.ptx_isa <= b.ptx_isa,
                "the branch or PTX version does not rise from {a} to {b}"
            );
        }
        Ok(())
    }

    pub fn changes_since(&self, old: &Self) -> Vec<String> {
        let change = |release: &Release| match old.0.get(&release.cuda) {
            None => Some(format!("Added {release}")),
            Some(old) => (old != release).then(|| format!("Changed {old} to {release}")),
        };
        self.0.values().filter_map(change).collect()
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "CUDA {} (PTX {}, R{}",
            self.cuda, self.ptx_isa, self.branch
        )?;
        for driver in self.linux.iter().chain(&self.windows) {
            write!(f, ", {driver}")?;
        }
        for target in &self.targets {
            write!(f, ", {target}")?;
        }
        f.write_str(")")
    }
}
