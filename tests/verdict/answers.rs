//! What real drivers answered to the GPU kit, set against today's rules.

use std::{collections::BTreeSet, fs};

use fatscope::{
    driver::{Api, Device},
    verdict::Reason,
};
use gpu_kit::{Agreement, Answers, Expected, Stock};
use itertools::Itertools;

use crate::{machine, support::fixture};

fn stock() -> Stock {
    Stock::from_fixtures(&fixture("")).unwrap()
}

#[test]
fn the_rules_agree_with_every_recorded_answer() {
    let (stock, mut agreed, mut others) = (stock(), 0, Vec::new());
    for entry in fs::read_dir(fixture("answers")).unwrap() {
        let path = entry.unwrap().path();
        let answers: Answers = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        for device in &answers.devices {
            let all = gpu_kit::compare(device, &answers.machine, &stock).unwrap();
            println!(
                "{}: {:?}",
                path.display(),
                all.iter().counts_by(|one| one.agreement)
            );
            for one in all {
                match one.agreement {
                    Agreement::Agrees => agreed += 1,
                    Agreement::Open | Agreement::Unanswered => {}
                    Agreement::Disagrees => others.push(format!("{}: {one}", path.display())),
                }
            }
        }
    }
    assert!(others.is_empty(), "{}", others.join("\n"));
    assert!(agreed > 0);
}

/// Each probe's rule and prediction, on machines that between them meet every rule.
fn probes_on_many_machines() -> Vec<(String, Expected)> {
    let (stock, mut all) = (stock(), Vec::new());
    for (api, words) in [
        (Api::Cuda, "sm_89 cuda=12.2"),
        (Api::Cuda, "sm_89 cuda=13.2"),
        (Api::Cuda, "sm_110 cuda=13.0"),
        (Api::Hip, "gfx906 rocm=7.0"),
        (Api::Hip, "gfx1031 rocm=6.2"),
    ] {
        let machine = machine(words);
        let (ordinal, gpu) = (0, machine.gpus[0].clone());
        let device = Device { api, ordinal, gpu };
        for probe in gpu_kit::probes_for(&device, &machine, &stock).unwrap() {
            let expected = gpu_kit::expected(&probe, &device, &machine, &stock).unwrap();
            all.push((probe.rule, expected));
        }
    }
    all
}

#[test]
fn the_kit_asks_what_the_manual_says_that_it_asks() {
    let manual = fs::read_to_string(fixture("../../docs/verdicts.md")).unwrap();
    let in_manual: BTreeSet<_> = (manual.split("<sup>").skip(1))
        .flat_map(|rest| rest.split_once("</sup>").unwrap().0.split(", "))
        .collect();
    let probes = probes_on_many_machines();
    let in_kit: BTreeSet<_> = probes.iter().map(|(rule, _)| rule.as_str()).collect();
    assert_eq!(in_kit, in_manual);

    let questions = probes.iter().filter_map(|(_, expected)| match expected {
        Expected::Open(Some(Reason::Unsettled(question))) => Some(format!("{question:?}")),
        _ => None,
    });
    assert_eq!(
        questions.sorted().dedup().join(" "),
        "CompressedBundleV1 CompressedBundleV3 FallbackFromZstd ForceSpirvSupport GenericOnGfx906 \
         NeedsLinking RenamedThor SrameccMode TegraCubinOnDesktop TileIrSupport UnknownCodec UnknownImage"
    );
}
