//! Packages of every kind, nested as they come.

use super::*;

/// Packs two libraries and a text file, and expects the libraries' images under `prefix`.
#[track_caller]
fn assert_unpacks(prefix: &str, pack: impl Fn(Files) -> Vec<u8>) {
    let package = pack(&[
        ("lib/a.so", &library(80)),
        ("README", b"text"),
        ("lib/b.so", &library(90)),
    ]);
    let opened = open(&package).sound();
    assert_eq!(
        opened.paths(),
        ["lib/a.so", "lib/b.so"].map(|path| format!("{prefix}{path}"))
    );
    assert_eq!(opened.hashes(), [80, 90].map(|sm| Some(sha256(&ptx(sm)))));
    assert_eq!(opened.inventory.without_gpu_code, 1);
}

#[test]
fn zip_archives() {
    for pack in [zip, stored_zip, streamed_zip] {
        assert_unpacks("", pack);
    }
}

#[test]
fn tar_archives_with_every_codec() {
    for compress in [<[u8]>::to_vec, gzip, bzip2, xz, zstd] {
        assert_unpacks("", |files| compress(&tar(files)));
    }
}

#[test]
fn streams_in_several_parts_as_parallel_compressors_write_them() {
    for compress in [gzip, bzip2, xz, zstd] {
        assert_unpacks("", |files| {
            tar(files).chunks(1024).flat_map(compress).collect()
        });
    }
    let skippable_frame = bytes![0x184d_2a50u32, 4u32, 0u32];
    assert_unpacks("", |files| bytes![skippable_frame, zstd(&tar(files))]);
}

#[test]
fn zeros_after_a_compressed_stream_are_no_damage() {
    for compress in [gzip, bzip2, zstd] {
        assert_unpacks("", |files| padded(&compress(&tar(files)), 10240));
    }
}

#[test]
fn conda_and_debian_packages() {
    assert_unpacks("pkg-a.tar.zst/", |files| {
        stored_zip(&[("pkg-a.tar.zst", &zstd(&tar(files)))])
    });
    assert_unpacks("", |files| deb(&tar(files)));
}

#[test]
fn packages_within_packages() {
    assert_unpacks("dist.tgz/wheels/a.whl/", |files| {
        zip(&[("dist.tgz", &gzip(&tar(&[("./wheels/a.whl", &zip(files))])))])
    });
}

#[test]
fn a_compressed_file_that_is_no_archive() {
    assert_eq!(open(&gzip(&library(80))).sound().labels(), ["compute_80"]);
}

#[test]
fn a_member_too_large_for_memory_is_read_from_the_cache_and_leaves_nothing_there() {
    let large = bytes![vec![0; 6 << 20], ptx_fatbin(80), vec![0; 2 << 20]];
    let folder = folder_with("large.tar.zst", &zstd(&tar(&[("large.bin", &large)])));
    let list = run(
        folder.path(),
        &["list", "large.tar.zst", "--hash", "--json"],
    )
    .exits(0)
    .json();
    assert_eq!(list["files"][0]["size"], large.len());
    assert_eq!(list["files"][0]["images"][0]["sha256"], sha256(&ptx(80)));
    assert_eq!(names_in(folder.path()), ["large.tar.zst"]);
}

pub fn docker_image(layers: &[Vec<u8>]) -> Vec<u8> {
    let names = (0..layers.len())
        .map(|index| format!("{index}/layer.tar"))
        .collect_vec();
    let manifest = json!([{"Layers": names}]).to_string();
    // The manifest gives the order, not the archive.
    let members = names
        .iter()
        .map(String::as_str)
        .zip(layers.iter().map(Vec::as_slice))
        .rev();
    tar(&members
        .chain([("manifest.json", manifest.as_bytes())])
        .collect_vec())
}

pub fn oci_image(layers: &[Vec<u8>]) -> Vec<u8> {
    let descriptor = |blob: &Vec<u8>| json!({"digest": format!("sha256:{}", sha256(blob))});
    let mut blobs = layers.iter().map(|layer| gzip(layer)).collect_vec();
    blobs.push(
        json!({"layers": blobs.iter().map(descriptor).collect_vec()})
            .to_string()
            .into_bytes(),
    );
    let index = json!({"manifests": [descriptor(blobs.last().unwrap())]}).to_string();
    let names = blobs
        .iter()
        .map(|blob| format!("blobs/sha256/{}", sha256(blob)))
        .collect_vec();
    let members = names
        .iter()
        .map(String::as_str)
        .zip(blobs.iter().map(Vec::as_slice));
    tar(&members
        .chain([("index.json", index.as_bytes())])
        .collect_vec())
}

#[test]
fn a_container_image_shows_the_files_that_a_container_would_see() {
    let (old, new) = (library(50), library(90));
    let base = tar(&[
        ("lib/kept.so", &old),
        ("lib/deleted.so", &old),
        ("lib/deleted.so.1", &old),
        ("lib/replaced.so", &old),
        ("lib/now-text.so", &old),
        ("gone/deep/a.so", &old),
        ("emptied/a.so", &old),
        ("a.whl", &zip(&[("a.so", &old)])),
    ]);
    let top = tar(&[
        ("./lib/", b""),
        ("./lib/.wh.deleted.so", b""),
        ("./lib/replaced.so", &new),
        ("./lib/now-text.so", b"text"),
        (".wh.gone", b""),
        (".wh.a.whl", b""),
        ("emptied/b.so", &new),
        ("emptied/.wh..wh..opq", b""),
    ]);
    let layers = [base, top];
    for image in [
        docker_image(&layers),
        oci_image(&layers),
        gzip(&docker_image(&layers)),
    ] {
        let opened = open(&image).sound();
        assert_eq!(
            opened.paths(),
            [
                "lib/kept.so",
                "lib/deleted.so.1",
                "lib/replaced.so",
                "emptied/b.so"
            ]
        );
        assert_eq!(
            opened.labels(),
            ["compute_50", "compute_50", "compute_90", "compute_90"]
        );
    }
}

#[test]
fn a_manifest_of_something_else_does_not_make_an_image() {
    let archive = tar(&[
        ("manifest.json", br#"{"name": "extension"}"#),
        ("a.so", &library(80)),
    ]);
    assert_eq!(open(&archive).sound().paths(), ["a.so"]);
}

#[test]
fn a_damaged_layer_is_reported() {
    let layer = tar(&[("a.so", &library(80)), ("b.so", &library(90))]);
    let opened = open(&docker_image(&[layer[..1100].to_vec()]));
    assert_eq!(opened.paths(), ["a.so"]);
    assert_eq!(opened.verdict("sm_90"), Verdict::Unknown);
}
