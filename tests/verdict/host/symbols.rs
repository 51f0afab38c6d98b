//! Symbols that a package asks for in vain, and who is named for them.

use serde_json::json;

use crate::{
    Opened,
    binary::{kernels, plain},
    site::Site,
};

const KEPT: &str = "_ZN3c104cuda9SetDeviceEa";
const DROPPED: &str = "_ZN3c104cuda14ExchangeDeviceEa";
const OF_TENSORS: &str = "_ZN2at5emptyEv";

fn extension_on_torch(requirement: &str, of_c10: &[&str]) -> Opened {
    let needs = ["libtorch_cpu.so", "libc10.so"];
    let extension = kernels().needs(&needs);
    (Site::installed().package("torch==2.8.0", &[]))
        .binary(
            "torch/lib/libtorch_cpu.so",
            kernels().exports(&[OF_TENSORS]),
        )
        .binary("torch/lib/libc10.so", plain().exports(of_c10))
        .package("torchaudio==2.7.1", &[requirement])
        .binary(
            "audio/ops.so",
            extension.imports(&[OF_TENSORS, KEPT, DROPPED]),
        )
        .open()
}

#[test]
fn both_sides_are_named_and_the_pin_is_the_fix() {
    let opened = extension_on_torch("torch==2.7.1", &[KEPT]);
    let evidence = &opened.alarm("sm_80", "partial missing-symbol")["evidence"];
    let side = |side: &str| json!(["file", "package", "version"].map(|key| &evidence[side][key]));
    assert_eq!(side("importer"), json!(["ops.so", "torchaudio", "2.7.1"]));
    assert_eq!(side("library"), json!(["libc10.so", "torch", "2.8.0"]));
    assert_eq!(evidence["symbols"], json!([DROPPED]));
    let fix = opened.fix("sm_80", "meet-requirement");
    assert_eq!(fix["requirement"], "torch==2.7.1");
}

#[test]
fn without_a_pin_the_fix_is_to_match_the_two() {
    let fix = extension_on_torch("torch", &[KEPT]).fix("sm_80", "match-versions");
    assert_eq!([&fix["of"], &fix["with"]], ["torchaudio", "torch"]);
}

#[test]
fn a_broken_pin_alone_is_a_note() {
    let opened = extension_on_torch("torch==2.7.1", &[KEPT, DROPPED]);
    opened.is_healthy("sm_80");
    let note = opened.finding("sm_80", "note requirement-unmet");
    assert_eq!(note["evidence"]["installed"], "2.8.0");
}

#[test]
fn a_missing_version_names_its_library_even_before_installing() {
    let with = |version| {
        let importer = kernels().needs(&["libbase.so"]).imports(&["start"]);
        (Site::new().package("ops", &[]))
            .binary("ops/libops.so", importer.wanted_version("BASE_2"))
            .binary(
                "ops/libbase.so",
                plain().exports(&["start"]).version(version),
            )
            .open()
    };
    with("BASE_2").is_healthy("sm_80");
    let evidence = &with("BASE_1").alarm("sm_80", "fails missing-symbol")["evidence"];
    assert_eq!(evidence["library"]["file"], "libbase.so");
    assert_eq!(evidence["versions"], json!(["BASE_2"]));
    assert_eq!(evidence["symbols"], json!([]));
}

#[test]
fn names_that_differ_only_in_their_last_bit_are_told_apart() {
    let names = |digit| {
        (0..200)
            .map(|it| format!("ops_{it}_v{digit}"))
            .collect::<Vec<_>>()
    };
    let (old, new) = (names(2), names(3));
    let [old, new] = [&old, &new].map(|it| it.iter().map(String::as_str).collect::<Vec<_>>());
    let with = |exports: &[&str]| {
        let importer = kernels().needs(&["libbase.so"]).imports(&new);
        (Site::new().binary(
            "libops.so",
            importer.wanted_version("V1").runpath("$ORIGIN"),
        ))
        .binary("libbase.so", plain().exports(exports).version("V1"))
        .open()
    };
    with(&new).is_healthy("sm_80");
    let finding = with(&old).alarm("sm_80", "fails missing-symbol");
    assert_eq!(
        finding["evidence"]["symbols"].as_array().unwrap().len(),
        new.len()
    );
}

#[test]
fn a_symbol_may_come_from_a_sibling_that_is_not_linked() {
    let with = |exports: &[&str]| {
        (Site::installed().package("ops", &[]))
            .binary(
                "ops/libcuda_ops.so",
                kernels().imports(&["Provider_GetHost"]),
            )
            .binary("ops/libshared.so", plain().exports(exports))
            .open()
    };
    with(&["Provider_GetHost"]).is_healthy("sm_80 here");
    with(&["Other"]).alarm("sm_80 here", "fails missing-symbol");
}

#[test]
fn a_system_that_is_not_seen_may_supply_a_symbol_without_a_version() {
    let importer = kernels().needs(&["libz.so.1"]).imports(&["deflateEnd"]);
    let site = Site::installed().package("ops", &[]);
    (site.binary("ops/libops.so", importer).open()).is_healthy("sm_80");
}

#[test]
fn the_symbols_of_a_missing_library_are_no_news() {
    let importer = kernels().needs(&["libc10.so"]).imports(&[KEPT]);
    let site = Site::installed().package("ops", &[]);
    let opened = site.binary("ops/libops.so", importer).open();
    assert_eq!(opened.alarms("sm_80 here"), ["fails missing-library"]);
}
