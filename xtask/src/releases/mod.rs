//! Brings `assets/cuda-releases.toml` up to date with NVIDIA's PTX manual and toolkit release notes.

mod data;
mod driver_tables;
mod html;
mod ptx_history;

use std::{fs, path::PathBuf, time::Duration};

use anyhow::{Context, Result};

use data::Releases;

const PTX_MANUAL: &str = "https://docs.nvidia.com/cuda/parallel-thread-execution/index.html";
const RELEASE_NOTES: &str = "https://docs.nvidia.com/cuda/cuda-toolkit-release-notes/index.html";

const MAX_PAGE_BYTES: u64 = 64 << 20;
const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(clap::Args)]
pub struct Args {
    /// The PTX manual: an address, or a saved copy
    #[arg(long, value_name = "PAGE", default_value = PTX_MANUAL)]
    ptx: String,
    /// The toolkit's release notes: an address, or a saved copy. Repeat it to add archived editions
    #[arg(long, value_name = "PAGE", default_value = RELEASE_NOTES)]
    notes: Vec<String>,
    /// The file to rewrite
    #[arg(long, value_name = "FILE", default_value = "assets/cuda-releases.toml")]
    data: PathBuf,
}

/// Writes nothing unless every row of every table was read.
pub fn run(args: &Args) -> Result<()> {
    let file = args.data.display();
    let old = Releases::read(&args.data).with_context(|| format!("cannot read {file}"))?;
    let mut new = old.clone();

    let history = read_page(&args.ptx, ptx_history::read)?;
    for row in history {
        new.add_history(row);
    }
    for page in &args.notes {
        for row in read_page(page, driver_tables::read)? {
            new.add_driver(row)?;
        }
    }
    new.check()?;

    let changes = new.changes_since(&old);
    if changes.is_empty() {
        println!("{file} is up to date");
        return Ok(());
    }
    fs::write(&args.data, new.to_toml()?).with_context(|| format!("cannot write {file}"))?;
    for change in changes {
        println!("- {change}");
    }
    Ok(())
}

fn read_page<T>(source: &str, read: fn(&[html::Table]) -> Result<T>) -> Result<T> {
    let page = fetch(source).and_then(|page| read(&html::tables(&page)));
    page.with_context(|| format!("cannot read {source}"))
}

fn fetch(source: &str) -> Result<String> {
    if !source.contains("://") {
        return Ok(fs::read_to_string(source)?);
    }
    let mut response = ureq::get(source)
        .config()
        .timeout_global(Some(TIMEOUT))
        .build()
        .call()?;
    Ok(response
        .body_mut()
        .with_config()
        .limit(MAX_PAGE_BYTES)
        .read_to_string()?)
}
