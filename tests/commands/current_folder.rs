//! Nothing in the current folder is run, whatever the search paths say.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::{driver_double::Double, fatscope, run, support::fixture};

const NAMING_THE_CURRENT_FOLDER: [&str; 6] = ["", "/none:", ":/none", "/none;", ".", "lib/.."];

#[test]
fn no_vendor_library_is_loaded_from_it() {
    let planted = Double::named(&[
        "libcuda.so",
        "libcuda.so.1",
        "libamdhip64.so",
        "libze_loader.so.1",
        "libOpenCL.so.1",
    ]);
    fs::copy(
        planted.path().join("original"),
        planted.write("lib/libamdhip64.so", ""),
    )
    .unwrap();
    for list in NAMING_THE_CURRENT_FOLDER
        .into_iter()
        .chain(["/proc/self/cwd"])
    {
        run(fatscope("check .")
            .current_dir(planted.path())
            .envs(planted.env())
            .envs([("LD_LIBRARY_PATH", list), ("ROCM_PATH", ".")]));
        assert!(planted.reached("OPEN").is_empty(), "{list:?}");
    }
}

#[test]
fn the_other_entries_still_count() {
    let double = Double::cuda();
    let list = format!(":.:{}:", double.path().display());
    let ran = run(fatscope("machine --json").env("LD_LIBRARY_PATH", list));
    assert_eq!(ran.json()["gpus"][0]["name"], "Test GPU");
}

#[test]
fn no_tool_is_run_from_it() {
    let planted = Double::empty();
    let mark = planted.path().join("mark");
    for path in ["ptxas", "bin/ptxas", "lib/ptxas"] {
        let tool = planted.write(path, &format!("#!/bin/sh\n: > '{}'\n", mark.display()));
        fs::set_permissions(tool, fs::Permissions::from_mode(0o755)).unwrap();
    }
    for list in NAMING_THE_CURRENT_FOLDER {
        run(fatscope("load --compile-for h100")
            .arg(fixture("nvidia/cu118_host.o"))
            .current_dir(planted.path())
            .envs([("PATH", list), ("CUDA_HOME", ""), ("CUDA_PATH", ".")]));
        assert!(!mark.exists(), "{list:?}");
    }
}
