//! The vendors' command-line tools, where they are installed.

use std::{
    env,
    fs::{self, File},
    io,
    path::PathBuf,
    process::{Command, ExitStatus, Stdio},
    thread,
    time::Duration,
};

use itertools::Itertools;
use serde::Serialize;

use super::{
    Host,
    process::{Limits, POLL, Process},
};
use crate::{
    inventory::Sm,
    progress::{Cancelled, Progress},
    shutdown,
};

/// The folders in which tools are looked for, in order.
#[derive(Debug, Clone, Default)]
pub struct Toolbox {
    /// The first that has a tool's file wins.
    pub folders: Vec<PathBuf>,
}

/// The tool that turns machine code into text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Disassembler {
    /// For a cubin.
    Nvdisasm,
    /// For an AMDGPU code object.
    LlvmObjdump,
}

/// Whether the installed `ptxas` compiles some PTX. A driver has its own compiler, which may differ.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct CompileCheck {
    /// It ended with success.
    pub passed: bool,
    /// All that it printed, on success too.
    pub log: String,
    /// The one that was found and run.
    pub ptxas: PathBuf,
}

/// Why a vendor's tool gave no result.
#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    /// It is in none of the toolbox's folders.
    #[error("{tool} was not found: {install}")]
    Missing {
        /// The program's name, such as `nvdisasm`.
        tool: &'static str,
        /// How to get it, as a clause.
        install: &'static str,
    },
    /// A disassembler ran, and ended in failure.
    #[error("{tool} failed ({status}): {log}")]
    Failed {
        /// The program's name.
        tool: &'static str,
        /// Its exit code, or the signal that ended it.
        status: ExitStatus,
        /// The first three lines of its standard error.
        log: String,
    },
    /// It took too long, and was killed.
    #[error("{tool} was stopped after {} s", .limit.as_secs_f64())]
    TimedOut {
        /// The program's name.
        tool: &'static str,
        /// How long it was given.
        limit: Duration,
    },
    /// It could not be started, or its temporary files could not be used.
    #[error("{tool} could not be run: {source}")]
    Io {
        /// The program's name.
        tool: &'static str,
        /// What the system said.
        source: io::Error,
    },
    /// The job was asked to stop, and the tool was killed.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

struct Tool {
    name: &'static str,
    /// Tools print this name, and some go by its extension.
    input: &'static str,
    install: &'static str,
}

const PTXAS: Tool = Tool {
    name: "ptxas",
    input: "image.ptx",
    install: "install the CUDA toolkit or conda-forge's cuda-nvcc-tools, and put it on PATH or set CUDA_HOME",
};
const NVDISASM: Tool = Tool {
    name: "nvdisasm",
    input: "image.cubin",
    install: "install the CUDA toolkit or conda-forge's cuda-nvdisasm, and put it on PATH or set CUDA_HOME",
};
const LLVM_OBJDUMP: Tool = Tool {
    name: "llvm-objdump",
    input: "image.hsaco",
    install: "install LLVM (the llvm package) or ROCm, and put it on PATH or set ROCM_PATH",
};

struct Output {
    program: PathBuf,
    status: ExitStatus,
    stdout: String,
    stderr: String,
}

pub(crate) fn compile_check(
    ptx: &[u8],
    gpu: Sm,
    timeout: Duration,
    progress: &Progress,
) -> Result<CompileCheck, ToolError> {
    Toolbox::installed().compile_check(ptx, gpu, timeout, progress)
}

pub(crate) fn disassemble(
    kind: Disassembler,
    bytes: &[u8],
    timeout: Duration,
    progress: &Progress,
) -> Result<String, ToolError> {
    Toolbox::installed().disassemble(kind, bytes, timeout, progress)
}

impl Toolbox {
    /// `PATH`, then the toolkits that variables name, then their usual places.
    pub fn installed() -> Self {
        let mut folders: Vec<_> =
            env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        let named = [
            ("CUDA_HOME", "bin"),
            ("CUDA_PATH", "bin"),
            ("ROCM_PATH", "llvm/bin"),
        ];
        folders.extend(
            named
                .iter()
                .filter_map(|(name, bin)| Some(PathBuf::from(env::var_os(name)?).join(bin))),
        );
        folders.extend(["/usr/local/cuda/bin", "/opt/rocm/llvm/bin"].map(PathBuf::from));
        // A relative entry would run a program from beside the file that is being examined.
        folders.retain(|folder| folder.is_absolute());
        Self { folders }
    }

    /// PTX that `ptxas` refuses is a check that has not passed, and no error.
    pub fn compile_check(
        &self,
        ptx: &[u8],
        gpu: Sm,
        timeout: Duration,
        progress: &Progress,
    ) -> Result<CompileCheck, ToolError> {
        // A fatbin pads its PTX with zeros, which ptxas takes for syntax errors.
        let text = ptx.split(|&byte| byte == 0).next().unwrap_or_default();
        let target = format!("--gpu-name={}", target_for(text, gpu));
        let output = self.run(
            &PTXAS,
            &[&target, "--verbose", "--output-file=image.cubin"],
            text,
            timeout,
            progress,
        )?;
        let log = (output.stdout + &output.stderr).trim().to_owned();
        Ok(CompileCheck {
            passed: output.status.success(),
            log,
            ptxas: output.program,
        })
    }

    /// The tool's whole output for one unpacked image.
    pub fn disassemble(
        &self,
        kind: Disassembler,
        bytes: &[u8],
        timeout: Duration,
        progress: &Progress,
    ) -> Result<String, ToolError> {
        let (tool, argument) = match kind {
            Disassembler::Nvdisasm => (&NVDISASM, "--print-code"),
            Disassembler::LlvmObjdump => (&LLVM_OBJDUMP, "--disassemble"),
        };
        let Output {
            status,
            stdout,
            stderr,
            ..
        } = self.run(tool, &[argument], bytes, timeout, progress)?;
        if status.success() {
            return Ok(stdout);
        }
        // A crash prints a backtrace after its reason.
        Err(ToolError::Failed {
            tool: tool.name,
            status,
            log: stderr.trim().lines().take(3).join("\n"),
        })
    }

    fn find(&self, tool: &Tool) -> Option<PathBuf> {
        let file = format!("{}{}", tool.name, env::consts::EXE_SUFFIX);
        self.folders
            .iter()
            .map(|folder| folder.join(&file))
            .find(|path| path.is_file())
    }

    /// Input and output go through files in a temporary folder, so no pipe can fill up.
    fn run(
        &self,
        tool: &Tool,
        arguments: &[&str],
        input: &[u8],
        timeout: Duration,
        progress: &Progress,
    ) -> Result<Output, ToolError> {
        let program = self.find(tool).ok_or(ToolError::Missing {
            tool: tool.name,
            install: tool.install,
        })?;
        let io_error = |source| ToolError::Io {
            tool: tool.name,
            source,
        };
        let _hold = shutdown::hold();
        let folder = tempfile::tempdir().map_err(io_error)?;
        let create = |name| File::create(folder.path().join(name)).map_err(io_error);
        let read = |name| {
            let bytes = fs::read(folder.path().join(name)).map_err(io_error)?;
            Ok::<_, ToolError>(String::from_utf8_lossy(&bytes).into_owned())
        };

        fs::write(folder.path().join(tool.input), input).map_err(io_error)?;
        let mut command = Command::new(&program);
        command.args(arguments).arg(tool.input).current_dir(&folder);
        Host::current().confine(&mut command);
        command
            .stdin(Stdio::null())
            .stdout(create("stdout")?)
            .stderr(create("stderr")?);
        #[cfg(target_os = "linux")]
        end_with_this_thread(&mut command);
        let mut process = Process::spawn(&mut command).map_err(io_error)?;

        let limits = Limits::from_now(timeout, progress);
        while !limits.time_is_up()? {
            if let Some(status) = process.exit_status() {
                return Ok(Output {
                    program,
                    status,
                    stdout: read("stdout")?,
                    stderr: read("stderr")?,
                });
            }
            thread::sleep(POLL);
        }
        Err(ToolError::TimedOut {
            tool: tool.name,
            limit: timeout,
        })
    }
}

/// A GPU reports no suffix, but `ptxas` compiles `sm_90a` PTX only when told `sm_90a`.
fn target_for(ptx: &[u8], gpu: Sm) -> Sm {
    let text = String::from_utf8_lossy(ptx);
    let declared = text.lines().find_map(|line| {
        line.trim_start()
            .strip_prefix(".target")?
            .split([',', ' ', '\t'])
            .find_map(|word| word.parse::<Sm>().ok())
    });
    declared
        .filter(|target| target.number == gpu.number)
        .unwrap_or(gpu)
}

/// Right only for a process that the spawning thread waits for.
#[cfg(target_os = "linux")]
fn end_with_this_thread(command: &mut Command) {
    use std::os::unix::process::CommandExt;
    // SAFETY: `prctl` is one system call, which is allowed between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
}
