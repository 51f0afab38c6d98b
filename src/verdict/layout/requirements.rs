//! Which of the vendors' libraries each package depends on, by its links and its metadata.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Layout, Linked};
use crate::{
    catalog::{LibraryRole, VendorLibrary},
    inventory::Inventory,
};

pub fn record(inventory: &Inventory, linked: &Linked, layout: &mut Layout) {
    let by_name = inventory
        .packages
        .iter()
        .enumerate()
        .flat_map(|(index, package)| package.names().map(move |name| (name, (index, package))))
        .into_group_map();
    let has_own_code = (0..layout.packages.len())
        .map(|index| layout.own_files(index).next().is_some())
        .collect_vec();
    let is_core = |file: &usize| {
        let library = VendorLibrary::find(inventory.files[*file].library_name());
        library.is_some_and(|library| library.role == LibraryRole::Core)
    };

    // A requirement that is there only with an extra counts once it is installed, as JAX's are.
    let required_by = |index: usize| {
        let package = inventory.packages.get(index);
        let namesakes = package
            .into_iter()
            .flat_map(|package| &package.requires)
            .map(|requirement| {
                let namesakes = by_name.get(requirement.name.as_str()).into_iter().flatten();
                namesakes.max_set_by_key(|(_, other)| {
                    package.is_some_and(|package| other.shares_root_with(package))
                })
            });
        namesakes.flatten().map(|(index, _)| *index).collect_vec()
    };

    for index in (0..layout.packages.len()).filter(|&index| has_own_code[index]) {
        let (mut open, mut seen) = (required_by(index), FxHashSet::default());
        let mut needs = linked.closure(layout.own_files(index));
        while let Some(other) = open.pop() {
            // A package with code of its own answers for its own requirements.
            if seen.insert(other) && !has_own_code[other] {
                layout.packages[other].is_required = true;
                needs.extend(layout.packages[other].files.iter().map(|&file| vec![file]));
                open.extend(required_by(other));
            }
        }
        needs.retain(|files| files.iter().all(is_core));
        layout.packages[index].required_libraries = needs.into_iter().sorted().dedup().collect();
    }
}
