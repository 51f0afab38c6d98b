//! The document of `check`.

use super::{SCHEMA, programs};
use crate::{
    analysis::{Analysis, Assessment, GpuResult},
    inventory::Runtime,
    report::{
        finding::{findings, reported_errors, sycl_error},
        reasons::explain,
    },
    verdict::{Outcome, Part, Role},
};
use serde_json::{Value, json};

fn group(analysis: &Analysis, result: &GpuResult, file: usize, part: &Part) -> Value {
    let (group, choice) = (&analysis.groups[file].all[part.group], &part.choice);
    let selected = choice
        .selected()
        .filter(|_| choice.outcome != Outcome::Unknown);
    let why = |reason, target| explain(reason, target, &group.targets, &result.setting);
    let of_unit = choice
        .cause
        .iter()
        .filter(|_| choice.winner.is_none())
        .map(|cause| why(cause, None));
    let of_images = group
        .targets
        .iter()
        .zip(&choice.reasons)
        .map(|(target, reason)| format!("{}: {}", target.label(), why(reason, Some(target))));
    let sycl_error = sycl_error(part)
        .filter(|_| group.runtime == Runtime::Sycl)
        .map(|(name, _)| name);
    json!({
        "runtime": group.runtime,
        "units": part.units.len(),
        "outcome": choice.outcome,
        "selected": selected.and_then(|index| group.targets[index].arch_name()),
        "selected_id": selected.and(analysis.winner(file, part, part.units[0])).map(|at| analysis.image_id(at)),
        "error": choice.error.map(|error| error.code),
        "error_name": choice.error.map(|error| error.name).or(sycl_error),
        "reasons": Value::from_iter(of_unit.chain(of_images)),
        "targets": Value::from_iter(group.targets.iter().map(|target| target.label())),
        "placement": group.placement,
        "role": part.role,
        "kernels": &part.kernels[..part.kernels.len().min(if part.is_skipped() { 5 } else { usize::MAX })],
    })
}

pub fn check(analysis: &Analysis, assessment: &Assessment) -> Value {
    let results = assessment
        .gpus
        .iter()
        .zip(findings(analysis, assessment))
        .map(|(result, finding)| {
            let files = finding.files.iter().map(|file| {
                let judged = &result.files[file.index];
                let groups = |in_pool| {
                    judged
                        .parts
                        .iter()
                        .filter(move |part| (part.role != Role::OutsidePool) == in_pool)
                        .map(|part| group(analysis, result, file.index, part))
                };
                json!({
                    "path": file.path,
                    "verdict": file.verdict,
                    "counted": file.counted,
                    "summary": file.summary,
                    "basis": judged.basis,
                    "inferred": judged.basis.is_inferred(),
                    "units_loading": judged.loading().0,
                    "units": judged.loading().1,
                    "groups": Value::from_iter(groups(true)),
                    "other_groups": Value::from_iter(groups(false)),
                    "problems": analysis.problems(file.index),
                })
            });
            let is_nvidia = result
                .setting
                .arch
                .as_ref()
                .is_some_and(|arch| arch.sm().is_some());
            json!({
                "gpu": {"name": result.gpu.name, "arch": result.gpu.arch},
                "verdict": result.verdict,
                "summary": finding.summary,
                "notes": finding.notes,
                "fixes": finding.fixes,
                "visibility": result.visibility,
                "driver_cuda": is_nvidia.then_some(result.setting.driver),
                "driver_assumed": is_nvidia && result.setting.driver_assumed,
                "jit_bytes": analysis.jit_bytes(result),
                "files": Value::from_iter(files),
            })
        });
    json!({
        "schema": SCHEMA,
        "verdict": assessment.verdict,
        "results": Value::from_iter(results),
        "machine_problems": assessment.machine.problems,
        "reported_errors": reported_errors(assessment),
        "programs": programs(analysis),
    })
}
