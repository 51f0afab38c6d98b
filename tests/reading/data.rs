//! Weights and data sets are known by their first bytes, and passed over.

use super::*;

fn zip_head(name: &str, extra: &[u8]) -> Vec<u8> {
    bytes![
        b"PK\x03\x04",
        [0; 22],
        name.len() as u16,
        extra.len() as u16,
        name,
        extra
    ]
}

/// The starts of such files, as their libraries write them.
fn heads() -> Vec<Vec<u8>> {
    vec![
        bytes![
            56u64,
            r#"{"w":{"dtype":"U8","shape":[4],"data_offsets":[0,4]}}   "#
        ],
        bytes!["GGUF", 3u32],
        bytes![b"\x93NUMPY\x01\0v\0{'descr': '<f4'"],
        bytes![b"\x89HDF\r\n\x1a\n\0"],
        bytes![b"PAR1\x15\x04\x15\0"],
        bytes![b"\x80\x04\x95", 1u64 << 16],
        bytes![b"\x80\x02}q\0("],
        bytes![b"\x80\x03cnumpy.core.multiarray\n_reconstruct\nq\0"],
        bytes!["MATLAB 7.3 MAT-file", [0; 100]],
        bytes![[0; 16], 0xbeef_c0deu32, 1u32],
        bytes![b"\x08\x08\x12\x07pytorch\x1a\x052.8.0"],
        zip_head("model/data.pkl", b"FB\x02\0ZZ"),
        zip_head("arr_0.npy", &bytes![1u16, 16u16, [0; 16]]),
        b"{\"text\": \"hello\"}\n".repeat(4000),
        b"id,text\n".repeat(10_000),
    ]
}

#[test]
fn what_follows_such_a_start_is_not_searched() {
    for head in heads() {
        // Were it searched, this would be found.
        let data = bytes![head, ptx_fatbin(80)];
        let forms = [
            gzip(&data),
            zstd(&tar(&[("a", &data)])),
            stored_zip(&[("a", &data)]),
            data,
        ];
        for (index, form) in forms.iter().enumerate() {
            let opened = open_path(folder_with("any name", form).path()).sound();
            assert_eq!(
                (opened.files().len(), opened.inventory.without_gpu_code),
                (0, 1),
                "{:?}, form {index}",
                &head[..8]
            );
        }
    }
}

#[test]
fn a_file_that_is_named_is_searched_all_the_same() {
    assert_eq!(
        open(&bytes![b"\x80\x04\x95", 0u64, ptx_fatbin(80)]).labels(),
        ["compute_80"]
    );
}

#[test]
fn a_half_written_checkpoint_or_data_set_spoils_no_verdict() {
    let weights = vec![7; 100_000];
    let lines: String = (0..50_000)
        .map(|line| format!("{{\"line\": {line}}}\n"))
        .collect();
    for whole in [
        stored_zip(&[("archive/data.pkl", b"x"), ("archive/data/0", &weights)]),
        stored_zip(&[("arr_0.npy", &weights)]),
        gzip(lines.as_bytes()),
    ] {
        let folder = folder_with("last", &whole[..whole.len() / 2]);
        write(folder.path(), "a.so", &library(80));
        assert_eq!(
            open_path(folder.path()).sound().verdict("sm_80"),
            Verdict::Jit
        );
    }
}

#[test]
fn code_that_begins_like_data_is_still_found() {
    let licence = "// A line of the licence\n".repeat(4000);
    let files: Files = &[
        ("a", &bytes![licence.as_str(), ptx(80)]),
        ("b", &tar(&[("RIFF/a.so", &library(80))])),
        (
            "c",
            &stored_zip(&[("model/data/aotinductor/a.so", &library(80))]),
        ),
        ("d", &zip(&[("table.npy", b"x"), ("a.so", &library(80))])),
        (
            "e",
            &zip(&[
                ("package/data.pkl", b"x"),
                ("package/data/0", &ptx_fatbin(90)),
                ("package/a.so", &library(80)),
            ]),
        ),
    ];
    for (name, data) in files {
        assert_eq!(
            open_path(folder_with(name, data).path()).labels(),
            ["compute_80"],
            "{name}"
        );
    }
}

#[test]
fn a_library_in_an_archive_of_arrays_is_found() {
    use std::io::{Cursor, Write};

    let files: Files = &[("a.npy", b"x"), ("a.so", &library(80))];
    // NumPy writes zip64 fields, however small the array.
    let mut npz = ::zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, data) in files {
        let options = ::zip::write::SimpleFileOptions::default().large_file(true);
        npz.start_file(name, options).unwrap();
        npz.write_all(data).unwrap();
    }
    let in_folder = |data: &[u8]| open_path(folder_with("a", data).path());
    let npz = npz.finish().unwrap().into_inner();
    assert_eq!(in_folder(&npz).sound().labels(), ["compute_80"]);
    let whole = stored_zip(files);
    let cut = in_folder(&whole[..whole.len() - 30]);
    cut.assert_problem("cut off");
    assert_eq!(cut.labels(), ["compute_80"]);
}
