//! Small parts that many views use.

use std::{sync::Arc, time::Duration};

use eframe::egui::{
    Button, Frame, Label, ProgressBar, Response, RichText, Sense, TextEdit, Ui, WidgetText,
};
use lucide_icons::Icon;

use super::{clipboard, job::Derived, theme::Tone};
use crate::{
    progress::Progress,
    report::{printable, sentence, waiting_line},
};

/// Longer text is cut for display; copying gives all of it.
const SHOWN_BYTES: usize = 4000;

/// Text from a file, made safe and short enough to lay out.
pub fn shown(text: &str, most: usize) -> String {
    let cut = text.floor_char_boundary(most);
    format!(
        "{}{}",
        printable(&text[..cut]),
        if cut < text.len() { "…" } else { "" }
    )
}

pub fn icon(icon: Icon) -> RichText {
    RichText::new(icon.unicode())
}

pub fn status(ui: &mut Ui, tone: Tone, word: &str) {
    let colour = tone.colour(ui);
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        ui.label(icon(tone.icon()).color(colour));
        ui.label(RichText::new(word).color(colour));
    });
}

/// A wrapping line of text after a status icon.
pub fn remark(ui: &mut Ui, tone: Tone, text: &str) {
    ui.horizontal_top(|ui| {
        ui.label(icon(tone.icon()).color(tone.colour(ui)));
        value(ui, text, |text| text);
    });
}

/// A wrapping text that a right click copies whole.
pub fn value(ui: &mut Ui, text: &str, style: impl FnOnce(RichText) -> RichText) {
    let response = ui.add(
        Label::new(style(RichText::new(shown(text, SHOWN_BYTES))))
            .wrap()
            .sense(Sense::click()),
    );
    response.context_menu(|ui| copy_item(ui, "Copy", || text.to_owned()));
}

pub fn copy_item(ui: &mut Ui, label: &str, text: impl FnOnce() -> String) {
    if ui.button(label).clicked() {
        clipboard::copy(ui, &text());
        ui.close();
    }
}

/// A command that a click copies.
pub fn command(ui: &mut Ui, text: &str) {
    let button = Button::new((
        RichText::new(shown(text, 200)).monospace(),
        icon(Icon::Copy).small(),
    ));
    if ui
        .add(button)
        .accessible_name(format!("Copy {text}"))
        .on_hover_text("Copy")
        .clicked()
    {
        clipboard::copy(ui, text);
    }
}

pub fn card(ui: &mut Ui, tone: Tone, contents: impl FnOnce(&mut Ui)) {
    let frame = Frame::new()
        .fill(tone.tint(ui, 0.09))
        .stroke((1.0, tone.tint(ui, 0.4)))
        .corner_radius(6)
        .inner_margin(8);
    frame.show(ui, |ui| {
        ui.set_width(ui.available_width());
        contents(ui);
    });
}

/// A one-line field whose hint is also its accessible name.
pub fn field<'t>(
    text: &'t mut String,
    hint: &'static str,
    width: f32,
) -> impl FnOnce(&mut Ui) -> Response + 't {
    move |ui| {
        ui.add(
            TextEdit::singleline(text)
                .hint_text(hint)
                .desired_width(width),
        )
        .accessible_name(hint)
    }
}

pub fn was_entered(ui: &Ui, response: &Response) -> bool {
    response.lost_focus() && ui.input(|input| input.key_pressed(eframe::egui::Key::Enter))
}

pub fn choices<T: PartialEq + Copy>(ui: &mut Ui, current: &mut T, all: &[(T, &str)]) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        all.iter()
            .for_each(|(value, label)| _ = ui.selectable_value(current, *value, *label));
    });
}

/// Repaints a few times a second, where a spinner would take a whole core on software rendering.
pub fn progress_bar(ui: &mut Ui, progress: &Progress, label: impl Into<WidgetText>) {
    ui.add(
        ProgressBar::new(progress.fraction())
            .desired_width(140.0)
            .desired_height(6.0),
    )
    .accessible_name("Progress");
    ui.label(label);
    ui.request_repaint_after(Duration::from_millis(120));
}

/// Names the drivers that keep a job waiting, if any do.
pub fn waiting(ui: &mut Ui, progress: &Progress) {
    if let Some(line) = waiting_line(&progress.awaited()) {
        ui.label(format!("{}…", sentence(&line)));
    }
    // A job wakes the window only when it ends.
    ui.request_repaint_after(Duration::from_millis(500));
}

/// The value if it is ready; otherwise shows the progress or the failure.
pub fn ready<K: PartialEq, T: Send + Sync>(
    ui: &mut Ui,
    derived: &Derived<K, T>,
    label: &str,
) -> Option<Arc<T>> {
    match derived.current() {
        Ok(Ok(value)) => return Some(value.clone()),
        Ok(Err(error)) => remark(ui, Tone::Doubt, &sentence(&error.to_string())),
        Err(progress) => {
            _ = progress.map(|progress| ui.horizontal(|ui| progress_bar(ui, progress, label)))
        }
    }
    None
}
