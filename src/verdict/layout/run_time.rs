//! Finds the packages that bring no kernels, and compile them as they run.

use super::Layout;
use crate::{
    catalog::VendorLibrary,
    inventory::{Inventory, Vendor},
};

/// How a package makes its kernels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RunTime {
    /// The table of packages says that it is a compiler.
    OwnCompiler,
    /// It is all Python, with kernels written in Triton.
    Triton,
    /// It links to NVRTC.
    Nvrtc,
    /// It links to hipRTC.
    Hiprtc,
}

impl RunTime {
    pub fn serves(self, vendor: Vendor) -> bool {
        match self {
            Self::OwnCompiler | Self::Triton => vendor != Vendor::Intel,
            Self::Nvrtc => vendor == Vendor::Nvidia,
            Self::Hiprtc => vendor == Vendor::Amd,
        }
    }

    fn by_library(name: &str) -> Option<Self> {
        match VendorLibrary::find(name)?.start {
            "nvrtc" => Some(Self::Nvrtc),
            "hiprtc" => Some(Self::Hiprtc),
            _ => None,
        }
    }
}

pub fn record(inventory: &Inventory, layout: &mut Layout) {
    let (mut by_links, mut has_binaries) = (
        vec![None; layout.packages.len()],
        vec![false; layout.packages.len()],
    );
    for (program, &package) in inventory.programs.iter().zip(&layout.programs) {
        has_binaries[package] = true;
        // cuDNN and cuFFT link to NVRTC too, for kernels beside their ready-made ones.
        if VendorLibrary::find(program.library_name()).is_none() {
            let compiler = program
                .needed
                .iter()
                .find_map(|name| RunTime::by_library(name));
            by_links[package] = by_links[package].or(compiler);
        }
    }
    for index in 0..layout.packages.len() {
        let has_triton_kernels = inventory
            .packages
            .get(index)
            .is_some_and(|package| package.has_triton_kernels);
        layout.packages[index].run_time = if layout.has_own_code(index) {
            None
        } else if layout.packages[index]
            .known
            .is_some_and(|known| known.compiles_at_run_time)
        {
            Some(RunTime::OwnCompiler)
        } else {
            // A torch for the CPU has Triton kernels too, among its binaries.
            by_links[index]
                .or((has_triton_kernels && !has_binaries[index]).then_some(RunTime::Triton))
        };
    }
}
