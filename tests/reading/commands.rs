//! The exit statuses and JSON that scripts depend on.

use super::*;

#[test]
fn list_gives_every_documented_field() {
    let folder = folder_with(
        "pkg.whl",
        &zip(&[("lib/libfoo.so", &sample("cu135_templates.so"))]),
    );
    let listed = run(
        folder.path(),
        &["list", "pkg.whl", "--kernels", "--hash", "--json"],
    )
    .exits(0);
    assert_eq!(listed.err, "");
    let list = listed.json();
    let file = &list["files"][0];
    assert_eq!(
        json!([list["schema"], file["path"], file["problems"]]),
        json!([1, "pkg.whl/lib/libfoo.so", []])
    );
    let (cubin, ptx) = (&file["images"][0], &file["images"][2]);
    for (key, value) in [
        ("id", json!("lib/libfoo.so:1.1")),
        ("kind", json!("cubin")),
        ("arch", json!("sm_80")),
        ("ptx_isa", Value::Null),
        ("container", json!("fatbin 1")),
        ("toolkit", json!("13.5")),
    ] {
        assert_eq!(cubin.get(key), Some(&value), "{key}");
    }
    assert!(
        ["offset", "stored_size", "size"]
            .iter()
            .all(|key| cubin[key].is_u64())
    );
    assert!(
        ["ptx_isa", "compression", "sha256"]
            .iter()
            .all(|key| ptx[key].is_string())
    );
    let kernel = &cubin["kernels"][0];
    assert!(kernel["name"].as_str().unwrap().starts_with("_Z"));
    assert!(kernel["demangled"].as_str().unwrap().contains('('));
    assert!(kernel["registers"].is_u64());
}

#[test]
fn kernels_and_hashes_come_only_when_asked_for() {
    let folder = folder_with("in", &ptx(80));
    let list = run(folder.path(), &["list", "in", "--json"])
        .exits(0)
        .json();
    let image = &list["files"][0]["images"][0];
    assert_eq!(
        ["container", "kernels", "sha256"].map(|key| image.get(key)),
        [Some(&Value::Null), None, None]
    );
}

#[test]
fn every_id_that_list_gives_is_one_that_extract_takes() {
    let library = library(80);
    let package = tar(&[
        ("a/lib.so", &library),
        ("lib.so", &library),
        ("odd:name", &ptx(90)),
    ]);
    let folder = folder_with("in", &package);
    let list = run(folder.path(), &["list", "in", "--json"])
        .exits(0)
        .json();
    for file in list["files"].as_array().unwrap() {
        let id = file["images"][0]["id"].as_str().unwrap();
        run(
            folder.path(),
            &["extract", "in", "--out", "out", "--image", id],
        )
        .exits(0);
    }
    assert_eq!(names_in(&folder.path().join("out")).len(), 3);
}

#[test]
fn list_prints_what_it_can_of_a_damaged_file_and_exits_with_2() {
    let whole = sample("cu135_sass_only.fatbin");
    let folder = folder_with("in", &whole[..whole.len() - 1]);
    let list = run(folder.path(), &["list", "in", "--json"])
        .exits(2)
        .warns("cut off")
        .json();
    let file = &list["files"][0];
    assert_eq!(file["images"].as_array().unwrap().len(), 1);
    assert_eq!(file["problems"].as_array().unwrap().len(), 1);
    assert!(file["problems"][0]["offset"].is_u64() && file["problems"][0]["message"].is_string());
}

#[test]
fn exit_statuses() {
    let folder = folder_with("lib.so", &library(80));
    write(folder.path(), "text", b"no GPU code");
    write(folder.path(), "cut.so", &library(80)[..70]);
    for (status, line) in [
        (0, "list lib.so"),
        (0, "list text"),
        (2, "list cut.so"),
        (2, "list missing"),
        (2, "list"),
        (2, "list lib.so --nonsense"),
        (0, "check lib.so --gpu sm_80"),
        (1, "check lib.so --gpu sm_75"),
        (3, "check text --gpu sm_80"),
        (2, "check cut.so --gpu sm_80"),
        (2, "check lib.so missing --gpu sm_80"),
        (3, "extract text --out out"),
        (3, "extract lib.so --out out --arch sm_90"),
        (2, "extract lib.so --out out --image 9.9"),
        (2, "extract lib.so --out out --kind nonsense"),
        (2, "extract lib.so --out text"),
        (2, "extract missing --out out"),
        (2, "extract lib.so"),
    ] {
        let result = run(folder.path(), &line.split(' ').collect_vec());
        assert_eq!(result.status, Some(status), "{line}: {result:?}");
        assert!(status != 2 || !result.err.is_empty(), "{line} says nothing");
    }
    assert_eq!(names_in(folder.path()), ["cut.so", "lib.so", "text"]);
}

#[test]
fn excluded_members_are_left_out() {
    let package = zip(&[
        ("lib/a.so", &library(80)),
        ("tests/data/b.so", &library(90)[..200]),
    ]);
    let folder = folder_with("in", &package);
    let list = run(
        folder.path(),
        &["list", "in", "--exclude", "tests/**", "--json"],
    )
    .exits(0)
    .json();
    assert_eq!(list["files"].as_array().unwrap().len(), 1);
}
