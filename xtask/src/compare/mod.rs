//! Holds fatscope's kernels and extracted bytes against cuobjdump's.

mod resources;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use fatscope::{inventory::Kind, report::json::ListedImage};
use sha2::{Digest, Sha256};
use xshell::{Cmd, Shell, cmd};

use crate::{
    cache,
    executable::{self, Fatscope},
    peers,
};

const FATBIN_SECTIONS: [&str; 2] = [".nv_fatbin", "__nv_relfatbin"];
const DIFFERENCES_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// ELF files, archives or fatbins that cuobjdump can read
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    fatscope: executable::Choice,
}

pub fn run(args: Args) -> Result<()> {
    let fatscope = args.fatscope.build()?;
    let mut failed = 0;
    for file in &args.files {
        println!("{}", file.display());
        if let Err(error) = compare(&fatscope, file) {
            println!("  FAILED: {error:#}");
            failed += 1;
        }
    }
    ensure!(
        failed == 0,
        "{failed} of {} files do not agree",
        args.files.len()
    );
    Ok(())
}

fn compare(fatscope: &Fatscope, file: &Path) -> Result<()> {
    let (sh, cuobjdump, file) = (Shell::new()?, peers::cuobjdump()?, file.canonicalize()?);
    let listed = fatscope
        .list(&file, &["--kernels"])?
        .pop()
        .context("no GPU code was found")?;
    let (all, is_bare, mut images) = (
        listed.images.len(),
        listed.format == "bare container",
        listed.images,
    );
    images.retain(|image| (is_bare || is_in_fatbin_section(image)) && is_readable(image));
    ensure!(
        !images.is_empty(),
        "none of its {all} images is one that cuobjdump reads"
    );
    ensure!(
        !images.iter().any(|image| image.obfuscated),
        "obfuscated entries have no bytes to compare"
    );
    if images.len() < all {
        println!(
            "  {} of {all} images are left out: cuobjdump does not read them",
            all - images.len()
        );
    }

    let theirs = resources::parse(&cmd!(sh, "{cuobjdump} -all -res-usage {file}").read()?);
    let kernels = agree(
        images.iter().flat_map(resources::describe).collect(),
        theirs,
    )
    .context("kernels")?;
    println!(
        "  {kernels} kernels agree in name, architecture, registers, stack, shared, local and constant"
    );

    let (ours, ids) = (
        &fatscope.path,
        images.iter().map(|image| format!("--image={}", image.id)),
    );
    let ours = hashes_written(&sh, cmd!(sh, "{ours} extract {file} --out . {ids...}"))?;
    let theirs = hashes_written(&sh, cmd!(sh, "{cuobjdump} -all -xelf all -xptx all {file}"))?;
    println!(
        "  {} extracted files agree in every byte",
        agree(ours, theirs).context("extracted bytes")?
    );
    Ok(())
}

fn is_in_fatbin_section(image: &ListedImage) -> bool {
    image
        .section
        .as_deref()
        .is_some_and(|section| FATBIN_SECTIONS.contains(&section))
}

fn is_readable(image: &ListedImage) -> bool {
    image.container.is_some() && matches!(image.kind, Kind::Cubin | Kind::Ptx)
}

/// Runs a command in an empty folder, and hashes what it leaves there.
fn hashes_written(sh: &Shell, command: Cmd) -> Result<Vec<String>> {
    let scratch = cache::scratch()?;
    let _back = sh.push_dir(scratch.path());
    command.read()?;
    fs::read_dir(scratch.path())?
        .map(|entry| sha256(&entry?.path()))
        .collect()
}

pub fn sha256(path: &Path) -> Result<String> {
    Ok(Sha256::digest(fs::read(path)?)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect())
}

/// The number of items, if both sides have the same ones equally often, in any order.
pub fn agree(ours: Vec<String>, theirs: Vec<String>) -> Result<usize> {
    let mut counts = BTreeMap::<&str, [usize; 2]>::new();
    for (side, items) in [&ours, &theirs].into_iter().enumerate() {
        for item in items {
            counts.entry(item).or_default()[side] += 1;
        }
    }
    counts.retain(|_, [ours, theirs]| ours != theirs);
    let shown = counts.iter().take(DIFFERENCES_SHOWN);
    let shown: String = shown
        .map(|(item, [ours, theirs])| format!("\n    ours {ours}, theirs {theirs}: {item}"))
        .collect();
    ensure!(
        counts.is_empty(),
        "{} differences between our {} and their {}{shown}",
        counts.len(),
        ours.len(),
        theirs.len()
    );
    Ok(ours.len())
}

#[test]
fn order_does_not_matter_but_repeats_do() {
    let words = |text: &str| text.split(' ').map(String::from).collect();
    assert_eq!(agree(words("a b a"), words("a a b")).unwrap(), 3);
    assert!(
        agree(words("a b a"), words("a b b"))
            .unwrap_err()
            .to_string()
            .contains("ours 2, theirs 1: a")
    );
}
