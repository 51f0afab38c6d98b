//! The variables that HIP obeys, and the overrides that are safe to advise.

use fatscope::verdict::{
    Verdict::{Fails, Runs},
    Visibility::{self, Hidden, Visible},
};

use crate::{Opened, machine, open, open_fixture, support::bundle};

/// The first GPU's fixes to the environment, as a shell would have them.
fn variable_fixes(opened: &Opened, words: &str) -> Vec<String> {
    let result = opened.result(&machine(words));
    let fixes = result["fixes"].as_array().unwrap().iter();
    fixes
        .filter_map(|fix| {
            let name = fix["name"].as_str()?;
            Some(match fix["value"].as_str() {
                Some(value) => format!("{name}={value}"),
                None => format!("unset {name}"),
            })
        })
        .collect()
}

#[test]
fn hip_obeys_cudas_variable_unless_it_has_its_own() {
    let seen = |words| Visibility::of(&machine(&format!("gfx1100 gfx1036 {words}")));
    assert_eq!(seen("CUDA_VISIBLE_DEVICES=0"), [Visible, Hidden]);
    assert_eq!(
        seen("CUDA_VISIBLE_DEVICES=0 HIP_VISIBLE_DEVICES=1"),
        [Hidden, Visible]
    );
    assert_eq!(
        seen("CUDA_VISIBLE_DEVICES=0 ROCR_VISIBLE_DEVICES=1,0"),
        [Hidden, Visible]
    );
    // Each vendor's runtime counts its own GPUs.
    assert_eq!(
        Visibility::of(&machine("sm_89 sm_89 gfx1100 CUDA_VISIBLE_DEVICES=1")),
        [Hidden, Visible, Hidden]
    );
}

#[test]
fn an_empty_list_hides_every_gpu_except_from_an_old_hip() {
    open(&[&bundle(&[("gfx1030", Some(4))])]).expect(&[
        ("gfx1030 CUDA_VISIBLE_DEVICES=", Fails),
        ("gfx1030 HIP_VISIBLE_DEVICES= CUDA_VISIBLE_DEVICES=0", Fails),
        ("gfx1030 rocm=5.2 HIP_VISIBLE_DEVICES=", Runs),
        (
            "gfx1030 rocm=5.2 HIP_VISIBLE_DEVICES= CUDA_VISIBLE_DEVICES=1",
            Fails,
        ),
        ("gfx1030 rocm=5.2 ROCR_VISIBLE_DEVICES=", Fails),
    ]);
}

#[test]
fn the_fix_unsets_each_variable_that_would_hide_every_gpu() {
    let program = open_fixture("llvm-amd/hip-host.o");
    let fixes = |words| variable_fixes(&program, &format!("gfx1100 {words}"));
    assert_eq!(
        fixes("CUDA_VISIBLE_DEVICES=1"),
        ["unset CUDA_VISIBLE_DEVICES"]
    );
    assert_eq!(
        fixes("HIP_VISIBLE_DEVICES=1 CUDA_VISIBLE_DEVICES=0"),
        ["unset HIP_VISIBLE_DEVICES"]
    );
    assert_eq!(
        fixes("HIP_VISIBLE_DEVICES=1 CUDA_VISIBLE_DEVICES=1"),
        ["unset HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES"]
    );
}

#[test]
fn the_hiding_fix_counts_as_hip_will_once_it_is_set() {
    let program = open_fixture("llvm-amd/hip-host.o");
    assert_eq!(
        variable_fixes(&program, "gfx1036 gfx1100 gfx1100 CUDA_VISIBLE_DEVICES=2,0"),
        ["HIP_VISIBLE_DEVICES=2"]
    );
}

#[test]
fn an_override_is_advised_only_to_code_that_the_gpu_can_run() {
    for (code, gpus, value) in [
        ("gfx1010", "gfx1012", Some("10.1.0")),
        ("gfx1012", "gfx1011", Some("10.1.2")),
        ("gfx1012", "gfx1010", None),
        ("gfx1012", "gfx1011 gfx1010", None),
        ("gfx1013", "gfx1012", None),
        ("gfx1036", "gfx1030", Some("10.3.6")),
        ("gfx1100", "gfx1103", Some("11.0.0")),
        ("gfx1101", "gfx1100", None),
        ("gfx1151", "gfx1153", Some("11.5.1")),
        ("gfx1153", "gfx1151", None),
        ("gfx1151", "gfx1100", None),
        ("gfx1151", "gfx1154", None),
        ("gfx1201", "gfx1200", Some("12.0.1")),
    ] {
        let library = open(&[&bundle(&[(code, Some(5))])]);
        let mut fixes = variable_fixes(&library, gpus).into_iter();
        let advised =
            fixes.find_map(|fix| Some(fix.strip_prefix("HSA_OVERRIDE_GFX_VERSION=")?.to_owned()));
        assert_eq!(advised.as_deref(), value, "{code} on {gpus}");
    }
}
