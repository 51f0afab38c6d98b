//! Folders, links, and programs that only use GPU libraries.

use super::*;

#[test]
fn files_without_gpu_code_are_counted_and_the_rest_are_sorted() {
    let folder = folder_with("z.so", &library(80));
    write(
        folder.path(),
        "a/b.whl",
        &zip(&[("c.so", &library(90)), ("c.py", b"pass")]),
    );
    write(folder.path(), "notes.txt", b"text");
    let opened = open_path(folder.path()).sound();
    assert_eq!(opened.paths(), ["a/b.whl/c.so", "z.so"]);
    assert_eq!(opened.inventory.without_gpu_code, 2);
}

#[test]
fn a_program_names_its_gpu_libraries_and_where_they_are() {
    let strings = b"\0libcudart.so.12\0libcublas.so.12\0libc.so.6\0libnccl.so.2\0$ORIGIN/../lib\0";
    let (needed, run_path) = (1u64, 29u64);
    let dynamic = bytes![
        needed, 1u64, needed, 17u64, needed, 33u64, needed, 43u64, run_path, 56u64
    ];
    let folder = folder_with("lib/libcublas.so.12", &library(80));
    write(folder.path(), "bin/libcudart.so.12", b"");
    let program = elf(
        X86_64,
        &[
            (".dynstr", STRTAB, strings),
            (".dynamic", DYNAMIC, &dynamic),
        ],
    );
    let opened = open_path(&write(folder.path(), "bin/app", &program));
    let program = &opened.inventory.programs[0];
    assert_eq!(program.cuda_runtime.unwrap().to_string(), "12.0");
    let found = program
        .libraries
        .iter()
        .map(|(name, path)| (name.as_str(), path.is_some()))
        .collect_vec();
    assert_eq!(
        found,
        [
            ("libcudart.so.12", true),
            ("libcublas.so.12", true),
            ("libnccl.so.2", false)
        ]
    );
    assert!(
        run(folder.path(), &["check", "bin/app", "--gpu", "sm_80"])
            .exits(3)
            .out
            .contains("libcublas.so.12")
    );
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_linked_file_is_read_once_under_its_own_name() {
        let folder = folder_with("lib/libz.so.1", &library(80));
        let at = |name| folder.path().join(name);
        symlink("libz.so.1", at("lib/liba.so")).unwrap();
        symlink("lib", at("alias")).unwrap();
        fs::hard_link(at("lib/libz.so.1"), at("lib/libz.so.2")).unwrap();
        assert_eq!(open_path(folder.path()).sound().paths(), ["lib/libz.so.1"]);
    }

    #[test]
    fn links_that_loop_or_lead_nowhere_or_upwards_are_passed_over() {
        let folder = folder_with("outside.so", &library(70));
        write(folder.path(), "elsewhere/b.so", &library(90));
        write(folder.path(), "env/lib/a.so", &library(80));
        let links = [
            ("self", "self"),
            ("ping", "pong"),
            ("pong", "ping"),
            ("lib/up", ".."),
            ("above", ".."),
            ("broken", "missing"),
            ("linked", "../elsewhere"),
        ];
        for (link, target) in links {
            symlink(target, folder.path().join("env").join(link)).unwrap();
        }
        assert_eq!(
            open_path(&folder.path().join("env")).sound().paths(),
            ["lib/a.so", "linked/b.so"]
        );
        run(folder.path(), &["list", "env/self"])
            .exits(2)
            .warns("symbolic links");
    }

    #[test]
    fn an_unreadable_file_is_reported_and_the_scan_goes_on() {
        let folder = folder_with("b.so", &library(80));
        let locked = write(folder.path(), "a.so", &library(90));
        fs::set_permissions(&locked, fs::Permissions::from_mode(0o000)).unwrap();
        // Root reads anything, so it meets only the file that is missing.
        let is_locked = fs::read(&locked).is_err();
        let listed = run(folder.path(), &["list", "missing.so", "."])
            .exits(2)
            .warns("missing.so");
        assert!(listed.out.contains("compute_80"));
        assert_eq!(listed.err.contains("a.so: Permission denied"), is_locked);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_name_that_is_not_utf8_is_listed_and_extracted() {
        use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

        let (folder, name) = (tempdir().unwrap(), OsStr::from_bytes(b"caf\xe9.so"));
        write(folder.path(), name, &library(80));
        assert_eq!(open_path(folder.path()).sound().paths(), ["caf\u{fffd}.so"]);
        Run::from(
            fatscope(folder.path(), &["extract", "--out", "out"])
                .arg(name)
                .output()
                .unwrap(),
        )
        .exits(0);
        assert_eq!(
            names_in(&folder.path().join("out")),
            ["caf_.so.1.1.compute_80.ptx"]
        );
    }

    #[test]
    fn a_pipe_or_device_is_refused_by_name_and_passed_over_in_a_folder() {
        let folder = folder_with("a.so", &library(80));
        assert!(
            Command::new("mkfifo")
                .arg(folder.path().join("pipe"))
                .status()
                .unwrap()
                .success()
        );
        for path in ["pipe", "/dev/zero"] {
            run(folder.path(), &["list", path])
                .exits(2)
                .warns("not a regular file");
        }
        assert_eq!(open_path(folder.path()).sound().paths(), ["a.so"]);
    }
}
