//! The rows of the benchmark.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fatscope::inventory::Sm;

use super::measure::Work;
use crate::{cache, generated, packages, peers};

/// Our command, and the one to hold it against.
type Pair = (Work, Option<Work>);

pub struct Job {
    pub name: &'static str,
    pub input: &'static str,
    pub against: &'static str,
    /// Otherwise it is held against another run of ours.
    pub is_against_peer: bool,
    /// Fetches what the row needs, so a filtered run downloads little.
    pub prepare: Box<dyn Fn() -> Result<Pair>>,
}

/// A name for the table, and the way to the file.
#[derive(Clone, Copy)]
struct Input(&'static str, fn() -> Result<PathBuf>);

const TORCH: Input = Input("torch 2.8 (1015 MB)", || {
    packages::named("torch-2.8")?.library()
});
const OLD_TORCH: Input = Input("torch 2.6 to 2.8", || {
    packages::named("torch-2.6")?.library()
});
const CUBLASLT: Input = Input("cuBLASLt 12.8 (752 MB)", || {
    packages::named("cublaslt-12.8")?.library()
});
const VLLM: Input = Input("vLLM MoE (140 MB)", || packages::named("vllm")?.library());
const ROCSPARSE: Input = Input("rocSPARSE 5.3 (1310 MB)", || {
    packages::named("rocsparse")?.library()
});
const CUSOLVER: Input = Input("cuSOLVER 11.7 (243 MB)", || {
    installed("nvidia/cusolver/lib/libcusolver.so.11")
});
const CUBLAS: Input = Input("cuBLAS 12.8 (116 MB)", || {
    installed("nvidia/cublas/lib/libcublas.so.12")
});
const WHEEL: Input = Input("torch 2.8 wheel (888 MB)", || {
    packages::named("torch-2.8")?.source.download()
});
const ENVIRONMENT: Input = Input("Python environment with torch 2.8", packages::environment);
const TINY: Input = Input("tiny library", || {
    Ok(cache::fixture("nvidia/cu129_partial_coverage.so"))
});
const GENERATED: Input = Input("generated, 10x (10,000 fatbins)", || generate(10_000));
const GENERATED_TENTH: Input = Input("the same at 1x", || generate(1_000));

/// A name for the table, and the arguments that go before the input.
#[derive(Clone, Copy)]
struct Ours(&'static str, &'static str);

const LIST: Ours = Ours("list", "list");
const KERNELS: Ours = Ours("list --kernels", "list --kernels");
const HASH: Ours = Ours("list --hash", "list --hash");
const CHECK: Ours = Ours("check", "check --gpu H100");
const MATRIX: Ours = Ours("matrix", "matrix");
const EXTRACT: Ours = Ours("extract", "extract --kind cubin --out .");
const REPORT: Ours = Ours("report", "report --gpu H100 --out report.html");
const DIFF: Ours = Ours("diff", "diff");
const LOAD: Ours = Ours("load", "load");
const MACHINE: Ours = Ours("machine", "machine");

/// A name for the table, and the peer's work on a file.
#[derive(Clone, Copy)]
struct Peer(&'static str, fn(&Path) -> Result<Work>);

const LELF: Peer = Peer("cuobjdump -lelf -lptx", |file| {
    cuobjdump("-lelf -lptx", file)
});
const RES_USAGE: Peer = Peer("cuobjdump -res-usage", |file| cuobjdump("-res-usage", file));
const XELF: Peer = Peer("cuobjdump -xelf all", |file| cuobjdump("-xelf all", file));
const CUBLOATY: Peer = Peer("cubloaty", |file| {
    let (launcher, modules) = peers::cubloaty()?;
    let variable = format!("PYTHONPATH={}", modules.display());
    Ok(Work::new("env")
        .arg(variable)
        .arg("python3")
        .arg(launcher)
        .words("--format json --top 1000000")
        .arg(file))
});
const UNZIP: Peer = Peer("unzip one member, cuobjdump -lelf -lptx", |wheel| {
    let member = packages::named("torch-2.8")?
        .member
        .context("the package names no member")?;
    let unzip = Work::new("unzip").arg("-q").arg(wheel).arg(&member);
    Ok(unzip
        .then(peers::cuobjdump()?)
        .words("-lelf -lptx")
        .arg(member))
});
/// It has no way to list the entries without also writing them, beside its input.
const OFFLOADING: Peer = Peer("llvm-objdump --offloading", |file| {
    let link = Work::new("ln").arg("-s").arg(file).arg("library");
    Ok(link
        .then(peers::llvm("llvm-objdump")?)
        .words("--offloading library"))
});

pub fn all(fatscope: PathBuf) -> Vec<Job> {
    let mut rows = Rows {
        fatscope,
        jobs: Vec::new(),
    };
    for input in [TORCH, CUBLASLT, CUSOLVER, CUBLAS, VLLM] {
        rows.against_peer(LIST, input, LELF);
        rows.against_peer(CHECK, input, LELF);
    }
    for input in [TORCH, CUBLASLT, CUSOLVER, CUBLAS] {
        rows.against_peer(KERNELS, input, RES_USAGE);
    }
    for input in [TORCH, CUBLAS] {
        rows.against_peer(KERNELS, input, CUBLOATY);
    }
    for input in [CUSOLVER, CUBLAS] {
        rows.against_peer(EXTRACT, input, XELF);
    }
    rows.against_peer(LIST, WHEEL, UNZIP);
    rows.against_peer(CHECK, WHEEL, UNZIP);
    rows.against_peer(LIST, ROCSPARSE, OFFLOADING);
    rows.alone(CHECK, ENVIRONMENT);
    rows.against_ourselves(MATRIX, CUBLASLT, "check", (CHECK, CUBLASLT));
    rows.add(DIFF.0, OLD_TORCH.0, "", false, |fatscope| {
        Ok((
            ours(fatscope)
                .arg("diff")
                .arg(OLD_TORCH.1()?)
                .arg(TORCH.1()?),
            None,
        ))
    });
    rows.alone(REPORT, TORCH);

    let commands = [
        LIST, KERNELS, HASH, CHECK, MATRIX, EXTRACT, DIFF, REPORT, LOAD,
    ];
    for command in commands {
        rows.alone(command, TINY);
    }
    rows.alone(
        MACHINE,
        Input("tiny paste", || {
            Ok(cache::fixture("cases/pastes/02-smi-r535-multi-gpu.txt"))
        }),
    );
    for command in commands {
        rows.against_ourselves(
            command,
            GENERATED,
            GENERATED_TENTH.0,
            (command, GENERATED_TENTH),
        );
    }
    rows.jobs
}

struct Rows {
    fatscope: PathBuf,
    jobs: Vec<Job>,
}

impl Rows {
    fn alone(&mut self, command: Ours, input: Input) {
        self.add(command.0, input.0, "", false, move |fatscope| {
            Ok((command.on(fatscope, input)?, None))
        });
    }

    fn against_peer(&mut self, command: Ours, input: Input, peer: Peer) {
        self.add(command.0, input.0, peer.0, true, move |fatscope| {
            Ok((command.on(fatscope, input)?, Some(peer.1(&input.1()?)?)))
        });
    }

    fn against_ourselves(
        &mut self,
        command: Ours,
        input: Input,
        against: &'static str,
        other: (Ours, Input),
    ) {
        self.add(command.0, input.0, against, false, move |fatscope| {
            Ok((
                command.on(fatscope, input)?,
                Some(other.0.on(fatscope, other.1)?),
            ))
        });
    }

    fn add(
        &mut self,
        name: &'static str,
        input: &'static str,
        against: &'static str,
        is_against_peer: bool,
        prepare: impl Fn(&Path) -> Result<Pair> + 'static,
    ) {
        let fatscope = self.fatscope.clone();
        self.jobs.push(Job {
            name,
            input,
            against,
            is_against_peer,
            prepare: Box::new(move || prepare(&fatscope)),
        });
    }
}

impl Ours {
    /// `diff` gets the input twice, and so has to match every kernel.
    fn on(self, fatscope: &Path, input: Input) -> Result<Work> {
        let file = input.1()?;
        let work = ours(fatscope).words(self.1).arg(&file);
        Ok(if self.0 == DIFF.0 {
            work.arg(file)
        } else {
            work
        })
    }
}

/// Any answer is worth timing. Status 2, for bad usage or input, is not one.
fn ours(fatscope: &Path) -> Work {
    Work::new(fatscope).accepting(&[0, 1, 3])
}

fn cuobjdump(options: &str, file: &Path) -> Result<Work> {
    Ok(Work::new(peers::cuobjdump()?).words(options).arg(file))
}

fn installed(library: &str) -> Result<PathBuf> {
    Ok(packages::environment()?.join(library))
}

/// Only the first fatbin loads on an H100. That is the slow case: the others are opened for their kernels' names.
fn generate(count: u32) -> Result<PathBuf> {
    let cubins = [
        (Sm::plain(52), "cu118_sm52.cubin"),
        (Sm::plain(75), "cu135_sm75.cubin"),
    ];
    let folder = cache::folder(&format!("generated-{count}"), |sh| {
        let loading = generated::fatbins(&[(Sm::plain(90), "cu121_sm90a.cubin")], 0..1)?;
        Ok(sh.write_file(
            "generated.fatbin",
            [loading, generated::fatbins(&cubins, 1..count)?].concat(),
        )?)
    })?;
    Ok(folder.join("generated.fatbin"))
}
