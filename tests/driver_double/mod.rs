//! Stand-ins for the vendor libraries, compiled with `cc`, and the way to the real ones. Linux only.
//!
//! Variables steer a double. `DOUBLE_AT_<STEP>` names an action for one of the steps `OPEN`,
//! `VERSION`, `INIT`, `DEVICES`, `CONTEXT`, `LOAD`, `RESOLVE` and `LAUNCH`. An action is an error
//! code, `crash`, `exit`, `hang`, `print`, `sleep-SECONDS`, or `hold`, which lasts until
//! [`Double::release`]; `fork-` before it leaves a second process behind.
//! The CUDA double also takes an image such as `do:crash` as its action, and these:
//!
//! | Variable | Default | Meaning |
//! |---|---|---|
//! | `DOUBLE_GPUS` | `8.9` | Compute capabilities, between commas; empty for no device |
//! | `DOUBLE_NAME` | `Test GPU` | The name of each GPU. The HIP double takes it too |
//! | `DOUBLE_CUDA` | `12080` | The driver's CUDA version |
//! | `DOUBLE_TAKEN` | the GPU's | The architecture of loaded code, such as `86` |
//! | `DOUBLE_PARAMETERS` | not told | A digit for the size of each kernel parameter |
//! | `DOUBLE_SCRIPT` | unset | A file with an action for each load, and each start with `CUDA_VISIBLE_DEVICES` set |
//! | `DOUBLE_WRONG_RESULT` | unset | The self-test kernel writes nothing |
//!
//! A kernel whose name starts with `missing` does not resolve.

#![allow(dead_code, clippy::unwrap_used)]

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::{Duration, Instant},
};

use fatscope::driver::Host;
use tempfile::TempDir;

/// A limit that only a broken test reaches.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// A folder that is both the library path and the root of a made-up machine.
pub struct Double {
    folder: TempDir,
}

impl Double {
    /// A machine with no vendor library of its own.
    pub fn empty() -> Self {
        Self {
            folder: TempDir::new().unwrap(),
        }
    }

    pub fn cuda() -> Self {
        Self::cuda_without(&[])
    }

    pub fn cuda_without(symbols: &[&str]) -> Self {
        let double = Self::build("cuda.c", "libcuda.so.1", symbols);
        symlink("libcuda.so.1", double.path().join("libcuda.so")).unwrap();
        double
    }

    pub fn hip() -> Self {
        Self::build("hip.c", "libamdhip64.so", &[])
    }

    pub fn level_zero() -> Self {
        Self::build("level_zero.c", "libze_loader.so.1", &[])
    }

    /// A HIP runtime at this path, which loads only if it finds a library beside it.
    pub fn hip_with_dependency(library: &str) -> Self {
        let double = Self::empty();
        let library = double.write(library, "");
        let folder = library.parent().unwrap();
        compile("dependency.c", &folder.join("libhsa-runtime64.so"), &[]);
        let link = [
            format!("-L{}", folder.display()),
            "-lhsa-runtime64".into(),
            "-DNEEDS_DEPENDENCY".into(),
        ];
        compile("hip.c", &library, &link);
        double
    }

    /// Libraries with these names, each of which reaches the step `OPEN` if it is loaded.
    pub fn named(names: &[&str]) -> Self {
        let double = Self::build("hip.c", "original", &[]);
        for name in names {
            fs::copy(double.path().join("original"), double.path().join(name)).unwrap();
        }
        double
    }

    fn build(source: &str, library: &str, hidden_symbols: &[&str]) -> Self {
        let double = Self::empty();
        let hide = |symbol| format!("-D{symbol}=hidden_{symbol}");
        let flags: Vec<_> = hidden_symbols.iter().map(hide).collect();
        compile(source, &double.path().join(library), &flags);
        double
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The variables that make a process, or its child, load the double.
    pub fn env(&self) -> [(String, String); 3] {
        [
            ("LD_LIBRARY_PATH", self.path().to_owned()),
            ("DOUBLE_TRACE", self.path().join("trace")),
            ("DOUBLE_RELEASE", self.path().join("release")),
        ]
        .map(|(name, path)| (name.to_owned(), path.display().to_string()))
    }

    pub fn host(&self) -> Host {
        Host {
            executable: env!("CARGO_BIN_EXE_fatscope").into(),
            env: self.env().into(),
            root: self.path().into(),
        }
    }

    /// Puts a file on the made-up machine.
    pub fn write(&self, path: &str, text: &str) -> PathBuf {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    /// The process of each time that the double reached a step, or `hanging`, `forked` or `UNLOAD`.
    pub fn reached(&self, step: &str) -> Vec<u32> {
        self.trace()
            .into_iter()
            .filter(|(_, what)| what == step)
            .map(|(process, _)| process)
            .collect()
    }

    /// Ends the action `hold`, now and from now on.
    pub fn release(&self) {
        self.write("release", "");
    }

    pub fn wait_until_hanging(&self) {
        wait_until("the double hangs", || !self.reached("hanging").is_empty());
    }

    /// Fails unless some process loaded the double, and every such process ends.
    pub fn assert_no_process_is_left(&self) {
        let trace = self.trace();
        assert!(!trace.is_empty(), "the double was never loaded");
        // An orphan stays a zombie for as long as the first process of a container ignores it.
        let runs = |process| {
            fs::read_to_string(format!("/proc/{process}/stat"))
                .is_ok_and(|stat| !stat.contains(") Z"))
        };
        wait_until("every process has ended", || {
            !trace.iter().any(|(process, _)| runs(process))
        });
    }

    fn trace(&self) -> Vec<(u32, String)> {
        let text = fs::read_to_string(self.path().join("trace")).unwrap_or_default();
        let entries = text.lines().filter_map(|line| line.split_once(' '));
        entries
            .map(|(process, what)| (process.parse().unwrap(), what.to_owned()))
            .collect()
    }
}

fn compile(source: &str, library: &Path, flags: &[String]) {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/driver_double");
    let status = Command::new("cc")
        .args(["-shared", "-fPIC", "-o"])
        .arg(library)
        .arg(sources.join(source))
        .args(flags)
        .status()
        .expect("these tests need a C compiler");
    assert!(status.success(), "{source} does not compile");
}

/// A path under the folder that `.ci/vendor-libraries` fills. `None` means that the test is skipped.
pub fn vendor(path: &str) -> Option<String> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(".cache/vendor")
        .join(path);
    if let Ok(path) = path.canonicalize() {
        return Some(path.display().to_string());
    }
    let note = format!("{} is missing: run .ci/vendor-libraries", path.display());
    assert!(
        !std::env::var("CI").is_ok_and(|value| value == "true"),
        "{note}"
    );
    eprintln!("skipped, since {note}");
    None
}

/// The variables that make Intel's CPU runtime the only OpenCL platform.
pub fn opencl_cpu_env() -> Option<[(String, String); 2]> {
    let (library, platforms) = (vendor("opencl/lib")?, vendor("opencl/etc/OpenCL/vendors")?);
    Some([
        ("LD_LIBRARY_PATH".into(), library),
        ("OCL_ICD_VENDORS".into(), platforms),
    ])
}

pub fn wait_until(what: &str, condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(5));
    }
}
