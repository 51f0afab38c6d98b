//! Builds the rows for a filter, a grouping and a sort order.

use std::{cmp::Ordering, sync::Arc};

use itertools::Itertools;

use super::{KernelSearch, Key};
use crate::{
    analysis::{Analysis, ImageRef},
    ui::{
        judged::{Badge, Judged},
        table::Sort,
        theme::Tone,
    },
};

pub const NAME: usize = 0;
pub const KIND: usize = 1;
pub const ARCH: usize = 2;
pub const ISA: usize = 3;
pub const SIZE: usize = 4;
pub const FIRST_GPU: usize = 5;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Grouping {
    #[default]
    Container,
    TargetSet,
    Architecture,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct TreeQuery {
    pub filter: String,
    pub problems_only: bool,
    pub grouping: Grouping,
    pub sort: Sort,
}

/// In the order in which they are drawn when all are open.
pub struct Nodes {
    pub all: Vec<Node>,
    /// What the statuses are for.
    pub judged: Arc<Judged>,
}

pub struct Node {
    pub key: Key,
    pub depth: usize,
    pub descendants: usize,
    /// Stored bytes, of what passed the filter.
    pub size: u64,
    /// For each GPU column.
    pub statuses: Vec<Badge>,
}

struct Branch {
    node: Node,
    children: Vec<Branch>,
}

struct Builder<'a> {
    analysis: &'a Analysis,
    judged: &'a Judged,
    query: &'a TreeQuery,
    /// By file and image, whether it passes the filter.
    wanted: Vec<Vec<bool>>,
}

impl Nodes {
    pub fn build(
        analysis: &Analysis,
        judged: Arc<Judged>,
        kernels: Option<&KernelSearch>,
        query: &TreeQuery,
    ) -> Self {
        let builder = Builder {
            analysis,
            judged: &judged,
            query,
            wanted: wanted_images(analysis, &judged, kernels, query),
        };
        let mut files = (0..analysis.files().len())
            .filter_map(|file| builder.file(file))
            .collect_vec();
        // Lead with the libraries that fail.
        files.sort_by_key(|file| file.node.statuses.iter().map(|status| status.tone).min());
        let mut all = Vec::new();
        builder.flatten(files, 0, &mut all);
        Self { all, judged }
    }
}

/// Each word of the filter must be in the image's path, target or kind, or in a kernel's name.
fn wanted_images(
    analysis: &Analysis,
    judged: &Judged,
    kernels: Option<&KernelSearch>,
    query: &TreeQuery,
) -> Vec<Vec<bool>> {
    let for_all = |value| {
        analysis
            .files()
            .iter()
            .map(|file| vec![value; file.images.len()])
            .collect_vec()
    };
    let mut wanted = for_all(true);
    for word in query.filter.split_whitespace() {
        let (lowercase, mut found) = (word.to_ascii_lowercase(), for_all(false));
        let is_in = |text: &str| text.to_ascii_lowercase().contains(&lowercase);
        for ((file, groups), found) in analysis
            .files()
            .iter()
            .zip(&analysis.groups)
            .zip(&mut found)
        {
            found.fill(is_in(if file.short_path.is_empty() {
                file.name()
            } else {
                &file.short_path
            }));
            for group in &groups.all {
                let positions = group
                    .targets
                    .iter()
                    .positions(|target| is_in(&format!("{} {}", target.label(), target.kind)));
                positions
                    .cartesian_product(group.units.iter())
                    .for_each(|(position, &unit)| found[file.units[unit].images[position]] = true);
            }
        }
        // CUTLASS puts architectures into kernel names, which is not what "sm_90" asks for.
        let names_a_target = word.starts_with("sm_")
            || word.starts_with("compute_") && word.parse::<crate::inventory::Sm>().is_ok();
        let holders = kernels
            .filter(|_| !names_a_target)
            .into_iter()
            .flat_map(|kernels| kernels.find(word))
            .flat_map(|entry| &entry.places);
        holders.for_each(|(at, _)| found[at.file][at.image] = true);
        wanted
            .iter_mut()
            .flatten()
            .zip(found.into_iter().flatten())
            .for_each(|(wanted, found)| *wanted &= found);
    }
    if query.problems_only {
        let is_fine = |at: &ImageRef| {
            !judged.is_troubled(*at) && !analysis.payload(*at).is_some_and(Result::is_err)
        };
        analysis
            .images()
            .filter(is_fine)
            .for_each(|at| wanted[at.file][at.image] = false);
    }
    wanted
}

impl Builder<'_> {
    fn leaf(&self, key: Key, size: u64, status: impl FnMut(usize) -> Badge) -> Branch {
        let statuses = (0..self.judged.columns).map(status).collect();
        Branch {
            node: Node {
                key,
                depth: 0,
                descendants: 0,
                size,
                statuses,
            },
            children: Vec::new(),
        }
    }

    /// `None` if the filter leaves it empty.
    fn parent(
        &self,
        key: Key,
        children: Vec<Branch>,
        status: impl Fn(usize, &[Branch]) -> Badge,
    ) -> Option<Branch> {
        let size = children.iter().map(|child| child.node.size).sum();
        (!children.is_empty()).then(|| Branch {
            node: self
                .leaf(key, size, |column| status(column, &children))
                .node,
            children,
        })
    }

    fn images(&self, file: usize, images: impl IntoIterator<Item = usize>) -> Vec<Branch> {
        let wanted = images
            .into_iter()
            .filter(|&image| self.wanted[file][image])
            .map(|image| ImageRef { file, image });
        wanted
            .map(|at| {
                self.leaf(
                    Key::Image(file, at.image),
                    self.analysis.image(at).stored_size,
                    |column| self.judged.image_status(column, at),
                )
            })
            .collect()
    }

    /// A container that is a whole unit shows how the unit fares; any other row, its best image.
    fn status_over(&self, key: Key, column: usize, children: &[Branch]) -> Badge {
        let part = key
            .sample(self.analysis)
            .and_then(|at| self.judged.place(column, at))
            .map(|(part, _)| part);
        let is_unit = |len| match key {
            Key::Container(file, container) => {
                self.analysis.files()[file].containers[container]
                    .images
                    .len()
                    == len
            }
            _ => false,
        };
        match part {
            Some(judged @ (part, _)) if is_unit(part.choice.reasons.len()) => {
                self.judged.part_status(column, key.file(), judged)
            }
            _ => worst(column, children),
        }
    }

    fn file(&self, index: usize) -> Option<Branch> {
        let file = &self.analysis.files()[index];
        let over = |key, children| {
            self.parent(key, children, |column, children| {
                self.status_over(key, column, children)
            })
        };
        let mut children = match self.query.grouping {
            Grouping::Container => {
                let runs = (0..file.images.len()).chunk_by(|&image| file.images[image].container);
                let rows = runs.into_iter().flat_map(|(container, run)| {
                    match (container, self.images(index, run)) {
                        (Some(container), images) => {
                            Vec::from_iter(over(Key::Container(index, container), images))
                        }
                        (None, images) => images,
                    }
                });
                rows.collect_vec()
            }
            Grouping::TargetSet => self.groups(index),
            Grouping::Architecture => {
                let by_target = (0..file.images.len()).into_group_map_by(|&image| {
                    (
                        file.images[image].target.kind,
                        &file.images[image].target.arch,
                    )
                });
                let rows = by_target.into_iter().sorted_by_key(|(target, _)| *target);
                rows.filter_map(|(_, images)| {
                    over(Key::Target(index, images[0]), self.images(index, images))
                })
                .collect()
            }
        };
        let is_named = self.query.filter.split_whitespace().all(|word| {
            file.path
                .to_ascii_lowercase()
                .contains(&word.to_ascii_lowercase())
        });
        if is_named || !children.is_empty() {
            let problems = (0..self.analysis.problems(index).len())
                .map(|number| self.leaf(Key::Problem(index, number), 0, |_| Badge::BLANK));
            children.splice(0..0, problems);
        }
        let node = self
            .leaf(Key::File(index), file.size(), |column| {
                self.judged.file_status(column, index)
            })
            .node;
        (!children.is_empty() || is_named && file.images.is_empty())
            .then_some(Branch { node, children })
    }

    fn groups(&self, file: usize) -> Vec<Branch> {
        let units = &self.analysis.files()[file].units;
        let mut unit_statuses = vec![vec![Badge::BLANK; units.len()]; self.judged.columns];
        for (column, statuses) in unit_statuses.iter_mut().enumerate() {
            self.judged
                .file(column, file)
                .parts
                .iter()
                .for_each(|judged @ (part, _)| {
                    part.units.iter().for_each(|&unit| {
                        statuses[unit] = self.judged.part_status(column, file, judged)
                    })
                });
        }
        let unit = |&unit: &usize| {
            self.parent(
                Key::Unit(file, unit),
                self.images(file, units[unit].images.iter().copied()),
                |column, _| unit_statuses[column][unit],
            )
        };
        let groups = self.analysis.groups[file].all.iter().enumerate();
        let groups = groups.filter_map(|(index, group)| {
            self.parent(
                Key::Group(file, index),
                group.units.iter().filter_map(unit).collect(),
                worst,
            )
        });
        groups
            .sorted_by_key(|group| {
                (
                    group
                        .node
                        .statuses
                        .iter()
                        .map(|status| status.tone.min(Tone::Slow))
                        .min(),
                    std::cmp::Reverse(group.node.size),
                )
            })
            .collect()
    }

    fn compare(&self, column: usize, a: &Node, b: &Node) -> Ordering {
        let target = |node: &Node| {
            node.key
                .sample(self.analysis)
                .map(|at| &self.analysis.image(at).target)
        };
        let name = |node: &Node| {
            (matches!(node.key, Key::File(_)))
                .then(|| self.analysis.files()[node.key.file()].name())
        };
        match column {
            NAME => {
                (name(a), a.key.sample(self.analysis)).cmp(&(name(b), b.key.sample(self.analysis)))
            }
            KIND => target(a)
                .map(|target| target.kind)
                .cmp(&target(b).map(|target| target.kind)),
            ARCH => target(a)
                .map(|target| &target.arch)
                .cmp(&target(b).map(|target| &target.arch)),
            ISA => target(a)
                .map(|target| target.isa)
                .cmp(&target(b).map(|target| target.isa)),
            SIZE => a.size.cmp(&b.size),
            _ => a
                .statuses
                .get(column - FIRST_GPU)
                .cmp(&b.statuses.get(column - FIRST_GPU)),
        }
    }

    fn flatten(&self, mut siblings: Vec<Branch>, depth: usize, all: &mut Vec<Node>) {
        if let Some(column) = self.query.sort.column {
            siblings.sort_by(|a, b| {
                self.query
                    .sort
                    .directed(self.compare(column, &a.node, &b.node))
            });
        }
        for Branch { node, children } in siblings {
            let index = all.len();
            all.push(Node { depth, ..node });
            self.flatten(children, depth + 1, all);
            all[index].descendants = all.len() - index - 1;
        }
    }
}

/// Anything that matters comes before what is neutral.
fn worst(column: usize, children: &[Branch]) -> Badge {
    children
        .iter()
        .map(|child| child.node.statuses[column])
        .min()
        .unwrap_or(Badge::BLANK)
}
