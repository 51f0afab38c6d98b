//! What the verdict takes for granted, and what it could not check. These are only ever notes.

use crate::{
    catalog::{AmdArch, IntelArch, NvidiaArch, Release},
    inventory::{Arch, Vendor},
    verdict::{
        Basis, Depth, Effect, Evidence, Finding, Outcome, Setting, Step, Subject, case::Case,
    },
};

pub fn check(case: &Case) -> Vec<Finding> {
    if case.depth == Depth::VerdictOnly {
        return Vec::new();
    }
    let note = |evidence, step| {
        Finding::new(evidence, step, Subject::Gpu, Effect::Note).with_basis(Basis::Inferred)
    };
    let setting = case.setting;
    let mut findings = Vec::new();
    if setting.arch == Some(Arch::Cpu) && has_ready_made_code(case) {
        findings.push(note(Evidence::CpuFeaturesUnchecked {}, Step::GpuCode));
    }
    if setting
        .vendor()
        .is_some_and(|vendor| case.needs_driver_of(vendor))
    {
        let assumed = [
            unlisted_gpu(setting),
            driver_range(setting),
            driver(setting),
            bundled_runtime(case),
            overridden(setting),
        ];
        findings.extend(
            assumed
                .into_iter()
                .flatten()
                .map(|evidence| note(evidence, Step::Driver)),
        );
    }
    findings
}

fn has_ready_made_code(case: &Case) -> bool {
    let mut parts = case.files.iter().flat_map(|file| file.relevant_parts());
    parts.any(|(_, part)| part.choice.outcome == Outcome::Native)
}

fn unlisted_gpu(setting: &Setting) -> Option<Evidence> {
    let is_listed = match setting.arch.as_ref()? {
        Arch::Nvidia(sm) => NvidiaArch::find(sm.number).is_some(),
        Arch::Amd(gfx) => AmdArch::find(&gfx.processor).is_some(),
        Arch::Intel(name) => IntelArch::find(name).is_some(),
        Arch::Cpu => true,
    };
    (!is_listed).then_some(Evidence::GpuNotInData {})
}

fn driver_range(setting: &Setting) -> Option<Evidence> {
    Some(Evidence::DriverRange {
        oldest: setting.oldest_possible_driver?,
        newest: setting.driver,
    })
}

fn driver(setting: &Setting) -> Option<Evidence> {
    let newest = Release::newest().cuda;
    let has_later_number = || {
        setting
            .machine
            .driver
            .as_deref()
            .is_some_and(Release::is_after_newest)
    };
    match setting.vendor()? {
        Vendor::Nvidia if setting.oldest_possible_driver.is_some() => None,
        Vendor::Nvidia if setting.driver_assumed => Some(Evidence::DriverAssumed {
            driver: setting.driver,
        }),
        Vendor::Nvidia if setting.driver > newest || has_later_number() => {
            Some(Evidence::DriverNotInData { newest })
        }
        Vendor::Amd if setting.rocm.is_none() => Some(Evidence::RocmAssumed {}),
        _ => None,
    }
}

fn bundled_runtime(case: &Case) -> Option<Evidence> {
    let rocm = case.layout.bundled_rocm?;
    (case.setting.vendor() == Some(Vendor::Amd)).then_some(Evidence::BundledRuntime { rocm })
}

fn overridden(setting: &Setting) -> Option<Evidence> {
    let seen = setting.arch.as_ref()?.processor()?;
    let own = setting.gpu.arch.as_ref()?.processor()?;
    (seen != own).then(|| Evidence::GpuOverridden {
        processor: seen.to_owned(),
    })
}
