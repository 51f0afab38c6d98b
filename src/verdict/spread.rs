//! Failures that follow from others: a file goes down with its core and with a library that it
//! links to, and a package loses features with a vendor's library that it depends on.

use super::{
    Basis, Effect, Evidence, Finding, Fix, Grounds, JudgedFile, Step, Subject, Verdict,
    case::{Case, CaseFile},
    layout::FileKind,
};

/// What loads of a file is of no use without this.
pub fn dead_core(file: &CaseFile) -> Finding {
    Finding::new(
        Evidence::DeadCore {},
        Step::GpuCode,
        Subject::File(file.index),
        Effect::Fails,
    )
    .with_basis(Basis::Inferred)
}

/// A file fails with a library that it links to, if that has more GPU code than loads in the file
/// itself, or does not start at all. A vendor's library has [`required_libraries`] instead.
pub fn along_links(case: &Case, judged: &mut [JudgedFile]) {
    let mut open: Vec<&CaseFile> = case
        .files
        .iter()
        .filter(|file| !case.layout.files[file.index].needs.is_empty())
        .collect();
    loop {
        open.retain(|file| {
            judged[file.index].counts() && judged[file.index].verdict != Verdict::Fails
        });
        let failing: Vec<_> = open
            .iter()
            .filter_map(|file| Some((file.index, failing_need(case, file, judged)?)))
            .collect();
        if failing.is_empty() {
            return;
        }
        for (file, library) in failing {
            let evidence = Evidence::NeededLibraryFails {
                library: case.files[library].file.name().to_owned(),
            };
            judged[file].add(
                Finding::new(evidence, Step::GpuCode, Subject::File(file), Effect::Fails)
                    .with_basis(Basis::Inferred),
            );
        }
    }
}

fn failing_need(case: &Case, file: &CaseFile, judged: &[JudgedFile]) -> Option<usize> {
    let brings_down = |&library: &usize| {
        let is_own = case.layout.files[library].kind == FileKind::Own;
        let is_larger = || case.files[library].groups.stored_size() > file.loading_size();
        is_own
            && judged[library].counts()
            && judged[library].verdict == Verdict::Fails
            && (judged[library].does_not_start() || is_larger())
    };
    let needs = case.layout.files[file.index]
        .needs
        .iter()
        .filter(|files| files.iter().all(brings_down));
    needs
        .flatten()
        .copied()
        .min_by_key(|&library| &case.files[library].file.path)
}

/// A package's own kernels still run without a vendor's library, so it is `partial` and does not fail.
/// One without any fails with the library.
pub fn required_libraries(case: &Case, package: usize, judged: &[JudgedFile]) -> Vec<Finding> {
    let members = &case.layout.packages[package];
    let only_calls = members.files.is_empty() && members.run_time.is_none();
    let is_in_use = |library: &&usize| {
        judged[**library]
            .waiver
            .is_none_or(|waiver| waiver.is_guess())
    };
    let needs = members.required_libraries.iter();
    let best_of_each = needs.filter_map(|files| {
        files
            .iter()
            .filter(is_in_use)
            .max_by_key(|&&library| judged[library].verdict)
    });
    let finding = |&library: &usize| {
        let effect = match judged[library].verdict {
            Verdict::Fails if only_calls => Effect::Fails,
            Verdict::Fails | Verdict::Partial => Effect::Partial,
            Verdict::Unknown => Effect::Unknown,
            Verdict::Jit | Verdict::Runs | Verdict::None => return None,
        };
        let name = case.files[library].file.name().to_owned();
        let cause = judged[library]
            .findings
            .iter()
            .min_by_key(|finding| finding.effect);
        let fix = match judged[library].grounds {
            Grounds::Unreadable => Some(Fix::ReplaceFile),
            _ => (effect != Effect::Unknown).then(|| case.other_release(library)),
        };
        let evidence = Evidence::RequiredLibraryFails {
            library: name,
            file: library,
        };
        let finding = Finding::new(evidence, Step::GpuCode, Subject::Package(package), effect);
        Some(
            finding
                .with_basis(Basis::Inferred)
                .with_error(cause.and_then(|cause| cause.error))
                .with_fix(fix),
        )
    };
    // One that counts among the package's own files has had its say there.
    let is_counted_here =
        |library: usize| case.layout.files[library].package == package && judged[library].counts();
    best_of_each
        .filter(|&&library| !is_counted_here(library))
        .filter_map(finding)
        .collect()
}
