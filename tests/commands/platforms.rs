//! The platform in `machine` and `report`, and `--platform`.

use std::fs;

use serde_json::json;

use crate::{fatscope, run};

const COLLECT_ENV: &str = "cases/pastes/09-torch-collect-env.txt";

fn reported_platform(machine: &str) -> Option<String> {
    let folder = tempfile::TempDir::new().unwrap();
    let path = folder.path().join("report.md");
    run(fatscope(&format!(
        "report nvidia/cu118_default.fatbin {machine} --out"
    ))
    .arg(&path));
    let report = fs::read_to_string(path).unwrap();
    let line = report
        .lines()
        .find_map(|line| line.strip_prefix("- Platform: "));
    line.map(|line| line.replace('\\', ""))
}

#[test]
fn the_json_has_the_stated_platform() {
    assert_eq!(
        run(&mut fatscope(&format!("machine {COLLECT_ENV} --json"))).json()["platform"],
        json!({"system": "linux", "cpu": "x86_64", "c_library": {"glibc": "2.39"}, "python": "3.12"})
    );
}

#[test]
fn a_gpu_inherits_nothing_of_this_computer() {
    assert_eq!(reported_platform("--gpu a100"), None);
    assert_eq!(
        reported_platform("--gpu gh200").unwrap(),
        "Arm (going by the GPU)"
    );
}

#[test]
fn the_option_overrides_a_description() {
    assert_eq!(
        reported_platform(&format!("--machine {COLLECT_ENV} --platform win_amd64")).unwrap(),
        "Windows on x86-64, Python 3.12"
    );
}

#[test]
fn an_unknown_platform_is_bad_usage() {
    let ran = run(&mut fatscope(
        "check nvidia/cu118_host.o --gpu a100 --platform amiga",
    ));
    assert_eq!(ran.status, 2);
    assert!(
        ran.err.contains("amiga") && ran.err.contains("such as linux-x86_64"),
        "{}",
        ran.err
    );
}

#[test]
fn matrix_and_diff_say_which_platform_the_input_is_for() {
    let (linux, windows, bare) = (
        "nvidia/cu135_templates.so",
        "nvidia/clang22_windows.dll",
        "nvidia/cu118_default.fatbin",
    );
    let ran = |words: String| run(&mut fatscope(&words));
    for (words, line) in [
        (
            format!("matrix {linux}"),
            "The input is for Linux on x86-64\n",
        ),
        (
            format!("diff {linux} {linux}"),
            "Both builds are for Linux on x86-64\n",
        ),
        (
            format!("diff {linux} {windows}"),
            "is for Linux on x86-64, and the new for Windows on x86-64\n",
        ),
    ] {
        assert!(ran(words).out.contains(line), "{line}");
    }
    for words in [format!("matrix {bare}"), format!("diff {bare} {bare}")] {
        assert!(!ran(words).out.contains("GPU code alone"));
    }
    let platforms = json!([{"system": "linux", "cpu": "x86_64"}]);
    assert_eq!(
        ran(format!("matrix {linux} --json")).json()["platforms"],
        platforms
    );
    assert_eq!(
        ran(format!("diff {bare} {linux} --json")).json()["platforms"],
        json!({"old": [], "new": platforms})
    );
}
