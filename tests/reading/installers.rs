//! What GPU software ships in, as the real tools write it.

use super::*;

const FILES: [&str; 2] = ["lib/a.so", "lib/b.so"];

/// Runs a script beside the folder `in`, which has two libraries, a link and a text. It must write `out`.
fn pack(script: &str) -> Vec<u8> {
    let folder = tempdir().unwrap();
    let sparse = bytes![library(80), vec![0; 1 << 20], "end"];
    write(folder.path(), "dense", &sparse);
    write(folder.path(), "in/lib/b.so", &library(90));
    write(folder.path(), "in/README", b"text");
    let script = format!("cp --sparse=always dense in/lib/a.so; ln -s a.so in/lib/c.so; {script}");
    let mut shell = Command::new("sh");
    let output = shell.args(["-ec", &script]).current_dir(&folder).output();
    Run::from(output.unwrap()).exits(0);
    fs::read(folder.path().join("out")).unwrap()
}

#[track_caller]
fn assert_holds_both(script: &str) -> Vec<u8> {
    let package = pack(script);
    let opened = open(&package);
    assert_eq!(opened.all_problems(), [], "{script}");
    let found = opened.paths().into_iter().zip(opened.hashes()).sorted();
    let hashes = [80, 90].map(|sm| Some(sha256(&ptx(sm))));
    let packed = FILES.map(str::to_owned).into_iter().zip(hashes);
    assert_eq!(found.collect_vec(), packed.collect_vec(), "{script}");
    package
}

/// However little is missing, the rest is not taken for the whole.
#[track_caller]
fn assert_cuts_are_reported(package: &[u8], from: usize) {
    let end = package.iter().rposition(|&byte| byte != 0).unwrap();
    for len in (from..end).step_by((end - from) / 8) {
        assert_ne!(open(&package[..len]).all_problems(), [], "cut at {len}");
    }
}

const SQUASH: &str = "mksquashfs in fs -quiet -no-progress";

#[test]
fn seven_zip_archives() {
    for method in ["lzma2", "lzma", "ppmd", "bzip2", "deflate", "copy"] {
        assert_holds_both(&format!(
            "cd in; 7z a -snl -m0={method} ../a.7z .; mv ../a.7z ../out"
        ));
    }
    let archive = assert_holds_both("cd in; 7z a -snl -ms=off ../a.7z .; mv ../a.7z ../out");
    assert_cuts_are_reported(&archive, 8);
}

#[test]
fn an_encrypted_archive_is_not_empty() {
    for script in [
        "7z a -psecret a.7z in; mv a.7z out",
        "zip -rP secret a.zip in; mv a.zip out",
    ] {
        let opened = open(&pack(script));
        opened.assert_problem("it is encrypted");
        assert_eq!(opened.verdict("sm_90"), Verdict::Unknown, "{script}");
    }
}

#[test]
fn squashfs_images() {
    for codec in ["gzip", "xz", "zstd", "lz4"] {
        let image = assert_holds_both(&format!("{SQUASH} -comp {codec}; mv fs out"));
        assert_cuts_are_reported(&image, 32);
    }
    open(&pack(&format!("{SQUASH} -comp lzo; mv fs out"))).assert_problem("SquashFS");
}

#[test]
fn apptainer_images() {
    let add = "siftool new out; siftool add out in/README --datatype 1
               siftool add out fs --datatype 4 --parttype 2 --partarch 2 --partfs";
    assert_cuts_are_reported(&assert_holds_both(&format!("{SQUASH}; {add} 1")), 48);
    open(&pack(&format!("cp dense fs; {add} 2"))).assert_problem("other than SquashFS");
}

#[test]
fn makeself_installers() {
    for codec in ["gzip", "bzip2", "xz", "zstd", "nocomp"] {
        assert_holds_both(&format!("makeself -q --{codec} in out label true"));
    }
    assert_holds_both(
        "mkdir -p more/lib; mv in/lib/b.so more/lib
         makeself -q in out label true; makeself -q --append more out",
    );
    for codec in ["base64", "lz4"] {
        let installer = open(&pack(&format!("makeself -q --{codec} in out label true")));
        assert!(
            installer.paths().len() == 2 || installer.verdict("sm_90") == Verdict::Unknown,
            "{codec}"
        );
    }
}

#[test]
fn packages_behind_a_program_or_a_script() {
    let zip = "(cd in; zip -ry ../a.zip .)";
    for script in [
        format!("{SQUASH}; cat /bin/true fs > out"),
        format!("{zip}; cat /bin/true a.zip > out"),
        format!("{zip}; cat /bin/true a.zip > b.zip; zip -A b.zip; mv b.zip out"),
        format!("{zip}; echo '#!/usr/bin/env python3' | cat - a.zip > out"),
        "printf '#!/bin/sh\\nexit\\n' > out; tar -C in -cz . >> out".to_owned(),
        "(echo '#!/bin/sh'; seq 200000; tar -C in -cz .) > out".to_owned(),
        "(echo 'tail -n +2 $0 | tar xJ; exit'; tar -C in -cJ .) > out".to_owned(),
        "(cat /bin/true; echo PAYLOAD; tar -C in -cz .) > out".to_owned(),
        "(cat /bin/true; head -c 100 /dev/zero; tar -C in -c . | zstd) > out".to_owned(),
        format!("{zip}; printf '@echo off\\r\\n' | cat - a.zip > out"),
        format!("{zip}; printf 'JM\\1\\0' | cat - a.zip > out"),
    ] {
        assert_holds_both(&script);
    }
}

#[test]
fn a_windows_program_that_unpacks_itself() {
    let archive = pack("cd in; 7z a -snl ../a.7z .; mv ../a.7z ../out");
    let program = sample("sycl_wrapped.dll");
    let settings = ";!@Install@!UTF-8!\nRunProgram=\"setup.exe\"\n;!@InstallEnd@!\n";
    let opened = open(&bytes![program, settings, archive]).sound();
    assert_eq!(
        opened.paths().into_iter().sorted().collect_vec(),
        ["", FILES[0], FILES[1]]
    );
}

#[test]
fn cpio_archives_and_rarer_codecs() {
    assert_holds_both("tar -C in -c . | xz --format=lzma > out");
    assert_holds_both("cd in; zip -ry -Z bzip2 ../a.zip .; mv ../a.zip ../out");
    assert_holds_both("cd in; find . | cpio -o -H newc > ../out");
    assert_holds_both("tar -C in -c . | lz4 > out");
    open(&pack("cd in; find . | cpio -o -H odc | gzip > ../out")).assert_problem("does not open");
}

#[test]
fn sparse_members_in_every_format_of_gnu_tar() {
    for format in [
        "gnu",
        "posix --sparse-version=0.0",
        "posix --sparse-version=0.1",
        "posix",
    ] {
        for codec in ["cat", "gzip"] {
            let archive = assert_holds_both(&format!(
                "tar -C in -Sc --format={format} . | {codec} > out"
            ));
            assert!(archive.len() < 1 << 20, "{format} has no holes");
        }
    }
}

#[test]
fn container_images_as_umoci_and_skopeo_write_them() {
    let image = "mkdir old; cp dense old/gone.so; umoci init --layout oci; umoci new --image oci:a
                 umoci insert --rootless --image oci:a old /lib
                 umoci insert --rootless --image oci:a --whiteout /lib/gone.so
                 umoci insert --rootless --image oci:a in /";
    let copy = "skopeo --insecure-policy copy oci:oci:a";
    for form in [
        "tar -C oci -cf out .".to_owned(),
        "cd oci; zip -r ../a.zip .; mv ../a.zip ../out".to_owned(),
        format!("{copy} docker-archive:out"),
        format!("{copy} dir:flat; tar -C flat -czf out ."),
    ] {
        assert_holds_both(&format!("{image}; {form}"));
    }
    for form in ["tar -czf out oci", "zip -r a.zip oci; mv a.zip out"] {
        let opened = open(&pack(&format!("{image}; {form}"))).sound();
        let paths = opened.paths().into_iter().sorted().collect_vec();
        assert_eq!(paths, ["oci/lib/a.so", "oci/lib/b.so"], "{form}");
    }
    let folder = tempdir().unwrap();
    let flat = pack(&format!("{image}; {copy} dir:flat; tar -C flat -cf out ."));
    tar::Archive::new(&flat[..]).unpack(&folder).unwrap();
    let paths = open_path(folder.path()).sound().paths();
    assert_eq!(paths.into_iter().sorted().collect_vec(), FILES);
}
