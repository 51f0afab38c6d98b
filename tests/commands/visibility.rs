//! A variable that hides GPUs acts once. A double ignores it, so its one GPU is what was left.

use serde_json::Value;

use crate::{driver_double::Double, fatscope, run};

const CUDA_INPUT: &str = "nvidia/cu118_host.o";
const HIP_INPUT: &str = "llvm-amd/hip-host.o";

#[track_caller]
fn visibility(double: &Double, variables: &[(&str, &str)], words: &str) -> Value {
    let ran = run(fatscope(&format!("{words} --json"))
        .envs(double.env())
        .envs(variables.iter().copied())
        .env("FATSCOPE_CONFIG_DIR", double.path()));
    ran.json()["results"][0]["visibility"].clone()
}

#[test]
fn a_list_that_the_driver_has_shortened_is_not_shortened_again() {
    for (double, input, name) in [
        (Double::cuda(), CUDA_INPUT, "CUDA_VISIBLE_DEVICES"),
        (Double::hip(), HIP_INPUT, "HIP_VISIBLE_DEVICES"),
        (Double::hip(), HIP_INPUT, "ROCR_VISIBLE_DEVICES"),
        (Double::hip(), HIP_INPUT, "CUDA_VISIBLE_DEVICES"),
    ] {
        let set = [(name, "3")];
        visibility(&double, &set, "machine --save saved");
        for machine in ["", "--machine saved"] {
            for change in [
                "",
                "--cuda 12.8",
                "--driver 570.86",
                "--rocm 6.2",
                "--env CUDA_FORCE_PTX_JIT=1",
                &format!("--env {name}=3"),
                &format!("--cuda 12.8 --env HSA_XNACK=0 --env {name}=3"),
            ] {
                let words = format!("check {input} {machine} {change}");
                assert_eq!(
                    visibility(&double, &set, &words),
                    "visible",
                    "{name}: {words}"
                );
            }
        }
    }
}

#[test]
fn another_value_is_for_the_driver_to_apply_if_the_first_has_shortened_its_list() {
    let double = Double::cuda();
    let words = format!("check {CUDA_INPUT} --env CUDA_VISIBLE_DEVICES=2");
    let set = [("CUDA_VISIBLE_DEVICES", "3")];
    assert_eq!(visibility(&double, &set, &words), "visible");
    let whole_list = run(fatscope(&format!("{words} --json"))
        .envs(double.env())
        .env_remove("CUDA_VISIBLE_DEVICES"));
    assert_eq!(whole_list.json()["results"][0]["visibility"], "hidden");
}
