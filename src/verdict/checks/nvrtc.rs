//! Whether the NVRTC of an environment knows the GPU, for packages that have kernels and compile more.

use itertools::Itertools;

use super::run_time::effect_on_gpu;
use crate::{
    catalog::OpenedLibraries,
    inventory::{CompilerKind, Package},
    verdict::{Basis, Effect, Evidence, Finding, Step, Subject, case::Case},
};

pub fn check(case: &Case) -> Vec<Finding> {
    let Some(gpu) = case.setting.sm() else {
        return Vec::new();
    };
    let packages = &case.inventory.packages;
    let is_installed = |index: usize| packages.get(index).is_some_and(|it| it.is_installed);
    let copies = (case.layout.compilers.iter())
        .filter(|(index, compiler)| compiler.kind == CompilerKind::Nvrtc && is_installed(*index))
        .filter(|(_, compiler)| compiler.cuda.is_some());
    // A leftover copy does no harm beside one that knows the GPU.
    let best = copies.max_by_key(|(_, compiler)| (effect_on_gpu(compiler, gpu), compiler.cuda));
    let Some(&(holder, compiler)) = best.filter(|(_, it)| effect_on_gpu(it, gpu) < Effect::Jit)
    else {
        return Vec::new();
    };
    let users = packages
        .iter()
        .positions(|package| package.is_installed && opens_nvrtc(package));
    // Beside a package's own kernels, NVRTC serves only its rarer features.
    let effect_on_holder = if case.layout.has_own_code(holder) {
        Effect::Note
    } else {
        Effect::Unknown
    };
    let finding = |(index, effect)| {
        let evidence = Evidence::CompilerLacksGpu {
            compiler,
            from: packages[holder].name.clone(),
        };
        Finding::new(evidence, Step::GpuCode, Subject::Package(index), effect)
            .with_basis(Basis::Inferred)
            .with_fix(case.other_release_of_package(holder))
    };
    let subjects = users.map(|index| (index, Effect::Unknown));
    subjects
        .chain([(holder, effect_on_holder)])
        .map(finding)
        .collect()
}

fn opens_nvrtc(package: &Package) -> bool {
    let mut rows = OpenedLibraries::ALL
        .iter()
        .filter(|row| row.package == Some(&package.name));
    rows.any(|row| row.linux.iter().any(|name| name.starts_with("libnvrtc.")))
}
