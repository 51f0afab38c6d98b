//! What is known of each vendor's architectures.

use crate::inventory::{Arch, Version};

/// Drivers and toolkits are named by their CUDA version.
#[derive(Debug)]
pub struct NvidiaArch {
    /// The compute capability without its dot: 89 for 8.9.
    pub number: u16,
    /// Such as `Ampere`.
    pub generation: &'static str,
    /// The oldest driver that supports these GPUs.
    pub first_driver: Version,
    /// The last driver that supports them. `None` while the newest does.
    pub last_driver: Option<Version>,
    /// The last toolkit that builds for them. `None` while the newest does.
    pub last_toolkit: Option<Version>,
    /// The GPU is part of a Tegra chip, as in a Jetson.
    pub tegra: bool,
    /// `-fsycl-targets` has a name of its own for it.
    pub sycl_name: bool,
    /// `TORCH_CUDA_ARCH_LIST` takes it.
    pub torch_name: bool,
    /// Well-known products. May be empty.
    pub examples: &'static [&'static str],
}

/// An AMDGPU processor, or a generic target that stands for several.
#[derive(Debug)]
pub struct AmdArch {
    /// Such as `gfx90a` or `gfx11-generic`.
    pub name: &'static str,
    /// The low byte of a code object's `e_flags`.
    pub elf_mach: u8,
    /// Such as `GCN` or `CDNA`; `generic` for a generic target.
    pub generation: &'static str,
    /// The generic target whose code this processor runs.
    pub generic: Option<&'static str>,
    /// Its target IDs can name the xnack feature.
    pub xnack: bool,
    /// Its target IDs can name the sramecc feature.
    pub sramecc: bool,
    /// `-fsycl-targets` has a name of its own for it.
    pub sycl_name: bool,
    /// The instruction sets that it has, of those that not all of its RDNA generation have.
    pub instructions: &'static [&'static str],
    /// What code must allow for to run on it, and need not on all of its RDNA generation.
    pub workarounds: &'static [&'static str],
    /// Well-known products. May be empty.
    pub examples: &'static [&'static str],
}

/// One Intel GPU device.
#[derive(Debug)]
pub struct IntelArch {
    /// The one that we show, such as `dg2-g10`.
    pub name: &'static str,
    /// Other names that Intel's tools use for it, such as `acm-g10`.
    pub aliases: &'static [&'static str],
    /// Architecture, release and revision, such as `12.55.8`.
    pub ip_version: &'static str,
    /// Such as `dg2`, which several devices may share.
    pub family: &'static str,
    /// The number by which a binary names that family.
    pub family_id: u32,
    /// The generation of its cores, such as `gen9` or `xe-hpg`.
    pub core: &'static str,
    /// Whether it has double precision. `None` where we do not know.
    pub fp64: Option<bool>,
    /// Empty where unknown.
    pub sub_group_sizes: &'static [u32],
    /// Other devices, and steppings by IP version, whose binaries the driver runs on this one.
    pub accepts: &'static [&'static str],
    /// Well-known products.
    pub examples: &'static [&'static str],
}

impl NvidiaArch {
    /// By rising compute capability.
    pub const ALL: &[Self] = asset!("nvidia-archs");

    /// `None` for a compute capability that the catalog lacks.
    pub fn find(number: u16) -> Option<&'static Self> {
        Self::ALL.iter().find(|arch| arch.number == number)
    }

    pub(crate) fn is_tegra(arch: &Arch) -> bool {
        arch.sm()
            .and_then(|sm| Self::find(sm.number))
            .is_some_and(|arch| arch.tegra)
    }
}

impl AmdArch {
    /// Every processor and generic target.
    pub const ALL: &[Self] = asset!("amd-archs");

    /// Integrated GPUs that have xnack, for which ROCm 10 reports no mode.
    pub(crate) fn hides_xnack(&self) -> bool {
        matches!(self.name, "gfx902" | "gfx909" | "gfx90c")
    }

    /// Whether code for another processor is known to be sound on this one. Only RDNA has such siblings.
    pub fn can_pass_as(&self, other: &Self) -> bool {
        let is_within = |some: &[&str], all: &[&str]| some.iter().all(|one| all.contains(one));
        self.generation.starts_with("RDNA")
            && self.generic.is_some()
            && (self.generation, self.generic) == (other.generation, other.generic)
            && is_within(other.instructions, self.instructions)
            && is_within(self.workarounds, other.workarounds)
    }

    /// Takes a name without features, such as `gfx90a`.
    pub fn find(processor: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|arch| arch.name == processor)
    }
}

impl IntelArch {
    /// By rising IP version.
    pub const ALL: &[Self] = asset!("intel-archs");

    /// Finds a device by its name, a synonym or its full IP version.
    pub fn find(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|arch| {
            arch.name == name || arch.ip_version == name || arch.aliases.contains(&name)
        })
    }

    /// Our name for a device, or the given one where we do not know it.
    pub(crate) fn canonical(name: &str) -> String {
        Self::find(name).map_or(name, |arch| arch.name).to_owned()
    }

    /// Spells out an IP version as drivers and binaries pack it.
    pub(crate) fn unpack_ip_version(packed: u32) -> String {
        format!(
            "{}.{}.{}",
            packed >> 22,
            (packed >> 14) & 0xff,
            packed & 0x3f
        )
    }
}
