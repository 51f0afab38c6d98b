//! The menu bar.

use std::path::{Path, PathBuf};

use eframe::egui::{self, Align, Button, Layout, MenuBar, ThemePreference, Ui};

use super::{
    action::{Action, Tab, UiCommand},
    environment,
    widgets::shown,
};
use crate::verdict::Policy;

pub fn show(
    ui: &mut Ui,
    title: Option<String>,
    recent: &[PathBuf],
    active_environment: Option<&Path>,
    policy: &mut Policy,
    actions: &mut Vec<Action>,
) {
    let has_document = title.is_some();
    let items = |ui: &mut Ui, commands: &[UiCommand], actions: &mut Vec<Action>| {
        for &command in commands {
            let keys = command
                .shortcut()
                .map(|shortcut| ui.ctx().format_shortcut(&shortcut))
                .unwrap_or_default();
            if ui
                .add_enabled(
                    has_document || !command.needs_document(),
                    Button::new(command.label()).shortcut_text(keys),
                )
                .clicked()
            {
                actions.push(Action::Run(command));
            }
        }
    };
    MenuBar::new().ui(ui, |ui| {
        ui.menu_button("File", |ui| {
            items(
                ui,
                &[
                    UiCommand::OpenFiles,
                    UiCommand::OpenFolder,
                    UiCommand::OpenPath,
                ],
                actions,
            );
            environment::offer(ui, active_environment, actions);
            ui.add_enabled_ui(!recent.is_empty(), |ui| {
                ui.menu_button("Open recent", |ui| {
                    let chosen = recent
                        .iter()
                        .filter(|path| ui.button(shown(&path.to_string_lossy(), 200)).clicked());
                    actions.extend(chosen.map(|path| Action::Open(vec![path.clone()])));
                });
            });
            items(ui, &[UiCommand::Reload], actions);
            ui.separator();
            items(
                ui,
                &[
                    UiCommand::PasteMachine,
                    UiCommand::CopySummary,
                    UiCommand::SaveReport,
                    UiCommand::ExtractAll,
                ],
                actions,
            );
            ui.separator();
            items(ui, &[UiCommand::Close, UiCommand::Quit], actions);
        });
        ui.menu_button("View", |ui| {
            items(ui, &Tab::ALL.map(|(tab, _)| UiCommand::Show(tab)), actions);
            items(ui, &[UiCommand::Find], actions);
            ui.separator();
            egui::gui_zoom::zoom_menu_buttons(ui);
            ui.separator();
            let current = ui.options(|options| options.theme_preference);
            for (theme, label) in [
                (ThemePreference::System, "Follow the system"),
                (ThemePreference::Light, "Light"),
                (ThemePreference::Dark, "Dark"),
            ] {
                if ui.radio(current == theme, label).clicked() {
                    ui.ctx().set_theme(theme);
                }
            }
        });
        ui.menu_button("Verdict", |ui| {
            ui.checkbox(&mut policy.strict, "Strict")
                .on_hover_text("Count all code with kernels, also what looks meant for other GPUs");
            ui.checkbox(&mut policy.native_only, "Ready-made code only")
                .on_hover_text("Do not accept code that the driver must compile first");
        });
        ui.menu_button("Help", |ui| {
            items(
                ui,
                &[
                    UiCommand::OpenExample,
                    UiCommand::Shortcuts,
                    UiCommand::About,
                ],
                actions,
            )
        });
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let wanted = [UiCommand::SaveReport, UiCommand::CopySummary]
                .into_iter()
                .filter(|command| has_document && ui.button(command.label()).clicked());
            actions.extend(wanted.map(Action::Run));
            ui.centered_and_justified(|ui| {
                ui.add(egui::Label::new(shown(&title.unwrap_or_default(), 120)).truncate())
            });
        });
    });
}
