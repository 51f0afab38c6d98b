//! Maintainers' tasks, run from the repository's root as `cargo xtask <task>`.

mod releases;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Update the table of CUDA releases from NVIDIA's documentation
    Releases(releases::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Releases(args) => releases::run(&args),
    }
}
