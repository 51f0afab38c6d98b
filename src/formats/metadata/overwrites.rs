//! Finds the Python packages that were installed over each other, and which of them won.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{
    present::PresentFiles,
    record::{Entry, Record, is_library},
};
use crate::inventory::{Overwrite, Package};

/// The `RECORD` of an admitted package.
#[derive(Clone, Copy)]
pub struct Installation<'a> {
    pub package: usize,
    pub root: &'a str,
    pub record: &'a Record,
}

/// A path to which several packages give different contents.
pub struct Contest<'a> {
    pub root: &'a str,
    pub path: &'a str,
    /// Each package with its entry, in the order of their names.
    claims: Vec<(usize, Entry<'a>)>,
}

/// A contested file that is still there.
#[derive(Clone, Copy)]
pub struct Outcome<'a> {
    pub root: &'a str,
    pub path: &'a str,
    pub winner: usize,
    is_certain: bool,
}

/// In a stable order.
pub fn contests<'a>(installations: &[Installation<'a>], packages: &[Package]) -> Vec<Contest<'a>> {
    let by_root = (installations.iter())
        .sorted_by_key(|it| (it.root, &packages[it.package].name))
        .collect_vec();
    (by_root.chunk_by(|a, b| a.root == b.root))
        .filter(|neighbours| neighbours.len() > 1)
        .flat_map(contests_among)
        .collect()
}

fn contests_among<'a>(neighbours: &[&Installation<'a>]) -> Vec<Contest<'a>> {
    let entries = || {
        let neighbours = neighbours.iter();
        neighbours.flat_map(|it| it.record.code().map(|entry| (it.package, entry)))
    };
    let count = neighbours.iter().map(|it| it.record.code().len()).sum();
    let mut first_listers = FxHashMap::with_capacity_and_hasher(count, Default::default());
    let mut shared = FxHashMap::<_, Vec<(usize, Entry)>>::default();
    for (package, entry) in entries() {
        if *first_listers.entry(entry.path).or_insert(package) != package {
            shared.entry(entry.path).or_default();
        }
    }
    if shared.is_empty() {
        return Vec::new();
    }
    for (package, entry) in entries() {
        if let Some(claims) = shared.get_mut(entry.path)
            && claims.last().is_none_or(|last| last.0 != package)
        {
            claims.push((package, entry));
        }
    }
    let root = neighbours[0].root;
    (shared.into_iter())
        .filter(|(_, claims)| claims.iter().any(|it| it.1.differs_from(&claims[0].1)))
        .map(|(path, claims)| Contest { root, path, claims })
        .sorted_by_key(|contest| contest.path)
        .collect()
}

/// The overwrites, and whose each file is. Of two outcomes for a path, the later holds.
pub fn settle<'a>(
    contests: &[Contest<'a>],
    present: &PresentFiles,
) -> (Vec<Overwrite>, Vec<Outcome<'a>>) {
    // Each pair is in the order of its names.
    let mut by_pair = BTreeMap::<_, Vec<_>>::new();
    for &Contest {
        root,
        path,
        ref claims,
    } in contests
    {
        let entries = claims.iter().map(|claim| claim.1).collect_vec();
        let Some(fitting) = present.fitting(root, &entries) else {
            continue;
        };
        // Pairing all with one keeps the work linear, however many list the path.
        let best = fitting.last().copied().unwrap_or(claims.len() - 1);
        for other in (0..claims.len()).filter(|&it| entries[it].differs_from(&entries[best])) {
            let pair = [other.min(best), other.max(best)].map(|it| claims[it].0);
            by_pair.entry(pair).or_default().push(Outcome {
                root,
                path,
                winner: claims[best].0,
                is_certain: !fitting.is_empty() && fitting.binary_search(&other).is_err(),
            });
        }
    }
    let overwrites = (by_pair.iter_mut())
        .map(|(&pair, outcomes)| settle_pair(pair, outcomes))
        .collect();
    let outcomes = by_pair.into_values().flatten();
    (
        overwrites,
        outcomes.sorted_by_key(|it| it.is_certain).collect(),
    )
}

/// Files that tell nothing go to the winner of those that do.
fn settle_pair([first, second]: [usize; 2], outcomes: &mut [Outcome]) -> Overwrite {
    // An installer that works in parallel can leave some files of each.
    let score = |package| {
        let won = (outcomes.iter()).filter(|it| it.is_certain && it.winner == package);
        let libraries = won.clone().filter(|it| is_library(it.path));
        (libraries.count(), won.count())
    };
    let order = score(first).cmp(&score(second));
    let (loser, winner) = match order.is_gt() {
        true => (second, first),
        false => (first, second),
    };
    for outcome in outcomes.iter_mut().filter(|it| !it.is_certain) {
        outcome.winner = winner;
    }
    let paths = (outcomes.iter())
        .filter(|it| it.winner == winner || order.is_eq())
        .sorted_by_key(|it| !is_library(it.path))
        .map(|it| it.path.to_owned());
    Overwrite {
        loser,
        winner,
        is_certain: order.is_ne(),
        paths: paths.collect(),
    }
}
