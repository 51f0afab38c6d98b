//! A file of any format, through listing, payloads and a verdict for each vendor.

#![no_main]

use std::{fs, sync::LazyLock};

use fatscope::{
    analysis::{Analysis, Members},
    formats::disassemble_spirv,
    machine::{Gpu, Machine},
    progress::Progress,
    verdict::{Observations, Policy},
};

static MACHINE: LazyLock<Machine> = LazyLock::new(|| {
    let gpus = ["sm_90", "gfx90a", "dg2-g10"].map(|name| Gpu::parse(name).expect("a known GPU"));
    Machine {
        gpus: gpus.into(),
        ..Machine::default()
    }
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    fs::write(&file, data).expect("room for the input");
    let progress = Progress::default();
    let analysis = Analysis::open(
        &[file.path().into()],
        Members::Keep,
        &Policy::default(),
        &progress,
    )
    .expect("no cancel");
    analysis
        .assess(
            &MACHINE,
            &Policy::default(),
            &Observations::default(),
            &progress,
        )
        .expect("no cancel");
    analysis.read_payloads(false, &progress).expect("no cancel");
    disassemble_spirv(data);
    for at in analysis.images() {
        analysis.image_id(at);
        analysis
            .kernels(at)
            .iter()
            .for_each(|kernel| _ = kernel.name.demangled());
    }
});
