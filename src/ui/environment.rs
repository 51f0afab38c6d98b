//! The offer to open the active environment, for the welcome screen and the File menu.

use std::path::{Path, PathBuf};

use eframe::egui::Ui;

use super::{action::Action, widgets::shown};

/// Every project calls its environment one of these, so the project's folder is shown too.
const USUAL_NAMES: [&str; 4] = [".venv", "venv", ".env", "env"];

/// Draws nothing where no environment is active.
pub fn offer(ui: &mut Ui, folder: Option<&Path>, actions: &mut Vec<Action>) {
    let Some(folder) = folder else { return };
    let label = format!("Open the active environment ({})", shown(&name(folder), 40));
    let button = ui
        .button(label)
        .on_hover_text(shown(&folder.to_string_lossy(), 400));
    if button.clicked() {
        actions.push(Action::Open(vec![folder.to_owned()]));
    }
}

fn name(folder: &Path) -> String {
    let is_usual = USUAL_NAMES.iter().any(|name| folder.ends_with(name));
    let above = folder
        .iter()
        .count()
        .saturating_sub(1 + usize::from(is_usual));
    let name: PathBuf = folder.iter().skip(above).collect();
    name.to_string_lossy().into_owned()
}
