//! The checks. Each is a pure function from a case to findings, in a file of its own.

mod assumptions;
mod cuda_runtime;
mod damage;
mod followed_build;
mod hidden_gpus;
mod host_code;
mod images;
mod machine_faults;
mod nvrtc;
mod run_time;
mod trials;

pub use images::Units;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Finding, Looked, MissingLibrary, MissingSymbols, Party, case::Case};
use crate::{
    inventory::{Arch, CLibrary, Compiler, Cpu, Platform, System, UnreadFile, Version},
    machine::Fault,
};

const CHECKS: &[fn(&Case) -> Vec<Finding>] = &[
    machine_faults::check,
    hidden_gpus::check,
    host_code::check,
    cuda_runtime::check,
    damage::check,
    images::check,
    followed_build::check,
    run_time::check,
    nvrtc::check,
    trials::check,
    assumptions::check,
];

pub(super) fn run(case: &Case) -> impl Iterator<Item = Finding> {
    CHECKS.iter().flat_map(|check| check(case))
}

/// What a check found. The name of a variant is the finding's code, which scripts depend on.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "code", content = "evidence", rename_all = "kebab-case")]
pub enum Evidence {
    /// Detection, or a tool in the description, shows something wrong with the machine.
    MachineFault(Fault),
    /// The description holds an error that no input can cause.
    MachineError {
        /// Such as `CUDA_ERROR_SYSTEM_DRIVER_MISMATCH`.
        name: &'static str,
    },

    /// A variable hides this GPU, so it does not count for the machine.
    GpuHidden {},
    /// A variable hides some GPUs, and the description does not tell which.
    GpuMayBeHidden {},
    /// Variables hide every GPU of the vendor that the input is for.
    EveryGpuHidden {
        /// Their names.
        variables: Vec<&'static str>,
    },

    /// It is built for another system or processor.
    WrongPlatform {
        /// Its own.
        built_for: Platform,
        /// The machine's. Null if that is not known.
        system: Option<System>,
        /// The machine's. Null if that is not known.
        cpu: Option<Cpu>,
    },
    /// It needs another C library, or a newer one.
    WrongCLibrary {
        /// For glibc, the oldest that will do.
        needs: CLibrary,
        /// The machine's. Null where the packages beside it only show that it is glibc.
        has: Option<CLibrary>,
    },
    /// Its modules are built for another Python.
    WrongPython {
        /// Such as `3.11`.
        built_for: Version,
        /// That of its environment, or else of the machine.
        python: Version,
    },
    /// The machine's description leaves open whether the host code suits it.
    PlatformUnchecked {
        /// Empty if the system and processor were checked.
        built_for: Vec<Platform>,
        /// The oldest glibc that will do. Null if that was checked, or none is needed.
        glibc: Option<Version>,
    },

    /// Libraries that it needs are not found.
    MissingLibrary {
        /// Each with the file that asks for it.
        libraries: Vec<MissingLibrary>,
        /// How far the search could see.
        looked: Looked,
        /// They are opened only once something is used.
        at_first_use: bool,
    },
    /// Libraries that it needs are installed in NVIDIA's wheels, where it is not known to look.
    LibraryOffPath {
        /// Each with its place and its package.
        libraries: Vec<Party>,
    },
    /// A library lacks symbols, or symbol versions, that are asked of it.
    MissingSymbol(Box<MissingSymbols>),
    /// The toolkit's link stub is found in place of NVIDIA's driver.
    StubDriver {
        /// Where the stub is.
        path: String,
    },
    /// It has not been installed, so libraries outside it were not looked for.
    LibrariesUnchecked {
        /// Those that it needs, apart from the system's and the driver's.
        libraries: Vec<String>,
    },
    /// An environment or an image holds files that were not read, and that nothing in it needs.
    UnreadFiles {
        /// Archives that we do not open, and files that are not what they are named.
        files: Vec<UnreadFile>,
    },
    /// The package is a build for the processor alone.
    CpuOnlyBuild {
        /// The packages with GPU code that require it.
        required_by: Vec<String>,
    },
    /// Another package has been installed over this one's files.
    Overwritten {
        /// That package.
        by: String,
        /// The libraries and Python files that both install.
        files: Vec<String>,
        /// False where it cannot be told which of the two came last.
        is_certain: bool,
    },
    /// A module is built for NumPy 1, and NumPy 2 or later is installed.
    NumpyTooNew {
        /// Its file's name.
        module: String,
        /// The installed version.
        numpy: String,
    },
    /// The package asks for another version of a GPU package than is installed.
    RequirementUnmet {
        /// Such as `torch==2.7.1`.
        requirement: String,
        /// The installed version.
        installed: String,
    },

    /// The file links to a CUDA runtime that does not start on this driver.
    RuntimeTooNew {
        /// The oldest driver that the runtime takes, as a CUDA version.
        needs: Version,
        /// This driver's CUDA version.
        driver: Version,
    },

    /// The file cannot be opened.
    UnreadableFile {},
    /// Part of the file could not be listed, and may have held code that does not fit.
    DamagedFile {
        /// How many places are damaged.
        problems: usize,
    },
    /// The image that this GPU takes is damaged, or some beside it could not be listed.
    DamagedImage(Units),
    /// Images are damaged that this GPU does not take.
    DamagedSpareImages {
        /// How many.
        images: usize,
    },

    /// An image is ready-made for this GPU.
    #[schemars(skip)]
    ReadyMade(Units),
    /// The driver must compile or link the code first.
    NeedsJit(Units),
    /// No image fits this GPU.
    NoImage(Units),
    /// The runtime settles on an image, or would but for a variable, and does not load it.
    ImageRefused(Units),
    /// An image fits, in a form that only a newer driver or ROCm takes.
    ImageTooNew(Units),
    /// Only PTX fits, and the driver is installed without its compiler.
    NoJitCompiler(Units),
    /// The driver, as it is set up, does not serve this GPU at all.
    GpuUnsupported(Units),
    /// Whether an image loads turns on a fact that is not known.
    ImageInDoubt(Units),
    /// The file's code is all for another vendor's GPUs.
    OtherVendor {},
    /// The file keeps its code in kpack archives, which are not opened.
    CodeInKpack {
        /// Where the file looks for them.
        archives: Vec<String>,
    },

    /// The file's own code does not load, and the little that does is of no use without it.
    DeadCore {},
    /// The file links to a library with GPU code that does not load.
    NeededLibraryFails {
        /// That library's name.
        library: String,
    },
    /// The package depends on a vendor's library that does not load in full, or may not.
    RequiredLibraryFails {
        /// That library's name.
        library: String,
        /// Its index among the inventory's files.
        #[serde(skip)]
        file: usize,
    },

    /// The package opens its build for another package's CUDA version, and has none for that.
    NoBuildForCuda {
        /// The other package.
        follows: &'static str,
        /// The version that it was built for.
        cuda: Version,
        /// The name that the build would have.
        file: String,
    },

    /// The package brings no kernels, and compiles them as it runs.
    CompilesAtRunTime {
        /// The best that the input has for it. Null if none was found.
        compiler: Option<Compiler>,
    },
    /// The package compiles its kernels as it runs, with a compiler that is newer than the driver.
    CompilerTooNew {
        /// The best that the input has for it.
        compiler: Compiler,
        /// The package that holds it. Null if it is in none.
        from: Option<String>,
        /// This driver's CUDA version.
        driver: Version,
    },
    /// No NVRTC in the environment knows this GPU.
    CompilerLacksGpu {
        /// The nearest to knowing it.
        compiler: Compiler,
        /// The package that holds it.
        from: String,
    },
    /// The package compiles its kernels as it runs, but not for a GPU this old.
    GpuTooOldForPackage {
        /// The oldest that it supports.
        oldest: Arch,
    },
    /// The package compiles its kernels as it runs, and the driver does not serve this GPU.
    CompilerHasNoDriver {},

    /// The driver did as predicted.
    TrialConfirmed {
        /// How many units were tried.
        units: usize,
    },
    /// The driver loaded code that was predicted to fail, or was in doubt.
    TrialLoaded {
        /// How many units it loaded.
        units: usize,
    },
    /// The driver refused code that was predicted to load, or was in doubt.
    TrialRefused {
        /// How many units it refused.
        units: usize,
    },
    /// The driver crashed or hung over the code.
    TrialBrokeDown {
        /// Over how many units.
        units: usize,
    },

    /// The GPU is not in our tables, and is judged by the general rules.
    GpuNotInData {},
    /// The driver is newer than our tables, and is judged by the general rules.
    DriverNotInData {
        /// The newest CUDA version that they have.
        newest: Version,
    },
    /// No driver was given.
    DriverAssumed {
        /// The CUDA version of the newest that supports the GPU, which is assumed.
        driver: Version,
    },
    /// It is not known which JetPack a Jetson has, so the verdict is for all that it may have.
    DriverRange {
        /// The first of them.
        oldest: Version,
        /// The last.
        newest: Version,
    },
    /// No ROCm version was given, so the newest is assumed.
    RocmAssumed {},
    /// The input brings its own HIP runtime, so it is judged by that and not by the machine's ROCm.
    BundledRuntime {
        /// That runtime's ROCm release.
        rocm: Version,
    },
    /// `HSA_OVERRIDE_GFX_VERSION` passes the GPU off as another.
    GpuOverridden {
        /// Such as `gfx1030`.
        processor: String,
    },
    /// Which instruction set a CPU binary needs is not read.
    CpuFeaturesUnchecked {},
}

impl Evidence {
    /// It only restates what the runtime chooses, so the parts tell all that it does.
    pub fn follows_from_choice(&self) -> bool {
        matches!(
            self,
            Self::ReadyMade(_)
                | Self::NeedsJit(_)
                | Self::NoImage(_)
                | Self::ImageRefused(_)
                | Self::ImageTooNew(_)
                | Self::NoJitCompiler(_)
                | Self::GpuUnsupported(_)
                | Self::ImageInDoubt(_)
                | Self::DamagedImage(_)
                | Self::OtherVendor {}
                | Self::DeadCore {}
        )
    }
}
