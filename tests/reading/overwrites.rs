//! Wheels that were installed over each other.

use data_encoding::BASE64URL_NOPAD;

use super::{
    metadata::{everywhere, installed, owners},
    *,
};

fn record(files: Files) -> String {
    let rows = files.iter().map(|(path, data)| {
        let hash = BASE64URL_NOPAD.encode(&Sha256::digest(data));
        format!("{path},sha256={hash},{}\n", data.len())
    });
    rows.collect()
}

/// Opens the files beside packages named `a`, `b` and so on, which have these records.
fn with_records<T>(records: &[String], present: Files, open: impl Fn(Files) -> T) -> T {
    let metadata = records.iter().zip('a'..).flat_map(|(record, name)| {
        [
            ("METADATA", format!("Name: {name}\nVersion: 1\n")),
            ("RECORD", record.clone()),
        ]
        .map(|(file, text)| (format!("{name}-1.dist-info/{file}"), text))
    });
    let metadata = metadata.collect_vec();
    let files = metadata.iter().map(|it| (&*it.0, it.1.as_bytes()));
    open(&files.chain(present.iter().copied()).collect_vec())
}

/// Uncertain ones have a question mark.
fn overwrites(analysis: &Analysis) -> Vec<String> {
    let name = |package: usize| &analysis.inventory.packages[package].name;
    let described = analysis.inventory.overwrites.iter().map(|it| {
        let mark = if it.is_certain { "" } else { "?" };
        let (winner, loser) = (name(it.winner), name(it.loser));
        format!("{winner} over {loser}{mark}: {}", it.paths.join(" "))
    });
    described.collect()
}

fn longer_library() -> Vec<u8> {
    [library(80), vec![0; 8]].concat()
}

#[test]
fn the_size_tells_the_winner_everywhere() {
    let (short, long) = (library(80), longer_library());
    let a: Files = &[("p/a.py", b"1"), ("p/z.so.2", &short)];
    let b: Files = &[("p/a.py", b"22"), ("p/z.so.2", &long)];
    for (present, pair, owner) in [(a, "a over b", "a"), (b, "b over a", "b")] {
        for opened in with_records(&[record(a), record(b)], present, everywhere) {
            assert_eq!(overwrites(&opened), [format!("{pair}: p/z.so.2 p/a.py")]);
            assert_eq!(owners(&opened), [format!("{owner}:p/z.so.2")]);
        }
    }
}

#[test]
fn the_hash_tells_on_disk_only() {
    let a: Files = &[("p/version.py", b"cuda = '11.8'")];
    let b: Files = &[("p/version.py", b"cuda = '12.8'")];
    let [folder, archive, image] = with_records(&[record(a), record(b)], a, everywhere);
    assert_eq!(overwrites(&folder), ["a over b: p/version.py"]);
    assert_eq!(overwrites(&archive), ["b over a?: p/version.py"]);
    assert_eq!(overwrites(&image), ["b over a?: p/version.py"]);

    let folder = with_records(&[record(a), record(b)], b, installed);
    let packages = folder.inventory.packages.iter();
    let have_cuda = packages.map(|it| it.cuda.is_some()).collect_vec();
    assert_eq!(have_cuda, [false, true]);
}

#[test]
fn a_file_that_fits_neither_leaves_it_open() {
    let records = [b"1", b"2"].map(|data| record(&[("a.py", data)]));
    for present in [&b"3"[..], b"33"] {
        let opened = with_records(&records, &[("a.py", present)], installed);
        assert_eq!(overwrites(&opened), ["b over a?: a.py"]);
    }
}

#[test]
fn harmless_and_missing_files_are_no_overwrite() {
    let a: Files = &[
        ("n/__init__.py", b""),
        ("equal.py", b"1"),
        ("a.pyc", b"1"),
        ("README", b"1"),
        ("gone.so", b"1"),
    ];
    let b: Files = &[
        ("n/__init__.py", b"2"),
        ("equal.py", b"1"),
        ("a.pyc", b"2"),
        ("README", b"2"),
        ("gone.so", b"2"),
    ];
    let in_hexadecimal = format!("equal.py,sha256={},1\n", sha256(b"1"));
    let records = [record(a), record(b), in_hexadecimal];
    for opened in with_records(&records, &b[..4], everywhere) {
        assert_eq!(opened.inventory.overwrites, []);
    }
    let records = [b"1", b"2"].map(|data| record(&[("gone.py", data), ("../out.py", data)]));
    let opened = with_records(&records, &[("../out.py", b"1")], installed);
    assert_eq!(opened.inventory.overwrites, []);
}

#[test]
fn packages_in_different_roots_do_not_meet() {
    let [one, two] = [b"1", b"2"].map(|data| record(&[("a.py", data)]));
    let opened = installed(&[
        ("x/a.dist-info/METADATA", b"Name: a\nVersion: 1\n"),
        ("x/a.dist-info/RECORD", one.as_bytes()),
        ("x/a.py", b"1"),
        ("y/b.dist-info/METADATA", b"Name: b\nVersion: 1\n"),
        ("y/b.dist-info/RECORD", two.as_bytes()),
        ("y/a.py", b"2"),
    ]);
    assert_eq!(opened.inventory.overwrites, []);
}

#[test]
fn each_loser_is_paired_with_the_winner() {
    let records = [b"1", b"2", b"3"].map(|data| record(&[("a.py", data)]));
    let opened = with_records(&records, &[("a.py", b"2")], installed);
    assert_eq!(overwrites(&opened), ["b over a: a.py", "b over c: a.py"]);
}

#[test]
fn libraries_decide_between_mixed_files() {
    let (short, long) = (library(80), longer_library());
    let a: Files = &[("z.so", &short), ("x.py", b"1"), ("y.py", b"1")];
    let b: Files = &[("z.so", &long), ("x.py", b"2"), ("y.py", b"2")];
    let opened = with_records(&[record(a), record(b)], &[a[0], b[1], b[2]], installed);
    assert_eq!(overwrites(&opened), ["a over b: z.so"]);
}
