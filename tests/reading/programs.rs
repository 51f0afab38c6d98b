//! Executables and libraries without GPU code, wherever they are.

use globset::Glob;

use super::{packages::docker_image, *};

pub const EXECUTABLE: u16 = 2;
pub const SHARED: u16 = 3;
const NEEDED: u64 = 1;
pub const SONAME: u64 = 14;
const FLAGS_1: u64 = 0x6fff_fffb;
const PIE: u64 = 0x0800_0000;

/// An ELF file of this type that needs one library, and has these further dynamic entries.
pub fn linked(
    file_type: u16,
    library: &str,
    entries: &[(u64, u64)],
    has_interpreter: bool,
) -> Vec<u8> {
    let strings = format!("\0{library}\0");
    let entries = [(NEEDED, 1)].iter().chain(entries);
    let dynamic = entries
        .flat_map(|&(tag, value)| bytes![tag, value])
        .collect_vec();
    let other = if has_interpreter {
        ".interp"
    } else {
        ".rodata"
    };
    let sections: [(_, _, &[u8]); 3] = [
        (".dynstr", STRTAB, strings.as_bytes()),
        (".dynamic", DYNAMIC, &dynamic),
        (other, PROGBITS, b"/lib/ld.so\0"),
    ];
    patched(elf(X86_64, &sections), 16, file_type)
}

fn app() -> Vec<u8> {
    linked(EXECUTABLE, "libcudart.so.13", &[], true)
}

/// The programs' paths within the input, whose own name is `input`.
fn program_paths(analysis: &Analysis) -> Vec<String> {
    let programs = analysis.inventory.programs.iter();
    let paths = programs.map(|program| program.path.replace('\\', "/"));
    paths
        .map(|path| path.rsplit_once("input/").unwrap().1.to_owned())
        .collect()
}

#[test]
fn all_are_remembered_and_none_is_shown() {
    let blas_user = linked(EXECUTABLE, "libcublas.so.12", &[], true);
    let members: [(_, &[u8]); 3] = [
        ("bin/app", &app()),
        ("bin/blas", &blas_user),
        ("notes", b"text"),
    ];
    let packages = [
        tar(&members),
        gzip(&tar(&members)),
        zip(&members),
        deb(&tar(&members)),
    ];
    let mut folders = packages
        .iter()
        .map(|package| folder_with("input", package))
        .collect_vec();
    let unpacked = tempdir().unwrap();
    for (name, data) in members {
        write(&unpacked.path().join("input"), name, data);
    }
    folders.push(unpacked);
    for folder in folders {
        let opened = open_path(&folder.path().join("input")).sound();
        assert_eq!(program_paths(&opened), ["bin/app", "bin/blas"]);
        let program = &opened.inventory.programs[0];
        assert_eq!(
            (program.name(), program.is_named, program.is_executable),
            ("app", false, true)
        );
        assert_eq!(program.cuda_runtime.unwrap().to_string(), "13.0");
        assert_eq!(program.libraries, []);
        assert_eq!(program.needed, ["libcudart.so.13"]);
        assert_eq!(opened.inventory.without_gpu_code, 3);
        assert_eq!(opened.inventory.named_programs().count(), 0);
        assert_eq!(
            run(folder.path(), &["list", "input", "--json"]).json()["programs"],
            json!([])
        );
        assert_eq!(
            run(folder.path(), &["list", "input"]).out,
            "No GPU code in any of 3 files\n"
        );
    }
}

#[test]
fn a_named_one_is_there_once_with_its_libraries() {
    let opened = open(&app());
    let [program] = &opened.inventory.programs[..] else {
        panic!("{:?}", opened.inventory.programs)
    };
    assert_eq!(
        (program.name(), program.is_named, program.is_executable),
        ("input", true, true)
    );
    assert_eq!(program.libraries, [("libcudart.so.13".to_owned(), None)]);
    assert_eq!(opened.inventory.named_programs().count(), 1);
}

#[test]
fn excluded_ones_are_left_out() {
    let folder = folder_with("input/kept", &app());
    write(folder.path(), "input/tests/a", &app());
    write(
        folder.path(),
        "input/a.tar",
        &tar(&[("tests/b", &app()), ("c", &app())]),
    );
    let (inputs, exclude) = (
        [folder.path().join("input")],
        [Glob::new("tests/**").unwrap()],
    );
    let analysis = Analysis::open(
        &inputs,
        Members::Drop,
        &Policy {
            exclude: exclude.into(),
            ..Policy::default()
        },
        &Progress::default(),
    )
    .unwrap();
    assert_eq!(program_paths(&analysis), ["a.tar/c", "kept"]);
}

#[test]
fn a_later_layer_deletes_or_replaces_them() {
    let app = app();
    let base = [
        "kept",
        "deleted",
        "now-text",
        "rebuilt",
        "gone/a",
        "emptied/a",
    ]
    .map(|name| (name, &app[..]));
    let top = tar(&[
        (".wh.deleted", b""),
        ("now-text", b"text"),
        ("rebuilt", &linked(EXECUTABLE, "libcudart.so.12", &[], true)),
        (".wh.gone", b""),
        ("emptied/.wh..wh..opq", b""),
    ]);
    let opened = open(&docker_image(&[tar(&base), top])).sound();
    assert_eq!(program_paths(&opened), ["kept", "rebuilt"]);
    assert_eq!(opened.inventory.programs[1].cuda_runtime.unwrap().major, 12);
}

#[test]
fn executables_are_told_from_libraries() {
    let shared =
        |entries, has_interpreter| linked(SHARED, "libcudart.so.13", entries, has_interpreter);
    let mach_o = |file_type: u32| {
        let command = bytes![
            0xcu32,
            56u32,
            24u32,
            [0; 12],
            padded(b"libcudart.10.1.dylib", 32)
        ];
        bytes![
            0xfeed_facfu32,
            0x0100_0007u32,
            3u32,
            file_type,
            1u32,
            56u32,
            [0; 8],
            command
        ]
    };
    for (what, file, is_executable) in [
        ("a PIE", shared(&[(FLAGS_1, PIE), (SONAME, 1)], true), true),
        ("a PIE from an old linker", shared(&[], true), true),
        ("a plug-in", shared(&[], false), false),
        (
            "a library that can be run",
            shared(&[(SONAME, 1)], true),
            false,
        ),
        ("a static archive", ar(&[("app", &app())]), false),
        ("a Mach-O executable", mach_o(2), true),
        ("a Mach-O library", mach_o(6), false),
    ] {
        assert_eq!(
            open(&file).inventory.programs[0].is_executable,
            is_executable,
            "{what}"
        );
    }
}

#[test]
fn a_pe_file_is_executable_unless_it_is_a_dll() {
    let (name, _) = all_samples()
        .into_iter()
        .find(|(name, _)| name.ends_with(".dll"))
        .unwrap();
    let dll = sample(&name);
    let characteristics = find(&dll, b"PE\0\0") + 22;
    assert!(!open(&dll).files()[0].is_executable);
    assert!(open(&patched(dll, characteristics, 0x22u16)).files()[0].is_executable);
}

#[cfg(target_os = "linux")]
#[test]
fn what_a_real_linker_makes_is_found_in_a_folder_and_in_a_tar() {
    let folder = folder_with(
        "main.c",
        b"int cudaFree(void *); int main(void) { return cudaFree(0); }",
    );
    write(
        folder.path(),
        "runtime.c",
        b"int cudaFree(void *p) { return 0; }",
    );
    fs::create_dir(folder.path().join("input")).unwrap();
    for words in [
        "-shared -fPIC runtime.c -Wl,-soname,libcudart.so.13 -o libcudart.so.13",
        "-no-pie main.c libcudart.so.13 -o input/fixed",
        "-shared -fPIC main.c libcudart.so.13 -o input/library.so",
        "-pie -fPIE main.c libcudart.so.13 -o input/pie",
    ] {
        let status = Command::new("cc")
            .args(words.split(' '))
            .current_dir(&folder)
            .status();
        assert!(status.unwrap().success(), "cc {words}");
    }
    let built = folder.path().join("input");
    let files =
        ["fixed", "library.so", "pie"].map(|name| (name, fs::read(built.join(name)).unwrap()));
    let archive = tar(&files.each_ref().map(|(name, data)| (*name, &data[..])));
    for opened in [open_path(&built), open(&archive)] {
        let programs = opened.inventory.programs.iter();
        let found = programs.map(|program| (program.name(), program.is_executable));
        assert_eq!(
            found.collect_vec(),
            [("fixed", true), ("library.so", false), ("pie", true)]
        );
    }
}
