//! What is copied gets passed on, so its paths are relative to the input, as in a report.

use std::sync::Arc;

use eframe::egui::{Context, Id, Ui};

use crate::report::Paths;

fn id() -> Id {
    Id::unique("paths of copied text")
}

pub fn set_paths(context: &Context, paths: Arc<Paths>) {
    context.data_mut(|data| data.insert_temp(id(), paths));
}

pub fn copy(ui: &Ui, text: &str) {
    let paths = ui.data(|data| data.get_temp::<Arc<Paths>>(id()));
    let paths = paths.unwrap_or_else(|| Arc::new(Paths::new(&[])));
    ui.copy_text(paths.relative_within(text));
}
