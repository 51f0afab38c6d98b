//! The words for each reason.

use crate::{
    catalog::Release,
    inventory::{Arch, Kind, Target, Version},
    verdict::{Reason, Role, Setting},
};

/// A word or two, for a table cell.
pub fn short_reason(reason: &Reason) -> &'static str {
    match reason {
        Reason::Chosen | Reason::ChosenAsFirst(_) => "chosen",
        Reason::Relinked => "relinked",
        Reason::Recompiled => "recompiled",
        Reason::Outranked => "also fits",
        Reason::NothingFits => "no image",
        Reason::OtherVendor => "other vendor",
        Reason::LinkInput => "link input",
        Reason::Shader => "shader",
        Reason::OlderMajor => "too old",
        Reason::NewerGpu => "too new",
        Reason::TegraCode => "Jetson only",
        Reason::TegraGpu => "not for Jetson",
        Reason::ExactOnly
        | Reason::OtherProcessor
        | Reason::LabelledForOtherDevice
        | Reason::RefusedByDriver => "other GPU",
        Reason::OtherFamily => "other family",
        Reason::FeatureMismatch(_) => "other mode",
        Reason::NotTakenByRuntime => "not taken",
        Reason::Switch(_) => "switched off",
        Reason::NeedsRocm(_) | Reason::BundleNeedsRocm(_) => "ROCm too old",
        Reason::PtxTooNew(_)
        | Reason::ToolkitTooNew(_)
        | Reason::ZstdTooNew
        | Reason::RuntimeTooNew(_)
        | Reason::DriverTooOld(_) => "driver too old",
        Reason::DriverTooNew(_) => "driver too new",
        Reason::PtxOlderThanTarget(_) => "invalid PTX",
        Reason::CompatNotSupported => "compat library",
        Reason::BadOverride => "bad override",
        Reason::OtherGpuUnsupported(_) => "blocked",
        Reason::Lacks(_) => "unsupported",
        Reason::Damaged => "damaged",
        Reason::GpuUnknown | Reason::Unsettled(_) | Reason::MayLack(_) => "unknown",
    }
}

fn driver_of(cuda: Version) -> String {
    Release::at(cuda).map_or(format!("a driver for CUDA {cuda}"), |release| {
        format!("driver {} (CUDA {cuda})", release.safe_driver())
    })
}

/// A clause on why an image, or with `None` a whole unit, fares as it does. `siblings` are the unit's images.
pub fn explain(
    reason: &Reason,
    target: Option<&Target>,
    siblings: &[Target],
    setting: &Setting,
) -> String {
    let gpu = setting
        .arch
        .as_ref()
        .map_or("this GPU".to_owned(), Arch::to_string);
    let driver = setting.driver;
    let code = target.map_or("relocatable".to_owned(), Target::label);
    let major = |arch: Option<&Arch>| arch.and_then(Arch::sm).map_or(0, |sm| sm.major());
    match reason {
        Reason::Chosen
            if target.is_some_and(|target| target.kind.is_jit_input() || target.kind == Kind::Bitcode) =>
        {
            format!("no ready-made code is picked for {gpu}, so this is compiled at first use")
        }
        Reason::Chosen => format!("this is the best ready-made code for {gpu}"),
        Reason::ChosenAsFirst(better) => {
            format!(
                "LLVM's runtime takes the first image that fits; the CUDA driver would take {}",
                siblings[*better].label()
            )
        }
        Reason::Outranked => format!("it fits {gpu} too, but another image is preferred"),
        Reason::NothingFits => format!("no image fits {gpu}"),
        Reason::Relinked => {
            "no linked image fits, so the driver links the code again from the file's relocatable fatbins"
                .to_owned()
        }
        Reason::Recompiled => format!("it is not for {gpu}, so the driver compiles the SPIR-V inside it"),
        Reason::OtherVendor => "it is for another vendor's GPUs".to_owned(),
        Reason::LinkInput => "it is input for a linker, and no driver loads it".to_owned(),
        Reason::Shader => "it is a graphics shader, which compute runtimes refuse".to_owned(),
        Reason::OlderMajor => format!(
            "it is built for major version {}, and this GPU is {}; a cubin never crosses a major version",
            major(target.and_then(|target| target.arch.as_ref())),
            major(setting.arch.as_ref())
        ),
        Reason::NewerGpu => format!("it is built for a newer GPU than {gpu}"),
        Reason::TegraCode => "it is a Jetson cubin, which runs on no other GPU".to_owned(),
        Reason::TegraGpu => format!("with this driver, a Jetson takes no cubin but its own {gpu}"),
        Reason::ExactOnly => {
            format!("code with the a suffix runs on exactly its own compute capability, which {gpu} is not")
        }
        Reason::OtherFamily => {
            format!("code with the f suffix runs only within its family, to which {gpu} does not belong")
        }
        Reason::OtherProcessor => format!("it is built for another processor than {gpu}"),
        Reason::FeatureMismatch(feature) => {
            format!("it is built for another {feature} mode than {gpu} runs in")
        }
        Reason::NotTakenByRuntime => format!("the runtime gives no image of this kind to {gpu}"),
        Reason::LabelledForOtherDevice => {
            format!("the program names another device than {gpu} for it, so the driver never sees it")
        }
        Reason::Switch(variable) => format!("{variable} rules out the code that fits"),
        Reason::NeedsRocm(rocm) => format!("{code} in this form needs ROCm {rocm} or later"),
        Reason::BundleNeedsRocm(rocm) => {
            format!("{code} in such a compressed bundle needs ROCm {rocm} or later")
        }
        Reason::PtxTooNew(isa) => {
            let readable =
                Release::at(driver).map_or("none".to_owned(), |release| release.ptx_isa.to_string());
            format!("the {code} PTX has ISA {isa}, and a CUDA {driver} driver reads up to {readable}")
        }
        Reason::PtxOlderThanTarget(isa) => {
            format!("the PTX states an older ISA than {isa}, which introduced {code}")
        }
        Reason::ToolkitTooNew(toolkit) => {
            let toolkit = toolkit.map_or("13 or later".to_owned(), |toolkit| toolkit.to_string());
            format!(
                "the {code} cubin was built with CUDA {toolkit}, which a CUDA {driver} driver does not load"
            )
        }
        Reason::ZstdTooNew => {
            format!("the {code} image is packed with zstd, which drivers before CUDA 12.4 cannot unpack")
        }
        Reason::RuntimeTooNew(needed) => format!(
            "it links to the CUDA {} runtime, which does not start on a CUDA {driver} driver",
            needed.major
        ),
        Reason::DriverTooOld(first) => format!(
            "a CUDA {driver} driver does not know this GPU, which needs {} or later",
            driver_of(*first)
        ),
        Reason::DriverTooNew(last) => {
            format!("NVIDIA dropped this GPU after the branch of {}", driver_of(*last))
        }
        Reason::CompatNotSupported => {
            "a forward-compatibility library is in use, which does not work on GeForce cards".to_owned()
        }
        Reason::BadOverride => {
            "HSA_OVERRIDE_GFX_VERSION names no known processor, which hides the GPU".to_owned()
        }
        Reason::OtherGpuUnsupported(other) => {
            format!("HIP loads a program's code for every visible GPU, and there is none for {other}")
        }
        Reason::RefusedByDriver => format!(
            "the runtime picks a binary with nothing for {gpu} and no SPIR-V inside, and does not try another"
        ),
        Reason::Lacks(feature) => format!("it needs {feature}, which {gpu} lacks"),
        Reason::MayLack(feature) => format!("it needs {feature}, and it is not known whether {gpu} has that"),
        Reason::GpuUnknown => "the GPU's architecture is not known".to_owned(),
        Reason::Damaged => "part of the code is damaged".to_owned(),
        Reason::Unsettled(fact) => format!("it is not known {fact}"),
    }
}

/// Why a part does not count, if it does not.
pub fn role_note(role: Role) -> Option<&'static str> {
    Some(match role {
        Role::Counted => return None,
        Role::NoKernels => "it has no kernels",
        Role::PickedByLibrary => "the library picks its kernels per GPU",
        Role::ArchSpecific => "it is architecture-specific code for other GPUs",
        Role::ForNewerGpus => "it is one of a few that are only for newer GPUs",
        Role::NamedForOtherGpus => "its kernels are named for another GPU generation",
        Role::OutsidePool => "it is link input, a loose image, or for another runtime",
    })
}
