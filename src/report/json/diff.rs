//! The document of `diff`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Lazy, SCHEMA, matrix::ArchVerdict};
use crate::{
    analysis::{Comparison, GpuChange},
    inventory::{Arch, Name, Platform},
};

/// What `fatscope diff --json` prints.
#[derive(Serialize, JsonSchema)]
pub(super) struct DiffDocument<'a, Kernels = Vec<ChangedKernel<'a>>> {
    /// The version of this format. Fields may be added without a change of it.
    schema: u32,
    /// What the host code is built for. The comparison goes by GPU code alone.
    platforms: Platforms<'a>,
    /// The architectures on which less of the new build works than of the old.
    lost: Vec<&'a Arch>,
    /// The architectures on which more of it works.
    gained: Vec<&'a Arch>,
    /// The architectures on which new kernels do not load, and look meant for other GPUs.
    newly_waived: &'a [Arch],
    /// The architectures whose verdict or oldest driver differs, or that lost kernels.
    gpus: Vec<ChangedGpu<'a>>,
    /// Kernels that only the new build has. Kernels are matched by their demangled names.
    kernels_added: &'a [Name],
    /// Kernels that only the old build has.
    kernels_removed: &'a [Name],
    /// For every target of either build, changed or not.
    stored_sizes: Vec<StoredSize<'a>>,
    /// Either build is damaged, so that more may have changed, or less.
    incomplete: bool,
    /// Neither build has GPU code, so that the empty lists are no answer.
    no_gpu_code: bool,
    /// Kernels whose registers or code size differ, the largest change in registers first.
    kernels_changed: Kernels,
}

/// Those of the files with GPU code.
#[derive(Serialize, JsonSchema)]
struct Platforms<'a> {
    /// Empty if the old build has no host code.
    old: &'a [Platform],
    /// Empty if the new build has no host code.
    new: &'a [Platform],
}

/// One architecture, before and after.
#[derive(Serialize, JsonSchema)]
struct ChangedGpu<'a> {
    /// The GPU's own architecture.
    arch: &'a Arch,
    /// Where the verdict is no worse: how many kernels loaded and no longer do, waived or not.
    kernels_lost: usize,
    /// With the old build.
    old: ArchVerdict<'a>,
    /// With the new build.
    new: ArchVerdict<'a>,
}

/// The bytes that the images for one target take in the files.
#[derive(Serialize, JsonSchema)]
struct StoredSize<'a> {
    /// Such as `sm_90`, `compute_90` or `SPIR-V`.
    target: &'a str,
    /// 0 if the old build has no such image.
    old: u64,
    /// 0 if the new build has no such image.
    new: u64,
}

/// One kernel for one target. Of several copies in a build, the heaviest counts.
#[derive(Serialize, JsonSchema)]
pub(super) struct ChangedKernel<'a> {
    /// The symbol in the new build.
    name: &'a str,
    /// The C++ spelling, or the symbol itself if it has none.
    demangled: &'a str,
    /// The target of the images that were compared, such as `sm_90`.
    arch: &'a str,
    /// Per thread, before and after. Null where the image does not record it.
    registers: [Option<u32>; 2],
    /// In bytes, before and after. Null where the image does not record it.
    code_size: [Option<u64>; 2],
}

/// The changed kernels are written one at a time, since there can be millions.
pub fn diff(comparison: &Comparison) -> impl Serialize {
    let archs = |is_wanted: fn(&GpuChange) -> bool| {
        let wanted = comparison.gpus.iter().filter(|change| is_wanted(change));
        wanted.map(|change| &change.new.arch).collect()
    };
    let gpus = comparison.gpus.iter().map(|change| ChangedGpu {
        arch: &change.new.arch,
        kernels_lost: change.kernels_lost,
        old: ArchVerdict::from(&change.old),
        new: ArchVerdict::from(&change.new),
    });
    let sizes = comparison
        .sizes
        .iter()
        .map(|&(ref target, [old, new])| StoredSize { target, old, new });
    let changed = || {
        comparison.changed.iter().map(|change| ChangedKernel {
            name: change.name.mangled(),
            demangled: change.name.demangled(),
            arch: &change.arch,
            registers: change.registers,
            code_size: change.code_size,
        })
    };
    DiffDocument {
        schema: SCHEMA,
        platforms: Platforms {
            old: &comparison.platforms[0],
            new: &comparison.platforms[1],
        },
        lost: archs(GpuChange::is_lost),
        gained: archs(GpuChange::is_gained),
        newly_waived: &comparison.newly_waived,
        gpus: gpus.collect(),
        kernels_added: &comparison.added,
        kernels_removed: &comparison.removed,
        stored_sizes: sizes.collect(),
        incomplete: comparison.is_incomplete,
        no_gpu_code: comparison.has_no_code,
        kernels_changed: Lazy(changed),
    }
}
