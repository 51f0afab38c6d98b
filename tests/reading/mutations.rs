//! What holds for any damage, tried on seeded mutations of the samples.

use std::env;

use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};

use super::*;

/// `FATSCOPE_MUTATIONS=10000` makes a longer run.
fn rounds(usual: usize) -> usize {
    env::var("FATSCOPE_MUTATIONS").map_or(usual, |count| count.parse().unwrap())
}

fn mutate(file: &mut Vec<u8>, random: &mut TestRng) {
    let mut below = |limit: usize| random.next_u64() as usize % limit.max(1);
    // Headers and tables are mostly at the two ends.
    let at = match below(4) {
        0 => below(file.len().min(256)),
        1 => file.len().saturating_sub(below(2048)),
        _ => below(file.len()),
    };
    let (at, replacement) = match below(8) {
        0 => return file.truncate(at),
        1 => return drop(file.drain(at..file.len().min(at + below(64)))),
        2 => (
            at,
            file.iter()
                .copied()
                .skip(below(file.len()))
                .take(below(256))
                .collect(),
        ),
        3 => (
            at & !3,
            bytes![[0, 1, u32::MAX, 1 << 31, file.len() as u32][below(5)]],
        ),
        4 => (
            at & !7,
            bytes![[u64::MAX, u64::MAX - 63, 1 << 63, 1 << 32][below(4)]],
        ),
        _ => (at, vec![below(256) as u8]),
    };
    file.iter_mut()
        .skip(at)
        .zip(replacement)
        .for_each(|(byte, new)| *byte = new);
}

#[test]
fn mutated_samples_are_listed_and_judged() {
    let count = rounds(300);
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let library = sample("cu135_ptx_only.fatbin");
    let files: Files = &[("a", &library), ("b", &library)];
    let packages = [
        zip(files),
        stored_zip(files),
        tar(files),
        gzip(&tar(files)),
        deb(&tar(files)),
    ];
    let inputs = all_samples()
        .into_iter()
        .map(|(name, _)| sample(&name))
        .chain(packages)
        .collect_vec();
    let (mut with_problems, mut with_imports) = (0, 0);
    for (round, mut file) in inputs.into_iter().cycle().take(count).enumerate() {
        (0..=round % 7).for_each(|_| mutate(&mut file, &mut random));
        let damaged = open(&file);
        damaged.hashes();
        serde_json::to_vec(&fatscope::report::json::list(&damaged, true, true)).unwrap();
        let is_damaged = damaged.files().iter().any(|file| !file.problems.is_empty());
        for gpu in ["sm_90", "gfx1100", "dg2-g10"] {
            assert!(
                !(damaged.verdict(gpu).works() && is_damaged),
                "round {round} passes on {gpu}"
            );
        }
        assert_eq!(
            damaged
                .matrix(
                    &Policy::default(),
                    &Observations::default(),
                    &Progress::default()
                )
                .unwrap()
                .len(),
            3
        );
        with_problems += usize::from(damaged.has_problems());
        let mut hosts = damaged.files().iter().filter_map(|file| file.host.as_ref());
        with_imports += usize::from(hosts.any(|code| !code.imports.is_empty()));
    }
    println!("{with_problems} of {count} had problems");
    assert!(with_problems > count / 4);
    assert!(with_imports > 0, "no round reached the host code's tables");
}

/// What a disk or a download does to a file. Tells what it did, and where that begins.
fn spoil(file: &mut Vec<u8>, random: &mut TestRng) -> (String, usize) {
    let mut below = |limit: usize| random.next_u64() as usize % limit.max(1);
    let at = match below(4) {
        0 => below(file.len().min(1024)),
        1 => file.len() - 1 - below(file.len().min(2048)),
        _ => below(file.len()),
    };
    let what = match below(6) {
        0 => {
            file.truncate(at);
            "cut".to_owned()
        }
        1 => {
            file[at..].fill(0);
            "zeroed to its end".to_owned()
        }
        2 | 3 => {
            let len = (1 << below(14)).min(file.len() - at);
            file[at..at + len].fill(0);
            format!("with {len} zeros")
        }
        _ => {
            let bits = 1 + below(255) as u8;
            file[at] ^= bits;
            format!("flipped by {bits:#x}")
        }
    };
    (what, at)
}

/// Damage that begins before this place can leave a file that shows nothing of what it was.
fn end_of_signature(name: &str, file: &[u8]) -> usize {
    match name.rsplit('.').next() {
        Some("ptx") => find(file, b".target") + ".target".len(),
        // Bitcode tells its target after its types.
        Some("bc") => file.len(),
        _ => 64,
    }
}

#[test]
fn no_image_is_lost_without_a_problem() {
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    // Nothing records a fatbin that a program keeps as data.
    let names = all_samples().into_iter().map(|(name, _)| name);
    let samples = names.filter(|name| !name.contains("bin2c")).map(|name| {
        let file = sample(&name);
        (open(&file).images().count(), file, name)
    });
    let mut losses = Vec::new();
    for (images, sound, name) in samples.collect_vec().iter().cycle().take(rounds(2000)) {
        let mut file = sound.clone();
        let (what, at) = spoil(&mut file, &mut random);
        let damaged = open(&file);
        let left = damaged.images().count();
        let has_container = damaged.files().iter().any(|it| !it.containers.is_empty());
        let is_another_file = !has_container && at < end_of_signature(name, sound);
        if left < *images && !damaged.has_problems() && !is_another_file {
            losses.push(format!("{name} {what} at {at}: {left} of {images} images"));
        }
    }
    assert!(losses.is_empty(), "{}", losses.join("\n"));
}
