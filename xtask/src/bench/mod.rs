//! Times fatscope beside its peers, and prints one Markdown table.

mod jobs;
mod measure;

use std::{collections::HashMap, thread, time::Duration};

use anyhow::{Result, ensure};
use bytesize::ByteSize;
use xshell::cmd;

use crate::{cache, executable, packages};
use measure::{Measurement, Work};

const HEAD: &str = "| Job | Input | Time | Memory | Compared with | Its time | Its memory | Ratio | Runs |\n\
                    |---|---|--:|--:|---|--:|--:|---|--:|";

const WINDOW: &str = "window";

#[derive(clap::Args)]
pub struct Args {
    /// Only the rows whose job, input or peer contains this; "window" for the window alone
    #[arg(default_value = "", hide_default_value = true)]
    filter: String,
    /// Repeat each command until it has had this long, up to 11 times
    #[arg(long, default_value_t = 2)]
    seconds: u64,
    #[command(flatten)]
    fatscope: executable::Choice,
}

pub fn run(args: Args) -> Result<()> {
    let (filter, budget) = (
        args.filter.to_lowercase(),
        Duration::from_secs(args.seconds),
    );
    let mut jobs = jobs::all(args.fatscope.build()?.path);
    jobs.retain(|job| {
        format!("{} {} {}", job.name, job.input, job.against)
            .to_lowercase()
            .contains(&filter)
    });
    ensure!(
        !jobs.is_empty() || WINDOW.contains(&filter),
        "no row contains {filter:?}"
    );

    // Downloads come first, so that they neither interrupt the table nor disturb a timing.
    let prepared = jobs
        .iter()
        .map(|job| (job.prepare)())
        .collect::<Result<Vec<_>>>()?;

    // A command that is in several rows is measured once.
    let mut known = HashMap::<Work, Measurement>::new();
    let mut measure = |work: Work| -> Result<Measurement> {
        let measured = known
            .get(&work)
            .map_or_else(|| work.measure(budget), |&measured| Ok(measured))?;
        known.insert(work, measured);
        Ok(measured)
    };
    if !jobs.is_empty() {
        let cores = thread::available_parallelism()?;
        println!(
            "Median wall time and sampled peak anonymous memory, with a warm cache and {cores} cores.\n\n{HEAD}"
        );
    }
    for (job, (ours, other)) in jobs.iter().zip(prepared) {
        println!(
            "{}",
            row(job, measure(ours)?, other.map(&mut measure).transpose()?)
        );
    }

    if WINDOW.contains(&filter) && cache::repository().join("benches/window.rs").exists() {
        let (library, environment) = (
            packages::named("cufft")?.library()?,
            packages::environment()?,
        );
        let sh = executable::repository_shell()?;
        println!();
        cmd!(
            sh,
            "cargo bench --locked --bench window -- {library} {environment}"
        )
        .run()?;
    }
    Ok(())
}

fn row(job: &jobs::Job, ours: Measurement, other: Option<Measurement>) -> String {
    let rest = match other {
        None => format!("| | | | {}", ours.runs),
        Some(other) => {
            let time = ours.median.div_duration_f64(other.median);
            let ratio = if job.is_against_peer {
                format!("**{:.1}x** as fast", 1.0 / time)
            } else {
                format!(
                    "{time:.1}x time, {:.1}x memory",
                    ours.peak_bytes as f64 / other.peak_bytes as f64
                )
            };
            format!(
                "{} | {} | {ratio} | {}, {}",
                job.against,
                cells(other),
                ours.runs,
                other.runs
            )
        }
    };
    format!(
        "| {} | {} | {} | {rest} |",
        job.name,
        job.input,
        cells(ours)
    )
}

fn cells(measured: Measurement) -> String {
    let memory = ByteSize(measured.peak_bytes).display().si();
    match measured.median.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:.2} s | {memory}"),
        seconds => format!("{:.1} ms | {memory}", seconds * 1e3),
    }
}
