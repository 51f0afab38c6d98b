//! The GPUs in PyTorch's and vLLM's `collect_env`, other than the lines that it copies from `nvidia-smi -L`.

use super::{
    gpu_list::{GpuList, Sighting, View, amd_target},
    text::{Cursor, Text},
};
use crate::inventory::Vendor;

pub fn read(text: &Text) -> Vec<GpuList> {
    let current = text
        .after("gpu models and configuration:")
        .filter_map(current_device);
    let current = current.map(|sighting| GpuList {
        view: View::Visible,
        sightings: vec![sighting],
    });
    let intel = text
        .after("_xpudeviceproperties(name='")
        .filter_map(|place| {
            let (_, index) = place.behind(40).rsplit_once('[')?;
            let sighting = Sighting::new(Vendor::Intel, &place.value_before(&["'"]), None);
            Some((index.split(']').next()?.parse().ok()?, sighting))
        });
    current
        .chain(GpuList::by_index(View::Visible, intel))
        .collect()
}

/// Under ROCm and on Windows the report names one GPU: `AMD Instinct MI210 (gfx90a:sramecc+:xnack-)`.
fn current_device(place: Cursor) -> Option<Sighting> {
    if place.skip("gpu ").is_some() {
        return None;
    }
    let value = place.value_before(&["(gfx", "nogcnarchname", "nvidia driver version"]);
    let target = place.find("gfx").and_then(amd_target);
    match target {
        Some(arch) => Some(Sighting::new(Vendor::Amd, &value, Some(arch))),
        None => Sighting::if_gpu_name(&value),
    }
}
