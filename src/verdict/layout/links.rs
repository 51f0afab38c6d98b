//! Follows the libraries that each file links to, by name, through the whole input.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Demand, Layout};
use crate::inventory::Inventory;

/// No real library needs this many others. The limit keeps a made-up chain from taking quadratic time.
const MAX_FOLLOWED: usize = 1024;

/// A file with GPU code, or a program without.
struct Binary<'a> {
    /// Its index among the inventory's files, if it has GPU code.
    file: Option<usize>,
    package: usize,
    root: Option<&'a str>,
    needed: &'a [String],
}

pub struct Linked<'a> {
    /// The files first, in their order, and then the programs.
    binaries: Vec<Binary<'a>>,
    first_program: usize,
    /// By file name and soname. Windows ignores their case.
    by_name: FxHashMap<String, Vec<usize>>,
}

impl<'a> Linked<'a> {
    pub fn new(inventory: &'a Inventory, layout: &Layout) -> Self {
        let binary = |file, package: usize, needed| Binary {
            file,
            package,
            root: inventory
                .packages
                .get(package)
                .map(|package| package.root.as_str()),
            needed,
        };
        let files = inventory.files.iter().enumerate().map(|(index, file)| {
            (
                binary(Some(index), layout.files[index].package, &file.links.needed),
                file.name(),
                &file.links.soname,
            )
        });
        let programs =
            (inventory.programs.iter().zip(&layout.programs)).map(|(program, &package)| {
                (
                    binary(None, package, &program.needed),
                    program.name(),
                    &program.soname,
                )
            });

        let mut linked = Self {
            binaries: Vec::new(),
            first_program: inventory.files.len(),
            by_name: FxHashMap::default(),
        };
        for (index, (binary, name, soname)) in files.chain(programs).enumerate() {
            for name in [name]
                .into_iter()
                .chain(soname.as_deref())
                .map(str::to_ascii_lowercase)
                .dedup()
            {
                linked.by_name.entry(name).or_default().push(index);
            }
            linked.binaries.push(binary);
        }
        linked
    }

    pub fn record(&self, layout: &mut Layout) {
        for (index, binary) in self.binaries.iter().enumerate() {
            for name in binary.needed {
                let found = self.resolve(binary, name);
                let demand = match found.len() {
                    1 => Demand::Certain,
                    _ => Demand::OneOfSeveral,
                };
                for file in found
                    .into_iter()
                    .filter_map(|other| self.binaries[other].file)
                {
                    layout.files[file].demand = layout.files[file].demand.max(demand);
                }
            }
            if let Some(file) = binary.file {
                layout.files[file].needs = self.follow([index], |binary| binary.file.is_none());
            }
        }
    }

    /// All the files with GPU code that these need, however indirectly.
    pub fn closure(&self, files: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
        self.follow(files, |_| true)
    }

    /// The files with GPU code that these programs need, directly or through other programs.
    pub fn needed_by(&self, programs: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
        let start = programs
            .into_iter()
            .map(|program| self.first_program + program);
        self.follow(start, |binary| binary.file.is_none())
    }

    /// What is reached from `start`, going on through the binaries that `passes` lets through.
    fn follow(
        &self,
        start: impl IntoIterator<Item = usize>,
        passes: fn(&Binary) -> bool,
    ) -> Vec<Vec<usize>> {
        let mut open = start.into_iter().collect_vec();
        let (mut seen, mut needs) = (FxHashSet::default(), Vec::new());
        while let Some(index) = open.pop().filter(|_| seen.len() < MAX_FOLLOWED) {
            let binary = &self.binaries[index];
            for name in binary
                .needed
                .iter()
                .filter(|name| seen.insert(name.as_str()))
            {
                let found = self.resolve(binary, name);
                open.extend(found.iter().filter(|&&other| passes(&self.binaries[other])));
                // One without GPU code would meet the need whatever the GPU.
                let files: Option<Vec<_>> = found
                    .iter()
                    .map(|&other| self.binaries[other].file)
                    .collect();
                needs.extend(files.filter(|files| !files.is_empty()));
            }
        }
        needs
    }

    /// The nearest binaries of that name: in the same package, else in the same environment, else anywhere.
    fn resolve(&self, from: &Binary, name: &str) -> Vec<usize> {
        let named = self
            .by_name
            .get(&name.to_ascii_lowercase())
            .into_iter()
            .flatten()
            .take(MAX_FOLLOWED);
        named.copied().max_set_by_key(|&other| {
            let other = &self.binaries[other];
            (other.package == from.package, other.root == from.root)
        })
    }
}
