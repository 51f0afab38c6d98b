//! What is open, and all that has been worked out about it.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use eframe::egui::{CentralPanel, Frame, Panel, Ui};

use super::{
    action::{Action, Tab},
    compare::CompareTab,
    compatibility,
    detail::{Detail, DetailTab, Trials},
    intake::Opened,
    job::{Derived, Jobs},
    judged::Judged,
    machine::Machines,
    size::SizeTab,
    tree::{KernelSearch, Key, Tree},
    watcher::Watcher,
    widgets,
};
use crate::{
    analysis::{Analysis, Grid},
    machine::Machine,
    report::{self, Paths},
    verdict::{Observations, Policy},
};

pub struct OpenDocument {
    /// Empty for the example.
    pub paths: Vec<PathBuf>,
    pub analysis: Arc<Analysis>,
    /// How reports and copied text name paths.
    pub passed_on: Arc<Paths>,
    pub status_line: String,
    /// `None` for the example, and where the system refuses.
    pub watcher: Option<Watcher>,
    pub tab: Tab,
    pub judged: Derived<JudgedFor, Judged>,
    pub kernels: Derived<(), KernelSearch>,
    /// The second key is whether damage has come to light.
    pub matrix: Derived<(Policy, bool), Vec<Grid>>,
    pub tree: Tree,
    pub detail: Detail,
    pub trials: Trials,
    pub compare: CompareTab,
    size: SizeTab,
}

/// All that a verdict depends on besides the input.
#[derive(PartialEq)]
pub struct JudgedFor {
    machine: Machine,
    policy: Policy,
    /// Reading every image has shown damage.
    is_damaged: bool,
    trials_revision: u64,
}

/// What a view may look at.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub jobs: &'a Jobs,
    pub analysis: &'a Arc<Analysis>,
    pub judged: Option<&'a Arc<Judged>>,
    /// `None` until every payload has been read.
    pub kernels: Option<&'a Arc<KernelSearch>>,
    pub machines: &'a Machines,
    pub policy: &'a Policy,
    /// Changes whenever `judged` or `kernels` does.
    pub revision: u64,
    /// Changes whenever `judged` does.
    pub judged_revision: u64,
}

pub fn title_of(paths: &[PathBuf]) -> String {
    match paths {
        [] => "Example".to_owned(),
        [only] => only
            .file_name()
            .unwrap_or(only.as_os_str())
            .to_string_lossy()
            .into_owned(),
        all => report::count(all.len(), "input"),
    }
}

impl OpenDocument {
    pub fn new(
        Opened {
            paths,
            analysis,
            passed_on,
            watch,
            took,
        }: Opened,
        jobs: &Jobs,
        policy: &Policy,
    ) -> Self {
        let took = if took < Duration::from_secs(1) {
            format!("{} ms", took.as_millis().max(1))
        } else {
            format!("{:.1} s", took.as_secs_f32())
        };
        let mut status_line = format!("{} · read in {took}", report::inventory_line(&analysis));
        let watcher = watch.and_then(|watch| {
            let watcher = watch.and_then(|it| it.follow(&analysis, policy, jobs.context().clone()));
            let tell =
                |error: &_| status_line += &format!(" · changes will not be noticed: {error}");
            watcher.inspect_err(tell).ok()
        });
        Self {
            paths,
            passed_on: Arc::new(passed_on),
            status_line,
            watcher,
            tab: Tab::default(),
            judged: Derived::default(),
            kernels: Derived::default(),
            matrix: Derived::default(),
            tree: Tree::new(&analysis),
            detail: Detail::default(),
            trials: Trials::default(),
            compare: CompareTab::default(),
            size: SizeTab::default(),
            analysis: Arc::new(analysis),
        }
    }

    /// After a reload, the user is where they were.
    pub fn continue_from(&mut self, old: &mut Self) {
        self.tab = old.tab;
        self.tree.continue_from(&mut old.tree);
        self.detail.tab = old.detail.tab;
        self.compare.other = old.compare.other.take();
    }

    pub fn title(&self) -> String {
        title_of(&self.paths)
    }

    /// Without GPU code there is nothing to show under the verdict, except a program's libraries.
    pub fn has_views(&self) -> bool {
        !self.analysis.files().is_empty()
            || (self.judged.latest()).is_some_and(|judged| !judged.library_subjects.is_empty())
    }

    /// An input with no GPU code has no tabs.
    pub fn is_comparing(&self) -> bool {
        self.tab == Tab::Compare && !self.analysis.files().is_empty()
    }

    pub fn update(&mut self, jobs: &Jobs, machine: &Machine, policy: &Policy) {
        self.trials.update();
        let (analysis, is_damaged) = (&self.analysis, self.analysis.has_problems());
        let judged_for = JudgedFor {
            machine: machine.clone(),
            policy: policy.clone(),
            is_damaged: is_damaged && self.kernels.pending().is_none(),
            trials_revision: self.trials.revision(),
        };
        self.judged.update(jobs, judged_for, |_| {
            let (analysis, machine, policy) = (analysis.clone(), machine.clone(), policy.clone());
            let trials = self.trials.results();
            move |progress| {
                let observations = Observations {
                    trials,
                    ..analysis.observations()
                };
                let assessment = analysis.assess(&machine, &policy, &observations, progress)?;
                Ok(Judged::new(&analysis, assessment))
            }
        });
        // The verdict and the tree come first.
        if self.tree.is_built() {
            self.kernels.update(jobs, (), |()| {
                let analysis = analysis.clone();
                move |progress| Ok(KernelSearch::new(&analysis, progress)?)
            });
        }
        if self.tab == Tab::Compatibility || machine.gpus.is_empty() {
            self.matrix.update(jobs, (policy.clone(), is_damaged), |_| {
                let (analysis, policy) = (analysis.clone(), policy.clone());
                move |progress| Ok(analysis.matrix(&policy, &analysis.observations(), progress)?)
            });
        }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        jobs: &Jobs,
        machines: &Machines,
        policy: &Policy,
        actions: &mut Vec<Action>,
    ) {
        let revision = self.judged.revision() + self.kernels.revision();
        let scene = Scene {
            jobs,
            analysis: &self.analysis,
            judged: self.judged.latest(),
            kernels: self.kernels.latest(),
            machines,
            policy,
            revision,
            judged_revision: self.judged.revision(),
        };
        if self.analysis.files().is_empty() {
            CentralPanel::default().show(ui, |ui| self.detail.libraries.show(ui, scene, None));
            return;
        }
        self.tree.update(scene);
        let own = self
            .paths
            .first()
            .map_or(Path::new("Example"), PathBuf::as_path);
        Panel::top("tabs").show(ui, |ui| {
            ui.horizontal_wrapped(|ui| {
                widgets::choices(ui, &mut self.tab, &Tab::ALL);
                if self.tab == Tab::Images {
                    ui.separator();
                    self.tree.toolbar(ui);
                }
            });
        });
        if self.tab == Tab::Images {
            let width = ui.available_width();
            // Paths, kernel names and code need more room than a summary, and each width is remembered.
            let is_wide = matches!(
                self.detail.tab,
                DetailTab::Libraries | DetailTab::Kernels | DetailTab::Code | DetailTab::Hex
            );
            Panel::right(("detail", is_wide))
                .default_size(width * if is_wide { 0.55 } else { 0.4 })
                .size_range(390.0..=(width - 400.0).max(390.0))
                .show(ui, |ui| {
                    self.detail
                        .show(ui, scene, &self.tree, &mut self.trials, actions);
                });
        }
        CentralPanel::default()
            .frame(Frame::central_panel(ui.style()).inner_margin(6))
            .show(ui, |ui| match self.tab {
                Tab::Images => {
                    self.tree
                        .show(ui, scene, &mut self.trials, &mut self.detail.tab, actions)
                }
                Tab::Compatibility => compatibility::show(
                    ui,
                    scene.analysis,
                    &self.matrix,
                    machines.current(),
                    actions,
                ),
                Tab::Size => self
                    .size
                    .show(ui, scene, self.tree.selected().map(Key::file)),
                Tab::Compare => self.compare.show(ui, scene, own, actions),
            });
    }
}
