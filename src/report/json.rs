//! The JSON documents of the command line. Scripts depend on these names.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{
    describe::subject_name,
    finding::{findings, reported_errors, sycl_error},
    reasons::explain,
};
use crate::{
    analysis::{
        Analysis, Assessment, Column, Comparison, GpuChange, GpuResult, Grid, ImageRef, Row, TrialRecord,
    },
    inventory::{Compression, Feature, Kernel, Kind, Name, Packing, Placement, Problem, Runtime, Version},
    verdict::{Outcome, Part, Role},
};

const SCHEMA: u32 = 1;

/// A list that is written as it is made: a library's kernels come to hundreds of megabytes.
struct Lazy<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Lazy<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

#[derive(Serialize)]
struct List<Files> {
    schema: u32,
    files: Files,
    without_gpu_code: usize,
    programs: Vec<Value>,
}

#[derive(Serialize)]
struct ListedFile<'a, Images> {
    path: &'a str,
    format: &'a str,
    size: u64,
    gpu_libraries: &'a [String],
    cuda_runtime: Option<Version>,
    kpack_archives: &'a Option<Vec<String>>,
    images: Images,
    problems: Vec<Problem>,
}

#[derive(Serialize)]
struct ListedImage<'a> {
    id: String,
    kind: Kind,
    arch: Option<String>,
    ptx_isa: Option<Version>,
    compression: Compression,
    container: Option<String>,
    toolkit: Option<Version>,
    offset: u64,
    stored_size: u64,
    size: u64,
    section: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    member: Option<&'a str>,
    abi: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    spirv_version: Option<Version>,
    debug: bool,
    obfuscated: bool,
    concatenated: bool,
    link_input: bool,
    host: Option<&'a str>,
    identifier: Option<&'a str>,
    options: Option<&'a str>,
    needs: &'a [Feature],
    #[serde(skip_serializing_if = "Option::is_none")]
    sha256: Option<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kernels: Option<Option<Vec<ListedKernel<'a>>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    undefined: Option<Vec<&'a str>>,
}

#[derive(Serialize)]
struct ListedKernel<'a> {
    name: &'a str,
    demangled: &'a str,
    registers: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scalar_registers: Option<u32>,
    shared: Option<u32>,
    local: Option<u32>,
    constant: Option<u32>,
    stack: Option<u32>,
    parameter_bytes: Option<u32>,
    max_threads: Option<[u32; 3]>,
    required_threads: Option<[u32; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lanes: Option<u32>,
    code_size: Option<u64>,
}

impl<'a> From<&'a Kernel> for ListedKernel<'a> {
    fn from(kernel: &'a Kernel) -> Self {
        let &Kernel {
            ref name,
            registers,
            scalar_registers,
            shared,
            local,
            constant,
            stack,
            parameter_bytes,
            max_threads,
            required_threads,
            lanes,
            code_size,
            ..
        } = kernel;
        let (name, demangled) = (name.mangled(), name.demangled());
        Self {
            name,
            demangled,
            registers,
            scalar_registers,
            shared,
            local,
            constant,
            stack,
            parameter_bytes,
            max_threads,
            required_threads,
            lanes,
            code_size,
        }
    }
}

pub fn list(analysis: &Analysis, kernels: bool, hashes: bool) -> impl Serialize {
    let listed = move |at: ImageRef, is_relocatable: bool| {
        let (file, image, payload) =
            (&analysis.files()[at.file], analysis.image(at), analysis.sound_payload(at));
        let (target, build, container) =
            (&image.target, &image.build, image.container.map(|index| &file.containers[index]));
        ListedImage {
            id: file.image_id(at.image),
            kind: target.kind,
            arch: target.arch_name(),
            ptx_isa: target.ptx_isa(),
            compression: target.compression,
            container: image.container.map(|index| file.container_name(index)),
            toolkit: analysis.toolkit(at),
            offset: image.offset,
            stored_size: image.stored_size,
            size: image.size(),
            section: container.and_then(|container| container.section.as_deref()),
            member: container.and_then(|container| container.member.as_deref()),
            abi: target.abi,
            spirv_version: target.isa.filter(|_| target.kind == Kind::Spirv),
            debug: build.debug,
            obfuscated: build.obfuscated,
            concatenated: target.packing == Packing::Concatenated,
            link_input: is_relocatable
                || target.relocatable
                || matches!(target.kind, Kind::Ltoir | Kind::Optixir),
            host: build.host,
            identifier: build.identifier.as_deref(),
            options: build.options.as_deref(),
            needs: &target.needs,
            sha256: hashes.then(|| analysis.sha256(at)),
            kernels: kernels
                .then(|| Some(payload?.kernels.as_ref()?.iter().map(ListedKernel::from).collect())),
            undefined: payload
                .filter(|_| kernels)
                .map(|payload| payload.undefined.iter().map(Name::mangled).collect()),
        }
    };
    let files = move || {
        analysis.files().iter().enumerate().map(move |(index, file)| ListedFile {
            path: &file.path,
            format: file.format,
            size: file.size(),
            gpu_libraries: &file.links.gpu_libraries,
            cuda_runtime: file.links.cuda_runtime,
            kpack_archives: &file.links.kpack_archives,
            images: Lazy(move || {
                let mut relocatable = vec![false; file.images.len()];
                let units = file.units.iter().filter(|unit| unit.placement == Placement::Relocatable);
                units.flat_map(|unit| &unit.images).for_each(|&image| relocatable[image] = true);
                relocatable.into_iter().enumerate().map(move |(image, is_relocatable)| {
                    listed(ImageRef { file: index, image }, is_relocatable)
                })
            }),
            problems: analysis.problems(index),
        })
    };
    List {
        schema: SCHEMA,
        files: Lazy(files),
        without_gpu_code: analysis.inventory.without_gpu_code,
        programs: programs(analysis),
    }
}

fn programs(analysis: &Analysis) -> Vec<Value> {
    let programs = analysis.inventory.programs.iter().map(|program| {
        let libraries = program.libraries.iter().map(|(name, found)| json!({"name": name, "found": found.as_ref().map(|path| path.to_string_lossy())}));
        json!({"path": program.path, "cuda_runtime": program.cuda_runtime, "gpu_libraries": Value::from_iter(libraries)})
    });
    programs.collect()
}

fn names(names: &[Name]) -> Value {
    names.iter().map(|name| json!({"name": name.mangled(), "demangled": name.demangled()})).collect()
}

fn group(analysis: &Analysis, result: &GpuResult, file: usize, part: &Part) -> Value {
    let (group, choice) = (&analysis.groups[file].all[part.group], &part.choice);
    let selected = choice.selected().filter(|_| choice.outcome != Outcome::Unknown);
    let why = |reason, target| explain(reason, target, &group.targets, &result.setting);
    let of_unit = choice.cause.iter().filter(|_| choice.winner.is_none()).map(|cause| why(cause, None));
    let of_images = group
        .targets
        .iter()
        .zip(&choice.reasons)
        .map(|(target, reason)| format!("{}: {}", target.label(), why(reason, Some(target))));
    let sycl_error = sycl_error(part).filter(|_| group.runtime == Runtime::Sycl).map(|(name, _)| name);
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
        "kernels": names(&part.kernels[..part.kernels.len().min(if part.is_skipped() { 5 } else { usize::MAX })]),
    })
}

pub fn check(analysis: &Analysis, assessment: &Assessment) -> Value {
    let results = assessment.gpus.iter().zip(findings(analysis, assessment)).map(|(result, finding)| {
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
        let is_nvidia = result.setting.arch.as_ref().is_some_and(|arch| arch.sm().is_some());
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

fn standing(row: &Row) -> Value {
    let (release, rocm) = match row.oldest {
        Some(Column::Cuda(release)) => (Some(release), None),
        Some(Column::Rocm(rocm)) => (None, Some(rocm)),
        _ => (None, None),
    };
    json!({
        "arch": row.arch,
        "products": row.products,
        "verdict": row.verdict,
        "min_cuda": release.map(|release| release.cuda),
        "min_driver": release.map(|release| release.safe_driver()),
        "min_rocm": rocm,
    })
}

pub fn matrix(grids: &[Grid]) -> Value {
    let rows = grids.iter().flat_map(|grid| {
        grid.rows.iter().map(|row| {
            let cells = grid.columns.iter().zip(&row.cells).filter(|_| grid.is_relevant).filter_map(
                |(column, cell)| match column {
                    Column::Cuda(release) => Some(json!({"cuda": release.cuda, "verdict": (*cell)?})),
                    Column::Rocm(rocm) => Some(json!({"rocm": rocm, "verdict": (*cell)?})),
                    Column::Newest => None,
                },
            );
            let mut entry = standing(row);
            entry["vendor"] = json!(grid.vendor);
            entry["generation"] = json!(row.generation);
            entry["drivers"] = cells.collect();
            entry
        })
    });
    json!({"schema": SCHEMA, "rows": Value::from_iter(rows)})
}

pub fn load(analysis: Option<&Analysis>, records: &[TrialRecord]) -> Value {
    let trials = records.iter().map(|record| {
        let mut entry = json!(record.trial);
        entry["image"] =
            json!(record.subject.zip(analysis).map(|(subject, analysis)| subject_name(analysis, subject)));
        entry["device"] = json!(record.device);
        entry["predicted"] = json!(record.predicted);
        entry["agrees"] = json!(record.agrees());
        entry["needed"] = json!(record.is_needed);
        entry
    });
    json!({"schema": SCHEMA, "trials": Value::from_iter(trials)})
}

pub fn diff(comparison: &Comparison) -> impl Serialize {
    #[derive(Serialize)]
    struct Diff<Changed> {
        #[serde(flatten)]
        head: Value,
        kernels_changed: Changed,
    }
    let archs = |wanted: fn(&GpuChange) -> bool| {
        Value::from_iter(
            comparison.gpus.iter().filter(|change| wanted(change)).map(|change| change.new.arch.to_string()),
        )
    };
    let gpus = comparison.gpus.iter().map(
        |change| json!({"arch": change.new.arch, "kernels_lost": change.kernels_lost, "old": standing(&change.old), "new": standing(&change.new)}),
    );
    let sizes =
        comparison.sizes.iter().map(|(target, [old, new])| json!({"target": target, "old": old, "new": new}));
    let head = json!({
        "schema": SCHEMA,
        "lost": archs(GpuChange::is_lost),
        "gained": archs(GpuChange::is_gained),
        "gpus": Value::from_iter(gpus),
        "kernels_added": names(&comparison.added),
        "kernels_removed": names(&comparison.removed),
        "stored_sizes": Value::from_iter(sizes),
        "incomplete": comparison.is_incomplete,
    });
    let changed = || {
        comparison.changed.iter().map(|change| {
            json!({"name": change.name.mangled(), "demangled": change.name.demangled(), "arch": change.arch, "registers": change.registers, "code_size": change.code_size})
        })
    };
    Diff { head, kernels_changed: Lazy(changed) }
}
