//! The empty window, and the overlay while a file hovers.

use std::path::{Path, PathBuf};

use eframe::egui::{
    Align2, Button, FontId, Id, LayerId, Order, RichText, ScrollArea, StrokeKind, Ui,
};
use lucide_icons::Icon;

use super::{
    action::{Action, UiCommand},
    environment,
    intake::typed_path,
    start::takes_drops,
    theme::Tone,
    widgets::{field, icon, progress_bar, shown, was_entered},
};
use crate::progress::Progress;

const WIDTH: f32 = 480.0;

pub fn show(
    ui: &mut Ui,
    path: &mut String,
    recent: &[PathBuf],
    active_environment: Option<&Path>,
    actions: &mut Vec<Action>,
) {
    let room = ui.available_height() - 300.0 - 26.0 * recent.len() as f32;
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.vertical_centered(|ui| {
            ui.set_max_width(WIDTH + 80.0);
            ui.add_space((room * 0.4).max(0.0));
            ui.label(icon(Icon::Cpu).size(52.0).color(Tone::Slow.colour(ui)));
            ui.label(RichText::new(if takes_drops() { "Drop a binary here" } else { "Open a binary" }).size(24.0).strong());
            ui.label("A library, program, wheel, container image or whole environment. See the GPU code inside it, and whether that runs on a given machine.");
            ui.add_space(12.0);
            ui.allocate_ui([WIDTH, 30.0].into(), |ui| {
                ui.columns(3, |columns| {
                    for (ui, command) in columns.iter_mut().zip([UiCommand::OpenFiles, UiCommand::OpenFolder, UiCommand::OpenExample]) {
                        if ui.add_sized([ui.available_width(), 30.0], Button::new(command.label())).clicked() {
                            actions.push(Action::Run(command));
                        }
                    }
                });
            });
            let response = ui.add(field(path, "Or type a path and press Enter", WIDTH));
            if was_entered(ui, &response) && !path.trim().is_empty() {
                actions.push(Action::Open(vec![typed_path(path)]));
            }
            ui.scope(|ui| {
                ui.spacing_mut().interact_size.y = 30.0;
                environment::offer(ui, active_environment, actions);
            });
            ui.add_space(8.0);
            ui.weak("For someone else's machine, copy their nvidia-smi, rocminfo or sycl-ls and paste it here.");
            if !recent.is_empty() {
                ui.add_space(14.0);
                ui.strong("Recent");
            }
            for path in recent {
                let name = shown(&path.file_name().unwrap_or_default().to_string_lossy(), 80);
                if ui.link(name).on_hover_text(shown(&path.to_string_lossy(), 400)).clicked() {
                    actions.push(Action::Open(vec![path.clone()]));
                }
            }
        });
    });
}

pub fn reading(ui: &mut Ui, name: &str, progress: &Progress) {
    ui.add_space(ui.available_height() * 0.35);
    ui.vertical_centered(|ui| {
        ui.label(
            RichText::new(format!("Reading {}", shown(name, 100)))
                .size(20.0)
                .strong(),
        );
        progress_bar(ui, progress, "");
    });
}

pub fn drop_overlay(ui: &Ui, is_comparing: bool) {
    if ui.input(|input| input.raw.hovered_files.is_empty()) {
        return;
    }
    let (painter, window) = (
        ui.ctx()
            .layer_painter(LayerId::new(Order::Foreground, Id::unique("drop"))),
        ui.ctx().content_rect(),
    );
    painter.rect_filled(window, 0, ui.visuals().panel_fill.gamma_multiply(0.88));
    painter.rect_stroke(
        window.shrink(16.0),
        10,
        (2.0, Tone::Slow.colour(ui)),
        StrokeKind::Inside,
    );
    let text = if is_comparing {
        "Drop to compare"
    } else {
        "Drop to open"
    };
    painter.text(
        window.center(),
        Align2::CENTER_CENTER,
        text,
        FontId::proportional(26.0),
        ui.visuals().strong_text_color(),
    );
}
