//! Zeros in place of a file's end, tables or containers, as a full disk or a broken download leaves.

use goblin::elf::{Elf, header::header64::SIZEOF_EHDR};

use super::*;

fn zeroed(mut file: Vec<u8>, range: impl std::slice::SliceIndex<[u8], Output = [u8]>) -> Vec<u8> {
    file[range].fill(0);
    file
}

fn section(file: &[u8], name: &str) -> std::ops::Range<usize> {
    let elf = Elf::parse(file).unwrap();
    let mut sections = elf.section_headers.iter();
    let found = sections.find(|it| &elf.shdr_strtab[it.sh_name] == name);
    found.unwrap().file_range().unwrap()
}

#[test]
fn a_zeroed_tail_is_a_problem_in_every_host_and_container() {
    let is_one_image = |name: &str| {
        let file = open(&sample(name));
        file.files().iter().all(|file| file.containers.is_empty())
    };
    // The last image of these is Intel's, which may end in any bytes.
    let ends_in_data = |name: &str| name.ends_with(".syclbin") || name == "ocloc_fat.bin";
    let names = all_samples().into_iter().map(|(name, _)| name);
    for name in names.filter(|name| !is_one_image(name) && !ends_in_data(name)) {
        let sound = sample(&name);
        let len = sound.iter().rposition(|&byte| byte != 0).unwrap();
        let starts = (128..len.saturating_sub(128)).step_by(len / 16);
        for start in starts {
            let damaged = open(&zeroed(sound.clone(), start..));
            // Not those of payloads, which are not read in a large file.
            let is_reported = damaged.files().iter().any(|file| !file.problems.is_empty());
            assert!(is_reported, "{name} zeroed from {start} on");
        }
    }
}

#[test]
fn a_zeroed_tail_does_not_turn_a_library_that_lacks_kernels_into_one_that_runs() {
    let library = sample("cu129_partial_coverage.so");
    assert_eq!(open(&library).verdict("sm_90"), Verdict::Partial);
    assert_eq!(
        open(&zeroed(library, 24576..)).verdict("sm_90"),
        Verdict::Unknown
    );
}

#[test]
fn a_large_image_is_seen_to_end_in_zeros_without_being_read() {
    let cubin = elf(CUDA, &[(".nv.global.init", PROGBITS, &vec![1; 2 << 20])]);
    let cubin = patched(cubin, 48, 80u32);
    for file in [fatbin(&entry(CUBIN_ENTRY, 80, &cubin)), cubin] {
        assert_eq!(open(&file).sound().verdict("sm_80"), Verdict::Runs);
        let start = file.len() - 4096;
        open(&zeroed(file, start..)).assert_problem("overwritten with zeros");
    }
}

#[test]
fn each_zeroed_table_of_a_library_is_a_problem() {
    let library = sample("cu135_templates.so");
    for name in [
        ".dynstr",
        ".dynamic",
        ".shstrtab",
        ".nvFatBinSegment",
        ".nv_fatbin",
    ] {
        let damaged = open(&zeroed(library.clone(), section(&library, name)));
        assert!(damaged.has_problems(), "{name}");
    }
}

#[test]
fn zeros_that_a_shorter_run_path_leaves_are_no_damage() {
    let names = bytes!["\0libc.so.6\0", [0; 200]];
    let fatbin = sample("cu135_ptx_only.fatbin");
    let sections = [
        (".dynstr", STRTAB, &names[..]),
        (".nv_fatbin", PROGBITS, &fatbin),
    ];
    open(&elf(X86_64, &sections)).sound();
}

#[test]
fn a_registered_container_that_is_gone_is_a_problem() {
    // The first is seen as a gap in its section. A PE file may have such gaps, but has the record.
    for (name, words) in [
        ("cu129_partial_coverage.so", "zeros"),
        ("hip-windows.dll", "registers GPU code here"),
    ] {
        let (file, sound) = (sample(name), open(&sample(name)));
        let last = sound.files()[0].containers.last().unwrap();
        let range = last.offset as usize..(last.offset + last.stored_size) as usize;
        open(&zeroed(file, range)).assert_problem(words);
    }
}

#[test]
fn a_library_without_a_section_table_is_sound_unless_it_is_cut() {
    let library = sample("cu135_templates.so");
    let segments = Elf::parse(&library).unwrap().program_headers;
    let end = segments.iter().map(|it| it.file_range().end).max().unwrap();
    let stripped = zeroed(
        zeroed(library[..end].to_vec(), 0x28..0x30),
        0x3a..SIZEOF_EHDR,
    );
    assert_eq!(open(&stripped).sound().labels(), open(&library).labels());
    open(&stripped[..end - 1]).assert_problem("segment is cut off");
}

#[test]
fn a_library_whose_first_page_is_gone_is_known_by_its_end() {
    for name in ["cu135_templates.so", "libsycl_spir64.so"] {
        open(&zeroed(sample(name), ..4096)).assert_problem("header of this program or library");
    }
}

#[test]
fn entries_among_data_are_listed_when_their_fatbin_has_lost_its_beginning() {
    let fatbin = sample("cu135_lz4.fatbin");
    let whole = open(&fatbin).labels();
    let data = bytes![[7; 64], zeroed(fatbin, ..128)];
    let damaged = open(&elf(X86_64, &[(".rodata", PROGBITS, &data)]));
    damaged.assert_problem("a fatbin header is damaged");
    assert_eq!(damaged.labels(), whole[1..]);
}

#[test]
fn a_file_of_containers_may_be_padded_and_holds_nothing_else() {
    let fatbin = sample("cu135_ptx_only.fatbin");
    open(&padded(&fatbin, 4096)).sound();
    for rest in [&[0; 8192][..], b"what is left of another"] {
        open(&bytes![fatbin, rest]).assert_problem("expected GPU code here");
    }
}
