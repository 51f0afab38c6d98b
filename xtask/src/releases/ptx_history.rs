//! The "PTX Release History" table of the PTX manual.

use std::collections::HashSet;

use anyhow::{Context, Result};
use fatscope::inventory::{Sm, Version};

use super::{
    data::Release,
    html::{Table, parse_cell},
};

/// A release and its driver; the earliest rows have only one of the two.
const RELEASE: &str = r"CUDA (\d+\.\d+), driver r(\d+)|CUDA [12]\.\d|driver r190";
const TARGET: &str = r"\d{2,3}[a-z]?";

/// The releases that name their driver branch, each with the targets that it was the first to list.
pub fn read(tables: &[Table]) -> Result<Vec<Release>> {
    let columns = |table: &Table| {
        Some([
            table.column("PTX ISA Version")?,
            table.column("CUDA Release")?,
            table.column("Supported Targets")?,
        ])
    };
    let (table, [isa, release, targets]) = tables
        .iter()
        .find_map(|table| Some((table, columns(table)?)))
        .context("no table has the columns PTX ISA Version, CUDA Release and Supported Targets")?;

    let rows = table.read_rows(|row| {
        let ptx_isa: Version =
            parse_cell(&row[isa], r"PTX ISA (\d+\.\d+)", "PTX ISA 8.8")?[1].parse()?;
        let release = parse_cell(&row[release], RELEASE, "CUDA 12.9, driver r575")?;
        let named = match (release.get(1), release.get(2)) {
            (Some(cuda), Some(branch)) => Some((cuda.as_str().parse()?, branch.as_str().parse()?)),
            _ => None,
        };
        Ok((ptx_isa, named, expand_targets(&row[targets])?))
    })?;

    // Only additions can be derived: the table never drops sm_10, and one row loses sm_100a to a typo.
    let mut seen = HashSet::new();
    let releases = rows
        .into_iter()
        .filter_map(|(ptx_isa, named, mut targets)| {
            targets.retain(|target| seen.insert(*target));
            let (cuda, branch) = named?;
            Some(Release {
                cuda,
                ptx_isa,
                branch,
                linux: None,
                windows: None,
                targets,
            })
        });
    Ok(releases.collect())
}

/// Turns `sm_{90,90a}, sm_100` into its three targets.
fn expand_targets(cell: &str) -> Result<Vec<Sm>> {
    let cell = cell.replace(' ', "");
    let group = format!(r"sm_(?:{TARGET}|\{{{TARGET}(?:,{TARGET})*\}})");
    parse_cell(&cell, &format!("(?:{group},?)+"), "sm_{90,90a},sm_100")?;
    let numbers = cell.replace("sm_", ",");
    Ok(numbers
        .split([',', '{', '}'])
        .filter(|n| !n.is_empty())
        .map(str::parse)
        .collect::<Result<_, _>>()?)
}
