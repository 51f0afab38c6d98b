//! Finds the files of a package that may be builds of one library, of which a program opens one.

use itertools::Itertools;

use super::Layout;
use crate::inventory::{Inventory, Version};

/// Files that export the same C functions.
#[derive(Debug)]
pub struct Alternatives {
    pub files: Vec<usize>,
    /// The one that a program opens, where that is known.
    pub opened: Option<usize>,
}

/// The package whose CUDA version decides which build another package opens.
#[derive(Debug, Clone, Copy)]
pub struct Leader {
    pub name: &'static str,
    pub cuda: Version,
}

impl Leader {
    /// What the name of that build holds, as in `libbitsandbytes_cuda128.so`.
    pub fn build_mark(self) -> String {
        format!("cuda{}{}.", self.cuda.major, self.cuda.minor)
    }
}

pub fn record(inventory: &Inventory, layout: &mut Layout) {
    for package in 0..layout.packages.len() {
        layout.packages[package].leader = leader_of(inventory, layout, package);
        layout.packages[package].alternatives = sets_in(inventory, layout, package);
    }
}

fn leader_of(inventory: &Inventory, layout: &Layout, package: usize) -> Option<Leader> {
    let name = layout.packages[package].known?.follows?;
    let leader = &inventory.packages[inventory.package_beside(package, name)?];
    Some(Leader {
        name,
        cuda: leader.cuda?,
    })
}

/// Python modules of one name are different modules, unless they lie equally deep.
fn sets_in(inventory: &Inventory, layout: &Layout, package: usize) -> Vec<Alternatives> {
    let keyed = layout.own_files(package).filter_map(|index| {
        let exports = inventory.files[index].links.exports?;
        let depth = exports
            .is_python_module_only
            .then_some(layout.files[index].depth);
        Some(((exports.digest, depth), index))
    });
    let opened_among = |files: &[usize]| {
        let mark = layout.packages[package].leader?.build_mark();
        let mut files = files.iter().copied();
        files.find(|&file| inventory.files[file].name().contains(&mark))
    };
    (keyed.into_group_map().into_values())
        .filter(|files| files.len() > 1)
        .map(|files| Alternatives {
            opened: opened_among(&files),
            files,
        })
        .collect()
}
