//! What Level Zero and OpenCL share: how they describe a device, and how little success proves.

use std::ffi::CStr;

use super::{Journal, Result};
use crate::{
    catalog::IntelArch,
    driver::protocol::{Failure, LoadJob},
    inventory::{Arch, Feature, Vendor},
    machine::Gpu,
};

pub const PCI_VENDOR: u32 = 0x8086;

/// An IP version of zero means that the driver is too old to give one.
pub fn gpu(name: String, ip_version: u32, lacks: Vec<Feature>) -> Gpu {
    let arch =
        (ip_version != 0).then(|| IntelArch::canonical(&IntelArch::unpack_ip_version(ip_version)));
    Gpu {
        name,
        vendor: arch.is_none().then_some(Vendor::Intel),
        arch: arch.map(Arch::Intel),
        lacks,
    }
}

/// No sub-group sizes at all means that the device did not say.
pub fn lacks(features: [(Feature, bool); 3], sub_group_sizes: &[u32]) -> Vec<Feature> {
    let sizes = [4, 8, 16, 32, 64].map(|size| {
        (
            Feature::SubGroupSize(size),
            sub_group_sizes.is_empty() || sub_group_sizes.contains(&size),
        )
    });
    features
        .into_iter()
        .chain(sizes)
        .filter(|(_, has)| !has)
        .map(|(feature, _)| feature)
        .collect()
}

/// These compilers can return success after logging an error.
pub fn check_build(built: Result<()>, log: &str, journal: &mut Journal) -> Result<()> {
    journal.log(log);
    let line_with = |word| log.lines().map(str::trim).find(|line| line.contains(word));
    match (built, line_with("error:")) {
        (Ok(()), None) => Ok(()),
        (Ok(()), Some(line)) => Err(Failure::because(format!(
            "the build returned success, but logged \"{line}\""
        ))),
        (Err(failure), line) => {
            let reason = line.or_else(|| line_with("unsupported")).map(str::to_owned);
            Err(Failure {
                detail: reason.or(failure.detail),
                ..failure
            })
        }
    }
}

/// Creates each kernel: a module can build and yet be empty, or have unresolved symbols.
pub fn check_kernels(
    job: &LoadJob,
    built: &[String],
    journal: &mut Journal,
    create: impl FnMut(&CStr) -> Result<()>,
) -> Result<()> {
    if built.is_empty() && (job.spirv || !job.kernels.is_empty()) {
        return Err(Failure::because(
            "the build returned success, but gave no kernels, as a damaged module does",
        ));
    }
    journal.resolve(
        if job.kernels.is_empty() {
            built
        } else {
            &job.kernels
        },
        create,
    )
}
