//! The GPU suite: `cargo test --test verdict gpu -- --ignored --nocapture`.
//! It prints each prediction beside the real driver's answer, and fails where they disagree.

use std::{fs, path::Path, sync::Mutex};

use fatscope::{
    analysis::{self, TrialRequest, TrialScope},
    catalog::Release,
    driver::{Api, Detection, Device, Host, Load, Options, Status},
    inventory::{Arch, Sm, Suffix},
    progress::Progress,
    report,
};
use serde_json::json;

use crate::{
    open,
    support::{Entry, fatbin, fixture},
};

fn local() -> (Host, Detection) {
    let host = Host::new(Path::new(env!("CARGO_BIN_EXE_fatscope")));
    let detection = host.detect(Api::ALL, None, &Progress::default()).unwrap();
    assert!(
        !detection.machine.gpus.is_empty(),
        "this suite needs a GPU: {:?}",
        detection.machine.problems
    );
    (host, detection)
}

#[test]
#[ignore = "needs a GPU"]
fn every_fixture_loads_as_predicted() {
    let (host, detection) = local();
    for record in analysis::self_test(
        &host,
        &detection,
        Options::default().timeout,
        &Progress::default(),
    )
    .unwrap()
    {
        assert!(
            record.device.is_none() || record.trial.launched,
            "the machine is at fault: {}",
            record.trial.message
        );
    }
    let (mut answers, mut disagreements) = (Vec::new(), Vec::new());
    for folder in ["nvidia", "llvm-amd", "sycl-intel"].map(fixture) {
        let expected: serde_json::Map<_, _> =
            serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
        // Unresolved symbols are a linker's business, which the rules do not predict.
        for name in expected
            .keys()
            .filter(|name| !name.contains("unresolved") && !name.contains("rdc"))
        {
            let opened = open(&[&fs::read(folder.join(name)).unwrap()]);
            let scope = TrialScope::Library {
                file: None,
                all: true,
            };
            let request = TrialRequest {
                scope,
                device: None,
                timeout: Options::default().timeout,
                force_jit: false,
                launch: None,
            };
            let records = Mutex::default();
            opened
                .analysis
                .trial(&host, &detection, &request, &records, &Progress::default())
                .unwrap();
            let records = records.into_inner().unwrap();
            for record in records.iter().filter(|record| record.subject.is_some()) {
                let line = format!(
                    "{name:40} predicted {:8} {} {:?}",
                    json!(record.predicted).as_str().unwrap(),
                    record.trial.status,
                    record.trial.error
                );
                println!("{line}");
                disagreements.extend((record.agrees() == Some(false)).then_some(line));
            }
            answers
                .push(json!({"fixture": name, "load": report::json::load(Some(&opened.analysis), &records)}));
        }
    }
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("gpu-answers.json");
    fs::write(
        &path,
        format!(
            "{:#}",
            json!({"machine": detection.machine, "answers": answers})
        ),
    )
    .unwrap();
    println!("The driver's answers are in {}", path.display());
    assert_eq!(disagreements, [""; 0]);
}

/// Which of the kernels the driver finds, and so which image it took; or else its error.
fn taken(host: &Host, device: &Device, bytes: &[u8], kernels: &[&str]) -> String {
    let mut session = host.session(device, Options::default());
    let mut load = |kernels: &[String]| {
        session
            .load(
                &Load {
                    bytes,
                    kernels,
                    ..Load::default()
                },
                &Progress::default(),
            )
            .unwrap()
    };
    match load(&[]) {
        trial if trial.status != Status::Loaded => {
            format!("{} with {:?}", trial.status, trial.error)
        }
        _ => kernels
            .iter()
            .find(|name| load(&[(**name).to_owned()]).status == Status::Loaded)
            .unwrap_or(&"loaded")
            .to_string(),
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn open_questions() {
    let (host, detection) = local();
    let device = detection
        .devices
        .iter()
        .find(|device| device.api == Api::Cuda)
        .expect("an NVIDIA GPU");
    let gpu = device.gpu.arch.as_ref().and_then(Arch::sm).unwrap();
    let isa = Release::at(detection.machine.driver_cuda.unwrap())
        .unwrap()
        .ptx_isa;
    let ptx = |sm: Sm, kernel| Entry::ptx(&sm.short(), &isa.to_string(), &[kernel]);

    let suffixes = [
        (Suffix::Exact, "exact"),
        (Suffix::Family, "family"),
        (Suffix::Plain, "plain"),
    ]
    .map(|(suffix, name)| (Sm { suffix, ..gpu }, name));
    let existing = suffixes
        .into_iter()
        .filter(|(sm, _)| Release::introducing(*sm).is_some_and(|release| release.ptx_isa <= isa));
    let (entries, names): (Vec<_>, Vec<_>) =
        existing.map(|(sm, name)| (ptx(sm, name), name)).unzip();
    for entries in [entries.clone(), entries.into_iter().rev().collect()] {
        let winner = taken(&host, device, &fatbin(&entries), &names);
        println!("Of {names:?}, the driver takes: {winner}");
        assert_eq!(winner, names[0], "we rank a above f above plain");
    }

    let beside = fatbin(&[
        ptx(Sm::plain(52), "good"),
        Entry::ptx(&gpu.short(), "99.0", &["too_new"]),
    ]);
    println!(
        "Too-new PTX beside good PTX: {}",
        taken(&host, device, &beside, &["good"])
    );
    for (question, name) in [
        ("LTO-IR alone", "cu135_sm90.ltoir"),
        ("Concatenated entries", "cu135_concat.fatbin"),
        ("Tile IR alone", "cu135_tile.tilebc"),
    ] {
        println!(
            "{question}: {}",
            taken(
                &host,
                device,
                &fs::read(fixture("nvidia").join(name)).unwrap(),
                &[]
            )
        );
    }
}
