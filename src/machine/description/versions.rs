//! The driver, its CUDA version and the ROCm release. Toolkit versions and those in prose are left alone.

use super::{
    DescriptionError,
    gpu_list::GpuList,
    text::{Cursor, Text},
};
use crate::{
    catalog::{NvidiaArch, Release},
    inventory::{Vendor, Version},
    machine::{Fault, FaultKind, Machine, rocm_of_hip, typed::dotted_parts},
};

const DRIVER_LABELS: &[&str] = &["driver version:", "kmd version:"];

/// Labels that only the driver's own CUDA version has.
const CUDA_LABELS: &[&str] = &[
    "cuda umd version:",
    "cuda driver version / runtime version",
    "cuda driver version =",
];

/// HIP's comes first: it is the runtime that was loaded, which a wheel may bring along.
const ROCM_LABELS: &[&str] = &[
    "hip runtime version",
    "rocm version",
    "rocm release",
    "hip version",
    "rocm:",
];

pub fn read(
    text: &Text,
    gpu_lists: &[GpuList],
    machine: &mut Machine,
) -> Result<(), DescriptionError> {
    let (saved_driver, saved_cuda) = (machine.driver.take(), machine.driver_cuda);
    let listed = gpu_lists
        .iter()
        .flat_map(|gpu_list| &gpu_list.sightings)
        .filter_map(|gpu| gpu.driver.as_deref());
    let driver = only_driver(
        saved_driver
            .as_deref()
            .into_iter()
            .chain(nvidia_drivers(text))
            .chain(listed),
    )?;
    let stated = only_cuda(saved_cuda.into_iter().chain(stated_cuda(text)))?;

    // Jetson's drivers are numbered apart from the branches.
    let mut archs = machine
        .gpus
        .iter()
        .filter_map(|gpu| NvidiaArch::find(gpu.arch.as_ref()?.sm()?.number));
    let is_tegra = archs.any(|arch| arch.tegra) || text.has("kernel module for aarch64 540.");
    let branch = driver.filter(|_| !is_tegra).and_then(Release::of_driver);
    if let (Some(driver), Some(branch), Some(stated), None) = (driver, branch, stated, saved_cuda) {
        machine
            .problems
            .extend(compat_library(driver, branch, stated));
    }

    let has_nvidia = machine
        .gpus
        .iter()
        .any(|gpu| gpu.vendor() == Some(Vendor::Nvidia));
    let amd_driver = || {
        numbers_after(text, "rock module version")
            .next()
            .filter(|_| !has_nvidia)
    };
    machine.driver = driver.or_else(amd_driver).map(str::to_owned);
    machine.driver_cuda = stated.or(branch.map(|release| release.cuda));
    machine.rocm = machine.rocm.or_else(|| rocm(text));
    Ok(())
}

pub fn is_driver_number(number: &str) -> bool {
    matches!(dotted_parts(number), Some(2 | 3)) && number.find('.') == Some(3)
}

fn dotted_number<'a>(place: Cursor<'a>) -> Option<&'a str> {
    Some(place.number().0).filter(|number| dotted_parts(number).is_some_and(|parts| parts > 1))
}

fn numbers_after<'a>(text: &'a Text, label: &'a str) -> impl Iterator<Item = &'a str> {
    text.after(label).filter_map(dotted_number)
}

fn nvidia_drivers(text: &Text) -> impl Iterator<Item = &str> {
    // `/proc/driver/nvidia/version`: "Kernel Module 535.54.03", or "Open Kernel Module for x86_64 570.86.15".
    let module = text.after("nvrm version:").filter_map(|place| {
        let place = place.seek("kernel module")?;
        dotted_number(
            place
                .skip("for ")
                .map_or(place, |cpu| cpu.take(|c| c != ' ').1),
        )
    });
    let labelled = DRIVER_LABELS
        .iter()
        .flat_map(|label| numbers_after(text, label));
    labelled
        .chain(module)
        .filter(|number| is_driver_number(number))
}

/// People shorten 570.86.15 to 570.86, and that is no second driver.
fn only_driver<'a>(
    mut numbers: impl Iterator<Item = &'a str>,
) -> Result<Option<&'a str>, DescriptionError> {
    numbers.try_fold(None, |known: Option<&str>, number| match known {
        Some(known) if known.split('.').zip(number.split('.')).any(|(a, b)| a != b) => {
            Err(conflict("drivers", known, number))
        }
        Some(known) if known.len() >= number.len() => Ok(Some(known)),
        _ => Ok(Some(number)),
    })
}

fn only_cuda(
    mut versions: impl Iterator<Item = Version>,
) -> Result<Option<Version>, DescriptionError> {
    let Some(first) = versions.next() else {
        return Ok(None);
    };
    match versions.find(|version| *version != first) {
        Some(second) => Err(conflict("CUDA versions for the driver", first, second)),
        None => Ok(Some(first)),
    }
}

fn conflict(what: &'static str, first: impl ToString, second: impl ToString) -> DescriptionError {
    DescriptionError::Conflict {
        what,
        first: first.to_string(),
        second: second.to_string(),
    }
}

fn stated_cuda(text: &Text) -> impl Iterator<Item = Version> {
    let labelled = CUDA_LABELS
        .iter()
        .flat_map(|label| numbers_after(text, label));
    let from_smi = text.after("driver version:").filter_map(cuda_after_driver);
    let from_sycl_ls = text
        .after("[cuda ")
        .filter(|place| place.behind(200).contains("cuda backend"));
    let numbers = labelled
        .chain(from_smi)
        .chain(from_sycl_ls.filter_map(dotted_number));
    numbers.filter_map(|number| number.parse().ok())
}

/// A bug report's form also has "CUDA version" after "Driver version", and means the toolkit.
fn cuda_after_driver<'a>(label: Cursor<'a>) -> Option<&'a str> {
    let (_, end) = label.take(|c| c != ' ');
    let end = end
        .skip("[")
        .and_then(|remark| remark.seek("]"))
        .unwrap_or(end);
    let cuda = end.skip("cuda version:")?;
    let before = label.behind(90);
    let follows_smi_version = before
        .split("nvidia-smi ")
        .skip(1)
        .any(|s| s.starts_with(|c: char| c.is_ascii_digit()));
    let is_smi = follows_smi_version
        || ["timestamp:", "nvml version:"]
            .iter()
            .any(|heading| before.contains(heading))
        || label.rest_of_line().contains("CUDA Version:");
    dotted_number(cuda).filter(|_| is_smi)
}

fn compat_library(driver: &str, branch: &Release, stated: Version) -> Option<Fault> {
    (stated > branch.cuda && !Release::is_after_newest(driver)).then(|| {
        let message = format!(
            "Driver {driver} comes with CUDA {}, so CUDA {stated} means that a forward-compatibility library is in use",
            branch.cuda
        );
        let fix = "If programs fail with error 803 or 804, take the compat folder off the library path or upgrade the driver";
        Fault::new(FaultKind::CompatLibrary, Some(Vendor::Nvidia), message, fix)
    })
}

fn rocm(text: &Text) -> Option<Version> {
    let places = ROCM_LABELS.iter().flat_map(|label| text.after_word(label));
    let mut labelled = places.filter_map(|place| {
        dotted_number(place.skip(":").unwrap_or(place))?
            .parse()
            .ok()
    });
    // sycl-ls prints HIP 6.3.42134 as 60342.13.
    let from_sycl_ls = || {
        let (digits, _) = numbers_after(text, "[hip ").next()?.split_once('.')?;
        let packed: u16 = digits.get(..digits.len().checked_sub(2)?)?.parse().ok()?;
        (packed >= 100).then_some(Version::new(packed / 100, packed % 100))
    };
    labelled.next().or_else(from_sycl_ls).map(rocm_of_hip)
}
