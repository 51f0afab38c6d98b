//! Which of a unit's images its runtime would load. Each runtime's rules are a file.

mod choice;
pub(super) mod cuda;
pub(super) mod hip;
mod offload;
mod reason;
pub(super) mod sycl;

pub use choice::{Choice, Outcome};
pub use reason::{Question, Reason};

use super::Setting;
use crate::inventory::{Feature, Linkage, Placement, Runtime, Target};

/// Which of a unit's images its runtime would load.
pub fn select(
    runtime: Runtime,
    placement: Placement,
    targets: &[Target],
    setting: &Setting,
) -> Choice {
    let Some(arch) = &setting.arch else {
        return Choice::rejecting_all(targets, Reason::GpuUnknown);
    };
    let choice = match (runtime, arch.sm(), arch.gfx()) {
        (Runtime::Cuda, Some(gpu), _) => cuda::select(targets, placement, gpu.number, setting),
        (Runtime::Hip, _, Some(gpu)) => hip::select(targets, placement, gpu, setting),
        (Runtime::Cuda | Runtime::Hip, ..) => {
            return Choice::rejecting_all(targets, Reason::OtherVendor);
        }
        (Runtime::LlvmOffload, ..) => offload::select(targets, placement, arch, setting),
        (Runtime::Sycl, ..) => sycl::select(targets, arch, setting),
    };
    if let Some(driver) = setting.oldest_possible_driver {
        let oldest = Setting {
            driver,
            oldest_possible_driver: None,
            ..setting.clone()
        };
        if select(runtime, placement, targets, &oldest).outcome != choice.outcome {
            return choice.blocked(Reason::Unsettled(Question::CudaOfJetson));
        }
    }
    match &setting.obstacle {
        // A doubt about the machine does not rescue code that cannot fit anyway.
        Some(doubt) if doubt.is_doubt() && choice.outcome == Outcome::Fails => choice,
        Some(obstacle) => choice.blocked(obstacle.clone()),
        None => choice,
    }
}

/// Turns away what no compute runtime loads on any device.
pub(super) fn loadable(
    target: &Target,
    runtime: Runtime,
    placement: Placement,
) -> Result<(), Reason> {
    if target.linkage(runtime, placement) == Linkage::LinkerOnly {
        Err(Reason::LinkInput)
    } else if target.needs.contains(&Feature::Graphics) {
        Err(Reason::Shader)
    } else {
        Ok(())
    }
}
