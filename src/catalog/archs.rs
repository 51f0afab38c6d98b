//! What is known of each vendor's architectures.

use crate::inventory::{Arch, Version};

/// Drivers and toolkits are named by their CUDA version.
#[derive(Debug)]
pub struct NvidiaArch {
    pub number: u16,
    pub generation: &'static str,
    pub first_driver: Version,
    pub last_driver: Option<Version>,
    pub last_toolkit: Option<Version>,
    pub tegra: bool,
    pub examples: &'static [&'static str],
}

#[derive(Debug)]
pub struct AmdArch {
    pub name: &'static str,
    /// The low byte of a code object's `e_flags`.
    pub elf_mach: u8,
    pub generation: &'static str,
    /// The generic target whose code this processor runs.
    pub generic: Option<&'static str>,
    pub xnack: bool,
    pub sramecc: bool,
    pub examples: &'static [&'static str],
}

#[derive(Debug)]
pub struct IntelArch {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub ip_version: &'static str,
    pub family: &'static str,
    pub family_id: u32,
    pub core: &'static str,
    pub fp64: Option<bool>,
    /// Empty where unknown.
    pub sub_group_sizes: &'static [u32],
    /// Other devices whose binaries the driver runs on this one.
    pub accepts: &'static [&'static str],
    pub examples: &'static [&'static str],
}

impl NvidiaArch {
    pub const ALL: &[Self] = asset!("nvidia-archs");

    pub fn find(number: u16) -> Option<&'static Self> {
        Self::ALL.iter().find(|arch| arch.number == number)
    }

    pub fn is_tegra(arch: &Arch) -> bool {
        arch.sm()
            .and_then(|sm| Self::find(sm.number))
            .is_some_and(|arch| arch.tegra)
    }
}

impl AmdArch {
    pub const ALL: &[Self] = asset!("amd-archs");

    /// Integrated GPUs that have xnack, for which ROCm 10 reports no mode.
    pub fn hides_xnack(&self) -> bool {
        matches!(self.name, "gfx902" | "gfx909" | "gfx90c")
    }

    pub fn find(processor: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|arch| arch.name == processor)
    }
}

impl IntelArch {
    pub const ALL: &[Self] = asset!("intel-archs");

    /// Finds a device by its name, a synonym or its full IP version.
    pub fn find(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|arch| {
            arch.name == name || arch.ip_version == name || arch.aliases.contains(&name)
        })
    }

    /// Our name for a device, or the given one where we do not know it.
    pub fn canonical(name: &str) -> String {
        Self::find(name).map_or(name, |arch| arch.name).to_owned()
    }

    /// Spells out an IP version as drivers and binaries pack it.
    pub fn unpack_ip_version(packed: u32) -> String {
        format!(
            "{}.{}.{}",
            packed >> 22,
            (packed >> 14) & 0xff,
            packed & 0x3f
        )
    }
}
