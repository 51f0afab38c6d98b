//! What changed between two builds.

use std::collections::BTreeMap;

use itertools::{EitherOrBoth, Itertools};
use rustc_hash::FxHashSet;

use super::{Analysis, Column, ImageRef, KernelEntry, Row};
use crate::{
    inventory::{Kernel, Name},
    progress::{Cancelled, Progress},
    verdict::Verdict,
};

#[derive(Debug, Clone, Default)]
pub struct Comparison {
    /// The GPUs whose verdict or oldest driver differs.
    pub gpus: Vec<GpuChange>,
    pub added: Vec<Name>,
    pub removed: Vec<Name>,
    /// Largest change in registers first.
    pub changed: Vec<KernelChange>,
    /// For each target, the stored bytes of its images before and after.
    pub sizes: Vec<(String, [u64; 2])>,
    /// Either build is damaged, so that more may have changed or less.
    pub is_incomplete: bool,
}

#[derive(Debug, Clone)]
pub struct GpuChange {
    pub old: Row,
    pub new: Row,
    /// Where both builds are partial: the kernels that loaded in the old and are missing in the new.
    pub kernels_lost: usize,
}

/// Each pair is before and after.
#[derive(Debug, Clone)]
pub struct KernelChange {
    pub name: Name,
    pub arch: String,
    pub registers: [Option<u32>; 2],
    pub code_size: [Option<u64>; 2],
}

/// How much of a build can be used: all, some or none.
fn coverage(verdict: Verdict) -> Option<u8> {
    match verdict {
        Verdict::Runs | Verdict::Jit => Some(2),
        Verdict::Partial => Some(1),
        Verdict::Fails | Verdict::None => Some(0),
        Verdict::Unknown => None,
    }
}

impl GpuChange {
    pub fn is_in_doubt(&self) -> bool {
        self.new.verdict == Verdict::Unknown && coverage(self.old.verdict) > Some(0)
    }

    pub fn is_lost(&self) -> bool {
        self.kernels_lost > 0
            || coverage(self.old.verdict)
                .zip(coverage(self.new.verdict))
                .is_some_and(|(old, new)| new < old)
    }

    pub fn is_gained(&self) -> bool {
        coverage(self.old.verdict)
            .zip(coverage(self.new.verdict))
            .is_some_and(|(old, new)| new > old)
    }
}

pub fn compare(
    old: &Analysis,
    new: &Analysis,
    progress: &Progress,
) -> Result<Comparison, Cancelled> {
    old.read_payloads(false, progress)?;
    new.read_payloads(false, progress)?;
    let mut comparison = Comparison {
        is_incomplete: old.has_problems() || new.has_problems(),
        ..Comparison::default()
    };
    let grids = old
        .matrix(progress)?
        .into_iter()
        .zip(new.matrix(progress)?)
        .filter(|(old, new)| old.is_relevant || new.is_relevant);
    let rows = grids.flat_map(|(old, new)| old.rows.into_iter().zip(new.rows));
    // Mangled names of one kernel differ between builds, by the hash in an anonymous namespace.
    let (old_kernels, new_kernels) = (
        old.kernel_index(old.images()),
        new.kernel_index(new.images()),
    );
    let old_names: FxHashSet<_> = old_kernels
        .iter()
        .map(|entry| entry.name.demangled())
        .collect();
    for (before, after) in rows {
        let mut kernels_lost = 0;
        if [before.verdict, after.verdict] == [Verdict::Partial; 2] {
            let (was_missing, is_missing) = (
                missing_kernels(old, &before, progress)?,
                missing_kernels(new, &after, progress)?,
            );
            kernels_lost = is_missing
                .difference(&was_missing)
                .filter(|name| old_names.contains(name.as_str()))
                .count();
        }
        if kernels_lost > 0 || (before.verdict, before.oldest) != (after.verdict, after.oldest) {
            comparison.gpus.push(GpuChange {
                old: before,
                new: after,
                kernels_lost,
            });
        }
    }
    let same_name = |a: &KernelEntry, b: &KernelEntry| a.name.demangled() == b.name.demangled();
    for pair in old_kernels
        .chunk_by(same_name)
        .merge_join_by(new_kernels.chunk_by(same_name), |a, b| {
            a[0].name.demangled().cmp(b[0].name.demangled())
        })
    {
        match pair {
            EitherOrBoth::Left(gone) => comparison.removed.push(gone[0].name.clone()),
            EitherOrBoth::Right(added) => comparison.added.push(added[0].name.clone()),
            EitherOrBoth::Both(before, after) => {
                let before = by_arch(old, before);
                comparison
                    .changed
                    .extend(by_arch(new, after).into_iter().filter_map(|(arch, after)| {
                        let before = before.get(&arch)?;
                        let (registers, code_size) = (
                            [before.registers, after.registers],
                            [before.code_size, after.code_size],
                        );
                        let differs = registers[0] != registers[1] || code_size[0] != code_size[1];
                        differs.then(|| KernelChange {
                            name: after.name.clone(),
                            arch,
                            registers,
                            code_size,
                        })
                    }));
            }
        }
    }
    comparison.changed.sort_by_key(|change| {
        std::cmp::Reverse(
            change.registers[0]
                .unwrap_or(0)
                .abs_diff(change.registers[1].unwrap_or(0)),
        )
    });

    let mut sizes = BTreeMap::<_, (String, [u64; 2])>::new();
    for (side, analysis) in [old, new].into_iter().enumerate() {
        for image in analysis.files().iter().flat_map(|file| &file.images) {
            let entry = sizes
                .entry((image.target.kind, &image.target.arch))
                .or_insert_with(|| (image.target.label(), [0; 2]));
            entry.1[side] += image.stored_size;
        }
    }
    comparison.sizes = sizes.into_values().collect();
    Ok(comparison)
}

fn missing_kernels(
    analysis: &Analysis,
    row: &Row,
    progress: &Progress,
) -> Result<FxHashSet<String>, Cancelled> {
    let result = analysis
        .assess(&Column::Newest.machine(&row.arch), false, progress)?
        .gpus
        .swap_remove(0);
    let missing = result.counted_parts().filter(|(_, part)| part.is_missing());
    let units = missing.flat_map(|(file, part)| {
        part.units
            .iter()
            .map(move |&unit| (file, &analysis.files()[file].units[unit]))
    });
    let images = units.flat_map(|(file, unit)| {
        unit.images
            .iter()
            .map(move |&image| ImageRef { file, image })
    });
    let names = images
        .flat_map(|at| analysis.kernels(at))
        .map(|kernel| &kernel.name)
        .unique_by(|name| name.identity());
    Ok(names.map(|name| name.demangled().to_owned()).collect())
}

/// For each target, the heaviest copy of the kernel, so that the order of the copies does not matter.
fn by_arch<'a>(analysis: &'a Analysis, entries: &[KernelEntry]) -> BTreeMap<String, &'a Kernel> {
    let places = entries.iter().flat_map(|entry| &entry.places);
    let copies = places.map(|&(at, index)| {
        (
            analysis.image(at).target.label(),
            &analysis.kernels(at)[index],
        )
    });
    copies
        .sorted_by_key(|(_, kernel)| (kernel.registers, kernel.code_size))
        .collect()
}
