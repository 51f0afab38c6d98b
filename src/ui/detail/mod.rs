//! The pane that tells all about the selected row.

mod code;
mod hex;
mod kernels;
mod libraries;
mod summary;
mod trial;
mod trials;

use eframe::egui::{Align, Layout, Ui};
pub use trials::Trials;

use super::{
    action::Action,
    document::Scene,
    job::Derived,
    tree::{Key, Tree},
    widgets,
};
use crate::verdict::Subject;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum DetailTab {
    #[default]
    Summary,
    Libraries,
    Kernels,
    Code,
    Hex,
    Trial,
}

#[derive(Default)]
pub struct Detail {
    pub tab: DetailTab,
    /// Reads the selected image ahead of the background reading.
    payload: Derived<Key, ()>,
    pub libraries: libraries::LibrariesTab,
    kernels: kernels::KernelsTab,
    code: code::CodeTab,
    hex: hex::HexTab,
    trial: trial::TrialTab,
}

impl Detail {
    pub fn show_missing_kernels(&mut self) {
        (self.tab, self.kernels.missing_only) = (DetailTab::Kernels, true);
    }

    pub fn show_libraries(&mut self, subject: Subject) {
        (self.tab, self.libraries.chosen) = (DetailTab::Libraries, Some(subject));
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: Scene,
        tree: &Tree,
        trials: &mut Trials,
        actions: &mut Vec<Action>,
    ) {
        use DetailTab::{Code, Hex, Kernels, Libraries, Summary, Trial};
        // With nothing selected, the pane is about all that is open.
        let key = tree
            .selected()
            .or((scene.analysis.files().len() == 1).then_some(Key::File(0)));
        let image = key
            .filter(|key| matches!(key, Key::Image(..) | Key::File(_)))
            .and_then(|key| key.sample(scene.analysis));
        if let Some((key, at)) = key.zip(image) {
            self.payload.update(scene.jobs, key, |_| {
                let analysis = scene.analysis.clone();
                move |progress| Ok(analysis.read_payloads_of(&[at], progress)?)
            });
        }
        ui.add_space(3.0);
        // At the right edge, so that the tabs stay put when the pane changes width.
        ui.allocate_ui_with_layout(
            [ui.available_width(), 22.0].into(),
            Layout::right_to_left(Align::Center),
            |ui| {
                widgets::choices(
                    ui,
                    &mut self.tab,
                    &[
                        (Trial, "Trial"),
                        (Hex, "Hex"),
                        (Code, "Code"),
                        (Kernels, "Kernels"),
                        (Libraries, "Libraries"),
                        (Summary, "Summary"),
                    ],
                );
            },
        );
        ui.separator();
        ui.set_min_size(ui.available_size());
        match self.tab {
            Summary => {
                if summary::show(ui, scene, key, actions) {
                    self.tab = Trial;
                    trials.start(scene, Trials::scope(key, scene.analysis, false), None);
                }
            }
            Libraries => {
                let has_other = scene
                    .judged
                    .is_some_and(|it| !it.library_subjects.is_empty());
                let key = if has_other { tree.selected() } else { key };
                self.libraries.show(ui, scene, key.map(Key::file))
            }
            Kernels => self.kernels.show(ui, scene, key, tree.filter()),
            Code => self.code.show(ui, scene, image),
            Hex => self.hex.show(ui, scene, key),
            Trial => self.trial.show(ui, scene, key, trials),
        }
    }
}
