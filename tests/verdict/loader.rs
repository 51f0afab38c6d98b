//! Small programs are built and run, and the prediction is set against what the real ld.so did.

use std::{
    collections::BTreeSet,
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use fatscope::verdict::{Place, Subject, Verdict};
use tempfile::TempDir;

use crate::{Opened, machine, support::cubins};

const RPATH: &str = "-Wl,--disable-new-dtags,-rpath";
const RUNPATH: &str = "-Wl,--enable-new-dtags,-rpath";

const HAS_A: &str = "int a(void) { return 0; }";
const HAS_B: &str = "int b(void) { return 0; }";
const HAS_BOTH: &str = "int a(void) { return 0; } int b(void) { return 0; }";
const A_CALLS_B: &str = "int b(void); int a(void) { return b(); }";
const CALLS_A: &str = "int a(void); int main(void) { return a(); }";

/// What comes of starting the program: it runs, or the code of the finding that says why not.
#[derive(Clone, Copy)]
enum Outcome {
    Runs,
    Stops(&'static str),
}
use Outcome::{Runs, Stops};

struct Build(TempDir);

impl Build {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// Makes its folder.
    fn path(&self, path: &str) -> PathBuf {
        let full = self.0.path().join(path);
        fs::create_dir_all(full.parent().unwrap()).unwrap();
        full
    }

    fn gcc(&self, path: &str, source: &str, options: &str) {
        fs::write(self.path("source.c"), source).unwrap();
        let mut gcc = Command::new("gcc");
        gcc.args(["source.c", "-fPIC", "-o"]).arg(self.path(path));
        gcc.args(["-Wl,--no-as-needed", "-Wl,--allow-shlib-undefined"]);
        let output = gcc.args(options.split_whitespace()).current_dir(&self.0);
        let output = output.output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    /// Its file's name is its soname, unless the options give another.
    fn library(&self, path: &str, source: &str, options: &str) {
        let name = path.rsplit('/').next().unwrap();
        self.gcc(
            path,
            source,
            &format!("-shared -Wl,-soname,{name} {options}"),
        );
    }

    fn versioned(&self, path: &str, source: &str, script: &str) {
        fs::write(self.path("map"), script).unwrap();
        self.library(path, source, "-Wl,--version-script=map");
    }

    /// `bin/app`, with kernels, so that it has a verdict.
    fn program(&self, source: &str, options: &str) {
        fs::write(self.path("kernels"), cubins("80")).unwrap();
        let kernels = r#"__asm__(".pushsection .nv_fatbin,\"a\"\n.balign 8\n.incbin \"kernels\"\n.popsection");"#;
        self.gcc("bin/app", &format!("{kernels}\n{source}"), options);
    }

    fn library_path(&self, folders: &str) -> String {
        let folders = folders.split_terminator(':');
        let full = folders.map(|it| self.0.path().join(it).display().to_string());
        full.collect::<Vec<_>>().join(":")
    }

    fn start(&self, program: &Path, folders: &str, variable: &str) -> Output {
        let mut command = Command::new(program);
        command.env_clear().env(variable, "1").current_dir("/");
        command.env("LD_LIBRARY_PATH", self.library_path(folders));
        command.output().unwrap()
    }

    /// `folders` are those of `LD_LIBRARY_PATH`.
    #[track_caller]
    fn expect(&self, folders: &str, outcome: Outcome) {
        self.expect_of("bin/app", folders, outcome);
    }

    #[track_caller]
    fn expect_of(&self, program: &str, folders: &str, outcome: Outcome) {
        let program = self.path(program);
        let run = self.start(&program, folders, "LD_BIND_NOW");
        assert_eq!(run.status.success(), matches!(outcome, Runs), "{run:?}");

        let words = format!("sm_80 here LD_LIBRARY_PATH={}", self.library_path(folders));
        let opened = Opened::at(std::slice::from_ref(&program));
        match outcome {
            Runs => opened.is_healthy(&words),
            Stops(code) => {
                assert_eq!(opened.alarms(&words), [format!("fails {code}")], "{run:?}");
                assert_eq!(opened.verdict(&words), Verdict::Fails);
            }
        }

        let closure = (opened.analysis).libraries_of(Subject::File(0), &machine(&words));
        let closure = closure.unwrap();
        let found = closure.members[1..].iter().map(|it| real(&it.path()));
        let missing = closure.links.iter().filter(|it| it.place == Place::Missing);
        let predicted: BTreeSet<_> = found.chain(missing.map(|it| it.name.clone())).collect();
        let listing = self.start(&program, folders, "LD_TRACE_LOADED_OBJECTS");
        let listing = String::from_utf8(listing.stdout).unwrap();
        assert_eq!(predicted, listing.lines().filter_map(listed).collect());
    }
}

fn real(path: &str) -> String {
    fs::canonicalize(path).unwrap().display().to_string()
}

/// From a line as `ldd` prints it: a library's real path, or its name if it was not found.
fn listed(line: &str) -> Option<String> {
    let line = line.strip_prefix('\t')?;
    if let Some(name) = line.strip_suffix(" => not found") {
        return Some(name.to_owned());
    }
    let path = line.rsplit_once(" (0x")?.0.rsplit(" => ").next()?;
    path.contains('/').then(|| real(path))
}

#[test]
fn an_rpath_is_inherited_and_a_runpath_is_not() {
    let build = Build::new();
    build.library("lib/libb.so", HAS_B, "");
    build.library("lib/liba.so", A_CALLS_B, "lib/libb.so");
    build.program(CALLS_A, &format!("lib/liba.so {RUNPATH},$ORIGIN/../lib"));
    build.expect("", Stops("missing-library"));
    build.expect("lib", Runs);
    build.program(CALLS_A, &format!("lib/liba.so {RPATH},${{ORIGIN}}/../lib"));
    build.expect("", Runs);

    // A library with a RUNPATH of its own inherits nothing.
    let options = format!("lib/libb.so {RUNPATH},$ORIGIN/none");
    build.library("lib/liba.so", A_CALLS_B, &options);
    build.expect("", Stops("missing-library"));
}

#[test]
fn the_library_path_comes_after_an_rpath_and_before_a_runpath() {
    let build = Build::new();
    build.library("new/liba.so", HAS_A, "");
    build.library("old/liba.so", HAS_B, "");
    build.program(CALLS_A, &format!("new/liba.so {RPATH},$ORIGIN/../new"));
    build.expect("old", Runs);
    build.program(CALLS_A, &format!("new/liba.so {RUNPATH},$ORIGIN/../new"));
    build.expect("", Runs);
    build.expect("old", Stops("missing-symbol"));
    build.expect("none:new:old", Runs);
}

#[test]
fn a_library_that_is_loaded_is_not_looked_for_again() {
    let build = Build::new();
    build.library("lib/libb.so", HAS_B, "");
    build.library("old/libb.so", "", "");
    let options = format!("lib/libb.so {RPATH},$ORIGIN/../old");
    build.library("lib/liba.so", A_CALLS_B, &options);
    let runpath = format!("{RUNPATH},$ORIGIN/../lib");
    build.program(CALLS_A, &format!("lib/liba.so lib/libb.so {runpath}"));
    build.expect("", Runs);
    build.program(CALLS_A, &format!("lib/liba.so {runpath}"));
    build.expect("", Stops("missing-symbol"));
}

#[test]
fn a_programs_origin_is_where_it_really_is() {
    let build = Build::new();
    build.library("lib/liba.so", HAS_A, "");
    build.library("usr/lib/liba.so", HAS_B, "");
    build.program(CALLS_A, &format!("lib/liba.so {RUNPATH},$ORIGIN/../lib"));
    symlink("../../bin/app", build.path("usr/bin/app")).unwrap();
    build.expect_of("usr/bin/app", "", Runs);
}

#[test]
fn a_librarys_origin_is_where_it_was_found() {
    let build = Build::new();
    build.library("real/libb.so", HAS_B, "");
    let options = format!("real/libb.so {RUNPATH},$ORIGIN");
    build.library("real/liba.so", A_CALLS_B, &options);
    symlink("../real/liba.so", build.path("links/liba.so")).unwrap();
    build.program(CALLS_A, "real/liba.so");
    build.expect("real", Runs);
    build.expect("links", Stops("missing-library"));
}

#[test]
fn the_folder_above_a_linked_folder_is_the_real_one() {
    let build = Build::new();
    build.library("opt/extra/libb.so", HAS_B, "");
    let options = format!("opt/extra/libb.so {RUNPATH},$ORIGIN/../extra");
    build.library("opt/lib/liba.so", A_CALLS_B, &options);
    symlink("opt/lib", build.path("lib")).unwrap();
    build.program(CALLS_A, "lib/liba.so");
    build.expect("lib", Runs);
}

#[test]
fn a_library_of_another_processor_is_passed_over() {
    let build = Build::new();
    build.library("lib/liba.so", HAS_A, "");
    let mut bytes = fs::read(build.path("lib/liba.so")).unwrap();
    // Itanium's, on which this test does not run.
    bytes[18] = 50;
    fs::write(build.path("other/liba.so"), bytes).unwrap();
    build.program(CALLS_A, "lib/liba.so");
    build.expect("other:lib", Runs);
    build.expect("other", Stops("missing-library"));
}

#[test]
fn a_name_with_a_slash_is_a_path_and_is_not_searched_for() {
    let build = Build::new();
    let full = build.path("lib/liba.so").display().to_string();
    for name in [&full, "$ORIGIN/../lib/liba.so"] {
        build.library("lib/liba.so", HAS_A, &format!("-Wl,-soname,{name}"));
        build.program(CALLS_A, "lib/liba.so");
        build.expect("", Runs);
    }
    build.library("lib/liba.so", HAS_A, &format!("-Wl,-soname,{full}"));
    build.program(CALLS_A, "lib/liba.so");
    fs::rename(&full, build.path("moved/liba.so")).unwrap();
    build.expect("moved", Stops("missing-library"));
}

#[test]
fn what_depends_on_the_current_folder_is_in_doubt() {
    let build = Build::new();
    for (soname, options) in [("lib/liba.so", ""), ("liba.so", "-Wl,-rpath,lib")] {
        build.library("lib/liba.so", HAS_A, &format!("-Wl,-soname,{soname}"));
        build.program(CALLS_A, &format!("lib/liba.so {options}"));
        let program = build.path("bin/app");
        let runs_in = |folder: &Path| {
            let output = Command::new(&program).current_dir(folder).output();
            output.unwrap().status.success()
        };
        assert!(runs_in(build.0.path()) && !runs_in(Path::new("/")));
        let alarms = Opened::at(&[program]).alarms("sm_80 here");
        assert_eq!(alarms, ["unknown missing-library"]);
    }
}

#[test]
fn a_version_must_be_defined_and_hold_the_symbol() {
    let build = Build::new();
    build.versioned("new/liba.so", HAS_BOTH, "V1 { b; }; V2 { a; } V1;");
    build.versioned("old/liba.so", HAS_BOTH, "V1 { a; b; };");
    build.versioned("moved/liba.so", HAS_BOTH, "V1 { a; }; V2 { b; } V1;");
    build.versioned("dropped/liba.so", HAS_B, "V1 { b; }; V2 { } V1;");
    build.versioned("loose/liba.so", HAS_BOTH, "V1 { b; }; V2 { } V1;");
    build.program(CALLS_A, "new/liba.so");
    build.expect("new", Runs);
    build.expect("loose", Runs);
    for folder in ["old", "moved", "dropped"] {
        build.expect(folder, Stops("missing-symbol"));
    }
}

#[test]
fn a_versioned_symbol_may_have_moved_to_another_library() {
    let build = Build::new();
    build.versioned("then/liba.so", HAS_A, "V1 { a; };");
    build.program(CALLS_A, "then/liba.so");
    build.versioned("now/libb.so", HAS_A, "V1 { a; };");
    fs::write(build.path("map"), "V1 { b; };").unwrap();
    build.library("now/liba.so", HAS_B, "-Wl,--version-script=map now/libb.so");
    build.expect("now", Runs);
}

#[test]
fn a_symbol_without_a_version_takes_any() {
    let build = Build::new();
    build.library("plain/liba.so", HAS_A, "");
    build.versioned("versioned/liba.so", HAS_A, "V1 { a; };");
    build.library("without/liba.so", HAS_B, "");
    build.program(CALLS_A, "plain/liba.so");
    build.expect("versioned", Runs);
    build.expect("without", Stops("missing-symbol"));
}

#[test]
fn a_weak_symbol_may_be_missing() {
    let build = Build::new();
    let source = "__attribute__((weak)) int b(void); int a(void) { return b ? b() : 0; }";
    build.library("weak/liba.so", source, "");
    build.library("strong/liba.so", A_CALLS_B, "");
    build.library(
        "defines/liba.so",
        &format!("__attribute__((weak)) {HAS_A}"),
        "",
    );
    build.program(CALLS_A, "weak/liba.so");
    build.expect("weak", Runs);
    build.expect("defines", Runs);
    build.expect("strong", Stops("missing-symbol"));
}

#[test]
fn the_program_may_supply_a_symbol() {
    let build = Build::new();
    build.library("lib/liba.so", A_CALLS_B, "");
    for options in ["-pie", "-no-pie"] {
        build.program(
            &format!("{HAS_B} {CALLS_A}"),
            &format!("lib/liba.so {options}"),
        );
        build.expect("lib", Runs);
    }
    build.program(CALLS_A, "lib/liba.so");
    build.expect("lib", Stops("missing-symbol"));
}

#[test]
fn either_kind_of_hash_table_is_read() {
    let build = Build::new();
    for style in ["sysv", "gnu", "both"] {
        let style = format!("-Wl,--hash-style={style}");
        build.library("new/liba.so", HAS_A, &style);
        build.library("old/liba.so", HAS_B, &style);
        build.library("empty/liba.so", "", &style);
        build.program(CALLS_A, &format!("new/liba.so {style}"));
        build.expect("new", Runs);
        build.expect("old", Stops("missing-symbol"));
        build.expect("empty", Stops("missing-symbol"));
    }
}

#[test]
fn a_search_goes_by_file_names_and_a_loaded_library_by_its_soname() {
    let build = Build::new();
    build.library("lib/liba.so.1.2", HAS_A, "-Wl,-soname,liba.so.1");
    build.program(CALLS_A, "lib/liba.so.1.2");
    build.expect("lib", Stops("missing-library"));
    symlink("liba.so.1.2", build.path("lib/liba.so.1")).unwrap();
    build.expect("lib", Runs);

    build.library("then/libfirst.so", "", "");
    build.program(CALLS_A, "then/libfirst.so lib/liba.so.1.2");
    build.library("now/libfirst.so", HAS_A, "-Wl,-soname,liba.so.1");
    build.expect("now", Runs);
}

#[test]
fn the_loader_itself_is_never_taken_from_a_search_path() {
    let build = Build::new();
    build.program("int main(void) { return 0; }", "");
    let listing = build.start(&build.path("bin/app"), "", "LD_TRACE_LOADED_OBJECTS");
    let listing = String::from_utf8(listing.stdout).unwrap();
    let loader = listing.split_whitespace().rfind(|it| it.contains("/ld"));
    let name = loader.unwrap().rsplit('/').next().unwrap();
    build.versioned(&format!("sysroot/{name}"), HAS_A, "V1 { a; };");
    build.expect("sysroot", Runs);
}
