//! The tables of the toolkit's release notes that pair each release with a driver.

use anyhow::{Result, ensure};
use fatscope::inventory::Version;

use super::html::{Table, parse_cell};

/// `CUDA 12.9 GA`, `CUDA 11.4.0 GA`, `CUDA 12.9 Update 1`, `CUDA 10.2.89`, `CUDA 9.2 (9.2.88)`.
const LABEL: &str = r"CUDA (\d+\.\d+)(?:\.\d+)?(?: (GA|RC|Update \d+))?(?: \(.*\))?";

pub struct DriverRow {
    pub cuda: Version,
    pub branch: Option<u16>,
    pub linux: Option<String>,
    pub windows: Option<String>,
}

/// For each version, the drivers of its first general release.
pub fn read(tables: &[Table]) -> Result<Vec<DriverRow>> {
    let mut rows = Vec::new();
    // The minimum drivers for minor version compatibility have Linux and Windows columns too.
    for table in tables
        .iter()
        .filter(|table| table.column("Compatibility").is_none())
    {
        let Some(label) = table.column("CUDA Toolkit") else {
            continue;
        };
        let (branch, linux) = (table.column("Driver Branch"), table.column("Linux"));
        if branch.is_none() && linux.is_none() {
            ensure!(
                table.column("Driver").is_none(),
                "a table of drivers has columns that are new to this tool"
            );
            continue;
        }
        let windows = table.column("Windows");
        let releases = table.read_rows(|row| {
            let label = parse_cell(&row[label], LABEL, "CUDA 12.9 Update 1")?;
            let is_candidate = label
                .get(2)
                .is_some_and(|stage| stage.as_str().eq_ignore_ascii_case("RC"));
            let driver = |column: Option<usize>| {
                column.map_or(Ok(None), |column| driver_number(&row[column]))
            };
            let row = DriverRow {
                cuda: label[1].parse()?,
                branch: branch
                    .map(|column| branch_number(&row[column]))
                    .transpose()?,
                linux: driver(linux)?,
                windows: driver(windows)?,
            };
            Ok((!is_candidate).then_some(row))
        })?;
        rows.extend(first_of_each_version(
            releases.into_iter().flatten().collect(),
        ));
    }
    ensure!(
        !rows.is_empty(),
        "no table pairs a CUDA Toolkit with a driver branch or a Linux driver"
    );
    Ok(rows)
}

/// An update never needs an older driver, so the lowest numbers are the first release's.
fn first_of_each_version(mut rows: Vec<DriverRow>) -> Vec<DriverRow> {
    let numbers = |driver: &Option<String>| -> Vec<u32> {
        driver
            .iter()
            .flat_map(|driver| driver.split('.'))
            .filter_map(|part| part.parse().ok())
            .collect()
    };
    rows.sort_by_key(|row| (row.cuda, numbers(&row.linux), numbers(&row.windows)));
    rows.dedup_by_key(|row| row.cuda);
    rows
}

fn branch_number(cell: &str) -> Result<u16> {
    Ok(parse_cell(cell, r"R(\d+)", "R580")?[1].parse()?)
}

fn driver_number(cell: &str) -> Result<Option<String>> {
    let number = parse_cell(
        cell,
        r"(?:>=|≥) ?(\d{3,4}(?:\.\d+){1,2})\**|N/A",
        ">=575.51.03",
    )?;
    Ok(number.get(1).map(|number| number.as_str().to_owned()))
}
