//! `extract`: the right bytes, in the right place, and nothing else.

use super::*;

#[test]
fn what_is_written_has_the_hash_that_the_vendors_tools_give() {
    for (name, images) in all_samples() {
        let (opened, out) = (open_path(&sample_path(&name)), tempdir().unwrap());
        let extracted = opened
            .extract(
                &opened.images().collect_vec(),
                out.path(),
                &Progress::default(),
            )
            .unwrap();
        let readable = images
            .iter()
            .filter(|image| image["obfuscated"] != true)
            .collect_vec();
        assert!(
            extracted.failures.is_empty(),
            "{name}: {:?}",
            extracted.failures
        );
        assert_eq!(names_in(out.path()).len(), readable.len(), "{name}");
        for (path, image) in extracted.written.iter().zip(readable) {
            let hash = sha256(&fs::read(path).unwrap());
            assert!(
                image["sha256"].is_null() || image["sha256"] == hash,
                "{}",
                path.display()
            );
        }
    }
}

fn extracted_names(input: &[u8], options: &[&str]) -> Vec<String> {
    let folder = folder_with("in", input);
    let printed = run(
        folder.path(),
        &[&["extract", "in", "--out", "out"], options].concat(),
    )
    .exits(0)
    .out;
    let names = names_in(&folder.path().join("out"));
    assert_eq!(printed.lines().count(), names.len());
    assert_eq!(names_in(folder.path()), ["in", "out"]);
    names
}

#[test]
fn images_are_chosen_by_id_kind_and_architecture() {
    let names = |options: &[&str]| extracted_names(&sample("cu135_lz4.fatbin"), options);
    assert_eq!(names(&["--image", "1.1"]), ["in.1.1.sm_86.cubin"]);
    assert_eq!(names(&["--kind", "ptx"]), ["in.1.2.compute_120.ptx"]);
    assert_eq!(names(&["--arch", "sm_120"]), ["in.1.3.sm_120.cubin"]);
    assert_eq!(
        names(&["--arch", "12.0"]),
        ["in.1.2.compute_120.ptx", "in.1.3.sm_120.cubin"]
    );
    assert_eq!(
        extracted_names(&sample("bundle-plain.hipfb"), &["--arch", "gfx90a"]),
        [
            "in.1.3.gfx90a_xnack_on.hsaco",
            "in.1.4.gfx90a_xnack_off.hsaco"
        ]
    );
}

#[test]
fn no_member_name_leads_out_of_the_folder_or_onto_another() {
    let library = library(80);
    let names = [
        "../../up.so",
        "/absolute.so",
        "..",
        r"..\back.so",
        "-rf",
        "NUL",
        "$(x) `y`;\n",
        "a/same",
        "b/SAME",
    ];
    let package = tar(&names.map(|name| (name, &library[..])));
    let written = extracted_names(&package, &[]);
    assert_eq!(
        written
            .iter()
            .map(|name| name.to_lowercase())
            .unique()
            .count(),
        names.len()
    );
    for name in written {
        assert!(
            name.chars()
                .all(|c| c.is_ascii_alphanumeric() || "._-@".contains(c)),
            "{name}"
        );
        assert!(
            !name.starts_with(['.', '-']) && !name.starts_with("NUL"),
            "{name}"
        );
    }
}

#[test]
fn nothing_is_written_if_one_name_is_taken() {
    let folder = folder_with("in", &sample("cu135_lz4.fatbin"));
    let taken = write(folder.path(), "out/in.1.3.sm_120.cubin", b"mine");
    run(folder.path(), &["extract", "in", "--out", "out"])
        .exits(2)
        .warns("exists already");
    assert_eq!(names_in(&folder.path().join("out")).len(), 1);
    assert_eq!(fs::read(taken).unwrap(), b"mine");
}

#[test]
#[cfg(unix)]
fn a_link_in_the_folder_is_not_written_through() {
    let folder = folder_with("in", &ptx(80));
    fs::create_dir(folder.path().join("out")).unwrap();
    std::os::unix::fs::symlink("../victim", folder.path().join("out/in.1.compute_80.ptx")).unwrap();
    run(folder.path(), &["extract", "in", "--out", "out"])
        .exits(2)
        .warns("exists already");
    assert_eq!(names_in(folder.path()), ["in", "out"]);
}

#[test]
fn a_damaged_image_does_not_hold_up_the_others() {
    let entries = bytes![
        zstd_entry(CUBIN_ENTRY, 80, b"not zstd", 100),
        entry(PTX_ENTRY, 90, &ptx(90))
    ];
    let folder = folder_with("in", &fatbin(&entries));
    run(folder.path(), &["extract", "in", "--out", "out"])
        .exits(2)
        .warns("1 image could not be written");
    assert_eq!(
        names_in(&folder.path().join("out")),
        ["in.1.2.compute_90.ptx"]
    );
}

#[test]
fn a_misspelt_architecture_is_bad_usage_even_beside_a_good_one() {
    let folder = folder_with("lib.so", &library(80));
    let words = "extract lib.so --out out --arch compute_80 --arch sm-89";
    run(folder.path(), &words.split(' ').collect_vec())
        .exits(2)
        .warns("\"sm-89\" is not an architecture such as 8.9, sm_89");
    assert_eq!(names_in(&folder.path().join("out")), [""; 0]);
}

#[test]
fn an_architecture_that_only_the_file_knows_can_be_chosen() {
    let archive = ar(&[("64.nvl-s", &sample("zebin_dg2.bin"))]);
    assert_eq!(
        extracted_names(&archive, &["--arch", "nvl-s"]),
        ["in.1.1.nvl-s.zebin"]
    );
}
