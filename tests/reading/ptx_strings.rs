//! PTX that a program keeps among its data, as text or as gzip members.

use fatscope::inventory::{Compression, Placement};

use crate::*;

const HEADER: &str = ".version 7.0\n.target sm_50\n.address_size 64\n";
const COMMENTS: &str = "//\n// Cuda compilation tools, release 11.0, V11.0.221\n//\n\n";

fn module(body: &str) -> String {
    format!("{COMMENTS}{HEADER}{body}")
}

fn kernel(name: &str) -> String {
    module(&format!(".visible .entry {name}()\n{{\n\ttrap;\n}}\n"))
}

fn program(data: &[u8]) -> Vec<u8> {
    elf(X86_64, &[(".rodata", PROGBITS, data)])
}

#[test]
fn text_and_gzip_members_are_images_like_any_other() {
    let (plain, packed) = (kernel("plain"), kernel("packed"));
    let member = gzip(&bytes![packed.as_str(), 0u8]);
    let data = bytes!["other\0", plain.as_str(), 0u8, member, "more"];
    let opened = open(&program(&data)).sound();
    assert_eq!(opened.labels(), ["compute_50"; 2]);
    assert_eq!(
        opened.hashes(),
        [&plain, &packed].map(|text| Some(sha256(text.as_bytes())))
    );
    assert_eq!(opened.kernel_names(), ["plain", "packed"]);
    assert_eq!(opened.all_images()[1].target.compression, Compression::Gzip);
    let units = &opened.files()[0].units;
    assert!(units.iter().all(|unit| unit.placement == Placement::Loose));
    assert_eq!(opened.verdict("sm_89"), Verdict::Jit);
    assert_eq!(opened.verdict("sm_35"), Verdict::Fails);

    let folder = folder_with("lib.so", &program(&data));
    let listed = run(folder.path(), &["list", "--json", "lib.so"]).json();
    assert_eq!(listed["files"][0]["images"][1]["compression"], "gzip");
}

#[test]
fn strings_with_nothing_between_them_are_told_apart() {
    let texts = [kernel("first"), kernel("second")];
    let data = format!("a message{}{}.rodata and more", texts[0], texts[1]);
    assert_eq!(
        open(&program(data.as_bytes())).sound().hashes(),
        texts.map(|text| Some(sha256(text.as_bytes())))
    );
}

#[test]
fn what_only_looks_like_a_placeholder_is_none() {
    let text = module(concat!(
        ".global .b32 table[2][1] = {{1}, {2}};\n",
        ".extern .func helper();\n",
        ".entry k() { // 100%s {\n .reg .f32 %f<2>, %d;\n",
        "$L__BB0_1: { mov.f32 %d, %f1; } @%p1 bra $L__BB0_1; }\n",
        ".file 1 \"/*/kernel.cu\"\n",
        ".section .debug_str { .b8 0 }\n",
    ));
    let opened = open(&program(&bytes![text.as_str(), 0u8])).sound();
    assert_eq!(opened.hashes(), [Some(sha256(text.as_bytes()))]);
}

#[test]
fn templates_fragments_probes_and_function_libraries_are_not_listed() {
    let bodies = [
        ".func helper() { trap; }",
        ".extern .entry declared();",
        ".entry probe() { ret; } .func helper() { trap; }",
        ".entry cut() { mov.u32 %r1, 0;",
        ".entry whole() { trap; } .entry cut(",
        ".entry k() { // }\0\n }",
        ".entry %s() { trap; }",
        ".entry tile_%d() { trap; }",
        ".entry k() { mov.u32 r, %d; }",
        ".entry k() { mov.u32 %%r1, 0; }",
        ".entry k() { mov.u32 r, $0; }",
        ".entry k() { mov.u32 r, ${size}; }",
        ".entry {name}() { trap; }",
        ".entry k() {{ mov.u32 r, {size}; }}",
        ".entry k() { trap; }\n%s",
    ];
    for text in bodies.map(module) {
        for data in [bytes![text.as_str(), 0u8], gzip(text.as_bytes())] {
            assert!(open(&program(&data)).sound().labels().is_empty(), "{text}");
        }
    }
    let open_target = ".version 7.0\n.target sm_%d\n.entry k() { trap; }\0";
    let data = bytes![open_target, gzip(b"a manual page"), b"\x1f\x8b\x08"];
    assert!(open(&program(&data)).sound().labels().is_empty());
}

#[test]
fn source_code_that_quotes_ptx_has_no_images() {
    let script = format!("PTX = '''{}'''\n", kernel("quoted"));
    assert!(open(script.as_bytes()).sound().labels().is_empty());
}

#[test]
fn the_ptx_of_a_fatbin_is_listed_once() {
    let opened = open(&program(&ptx_fatbin(80))).sound();
    assert_eq!(opened.labels(), ["compute_80"]);
    assert!(opened.all_images()[0].container.is_some());
}

#[test]
fn a_damaged_member_is_a_problem() {
    let mut member = gzip(kernel("packed").as_bytes());
    let checksum = member.len() - 8;
    member[checksum] ^= 1;
    open(&program(&member)).assert_problem("compressed PTX is damaged");
}

#[test]
fn false_starts_cannot_keep_the_search_busy() {
    let endless_comment = format!("{HEADER}/* ").repeat(20_000);
    for data in [
        endless_comment.into_bytes(),
        b"\x1f\x8b\x08\xff".repeat(200_000),
    ] {
        open(&program(&data)).assert_problem("limit");
    }
}
