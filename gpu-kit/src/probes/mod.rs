//! The probes for one device.

mod cuda;
mod hip;

use anyhow::Result;
use fatscope::{
    analysis::TrialSubject,
    driver::{Api, Device},
    inventory::Arch,
    machine::Machine,
};

use crate::{
    Code, Probe, Stock, answers::is_about_visibility, probe::Opened, stock::SAMPLE_FOLDERS,
};

/// As people and schedulers write them. All name the first GPU or none, so they suit any machine.
const LISTS_OF_GPUS: [&str; 14] = [
    "", "0", "-1", "99", "0,99", "99,0", "0,0", "0,99,0", " 0", "+0", "0,", "0x", "all", "\"0\"",
];

/// Probes with equal variables come together, since each change restarts the driver.
pub fn probes_for(device: &Device, machine: &Machine, stock: &Stock) -> Result<Vec<Probe>> {
    let mut probes = Vec::new();
    for folder in SAMPLE_FOLDERS {
        probes.extend(files_in(folder, "samples", device, stock)?);
    }
    probes.extend(files_in("program", "relink", device, stock)?);
    match (device.api, &device.gpu.arch) {
        (Api::Cuda, Some(Arch::Nvidia(gpu))) => probes.extend(cuda::probes(*gpu, machine, stock)),
        (Api::Hip, Some(Arch::Amd(gpu))) => probes.extend(hip::probes(gpu, stock)),
        _ => {}
    }
    // On a shared machine such a variable is the scheduler's, and the other GPUs are not ours to see.
    if machine.env.keys().any(|name| is_about_visibility(name)) {
        probes.retain(|probe| !probe.variables.keys().any(|name| is_about_visibility(name)));
    }
    probes.sort_by(|a, b| a.variables.cmp(&b.variables));
    Ok(probes)
}

/// Each unit that the device's driver takes, of each file in a folder of the stock.
fn files_in(folder: &str, rule: &str, device: &Device, stock: &Stock) -> Result<Vec<Probe>> {
    let mut probes = Vec::new();
    for name in stock.names_in(folder) {
        let opened = Opened::new(stock.get(name)?)?;
        let count = (opened.analysis.files().first()).map_or(0, |file| file.units.len());
        let units = (0..count)
            .filter(|&unit| (opened.analysis).is_for(TrialSubject::Unit { file: 0, unit }, device));
        probes.extend(units.map(|unit| Probe::new(rule, Code::File(name.to_owned(), unit))));
    }
    Ok(probes)
}

fn visibility(variable: &str) -> impl Iterator<Item = Probe> {
    let lists = LISTS_OF_GPUS.into_iter();
    lists.map(move |list| Probe::new("visible-devices", Code::Nothing).with(variable, list))
}

fn in_both_orders<T: Clone>(first: &T, second: &T) -> [Vec<T>; 2] {
    [[first, second], [second, first]].map(|pair| pair.map(T::clone).into())
}
