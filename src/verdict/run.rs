//! From the verdicts of files to that of a GPU, and from those of GPUs to that of a machine.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Basis, FileVerdict, Groups, Outcome, Verdict, Visibility, pattern};
use crate::inventory::{Arch, File};

/// PTX that is this many times smaller than the files that run costs no time that anyone would
/// notice: cuFile's 10 kB should not make a whole PyTorch environment `jit`.
const TRIFLE: u64 = 200_000;

/// The verdict for one GPU, and for each file whether it counts towards that.
pub fn judge_files(files: &[(&File, &Groups, &FileVerdict)], strict: bool) -> (Verdict, Vec<bool>) {
    let has_code = |result: &FileVerdict| result.verdict != Verdict::None;
    let has_own_vendor = files.iter().any(|(_, _, result)| {
        has_code(result) && !matches!(result.basis, Basis::OtherVendor | Basis::Unreadable)
    });
    let any_works = files.iter().any(|(_, _, result)| result.verdict.works());
    let working = files.iter().filter(|(_, _, result)| result.verdict.works());
    let served_folders: FxHashSet<_> = working
        .filter_map(|(file, ..)| variant_folder(file))
        .collect();
    let any_has_kernels = files.iter().any(|(_, _, result)| {
        has_code(result) && result.has_kernels && result.basis != Basis::OtherVendor
    });
    let running = files
        .iter()
        .filter(|(_, _, result)| result.verdict == Verdict::Runs);
    let ready_made: u64 = running.map(|(file, ..)| file.size()).sum();
    let is_optional = |file: &File, groups: &Groups, result: &FileVerdict| {
        let nothing_fits = result.verdict == Verdict::Fails
            && result.pool().all(|part| part.choice.nothing_fits());
        let is_specific = || {
            any_works
                && groups
                    .pool
                    .iter()
                    .all(|&index| pattern::is_arch_specific(&groups.all[index]))
        };
        let is_trifle = || {
            result.verdict == Verdict::Jit
                && jit_bytes(file, result).is_some_and(|bytes| bytes < ready_made / TRIFLE)
        };
        any_has_kernels && !result.has_kernels
            || !strict
                && (is_trifle()
                    || nothing_fits
                        && (is_specific()
                            || variant_folder(file)
                                .is_some_and(|folder| served_folders.contains(&folder))))
    };
    let counts = |(file, groups, result): &(&File, &Groups, &FileVerdict)| {
        has_code(result)
            && !(has_own_vendor && result.basis == Basis::OtherVendor)
            && !is_optional(file, groups, result)
    };
    let counted = files.iter().map(counts).collect_vec();
    let verdicts = files
        .iter()
        .zip(&counted)
        .filter(|(_, counted)| **counted)
        .map(|((_, _, result), _)| result.verdict);
    let verdict = match verdicts.minmax().into_option() {
        Some((Verdict::Fails, best)) if best > Verdict::Fails => Verdict::Partial,
        Some((worst, _)) => worst,
        None => Verdict::None,
    };
    (verdict, counted)
}

/// How much the driver compiles, where the rules looked at every unit.
fn jit_bytes(file: &File, result: &FileVerdict) -> Option<u64> {
    let compiled = result
        .pool()
        .filter(|part| part.choice.outcome == Outcome::Jit);
    let sizes = compiled.flat_map(|part| {
        part.units
            .iter()
            .map(|&unit| Some(file.images[file.units[unit].images[part.choice.winner?]].size()))
    });
    sizes
        .sum::<Option<u64>>()
        .filter(|_| result.basis == Basis::EveryUnit)
}

/// ROCm libraries ship a folder with files of kernels for each processor, named after it, and
/// load only their own. For such a file this gives the folder, less any processor in its name.
fn variant_folder(file: &File) -> Option<String> {
    let processors = file.images.iter().map(|image| {
        image
            .target
            .arch
            .as_ref()
            .and_then(Arch::gfx)
            .map(|gfx| &gfx.processor)
    });
    let processor = processors
        .dedup()
        .exactly_one()
        .ok()?
        .filter(|processor| file.name().contains(*processor))?;
    Some(file.path.strip_suffix(file.name())?.replace(processor, ""))
}

/// A machine takes its worst GPU. Each item is a GPU's verdict, its visibility, and whether the
/// files have no code for its vendor.
pub fn judge_machine(gpus: &[(Verdict, Visibility, bool)]) -> Verdict {
    let visible = gpus
        .iter()
        .filter(|(_, visibility, _)| *visibility != Visibility::Hidden);
    let has_own_vendor = gpus.iter().any(|(_, _, is_foreign)| !is_foreign);
    let relevant = visible
        .filter(|(_, _, is_foreign)| !(has_own_vendor && *is_foreign))
        .collect_vec();
    let of = |wanted| {
        relevant
            .iter()
            .filter(move |(_, visibility, _)| *visibility == wanted)
            .map(|(verdict, ..)| *verdict)
    };
    let uncertain =
        of(Visibility::Uncertain)
            .minmax()
            .into_option()
            .map(
                |(worst, best)| match worst.is_negative() && !best.is_negative() {
                    true => Verdict::Unknown,
                    false => worst,
                },
            );
    of(Visibility::Visible)
        .chain(uncertain)
        .min()
        .unwrap_or(Verdict::Unknown)
}
