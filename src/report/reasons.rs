//! The words for each reason.

use std::fmt;

use crate::{
    catalog::Release,
    inventory::{Arch, Kind, Target, Version},
    verdict::{Question, Reason, Setting},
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
        | Reason::EntryTooNew
        | Reason::DriverTooOld(_) => "driver too old",
        Reason::DriverTooNew(_) => "driver too new",
        Reason::NoJitCompiler => "no compiler",
        Reason::PtxOlderThanTarget(_) | Reason::PtxForOtherGpu(_) => "invalid PTX",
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

/// Why some code fares as it does. Shown on its own, it calls the code "it".
#[derive(Debug, Clone)]
pub enum Explanation {
    /// What the code is or does, such as `needs fp64`.
    Predicate(String),
    /// A clause with a subject of its own.
    Clause(String),
}

impl Explanation {
    /// With a file's name in place of "it".
    pub fn about(&self, name: &str) -> String {
        match self {
            Self::Predicate(predicate) => format!("{name} {predicate}"),
            Self::Clause(clause) => format!("in {name}, {clause}"),
        }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Predicate(predicate) => write!(f, "it {predicate}"),
            Self::Clause(clause) => f.write_str(clause),
        }
    }
}

/// Why an image, or with `None` a whole unit, fares as it does. `siblings` are the unit's images.
pub fn explain(
    reason: &Reason,
    target: Option<&Target>,
    siblings: &[Target],
    setting: &Setting,
) -> Explanation {
    use Explanation::{Clause, Predicate};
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
            Clause(format!("no ready-made code is picked for {gpu}, so this is compiled at first use"))
        }
        Reason::Chosen => Clause(format!("this is the best ready-made code for {gpu}")),
        Reason::ChosenAsFirst(better) => {
            Clause(format!(
                "LLVM's runtime takes the first image that fits; the CUDA driver would take {}",
                siblings[*better].label()
            ))
        }
        Reason::Outranked => Predicate(format!("fits {gpu} too, but another image is preferred")),
        Reason::NothingFits => Clause(format!("no image fits {gpu}")),
        Reason::Relinked => {
            Clause("no linked image fits, so the driver links the code again from the file's relocatable fatbins"
                .to_owned())
        }
        Reason::Recompiled => Predicate(format!("is not for {gpu}, so the driver compiles the SPIR-V inside it")),
        Reason::OtherVendor => Predicate("is for another vendor's GPUs".to_owned()),
        Reason::LinkInput => Predicate("is input for a linker, and no driver loads it".to_owned()),
        Reason::Shader => Predicate("is a graphics shader, which compute runtimes refuse".to_owned()),
        Reason::OlderMajor => Predicate(format!(
            "is built for major version {}, and this GPU is {}; a cubin never crosses a major version",
            major(target.and_then(|target| target.arch.as_ref())),
            major(setting.arch.as_ref())
        )),
        Reason::NewerGpu => Predicate(format!("is built for a newer GPU than {gpu}")),
        Reason::TegraCode => Predicate("is a Jetson cubin, which runs on no other GPU".to_owned()),
        Reason::TegraGpu => Clause(format!("with this driver, a Jetson takes no cubin but its own {gpu}")),
        Reason::ExactOnly => {
            Clause(format!("code with the a suffix runs on exactly its own compute capability, which {gpu} is not"))
        }
        Reason::OtherFamily => {
            Clause(format!("code with the f suffix runs only within its family, to which {gpu} does not belong"))
        }
        Reason::OtherProcessor => Predicate(format!("is built for another processor than {gpu}")),
        Reason::FeatureMismatch(feature) => {
            Predicate(format!("is built for another {feature} mode than {gpu} runs in"))
        }
        Reason::NotTakenByRuntime => Clause(format!("the runtime gives no image of this kind to {gpu}")),
        Reason::LabelledForOtherDevice => {
            Clause(format!("the program names another device than {gpu} for it, so the driver never sees it"))
        }
        Reason::Switch(variable) => Clause(format!("{variable} rules out the code that fits")),
        Reason::NeedsRocm(rocm) => Clause(format!("{code} in this form needs ROCm {rocm} or later")),
        Reason::BundleNeedsRocm(rocm) => {
            Clause(format!("{code} in such a compressed bundle needs ROCm {rocm} or later"))
        }
        Reason::PtxTooNew(isa) => {
            let readable =
                Release::at(driver).map_or("none".to_owned(), |release| release.ptx_isa.to_string());
            Clause(format!("the {code} PTX has ISA {isa}, and a CUDA {driver} driver reads up to {readable}"))
        }
        Reason::PtxOlderThanTarget(isa) => {
            Clause(format!("the PTX states an older ISA than {isa}, which introduced {code}"))
        }
        Reason::PtxForOtherGpu(target) => Clause(format!("the PTX is labelled {code}, but its text is for {target} and does not compile for {gpu}")),
        Reason::ToolkitTooNew(major) => {
            let toolkit = major.map_or("13 or later".to_owned(), |major| major.to_string());
            Clause(format!(
                "the {code} cubin was built with CUDA {toolkit}, which a CUDA {driver} driver does not load"
            ))
        }
        Reason::ZstdTooNew => {
            Clause(format!("the {code} image is packed with zstd, which drivers before CUDA 12.4 cannot unpack"))
        }
        Reason::EntryTooNew => Clause(format!("a CUDA {driver} driver passes over Tile IR and concatenated fatbin entries")),
        Reason::NoJitCompiler => Clause(format!("the {code} PTX needs the driver's JIT compiler, which is not installed")),
        Reason::DriverTooOld(first) => Clause(format!(
            "a CUDA {driver} driver does not know this GPU, which needs {} or later",
            driver_of(*first)
        )),
        Reason::DriverTooNew(last) => {
            Clause(format!("NVIDIA dropped this GPU after the branch of {}", driver_of(*last)))
        }
        Reason::CompatNotSupported => {
            Clause("a forward-compatibility library is in use, which does not work on GeForce cards".to_owned())
        }
        Reason::BadOverride => {
            Clause("HSA_OVERRIDE_GFX_VERSION names no known processor, which hides the GPU".to_owned())
        }
        Reason::OtherGpuUnsupported(other) => {
            Clause(format!("HIP loads a program's code for every visible GPU, and there is none for {other}"))
        }
        Reason::RefusedByDriver => Clause(format!(
            "the runtime picks a binary with nothing for {gpu} and no SPIR-V inside, and does not try another"
        )),
        Reason::Lacks(feature) => Predicate(format!("needs {feature}, which {gpu} lacks")),
        Reason::MayLack(feature) => Predicate(format!("needs {feature}, and it is not known whether {gpu} has that")),
        Reason::GpuUnknown => Clause("the GPU's architecture is not known".to_owned()),
        Reason::Damaged => Clause("part of the code is damaged".to_owned()),
        Reason::Unsettled(question) => Clause(format!("it is not known {}", open_question(*question))),
    }
}

/// Reads well after "it is not known".
fn open_question(question: Question) -> &'static str {
    match question {
        Question::FallbackFromZstd => {
            "whether a driver that cannot unpack zstd takes the next best image"
        }
        Question::TileIrSupport => "which drivers compile Tile IR, and for which GPUs",
        Question::UnknownImage => "what an image of unknown kind or target holds",
        Question::NeedsLinking => {
            "whether this code, which is meant to be linked first, loads on its own"
        }
        Question::RenamedThor => {
            "whether the driver takes sm_101 code on Thor, since renamed sm_110"
        }
        Question::FamilyOfNewGpu => "which family this GPU, newer than our data, belongs to",
        Question::TegraCubinOnDesktop => {
            "whether this driver mixes Tegra and desktop 8.x cubins, as the linker does from CUDA 13.2"
        }
        Question::PtxOfNewDriver => "which PTX this driver, newer than our data, reads",
        Question::UnknownCodec => "which drivers read this image's codec",
        Question::ConcatenatedEntries => {
            "whether a CUDA 13.1 driver reads concatenated fatbin entries"
        }
        Question::ToolkitOfCubin => "which toolkit built the chosen cubin",
        Question::CudaOfJetson => "which JetPack this Jetson has, and that decides it",
        Question::DriverKnowsNewGpu => {
            "whether this driver knows a GPU that is newer than our data"
        }
        Question::DriverJustBeforeGpu => {
            "whether this driver knows the GPU; a few cards came out just before their toolkit"
        }
        Question::CompatOnDroppedGpu => "whether the compat library still supports this GPU",
        Question::CompatOnRtx => {
            "whether this is one of the RTX cards on which NVIDIA allows a compat library"
        }
        Question::ForceSpirvSupport => "whether this ROCm release heeds HIP_FORCE_SPIRV_CODEOBJECT",
        Question::ProcessorOfCodeObject => "which processor the code object is for",
        Question::GenericCoverage => "whether this generic target covers the GPU",
        Question::SrameccMode => "whether the GPU runs with sramecc on",
        Question::CodeObjectVersion => "whether this ROCm release loads this code object version",
        Question::CompressedBundleV3 => {
            "which release between ROCm 6.4 and 7.2 first read version 3 compressed bundles"
        }
        Question::CompressedBundleV1 => {
            "whether this HIP reads version 1 compressed bundles; 6.2 crashes on them"
        }
        Question::GenericOnGfx906 => {
            "whether HIP matches gfx9-generic on gfx906; its source suggests not"
        }
        Question::OverrideAcrossMajors => {
            "whether this ROCm release allows an override to another major version"
        }
        Question::PerNodeOverride => "which GPU a per-node HSA_OVERRIDE_GFX_VERSION applies to",
        Question::TiedImages => {
            "which of several equal images the runtime takes; they do not all load"
        }
        Question::FamilyLabel => "whether the runtime matches a family name to its devices",
        Question::DeviceOfBinary => "which GPU this binary is for",
        Question::BinariesOfNewGpu => "which binaries this GPU, not in our data, accepts",
        Question::PatchTokenSupport => "whether this driver still runs patch-token binaries",
        Question::BitcodeOnLaterMajor => {
            "whether the runtime compiles bitcode for a later major version"
        }
        Question::OffloadOnThisDevice => {
            "whether LLVM's offload runtime takes this image for this device"
        }
    }
}
