//! An assessment in words, ready for any front end to lay out.

use itertools::Itertools;

use super::{
    Advice,
    describe::judged_gpu_name,
    reasons::{explain, role_note},
    summary::{file_clause, headline},
    words::{and_list, count, sentence, size},
};
use crate::{
    analysis::{Analysis, Assessment, GpuResult},
    catalog::{AmdArch, DriverError, IntelArch, NvidiaArch, Release},
    inventory::{Arch, Name, Runtime, Target, Vendor},
    machine::Machine,
    verdict::{Basis, FileVerdict, Outcome, Part, Reason, Role, Verdict, Visibility},
};

/// What there is to say for one GPU.
#[derive(Debug, Clone)]
pub struct Finding {
    pub gpu: String,
    pub verdict: Verdict,
    pub summary: String,
    pub notes: Vec<String>,
    pub fixes: Vec<Advice>,
    /// Worst first.
    pub files: Vec<FileFinding>,
}

#[derive(Debug, Clone)]
pub struct FileFinding {
    pub index: usize,
    pub path: String,
    pub verdict: Verdict,
    pub counted: bool,
    pub summary: String,
    /// How many units load, and how sure the verdict is.
    pub tally: String,
    /// The groups that do not load and have kernels: missing ones first, then skipped ones.
    pub groups: Vec<GroupFinding>,
}

#[derive(Debug, Clone)]
pub struct GroupFinding {
    pub is_skipped: bool,
    /// Skipped, Missing or In doubt.
    pub label: &'static str,
    pub text: String,
    pub kernels: Vec<Name>,
}

impl GroupFinding {
    /// Every missing kernel, or a few of a skipped group's.
    pub fn sample(&self, few: usize) -> &[Name] {
        if self.is_skipped {
            &self.kernels[..few.min(self.kernels.len())]
        } else {
            &self.kernels
        }
    }
}

pub fn findings(analysis: &Analysis, assessment: &Assessment) -> Vec<Finding> {
    let finding = |result: &GpuResult| {
        let files = result
            .files
            .iter()
            .enumerate()
            .map(|(index, file)| file_finding(analysis, result, index, file));
        Finding {
            gpu: judged_gpu_name(result),
            verdict: result.verdict,
            summary: headline(analysis, result),
            notes: notes(analysis, &assessment.machine, result),
            fixes: result
                .fixes
                .iter()
                .map(|fix| Advice::new(fix, result))
                .collect(),
            files: files
                .sorted_by_key(|file| (!file.counted, file.verdict))
                .collect(),
        }
    };
    assessment.gpus.iter().map(finding).collect()
}

fn unit_noun(analysis: &Analysis, file: usize, part: Option<&Part>) -> &'static str {
    match part.map(|part| &analysis.groups[file].all[part.group]) {
        Some(group)
            if analysis.files()[file].images
                [analysis.files()[file].units[group.units[0]].images[0]]
                .container
                .is_some() =>
        {
            group.runtime.unit_noun()
        }
        _ => "image",
    }
}

fn file_finding(
    analysis: &Analysis,
    result: &GpuResult,
    index: usize,
    file: &FileVerdict,
) -> FileFinding {
    let (loading, pool) = file.loading();
    let basis = match file.basis {
        Basis::WidestList => {
            "inferred: the library picks kernels per GPU, so its widest architecture list decides"
        }
        Basis::AnyUnit => {
            "inferred: the library picks among single architectures, so one that fits is enough"
        }
        Basis::EveryUnitButSpecific => "inferred: the others look meant for other GPUs",
        _ if !file.has_kernels => "the file has no kernels",
        _ if file
            .parts
            .iter()
            .any(|part| part.role == Role::NoKernels && !part.choice.outcome.loads()) =>
        {
            "by the rules; those without kernels do not count"
        }
        _ => "by the rules",
    };
    let noun = unit_noun(analysis, index, file.pool().next());
    let tally = if pool == 0 {
        String::new()
    } else {
        format!(
            "{loading} of {} {} ({basis})",
            count(pool, noun),
            if pool == 1 { "loads" } else { "load" }
        )
    };

    let targets = |part: &Part| &analysis.groups[index].all[part.group].targets;
    // A list that stops short of the GPU is the likeliest slip among the skipped.
    let stops_short = |part: &Part| part.choice.reasons.contains(&Reason::OlderMajor);
    let notable = file.parts.iter().filter(|part| {
        part.is_skipped() || part.role == Role::Counted && !part.choice.outcome.loads()
    });
    let notable = notable.sorted_by_key(|part| {
        (
            part.is_skipped(),
            !stops_short(part),
            std::cmp::Reverse((targets(part).len(), part.units.len())),
        )
    });
    let group = |part: &Part| {
        let list = and_list(targets(part).iter().map(Target::label).unique(), 16);
        let cause = part.choice.cause.as_ref().map(|cause| {
            explain(
                cause,
                part.choice.winner.map(|winner| &targets(part)[winner]),
                targets(part),
                &result.setting,
            )
        });
        let why = role_note(part.role)
            .map(str::to_owned)
            .or(cause)
            .unwrap_or_default();
        let text = format!(
            "{} with {list}: {why}",
            count(part.units.len(), unit_noun(analysis, index, Some(part)))
        );
        let label = if part.is_skipped() {
            "Skipped"
        } else if part.is_missing() {
            "Missing"
        } else {
            "In doubt"
        };
        GroupFinding {
            is_skipped: part.is_skipped(),
            label,
            text,
            kernels: part.kernels.clone(),
        }
    };
    FileFinding {
        index,
        path: analysis.files()[index].path.clone(),
        verdict: file.verdict,
        counted: result.counted[index],
        summary: file_clause(analysis, index, file, &result.setting),
        tally,
        groups: notable.map(group).collect(),
    }
}

/// What a SYCL program prints; it has no error numbers.
pub(super) fn sycl_error(part: &Part) -> Option<(&'static str, &'static str)> {
    Some(
        match part
            .choice
            .cause
            .as_ref()
            .filter(|_| part.choice.outcome == Outcome::Fails && part.choice.error.is_none())?
        {
            Reason::Lacks(_) => (
                "missing-feature",
                "Required aspect ... is not supported on the device",
            ),
            Reason::RefusedByDriver => ("invalid-binary", "UR_RESULT_ERROR_INVALID_BINARY"),
            Reason::NothingFits => ("no-image", "No kernel named ... was found"),
            _ => return None,
        },
    )
}

fn notes(analysis: &Analysis, machine: &Machine, result: &GpuResult) -> Vec<String> {
    let (setting, mut notes) = (&result.setting, Vec::new());
    let missing = result
        .counted_parts()
        .filter(|(_, part)| part.is_missing() && result.verdict.is_negative());
    let errors = missing.filter_map(|(file, part)| match part.choice.error {
        Some(error) => Some(format!(
            "{} ({}), \"{}\"",
            error.code,
            error.name,
            error.texts.first()?
        )),
        None if analysis.groups[file].all[part.group].runtime == Runtime::Sycl => sycl_error(part)
            .filter(|_| {
                !matches!(
                    part.choice.cause,
                    Some(Reason::Lacks(crate::inventory::Feature::IntelInlineAsm))
                )
            })
            .map(|(_, text)| format!("\"{text}\"")),
        None => None,
    });
    notes.extend(errors.unique().map(|error| format!("Expect error {error}")));

    let inferred = result
        .counted_files()
        .filter(|(_, file)| file.basis.is_inferred() && result.files.len() > 1)
        .count();
    if inferred > 0 {
        notes.push(format!(
            "For {}, the verdict is inferred from how the library is built",
            count(inferred, "file")
        ));
    }
    let jit_bytes = analysis.jit_bytes(result);
    if jit_bytes > 0 && result.verdict != Verdict::Fails {
        let what = if setting.vendor == Some(Vendor::Nvidia) {
            "PTX"
        } else {
            "portable code"
        };
        notes.push(format!(
            "The driver has up to {} of {what} to compile, which slows the first start",
            size(jit_bytes)
        ));
    }
    let trifles = result.files.iter().enumerate().filter(|(index, file)| {
        !result.counted[*index] && file.verdict == Verdict::Jit && file.has_kernels
    });
    notes.extend(trifles.map(|(index, _)| {
        format!(
            "{} compiles a few kilobytes at first use, too little to count",
            analysis.files()[index].name()
        )
    }));
    if setting.arch == Some(Arch::Cpu)
        && result
            .counted_parts()
            .any(|(_, part)| part.choice.outcome == Outcome::Native)
    {
        notes.push("We do not read which instruction set a CPU binary needs; only a trial load shows that this CPU takes it".to_owned());
    }
    match result.visibility {
        Visibility::Hidden => notes.push(
            "A *_VISIBLE_DEVICES variable hides this GPU, so it does not count for the machine"
                .to_owned(),
        ),
        Visibility::Uncertain => notes.push(
            "A *_VISIBLE_DEVICES variable hides some GPUs, and the description does not tell which"
                .to_owned(),
        ),
        Visibility::Visible => {}
    }
    if result.verdict == Verdict::None || result.is_foreign() {
        return notes;
    }
    let is_known = match &setting.arch {
        Some(Arch::Nvidia(sm)) => NvidiaArch::find(sm.number).is_some(),
        Some(Arch::Amd(gfx)) => AmdArch::find(&gfx.processor).is_some(),
        Some(Arch::Intel(name)) => IntelArch::find(name).is_some(),
        _ => true,
    };
    if !is_known {
        notes.push(
            "This GPU is newer than our data, or not in it; it is judged by the general rules"
                .to_owned(),
        );
    }
    let newest = Release::newest();
    let branch = machine
        .driver
        .as_deref()
        .and_then(Release::branch_number)
        .unwrap_or(0);
    if let Some(oldest) = setting.oldest_possible_driver {
        notes.push(format!(
            "This Jetson driver comes with CUDA {oldest} to {}, and the verdict is for all of them",
            setting.driver
        ));
    }
    match setting.vendor {
        Some(Vendor::Nvidia) if setting.driver_assumed => {
            notes.push(format!(
                "No driver was given, so we assumed the newest that supports this GPU (CUDA {})",
                setting.driver
            ));
        }
        Some(Vendor::Nvidia) if setting.driver > newest.cuda || branch > newest.branch + 4 => {
            notes.push(format!("This driver is newer than our data, which ends at CUDA {}; it is judged by the general rules", newest.cuda));
        }
        Some(Vendor::Amd) if setting.rocm.is_none() => {
            notes.push("No ROCm version was given, so we assumed the newest".to_owned())
        }
        _ => {}
    }
    let [own, seen] =
        [&result.gpu.arch, &setting.arch].map(|arch| arch.as_ref().and_then(Arch::processor));
    if let Some(seen) = seen.filter(|_| seen != own) {
        notes.push(format!("HSA_OVERRIDE_GFX_VERSION passes this GPU off as {seen}; that such code loads does not prove that it runs correctly"));
    }
    notes
}

/// Explains each error that a pasted text mentions, and checks it against the verdict.
pub fn reported_errors(assessment: &Assessment) -> Vec<String> {
    /// What a launch gives after the real failure.
    const IN_DISGUISE: [i32; 3] = [13, 98, 500];
    const OF_THE_MACHINE: [i32; 7] = [3, 34, 100, 221, 802, 803, 804];
    let missing = || {
        assessment
            .gpus
            .iter()
            .flat_map(GpuResult::counted_parts)
            .filter(|(_, part)| part.is_missing())
    };
    let is_predicted = |error: &DriverError| {
        missing().any(|(_, part)| {
            part.choice.error.map_or(
                part.choice.nothing_fits() && [200, 209, 218].contains(&error.code),
                |ours| ours.code == error.code,
            ) || part.choice.nothing_fits() && IN_DISGUISE.contains(&error.code)
        })
    };
    let errors = DriverError::ALL.iter().filter(|error| {
        assessment
            .machine
            .reported_errors
            .iter()
            .any(|name| name == error.name)
    });
    let of_vendor = |error: &&DriverError| {
        assessment.gpus.is_empty()
            || assessment.gpus.iter().any(|gpu| {
                gpu.setting
                    .vendor
                    .is_none_or(|vendor| vendor == error.vendor)
            })
    };
    let explained = errors.filter(of_vendor).map(|error| {
        let check = match assessment.verdict {
            _ if is_predicted(error) => "That is what we predict".to_owned(),
            _ if OF_THE_MACHINE.contains(&error.code) => {
                format!(
                    "That is a fault of the machine, not of this file. {}",
                    error.fix
                )
            }
            Verdict::Runs | Verdict::Jit => {
                "This file does not explain it: check the other libraries that the program loads"
                    .to_owned()
            }
            Verdict::Fails | Verdict::Partial => {
                "We predict a different failure, so there may be two faults".to_owned()
            }
            Verdict::Unknown | Verdict::None => error.fix.to_owned(),
        };
        format!(
            "The text reports error {} ({}), which means: {}. {check}",
            error.code,
            error.name,
            sentence(error.cause)
        )
    });
    explained.collect()
}
