//! Whether a package that opens the build for another package's CUDA version has that build.

use crate::{
    inventory::Vendor,
    verdict::{Basis, Effect, Evidence, Finding, Step, Subject, case::Case},
};

pub fn check(case: &Case) -> Vec<Finding> {
    if !case.setting.may_be_of(Vendor::Nvidia) {
        return Vec::new();
    }
    (0..case.inventory.packages.len())
        .filter_map(|index| of_package(case, index))
        .collect()
}

fn of_package(case: &Case, index: usize) -> Option<Finding> {
    let leader = case.layout.packages[index].leader?;
    let has = |mark: &str| {
        let mut files = case.layout.own_files(index);
        files.any(|file| case.files[file].file.name().contains(mark))
    };
    if has(&leader.build_mark()) {
        return None;
    }
    let mut names = case
        .layout
        .own_files(index)
        .map(|file| case.files[file].file.name());
    let (start, rest) = names.find_map(|name| name.split_once("cuda"))?;
    let extension = rest.rsplit('.').next()?;
    // Later releases fall back to another build of the same major version, and earlier ones do not.
    let effect = match has(&format!("cuda{}", leader.cuda.major)) {
        true => Effect::Unknown,
        false => Effect::Fails,
    };
    let evidence = Evidence::NoBuildForCuda {
        follows: leader.name,
        cuda: leader.cuda,
        file: format!("{start}{}{extension}", leader.build_mark()),
    };
    let finding = Finding::new(evidence, Step::GpuCode, Subject::Package(index), effect);
    Some(
        finding
            .with_basis(Basis::Inferred)
            .with_fix(case.other_release_of_package(index)),
    )
}
