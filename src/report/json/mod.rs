//! The JSON documents of the command line. Scripts depend on these names.

mod check;
mod list;

pub use check::check;
pub use list::list;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::{
    analysis::{Analysis, Column, Comparison, GpuChange, Grid, Row, TrialRecord},
    report::describe::subject_name,
};

const SCHEMA: u32 = 1;

/// A list that is written as it is made: a library's kernels come to hundreds of megabytes.
struct Lazy<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Lazy<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

fn programs(analysis: &Analysis) -> Vec<Value> {
    let programs = analysis.inventory.programs.iter().map(|program| {
        let libraries = program.libraries.iter().map(|(name, found)| json!({"name": name, "found": found.as_ref().map(|path| path.to_string_lossy())}));
        json!({"path": program.path, "cuda_runtime": program.cuda_runtime, "gpu_libraries": Value::from_iter(libraries)})
    });
    programs.collect()
}

fn standing(row: &Row) -> Value {
    let (release, rocm) = match row.oldest {
        Some(Column::Cuda(release)) => (Some(release), None),
        Some(Column::Rocm(rocm)) => (None, Some(rocm)),
        _ => (None, None),
    };
    json!({
        "arch": row.arch,
        "products": row.products,
        "verdict": row.verdict,
        "min_cuda": release.map(|release| release.cuda),
        "min_driver": release.map(|release| release.safe_driver()),
        "min_rocm": rocm,
    })
}

pub fn matrix(grids: &[Grid]) -> Value {
    let rows = grids.iter().flat_map(|grid| {
        grid.rows.iter().map(|row| {
            let cells = grid
                .columns
                .iter()
                .zip(&row.cells)
                .filter(|_| grid.is_relevant)
                .filter_map(|(column, cell)| match column {
                    Column::Cuda(release) => {
                        Some(json!({"cuda": release.cuda, "verdict": (*cell)?}))
                    }
                    Column::Rocm(rocm) => Some(json!({"rocm": rocm, "verdict": (*cell)?})),
                    Column::Newest => None,
                });
            let mut entry = standing(row);
            entry["vendor"] = json!(grid.vendor);
            entry["generation"] = json!(row.generation);
            entry["drivers"] = cells.collect();
            entry
        })
    });
    json!({"schema": SCHEMA, "rows": Value::from_iter(rows)})
}

pub fn load(analysis: Option<&Analysis>, records: &[TrialRecord]) -> Value {
    let trials = records.iter().map(|record| {
        let mut entry = json!(record.trial);
        entry["image"] = json!(
            record
                .subject
                .zip(analysis)
                .map(|(subject, analysis)| subject_name(analysis, subject))
        );
        entry["device"] = json!(record.device);
        entry["predicted"] = json!(record.predicted);
        entry["agrees"] = json!(record.agrees());
        entry["needed"] = json!(record.is_needed);
        entry
    });
    json!({"schema": SCHEMA, "trials": Value::from_iter(trials)})
}

pub fn diff(comparison: &Comparison) -> impl Serialize {
    #[derive(Serialize)]
    struct Diff<Changed> {
        #[serde(flatten)]
        head: Value,
        kernels_changed: Changed,
    }
    let archs = |wanted: fn(&GpuChange) -> bool| {
        Value::from_iter(
            comparison
                .gpus
                .iter()
                .filter(|change| wanted(change))
                .map(|change| change.new.arch.to_string()),
        )
    };
    let gpus = comparison.gpus.iter().map(
        |change| json!({"arch": change.new.arch, "kernels_lost": change.kernels_lost, "old": standing(&change.old), "new": standing(&change.new)}),
    );
    let sizes = comparison
        .sizes
        .iter()
        .map(|(target, [old, new])| json!({"target": target, "old": old, "new": new}));
    let head = json!({
        "schema": SCHEMA,
        "lost": archs(GpuChange::is_lost),
        "gained": archs(GpuChange::is_gained),
        "gpus": Value::from_iter(gpus),
        "kernels_added": comparison.added,
        "kernels_removed": comparison.removed,
        "stored_sizes": Value::from_iter(sizes),
        "incomplete": comparison.is_incomplete,
    });
    let changed = || {
        comparison.changed.iter().map(|change| {
            json!({"name": change.name.mangled(), "demangled": change.name.demangled(), "arch": change.arch, "registers": change.registers, "code_size": change.code_size})
        })
    };
    Diff {
        head,
        kernels_changed: Lazy(changed),
    }
}
