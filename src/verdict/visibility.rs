//! Which GPUs the variables that hide GPUs leave to a program.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{inventory::Vendor, machine::Machine};

/// Whether a program sees a GPU.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Visibility {
    /// No variable hides it.
    Visible,
    /// A variable such as `CUDA_VISIBLE_DEVICES` leaves it out.
    Hidden,
    /// Some are hidden, and we cannot tell which.
    Uncertain,
}

impl Visibility {
    /// For each of the machine's GPUs.
    pub fn of(machine: &Machine) -> Vec<Self> {
        apply_variables(machine).0
    }
}

/// The indices of the GPUs that a program sees, in the order in which it counts them.
pub(super) fn visible_order(machine: &Machine) -> Vec<usize> {
    apply_variables(machine).1
}

/// As the CUDA driver reads a number in a variable: it stops at the first character that is no digit.
pub(super) fn leading_number(text: &str) -> Option<usize> {
    let text = text.trim_start();
    let digits = text.strip_prefix('+').unwrap_or(text);
    digits
        .split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

fn apply_variables(machine: &Machine) -> (Vec<Visibility>, Vec<usize>) {
    let mut all = vec![Visibility::Visible; machine.gpus.len()];
    let mut order: Vec<usize> = (0..all.len()).collect();
    if machine.visibility_applied {
        return (all, order);
    }
    let variables = [Vendor::Nvidia, Vendor::Amd]
        .into_iter()
        .flat_map(|vendor| {
            let names = machine.visibility_variables(vendor);
            names.into_iter().map(move |name| (vendor, name))
        });
    for (vendor, name) in variables {
        let Some(value) = machine.env.get(name) else {
            continue;
        };
        let candidates: Vec<usize> = order
            .extract_if(.., |index| machine.gpus[*index].vendor() == Some(vendor))
            .collect();
        let entries = || value.split(',').map(str::trim);
        let by_uuid = entries().any(|entry| entry.starts_with("GPU-") || entry.starts_with("MIG-"));
        // The list ends at its first bad entry.
        let ordinal = |entry: &str| match vendor {
            Vendor::Nvidia => leading_number(entry),
            _ => entry.parse().ok(),
        };
        let mut listed: Vec<usize> = entries()
            .map_while(|entry| candidates.get(ordinal(entry)?).copied())
            .collect();
        // CUDA does not start at all if a GPU is named twice.
        if vendor == Vendor::Nvidia && !listed.iter().all_unique() {
            listed.clear();
        }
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
                all[index] = Visibility::Uncertain;
            } else if !by_uuid && !listed.contains(&index) {
                all[index] = Visibility::Hidden;
            }
        }
        order.extend(if by_uuid { candidates } else { listed });
    }
    (all, order)
}
