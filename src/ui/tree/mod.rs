//! The tree of files, containers and images.

mod build;
mod node;
mod search;
mod view;

use std::sync::Arc;

pub use node::Key;
use rustc_hash::FxHashMap;
pub use search::KernelSearch;

use self::build::{Grouping, Nodes, TreeQuery};
use super::{document::Scene, job::Derived};
use crate::analysis::Analysis;

/// With more containers than this, a file reads better by target set.
const MANY_CONTAINERS: usize = 40;
/// A tree of no more rows than this starts fully open.
const FEW_ROWS: usize = 60;

pub struct Tree {
    query: TreeQuery,
    nodes: Derived<(TreeQuery, u64), Nodes>,
    /// The rows that the user opened or closed.
    toggled: FxHashMap<Key, bool>,
    /// Indices of the nodes on show, and the revision that they are for.
    rows: Vec<usize>,
    rows_revision: Option<u64>,
    selected: Option<Key>,
    scroll_to: Option<usize>,
    wants_focus: bool,
    had_keyboard: bool,
}

impl Tree {
    pub fn new(analysis: &Analysis) -> Self {
        let is_large = analysis
            .files()
            .iter()
            .any(|file| file.containers.len() > MANY_CONTAINERS);
        Self {
            query: TreeQuery {
                grouping: if is_large {
                    Grouping::TargetSet
                } else {
                    Grouping::Container
                },
                ..TreeQuery::default()
            },
            nodes: Derived::default(),
            toggled: FxHashMap::default(),
            rows: Vec::new(),
            rows_revision: None,
            selected: None,
            scroll_to: None,
            wants_focus: false,
            had_keyboard: false,
        }
    }

    /// The selection is dropped, since the file's images may have changed.
    pub fn continue_from(&mut self, old: &mut Self) {
        (self.query, self.toggled) = (
            std::mem::take(&mut old.query),
            std::mem::take(&mut old.toggled),
        );
    }

    pub fn is_built(&self) -> bool {
        self.nodes.latest().is_some()
    }

    pub fn selected(&self) -> Option<Key> {
        self.selected
    }

    pub fn clear_selection(&mut self) {
        self.selected = None;
    }

    pub fn filter(&self) -> &str {
        &self.query.filter
    }

    pub fn focus_filter(&mut self) {
        self.wants_focus = true;
    }

    pub fn update(&mut self, scene: Scene) {
        let Some(judged) = scene.judged else { return };
        self.nodes.update(
            scene.jobs,
            (self.query.clone(), scene.revision),
            |(query, _)| {
                let (analysis, judged, kernels, query) = (
                    scene.analysis.clone(),
                    judged.clone(),
                    scene.kernels.cloned(),
                    query.clone(),
                );
                move |_| Ok(Nodes::build(&analysis, judged, kernels.as_deref(), &query))
            },
        );
    }

    fn is_open(&self, nodes: &Nodes, index: usize) -> bool {
        let node = &nodes.all[index];
        let is_only_child = index == node.depth && node.descendants + index + 1 == nodes.all.len();
        self.toggled
            .get(&node.key)
            .copied()
            .unwrap_or(nodes.all.len() <= FEW_ROWS || is_only_child && node.depth < 2)
    }

    fn set_open(&mut self, key: Key, is_open: bool) {
        self.toggled.insert(key, is_open);
        self.rows_revision = None;
    }

    /// The nodes, with `rows` brought up to date for them.
    fn refresh(&mut self) -> Option<Arc<Nodes>> {
        let nodes = self.nodes.latest()?.clone();
        if self.rows_revision.replace(self.nodes.revision()) != Some(self.nodes.revision()) {
            let next = |&index: &usize| {
                Some(
                    index
                        + 1
                        + if self.is_open(&nodes, index) {
                            0
                        } else {
                            nodes.all.get(index)?.descendants
                        },
                )
            };
            let first = (!nodes.all.is_empty()).then_some(0);
            self.rows = std::iter::successors(first, |index| {
                next(index).filter(|&next| next < nodes.all.len())
            })
            .collect();
        }
        Some(nodes)
    }
}
