//! What a SYCL image needs of a device, from its properties and from its SPIR-V.

use crate::{
    catalog::IntelArch,
    formats::bytes::Bytes,
    inventory::{Arch, Feature},
};

const DEVICE_SET: &str = "SYCL/device requirements";
const MISC_SET: &str = "SYCL/misc properties";

/// More than there are aspects.
const MAX_ASPECTS: usize = 128;

/// An image names aspects by number only, and oneAPI 2026 numbers most of them anew. Each of these
/// stands for its feature only in an image that is seen to use that feature: 53, which was
/// ESIMD, is now the matrix extension.
const SHIFTING_ASPECTS: [(u32, Feature); 3] = [
    (27, Feature::Atomic64),
    (49, Feature::IntelEsimd),
    (53, Feature::IntelEsimd),
];

/// The properties of an image that decide which devices the runtime gives it to.
#[derive(Default)]
pub struct Requirements {
    pub compile_target: Option<Arch>,
    aspects: Vec<u32>,
    sub_group_size: Option<u32>,
    is_esimd: bool,
}

impl Requirements {
    /// The property sets that [`Self::add`] takes.
    pub const SETS: [&'static str; 2] = [DEVICE_SET, MISC_SET];

    /// Takes one property. Numbers are little-endian bytes.
    pub fn add(&mut self, set: &str, name: &str, value: Bytes) {
        let words = value.data.as_chunks().0.iter();
        let mut numbers = words.map(|word| u32::from_le_bytes(*word));
        match (set, name) {
            (DEVICE_SET, "aspects") => self
                .aspects
                .extend(numbers.take(MAX_ASPECTS - self.aspects.len())),
            (DEVICE_SET, "reqd_sub_group_size") => self.sub_group_size = numbers.next(),
            (DEVICE_SET, "compile_target") => self.compile_target = device(&value.text()),
            (MISC_SET, "isEsimdImage") => self.is_esimd = numbers.any(|number| number != 0),
            _ => {}
        }
    }

    /// `declared` are the features that the image's SPIR-V has capabilities for.
    pub fn needs(&self, declared: &[Feature]) -> Vec<Feature> {
        let esimd = self.is_esimd.then_some(Feature::IntelEsimd);
        let is_used = |feature| declared.contains(&feature) || esimd == Some(feature);
        let aspects = self.aspects.iter().map(|&number| match number {
            5 => Feature::Fp16,
            6 => Feature::Fp64,
            // From 2026 it is the query for a device's UUID, which no kernel uses.
            28 => Feature::Atomic64,
            _ => SHIFTING_ASPECTS
                .into_iter()
                .find(|&(shifting, feature)| shifting == number && is_used(feature))
                .map_or(Feature::Aspect(number), |(_, feature)| feature),
        });
        // ESIMD images state a size of 1, which no device has and the runtime does not check.
        let size = self.sub_group_size.filter(|_| !self.is_esimd);
        aspects
            .chain(esimd)
            .chain(size.map(Feature::SubGroupSize))
            .collect()
    }
}

/// Reads a name such as `intel_gpu_acm_g10`. Other vendors' names are left to their drivers.
fn device(compile_target: &str) -> Option<Arch> {
    let name = compile_target.strip_prefix("intel_gpu_")?;
    let separator = if name.starts_with(|c: char| c.is_ascii_digit()) {
        "."
    } else {
        "-"
    };
    Some(Arch::Intel(IntelArch::canonical(
        &name.replace('_', separator),
    )))
}
