//! Container images and tar archives lose no file without a word.

use tar::EntryType::{Link, Symlink};

use super::{
    packages::{docker_image, oci_image},
    *,
};

/// More entries in place of the archive's end.
fn with_entries(archive: &[u8], entries: &[Vec<u8>]) -> Vec<u8> {
    bytes![archive[..archive.len() - 1024], entries.concat(), [0; 1024]]
}

fn unpacked(archive: &[u8]) -> Opened {
    let folder = tempdir().unwrap();
    tar::Archive::new(archive).unpack(&folder).unwrap();
    Opened {
        analysis: open_path(folder.path()).analysis,
        _folder: Some(folder),
    }
}

#[test]
fn a_hard_link_keeps_its_file_when_the_first_name_goes() {
    let base = with_entries(
        &tar(&[("first/a.so", &library(80))]),
        &[tar_link("lib/b.so", Link, "./first/a.so")],
    );
    let after = |top: Files| {
        let opened = open(&docker_image(&[base.clone(), tar(top)])).sound();
        opened
            .paths()
            .into_iter()
            .zip(opened.labels())
            .map(|(path, label)| format!("{path} {label}"))
            .sorted()
            .collect_vec()
    };
    assert_eq!(after(&[("other", b"")]), ["first/a.so compute_80"]);
    assert_eq!(after(&[(".wh.first", b"")]), ["lib/b.so compute_80"]);
    assert_eq!(
        after(&[("first/a.so", &library(90))]),
        ["first/a.so compute_90", "lib/b.so compute_80"]
    );
    assert_eq!(after(&[(".wh.first", b""), (".wh.lib", b"")]), [""; 0]);
}

#[test]
fn a_package_that_is_linked_from_a_cache_is_installed() {
    let files: Files = &[
        ("a/a.so", &library(80)),
        ("a-1.dist-info/METADATA", b"Name: a\nVersion: 1\n"),
        ("a-1.dist-info/RECORD", b"a/a.so,,\n"),
    ];
    let cached = files
        .iter()
        .map(|(name, _)| format!("root/.cache/uv/{name}"))
        .collect_vec();
    let stored = cached
        .iter()
        .zip(files)
        .map(|(name, (_, data))| (name.as_str(), *data))
        .collect_vec();
    let links = cached
        .iter()
        .zip(files)
        .map(|(target, (name, _))| tar_link(&format!("usr/site-packages/{name}"), Link, target));
    let opened = open(&docker_image(&[with_entries(
        &tar(&stored),
        &links.collect_vec(),
    )]))
    .sound();
    let file = opened
        .files()
        .iter()
        .find(|file| file.short_path == "usr/site-packages/a/a.so")
        .unwrap();
    assert!(opened.inventory.packages[file.membership.as_ref().unwrap().package].is_installed);
}

#[test]
fn a_layer_that_is_a_link_to_another_counts_again() {
    let manifest = json!([{"Layers": ["a/layer.tar", "b/layer.tar", "c/layer.tar"]}]).to_string();
    let stored = tar(&[
        ("a/layer.tar", &tar(&[("a.so", &library(80))])),
        ("b/layer.tar", &tar(&[(".wh.a.so", b"")])),
        ("manifest.json", manifest.as_bytes()),
    ]);
    let image = with_entries(
        &stored,
        &[tar_link("c/layer.tar", Symlink, "../a/layer.tar")],
    );
    assert_eq!(open(&image).sound().paths(), ["a.so"]);
    #[cfg(unix)]
    assert_eq!(unpacked(&image).sound().paths(), ["a.so"]);
}

#[test]
fn a_layer_that_is_missing_or_no_archive_is_reported() {
    let manifest = json!([{"Config": "c.json", "Layers": ["a", "b"]}]).to_string();
    let (first, manifest) = (
        ("a", &tar(&[("a.so", &library(80))])[..]),
        ("manifest.json", manifest.as_bytes()),
    );
    for (members, words) in [
        (&[first, manifest][..], "is missing"),
        (&[manifest], "is missing"),
        (&[first, manifest, ("b", b"Not found")], "is no archive"),
        (
            &[
                first,
                ("index.json", br#"{"manifests": [{"digest": "sha256:0"}]}"#),
            ],
            "manifest of the image is missing",
        ),
    ] {
        let opened = open(&tar(members));
        opened.assert_problem(words);
        assert_eq!(opened.verdict("sm_80"), Verdict::Unknown);
    }
}

#[test]
fn an_empty_layer_is_sound() {
    let layers = [tar(&[("a.so", &library(80))]), tar(&[])];
    for image in [docker_image(&layers), oci_image(&layers)] {
        assert_eq!(open(&image).sound().paths(), ["a.so"]);
    }
}

#[test]
fn an_image_in_a_folder_honours_its_whiteouts() {
    let layers = [
        tar(&[("old.so", &library(50)), ("kept.so", &library(80))]),
        tar(&[(".wh.old.so", b"")]),
    ];
    for image in [docker_image(&layers), oci_image(&layers)] {
        assert_eq!(unpacked(&image).sound().paths(), ["kept.so"]);
    }
}

#[test]
fn a_file_beside_the_layers_is_not_lost() {
    let image = with_entries(
        &docker_image(&[tar(&[("a.so", &library(80))])]),
        &[tar(&[("more.tar", &tar(&[("b.so", &library(90))]))])],
    );
    for opened in [open(&image), unpacked(&image)] {
        assert_eq!(
            opened.sound().paths().into_iter().sorted().collect_vec(),
            ["a.so", "more.tar/b.so"]
        );
    }
}

#[test]
fn concatenated_tar_archives_are_all_read() {
    let (first, second) = (
        tar(&[("a.so", &library(80))]),
        tar(&[("b.so", &library(90))]),
    );
    let both = bytes![first, vec![0; 2 << 20], second];
    for archive in [gzip(&both), bytes![gzip(&first), gzip(&second)], both] {
        assert_eq!(open(&archive).sound().paths(), ["a.so", "b.so"]);
    }
    let lost_header = bytes![first[..first.len() - 1024], patched(second, 0, [0; 512])];
    for archive in [gzip(&lost_header), lost_header] {
        assert_eq!(open(&archive).verdict("sm_80"), Verdict::Unknown);
    }
}

#[test]
fn a_file_that_is_attached_to_an_image_is_not_lost() {
    let layers = json!({"layers": [
        {"digest": "sha256:1"},
        {"digest": "sha256:2", "mediaType": "application/octet-stream"},
    ]});
    let image = tar(&[
        ("index.json", br#"{"manifests": [{"digest": "sha256:0"}]}"#),
        ("blobs/sha256/0", layers.to_string().as_bytes()),
        ("blobs/sha256/1", &tar(&[("a.so", &library(80))])),
        ("blobs/sha256/2", &library(90)),
        ("blobs/sha256/3", &tar(&[("old.so", &library(50))])),
    ]);
    for opened in [open(&image), unpacked(&image)] {
        let paths = opened.sound().paths().into_iter().sorted().collect_vec();
        assert_eq!(paths, ["a.so", "blobs/sha256/2"]);
    }
}
