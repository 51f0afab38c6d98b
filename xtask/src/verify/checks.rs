//! The checks of `verify`. Each returns what it saw.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Debug,
    fs,
};

use anyhow::{Context, Result, bail, ensure};
use fatscope::inventory::{Kind, Sm};
use xshell::{Shell, cmd};

use crate::{
    cache,
    compare::{agree, sha256},
    executable::Fatscope,
    generated,
    packages::{self, Package, Source},
    peers,
};

const NARROW: generated::Cubins = &[
    (Sm::plain(75), "cu135_sm75.cubin"),
    (Sm::plain(80), "cu135_sm80_debug.cubin"),
];

fn expect<T: PartialEq + Debug>(what: &str, found: &T, expected: Option<&T>) -> Result<()> {
    match expected {
        Some(expected) if expected != found => {
            bail!("{what}: expected {expected:?}, found {found:?}")
        }
        _ => Ok(()),
    }
}

/// Opens the package as it is published.
pub fn contents(fatscope: &Fatscope, package: &Package) -> Result<String> {
    let files = fatscope.list(&package.source.download()?, &[])?;
    for file in &files {
        if let Some(problem) = file.problems.first() {
            bail!("{}: {}", file.path, problem.message);
        }
    }

    let (mut containers, mut kinds, mut loose, mut archs) =
        (BTreeSet::new(), BTreeMap::new(), 0, Vec::new());
    let member = package.member.as_deref().unwrap_or_default();
    for file in files.iter().filter(|file| file.path.ends_with(member)) {
        for image in &file.images {
            archs.extend(image.arch.clone());
            if image.container.is_none() && image.kind == Kind::Cubin {
                loose += 1;
                continue;
            }
            containers.extend(
                image
                    .container
                    .iter()
                    .map(|container| (&file.path, container)),
            );
            *kinds.entry(image.kind).or_insert(0) += 1;
        }
    }
    ensure!(!kinds.is_empty(), "no GPU code was found");
    expect("containers", &containers.len(), package.containers.as_ref())?;
    expect("images", &kinds, package.images.as_ref())?;
    expect("loose cubins", &loose, Some(&package.loose_cubins))?;
    expect("targets", &archs, package.archs.as_ref())?;
    let kinds: String = kinds
        .iter()
        .map(|(kind, count)| format!("{count} {kind}, "))
        .collect();
    Ok(format!(
        "{} containers, {kinds}{loose} loose cubins, no problem",
        containers.len()
    ))
}

pub fn verdict(
    fatscope: &Fatscope,
    package: &Package,
    gpu: &str,
    expected: &str,
) -> Result<String> {
    // A wheel holds other libraries too, and would be inflated again for each GPU.
    let is_wheel = matches!(package.source, Source::Wheel { .. });
    let answer = fatscope.check(
        &if is_wheel {
            package.library()?
        } else {
            package.source.download()?
        },
        gpu,
    )?;
    let [file] = &answer.files[..] else {
        bail!("expected one file, found {}", answer.files.len())
    };

    let usual = if answer.verdict == "fails" {
        0
    } else {
        file.units
    };
    let found = match file.units_loading {
        loading if loading == usual => answer.verdict,
        loading => format!("{} {loading}", answer.verdict),
    };
    ensure!(
        found == expected,
        "expected {expected}, found {found} (of {}): {}",
        file.units,
        answer.summary
    );
    Ok(found)
}

/// The slip of one source file built for too few GPUs must not drown among hundreds of good ones.
pub fn narrow_fatbin(fatscope: &Fatscope, package: &Package) -> Result<String> {
    let (scratch, sh) = (cache::scratch()?, Shell::new()?);
    sh.change_dir(scratch.path());
    sh.write_file("narrow.fatbin", generated::fatbins(NARROW, 0..1)?)?;
    let (objcopy, library) = (peers::llvm("llvm-objcopy")?, package.library()?);
    cmd!(
        sh,
        "{objcopy} --add-section .nv_fatbin=narrow.fatbin {library} narrowed.so"
    )
    .quiet()
    .run()?;

    let answer = fatscope.check(&scratch.path().join("narrowed.so"), "sm_90")?;
    ensure!(
        answer.verdict == "partial",
        "expected partial: {}",
        answer.summary
    );
    Ok(answer.summary)
}

pub fn agrees_with_llvm(fatscope: &Fatscope, package: &Package) -> Result<String> {
    let (scratch, sh) = (cache::scratch()?, Shell::new()?);
    sh.change_dir(scratch.path());
    // llvm-objdump writes each entry beside its input, as library.BUNDLE.TRIPLE--TARGET.
    let (objdump, library) = (peers::llvm("llvm-objdump")?, package.library()?);
    cmd!(sh, "ln -s {library} library").quiet().run()?;
    cmd!(sh, "{objdump} --offloading library").read()?;

    let mut theirs = Vec::new();
    for entry in fs::read_dir(scratch.path())? {
        let entry = entry?;
        if let Some((_, target)) = entry.file_name().to_string_lossy().split_once("amdhsa--") {
            theirs.push(format!("{target} {}", sha256(&entry.path())?));
        }
    }
    let file = fatscope
        .list(&library, &["--hash"])?
        .pop()
        .context("no GPU code was found")?;
    let ours = file.images.into_iter().map(|image| {
        [image.arch, image.sha256.flatten()]
            .map(Option::unwrap_or_default)
            .join(" ")
    });
    Ok(format!(
        "{} targets and hashes agree",
        agree(ours.collect(), theirs)?
    ))
}

pub fn healthy_environment(fatscope: &Fatscope) -> Result<String> {
    let answer = fatscope.check(&packages::environment()?, "H100")?;
    ensure!(
        answer.verdict == "runs",
        "expected runs: {}",
        answer.summary
    );
    Ok(answer.summary)
}
