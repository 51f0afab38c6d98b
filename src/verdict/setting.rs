//! One GPU with all that the rules need to know of its machine.

use super::{Reason, Visibility, hip};
use crate::{
    catalog::{NvidiaArch, Release},
    inventory::{Arch, Feature, Gfx, Vendor, Version},
    machine::{FaultKind, Gpu, Machine},
};

#[derive(Debug, Clone, PartialEq)]
pub struct Setting {
    /// As the runtime sees it, after any override.
    pub arch: Option<Arch>,
    pub vendor: Option<Vendor>,
    pub lacks: Vec<Feature>,
    /// The driver's CUDA version.
    pub driver: Version,
    /// No driver was given, so this is the newest that supports the GPU.
    pub driver_assumed: bool,
    /// Where the driver's number leaves a range of CUDA versions, which ends at `driver`.
    pub oldest_possible_driver: Option<Version>,
    /// `None` stands for the newest release.
    pub rocm: Option<Version>,
    pub(super) minor_version_compatible: bool,
    /// The variable that forces or forbids JIT compilation, if one is on.
    pub(super) force_jit: Option<&'static str>,
    pub(super) disable_jit: Option<&'static str>,
    pub(super) force_spirv: bool,
    /// The machine's other visible AMD GPUs, by name.
    pub(super) other_amd_gpus: Vec<(String, Gfx)>,
    /// What stands in the way of any code on this GPU.
    pub(super) obstacle: Option<Reason>,
}

/// Drivers from this Linux number on load cubins from later toolkits of their major version.
pub const FIRST_MINOR_COMPATIBLE_DRIVER: &str = "450.80.02";

impl Setting {
    pub fn new(machine: &Machine, index: usize) -> Self {
        let gpu = &machine.gpus[index];
        let known = gpu
            .arch
            .as_ref()
            .and_then(Arch::sm)
            .and_then(|sm| NvidiaArch::find(sm.number));
        let number = machine
            .driver
            .as_deref()
            .filter(|_| machine.driver_cuda.is_none() && known.is_some_and(|arch| arch.tegra));
        let jetpack = number.and_then(Release::jetpack_range);
        let by_number = jetpack.map(|(_, newest)| newest).or(number
            .and_then(Release::of_driver)
            .map(|release| release.cuda));
        let given = machine.driver_cuda.or(by_number);
        let driver = given
            .or(known.and_then(|arch| arch.last_driver))
            .unwrap_or(Release::newest().cuda);
        // The PTX variable overrides the older, general one.
        let switch = |names: [&'static str; 2]| {
            names
                .into_iter()
                .find_map(|name| Some((name, machine.switch(name)?)))
                .filter(|(_, on)| *on)
                .map(|(name, _)| name)
        };
        let mut setting = Self {
            arch: gpu.arch.clone(),
            vendor: gpu.vendor(),
            lacks: gpu.lacks.clone(),
            driver,
            driver_assumed: given.is_none(),
            oldest_possible_driver: jetpack.map(|(oldest, _)| oldest),
            rocm: machine.rocm,
            minor_version_compatible: driver > Version::new(11, 0)
                || driver.major == 11 && !is_early_r450(machine),
            force_jit: switch(["CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT"]),
            disable_jit: switch(["CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT"]),
            force_spirv: machine.switch("HIP_FORCE_SPIRV_CODEOBJECT") == Some(true),
            other_amd_gpus: Vec::new(),
            obstacle: driver_obstacle(driver, gpu, machine),
        };
        if let Some(gfx) = gpu.arch.as_ref().and_then(Arch::gfx) {
            let (seen, obstacle) = hip::as_runtime_sees(gfx, machine);
            let visibility = Visibility::of(machine);
            for (other, _) in machine
                .gpus
                .iter()
                .zip(visibility)
                .filter(|(_, visible)| *visible == Visibility::Visible)
            {
                let target = other
                    .arch
                    .as_ref()
                    .and_then(Arch::gfx)
                    .map(|gfx| hip::as_runtime_sees(gfx, machine).0);
                setting.other_amd_gpus.extend(
                    target
                        .filter(|target| *target != seen)
                        .map(|target| (other.name.clone(), target)),
                );
            }
            (setting.arch, setting.obstacle) = (Some(Arch::Amd(seen)), obstacle);
        }
        setting
    }

    /// For this, only a file with no loadable code has a verdict other than unknown.
    pub fn for_unknown_gpu() -> Self {
        Self::new(
            &Machine {
                gpus: vec![Gpu::default()],
                ..Machine::default()
            },
            0,
        )
    }

    pub fn is_jetson(&self) -> bool {
        self.arch.as_ref().is_some_and(NvidiaArch::is_tegra)
    }

    pub(super) fn rocm_before(&self, major: u16, minor: u16) -> bool {
        self.rocm
            .is_some_and(|rocm| rocm < Version::new(major, minor))
    }
}

fn is_early_r450(machine: &Machine) -> bool {
    let number = machine
        .driver
        .as_deref()
        .filter(|driver| driver.contains('.'))
        .and_then(|driver| driver.parse().ok());
    // Linux drivers are numbered 450.x, and Windows ones from 451.
    number.is_some_and(|number: Version| {
        number < Version::new(450, 80) || number.major > 450 && number < Version::new(452, 39)
    })
}

fn driver_obstacle(driver: Version, gpu: &Gpu, machine: &Machine) -> Option<Reason> {
    // A GPU that the driver itself listed is supported.
    let sm = gpu
        .arch
        .as_ref()?
        .sm()
        .filter(|_| !machine.visibility_applied)?;
    let Some(arch) = NvidiaArch::find(sm.number) else {
        let doubt =
            Reason::Unsettled("whether this driver knows a GPU that is newer than our data");
        return (driver < Release::newest().cuda).then_some(doubt);
    };
    // A Jetson's CUDA can be upgraded apart from its JetPack.
    if arch.tegra && driver >= arch.first_driver {
        return None;
    }
    let has_compat = machine
        .problems
        .iter()
        .any(|fault| fault.kind == FaultKind::CompatLibrary);
    let name = gpu.name.to_ascii_uppercase();
    let named = |words: &[&str]| words.iter().any(|word| name.contains(word));
    if driver < arch.first_driver {
        let is_just_before = Release::ALL
            .iter()
            .rfind(|release| release.cuda < arch.first_driver)
            .is_some_and(|release| release.cuda <= driver);
        Some(match is_just_before {
            true => Reason::Unsettled(
                "whether this driver knows the GPU; a few cards came out just before their toolkit",
            ),
            false => Reason::DriverTooOld(arch.first_driver),
        })
    } else if let Some(last) = arch.last_driver.filter(|&last| driver > last) {
        Some(match has_compat {
            true => Reason::Unsettled("whether the compat library still supports this GPU"),
            false => Reason::DriverTooNew(last),
        })
    } else if has_compat && named(&["GEFORCE", "GTX", "TITAN"]) {
        Some(Reason::CompatNotSupported)
    } else if has_compat && named(&["RTX", "QUADRO"]) {
        Some(Reason::Unsettled(
            "whether this is one of the RTX cards on which NVIDIA allows a compat library",
        ))
    } else {
        None
    }
}
