//! A file and its groups in the document of `check`.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    analysis::{Analysis, Assessment, GpuResult},
    inventory::{Name, Placement, Problem, Runtime, Target},
    report::{FileAnswer, explain, findings::message},
    verdict::{Grounds, Outcome, Part, Standing, SyclError, Verdict, Waiver},
};

/// A skipped group's kernels are only a sample.
const SKIPPED_KERNELS: usize = 5;

/// How one file fares on one GPU.
#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct CheckedFile<'a> {
    /// For a member, the package's path and then its own.
    path: String,
    /// The name of its package. Null if it is in none.
    package: Option<String>,
    /// The file's own, whether it counts or not.
    verdict: Verdict,
    /// Whether it has a say in the GPU's verdict.
    counted: bool,
    /// Why it does not count beside the other files. Null if it was not waived.
    waiver: Option<Waiver>,
    /// The chief cause of its verdict.
    summary: String,
    /// What the verdict rests on.
    basis: Grounds,
    /// The verdict rests on a guess about how the library is built.
    inferred: bool,
    /// How many of `units` load.
    units_loading: usize,
    /// How many fatbins, bundles or kernel sets `groups` holds.
    units: usize,
    /// The code that a program would load.
    groups: Vec<CheckedGroup<'a>>,
    /// Link input, loose images and other runtimes' code beside that.
    other_groups: Vec<CheckedGroup<'a>>,
    /// Damage, as far as judging showed it.
    problems: Vec<Problem>,
}

/// Fatbins, bundles or kernel sets that have equal images and fare alike.
#[derive(Clone, Serialize, JsonSchema)]
struct CheckedGroup<'a> {
    /// What chooses among the images.
    runtime: Runtime,
    /// How many there are.
    units: usize,
    /// Whether they load.
    outcome: Outcome,
    /// The architecture of the image that is loaded. Null if none is.
    selected: Option<String>,
    /// That image's ID in the first of them.
    selected_id: Option<String>,
    /// The driver's code for the failure, where that is known.
    error: Option<i32>,
    /// That code's name. For SYCL, `no-image`, `invalid-binary` or `missing-feature`.
    error_name: Option<&'static str>,
    /// Why they fail as a whole, and then why each image is chosen or not.
    reasons: Vec<String>,
    /// The images in each.
    targets: Vec<String>,
    /// Where in the file they are.
    placement: Placement,
    /// What they mean for the file's verdict.
    role: Role,
    /// Those that are missing, or up to five of a group that is skipped.
    kernels: &'a [Name],
}

/// What a group means for its file's verdict.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(untagged)]
enum Role {
    Unwaived(UnwaivedRole),
    Waived(Waiver),
}

/// A group that no waiver covers.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum UnwaivedRole {
    /// It decides the verdict.
    Counted,
    /// It is one of `other_groups`.
    OutsidePool,
}

impl<'a> CheckedFile<'a> {
    pub fn new(
        analysis: &Analysis,
        assessment: &Assessment,
        result: &'a GpuResult,
        answer: FileAnswer,
    ) -> Self {
        let judged = &result.judgement.files[answer.index];
        let groups = |is_relevant| {
            (judged.parts.iter())
                .filter(|(part, _)| part.is_relevant == is_relevant)
                .map(|(part, standing)| {
                    CheckedGroup::new(analysis, result, answer.index, part, standing)
                })
                .collect()
        };
        let (units_loading, units) = judged.loading();
        Self {
            groups: groups(true),
            other_groups: groups(false),
            problems: analysis.problems_in(answer.index, &assessment.observations),
            path: answer.path,
            package: answer
                .package
                .map(|index| analysis.inventory.packages[index].name.clone()),
            verdict: answer.verdict,
            counted: answer.counted,
            waiver: judged.waiver,
            summary: answer.summary,
            basis: judged.grounds,
            inferred: judged.grounds.is_inferred(),
            units_loading,
            units,
        }
    }
}

impl<'a> CheckedGroup<'a> {
    fn new(
        analysis: &Analysis,
        result: &GpuResult,
        file: usize,
        part: &Part,
        standing: &'a Standing,
    ) -> Self {
        let group = &analysis.groups[file].all[part.group];
        let selected = part.choice.selected().filter(|_| standing.outcome.loads());
        let selected_image = selected.and(analysis.winner(file, part, part.units[0]));
        let sycl_error = SyclError::of(group.runtime, &part.choice).map(|error| match error {
            SyclError::MissingAspect | SyclError::UnnoticedFeature => "missing-feature",
            SyclError::InvalidBinary => "invalid-binary",
            SyclError::NoImage => "no-image",
        });
        let named = if standing.is_skipped() {
            SKIPPED_KERNELS
        } else {
            usize::MAX
        };
        Self {
            runtime: group.runtime,
            units: part.units.len(),
            outcome: standing.outcome,
            selected: selected.and_then(|index| group.targets[index].arch_name()),
            selected_id: selected_image.map(|at| analysis.image_id(at)),
            error: standing.error.map(|error| error.code),
            error_name: standing.error.map(|error| error.name).or(sycl_error),
            reasons: reasons(analysis, result, file, part, standing),
            targets: group.targets.iter().map(Target::label).collect(),
            placement: group.placement,
            role: match standing.waiver {
                // Schema 1 has one word for the two.
                Some(Waiver::ExtraInData) => Role::Waived(Waiver::PickedByLibrary),
                Some(waiver) => Role::Waived(waiver),
                None if part.is_relevant => Role::Unwaived(UnwaivedRole::Counted),
                None => Role::Unwaived(UnwaivedRole::OutsidePool),
            },
            kernels: &standing.kernels[..standing.kernels.len().min(named)],
        }
    }
}

fn reasons(
    analysis: &Analysis,
    result: &GpuResult,
    file: usize,
    part: &Part,
    standing: &Standing,
) -> Vec<String> {
    let (targets, choice) = (analysis.targets(file, part), &part.choice);
    let why = |reason, target| explain(reason, target, targets, &result.setting);
    let findings = &result.judgement.files[file].findings;
    let overriding = standing
        .overridden_by
        .map(|finding| message(analysis, result, &findings[finding]));
    let of_unit = choice
        .cause
        .iter()
        .filter(|_| choice.winner.is_none())
        .map(|cause| why(cause, None).to_string());
    let of_images = (targets.iter().zip(&choice.reasons))
        .map(|(target, reason)| format!("{}: {}", target.label(), why(reason, Some(target))));
    itertools::chain!(overriding, of_unit, of_images).collect()
}
