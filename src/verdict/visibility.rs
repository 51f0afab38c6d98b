//! Which GPUs the variables that hide GPUs leave to a program.

use serde::Serialize;

use crate::{
    inventory::Vendor,
    machine::{Fault, FaultKind, Machine},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Visibility {
    Visible,
    Hidden,
    /// Some are hidden, and we cannot tell which.
    Uncertain,
}

/// Each applies to the GPUs that the ones before it left.
const VARIABLES: [(Vendor, &str); 3] = [
    (Vendor::Nvidia, "CUDA_VISIBLE_DEVICES"),
    (Vendor::Amd, "ROCR_VISIBLE_DEVICES"),
    (Vendor::Amd, "HIP_VISIBLE_DEVICES"),
];

impl Visibility {
    /// For each of the machine's GPUs.
    pub fn of(machine: &Machine) -> Vec<Self> {
        let mut all = vec![Self::Visible; machine.gpus.len()];
        // The GPUs in the order in which the next variable counts them.
        let mut order: Vec<usize> = (0..all.len()).collect();
        for (vendor, name) in VARIABLES
            .into_iter()
            .filter(|_| !machine.visibility_applied)
        {
            let Some(value) = machine.env.get(name) else {
                continue;
            };
            let candidates: Vec<usize> = order
                .extract_if(.., |index| machine.gpus[*index].vendor() == Some(vendor))
                .collect();
            let entries = || value.split(',').map(str::trim);
            let by_uuid =
                entries().any(|entry| entry.starts_with("GPU-") || entry.starts_with("MIG-"));
            // The list ends at its first bad entry.
            let listed: Vec<usize> = entries()
                .map_while(|entry| candidates.get(entry.parse::<usize>().ok()?).copied())
                .collect();
            // CUDA numbers GPUs fastest first, which need not be the order in which they were described.
            let is_uniform = candidates
                .windows(2)
                .all(|pair| machine.gpus[pair[0]].arch == machine.gpus[pair[1]].arch);
            let by_bus = machine
                .env
                .get("CUDA_DEVICE_ORDER")
                .is_some_and(|order| order == "PCI_BUS_ID");
            let is_unordered = vendor == Vendor::Nvidia
                && !by_bus
                && !listed.is_empty()
                && listed.len() < candidates.len();
            for &index in &candidates {
                if (by_uuid || is_unordered) && !is_uniform {
                    all[index] = Self::Uncertain;
                } else if !by_uuid && !listed.contains(&index) {
                    all[index] = Self::Hidden;
                }
            }
            order.extend(if by_uuid { candidates } else { listed });
        }
        all
    }

    /// The fault of a machine whose variables leave a program no GPU.
    pub fn fault(machine: &Machine) -> Option<Fault> {
        let names = VARIABLES
            .iter()
            .map(|(_, name)| *name)
            .filter(|name| machine.env.contains_key(*name));
        let names = names.collect::<Vec<_>>().join(" and ");
        (!machine.gpus.is_empty() && Self::of(machine).iter().all(|gpu| *gpu == Self::Hidden)).then(
            || {
                let message = format!(
                    "Every GPU is hidden by {names}, so a program stops with error 100 (no device)"
                );
                Fault::new(
                    FaultKind::HiddenDevices,
                    None,
                    message,
                    format!("Unset {names}"),
                )
            },
        )
    }
}
