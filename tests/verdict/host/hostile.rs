//! Damaged tables, loops and long chains, which must neither panic nor take long.

use std::time::{Duration, Instant};

use goblin::elf::{Elf, section_header::SHT_PROGBITS};
use itertools::Itertools;

use super::images::{Layer, assert_lacks_the_library, cache, image};
use crate::{
    Opened,
    binary::{kernels, plain},
    site::Site,
};

/// The inputs are so large that quadratic work takes minutes.
#[track_caller]
fn quickly<T>(work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    assert!(start.elapsed() < Duration::from_secs(20));
    result
}

#[test]
fn damage_to_any_word_of_the_dynamic_tables_is_survived() {
    let importer = kernels().needs(&["libbase.so"]).imports(&["start"]);
    let importer = importer.wanted_version("V1").runpath("$ORIGIN");
    let library = plain().exports(&["start"]).version("V1");
    let sound = [("libops.so", importer), ("libbase.so", library)]
        .map(|(name, binary)| (name, binary.linked_as(name)));
    let (mut site, mut copies) = (Site::installed().package("ops", &[]).no_package(), 0);
    for (name, bytes) in &sound {
        let sections = Elf::parse(bytes).unwrap().section_headers;
        let tables = sections
            .iter()
            .filter(|it| it.is_alloc() && it.sh_type != SHT_PROGBITS);
        for at in tables.flat_map(|it| it.file_range().unwrap().step_by(4)) {
            let mut damaged = bytes.clone();
            damaged[at..at + 4].copy_from_slice(&[0xfe, 0xff, 0xff, 0xff]);
            for (other, bytes) in &sound {
                let bytes = if other == name { &damaged } else { bytes };
                site = site.file(&format!("{copies}/{other}"), bytes);
            }
            copies += 1;
        }
    }
    let opened = site.open();
    let alarms = quickly(|| opened.alarms("sm_80 here"));
    assert!(
        alarms.contains(&"partial missing-symbol".to_owned()),
        "{alarms:?}"
    );
    let files = opened.analysis.files().iter();
    assert_eq!(files.filter(|file| !file.images.is_empty()).count(), copies);
}

#[test]
fn a_cut_or_false_cache_is_ignored() {
    let sound = cache("libmodel.so.1", "/opt/libmodel.so.1");
    let with = |bytes: &[u8]| {
        let layer = Layer::base().file("opt/libmodel.so.1", &plain().linked_as("libmodel.so.1"));
        image([layer.file("etc/ld.so.cache", bytes)], &[])
    };
    with(&sound).is_healthy("sm_80");
    for at in [20, 52, 56] {
        let mut damaged = sound.clone();
        damaged[at..at + 4].fill(0xff);
        assert_lacks_the_library(&with(&damaged));
        assert_lacks_the_library(&with(&sound[..at]));
    }
}

#[test]
fn links_that_loop_or_grow_lead_nowhere() {
    let long = "deep/".repeat(100_000);
    let growing = format!("libmodel.so.1/{}", &long[..4000]);
    for target in ["libmodel.so.1", "/lib/libmodel.so.1", &growing, &long] {
        let layer = Layer::base().symlink("usr/lib/libmodel.so.1", target);
        let opened = image([layer], &[]);
        quickly(|| assert_lacks_the_library(&opened));
    }
}

#[test]
fn libraries_and_packages_may_need_each_other() {
    let add = |site: Site, [own, other]: [&str; 2]| {
        let needs = [&*format!("{other}.so")];
        let module = kernels().module().needs(&needs);
        (site.package(own, &[other])).binary(&format!("{own}.so"), module)
    };
    let site = [["a", "b"], ["b", "a"]]
        .into_iter()
        .fold(Site::installed(), add);
    site.open().is_healthy("sm_80 here");
}

#[test]
fn a_long_chain_of_packages_does_not_overflow_the_stack() {
    let module = kernels().module().linked_as("_C.so");
    let add = |site: Site, index: usize| {
        (site.package(&format!("p{index}"), &[&format!("p{}", index + 1)]))
            .file(&format!("p{index}/_C.so"), &module)
    };
    let opened = (1000..2500).fold(Site::installed(), add).open();
    assert!(quickly(|| opened.verdict("sm_80")).works());
}

#[test]
fn a_long_chain_of_libraries_is_followed_to_its_end() {
    let template = plain().needs(&["libnext.so"]).rpath("$ORIGIN");
    let template = template.linked_as("libself.so");
    let add = |site: Site, index: usize| {
        let mut bytes = template.clone();
        for (word, number) in [(b"self", index), (b"next", index + 1)] {
            let at = memchr::memmem::find(&bytes, word).unwrap();
            bytes[at..at + 4].copy_from_slice(number.to_string().as_bytes());
        }
        site.file(&format!("lib{index}.so"), &bytes)
    };
    let site = (Site::installed().package("ops", &[]))
        .binary("libops.so", kernels().needs(&["lib1000.so"]))
        .no_package();
    let opened = (1000..4000).fold(site, add).open();
    let finding = quickly(|| opened.finding("sm_80", "unknown missing-library"));
    assert_eq!(super::names(&finding), ["lib4000.so"]);
}

#[test]
fn many_missing_symbols_take_no_quadratic_time() {
    const COUNT: usize = 30_000;
    let names = (0..=COUNT)
        .map(|index| format!("ops_{index}"))
        .collect_vec();
    let names = names.iter().map(String::as_str).collect_vec();
    let opened: Opened = (Site::installed().package("ops", &[]))
        .binary(
            "libops.so",
            kernels().needs(&["libbase.so"]).imports(&names),
        )
        .binary("libbase.so", plain().exports(&names[COUNT..]))
        .open();
    let finding = quickly(|| opened.finding("sm_80", "fails missing-symbol"));
    assert_eq!(finding["evidence"]["library"]["file"], "libbase.so");
    assert!(finding["evidence"]["symbols"].as_array().unwrap().len() > COUNT - 10);
}
