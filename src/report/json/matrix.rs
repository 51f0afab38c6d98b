//! The document of `matrix`.

use schemars::JsonSchema;
use serde::Serialize;

use super::SCHEMA;
use crate::{
    analysis::{Analysis, Column, Grid, Row},
    inventory::{Arch, Platform, Vendor, Version},
    verdict::Verdict,
};

/// What `fatscope matrix --json` prints.
#[derive(Serialize, JsonSchema)]
pub(super) struct MatrixDocument<'a> {
    /// The version of this format. Fields may be added without a change of it.
    schema: u32,
    /// What the files with GPU code are built for. Empty without host code. The rows go by GPU code alone.
    platforms: Vec<Platform>,
    /// Every known architecture of every vendor.
    rows: Vec<MatrixRow<'a>>,
}

/// One architecture against every driver.
#[derive(Serialize, JsonSchema)]
struct MatrixRow<'a> {
    /// What `diff` tells of an architecture too.
    #[serde(flatten)]
    verdict_of_arch: ArchVerdict<'a>,
    /// Who makes these GPUs.
    vendor: Vendor,
    /// Such as `Ampere`, `CDNA` or `xe-hpg`.
    generation: &'a str,
    /// The releases that support the GPU, oldest first. Empty for Intel, and where the files have
    /// no code for the vendor.
    drivers: Vec<DriverVerdict>,
}

/// How the files fare on one architecture.
#[derive(Serialize, JsonSchema)]
pub(super) struct ArchVerdict<'a> {
    /// The GPU's own architecture.
    arch: &'a Arch,
    /// Examples of GPUs that have it. May be empty.
    products: &'a [&'a str],
    /// With the newest driver that supports the GPU.
    verdict: Verdict,
    /// The CUDA version of the oldest driver from which on the files work. Null if there is none,
    /// and for other vendors.
    min_cuda: Option<Version>,
    /// That driver's number on Linux, such as `525.60.13`, or its branch where none was published.
    min_driver: Option<String>,
    /// The oldest ROCm release from which on the files work. Null if there is none, if only the
    /// newest will do, and for other vendors.
    min_rocm: Option<Version>,
}

/// The verdict with one release.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum DriverVerdict {
    /// For an NVIDIA GPU.
    Cuda {
        /// The CUDA version that the driver reports.
        cuda: Version,
        /// With that driver.
        verdict: Verdict,
    },
    /// For an AMD GPU.
    Rocm {
        /// The ROCm release.
        rocm: Version,
        /// With that release.
        verdict: Verdict,
    },
}

impl<'a> From<&'a Row> for ArchVerdict<'a> {
    fn from(row: &'a Row) -> Self {
        let (release, min_rocm) = match row.oldest {
            Some(Column::Cuda(release)) => (Some(release), None),
            Some(Column::Rocm(rocm)) => (None, Some(rocm)),
            _ => (None, None),
        };
        Self {
            arch: &row.arch,
            products: row.products,
            verdict: row.verdict,
            min_cuda: release.map(|release| release.cuda),
            min_driver: release.map(|release| release.safe_driver()),
            min_rocm,
        }
    }
}

/// The rows of all the grids, in one list.
pub fn matrix(analysis: &Analysis, grids: &[Grid]) -> impl Serialize {
    let rows = grids.iter().flat_map(|grid| {
        grid.rows.iter().map(|row| MatrixRow {
            verdict_of_arch: row.into(),
            vendor: grid.vendor,
            generation: row.generation,
            drivers: drivers(grid, row),
        })
    });
    MatrixDocument {
        schema: SCHEMA,
        platforms: analysis.platforms(),
        rows: rows.collect(),
    }
}

fn drivers(grid: &Grid, row: &Row) -> Vec<DriverVerdict> {
    let cells = grid
        .columns
        .iter()
        .zip(&row.cells)
        .filter(|_| grid.is_relevant);
    let verdicts = cells.filter_map(|(&column, &cell)| match (column, cell?) {
        (Column::Cuda(release), verdict) => Some(DriverVerdict::Cuda {
            cuda: release.cuda,
            verdict,
        }),
        (Column::Rocm(rocm), verdict) => Some(DriverVerdict::Rocm { rocm, verdict }),
        (Column::Newest, _) => None,
    });
    verdicts.collect()
}
