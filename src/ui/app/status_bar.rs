//! The bottom line: what is open, what is under way, and what went wrong.

use super::App;
use crate::report;
use crate::ui::{job::Job, widgets};
use eframe::egui::{self, Align, Layout, Ui};

impl App {
    pub(super) fn status_bar(&mut self, ui: &mut Ui) {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let (opening, task) = (
                self.opening.as_ref().map(Job::progress),
                self.task.as_ref().map(Job::progress),
            );
            if let Some((progress, label)) = opening
                .map(|progress| (progress, "Reading…"))
                .or(task.map(|progress| (progress, "Writing…")))
            {
                if ui.small_button("Cancel").clicked() {
                    progress.cancel();
                    ui.request_repaint();
                }
                widgets::progress_bar(ui, progress, label);
            } else if let Some(progress) = self
                .document
                .as_ref()
                .and_then(|document| document.kernels.pending())
            {
                widgets::progress_bar(ui, progress, egui::RichText::new("Reading kernels…").weak());
            }
            if let Some(line) = report::policy_line(&self.policy) {
                ui.add(egui::Label::new(widgets::shown(&line, 80)).truncate());
            }
            if self.notice.is_some() && ui.small_button("Dismiss").clicked() {
                self.notice = None;
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                match (&self.notice, &self.document) {
                    (Some((tone, message)), _) => {
                        ui.label(widgets::icon(tone.icon()).color(tone.colour(ui)));
                        ui.add(
                            egui::Label::new(
                                egui::RichText::new(widgets::shown(message, 600))
                                    .color(tone.colour(ui)),
                            )
                            .truncate(),
                        );
                    }
                    (None, Some(document)) => {
                        _ = ui.add(
                            egui::Label::new(egui::RichText::new(&document.status_line).weak())
                                .truncate(),
                        )
                    }
                    (None, None) => {
                        _ = ui.weak("Files are only read, and nothing leaves this computer")
                    }
                }
            });
        });
    }
}
