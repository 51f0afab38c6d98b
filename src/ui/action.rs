//! What views ask the application to do.

use std::path::PathBuf;

use eframe::egui::{Key, KeyboardShortcut, Modifiers};
use serde::{Deserialize, Serialize};

use super::dialog::Purpose;
use crate::{machine::Machine, verdict::Subject};

pub enum Action {
    Run(UiCommand),
    Open(Vec<PathBuf>),
    Paste(String),
    /// A machine, and what to call it.
    UseMachine(String, Machine),
    AskForPath(Purpose),
    UsePath(Purpose, Vec<PathBuf>),
    SaveMachine(String),
    ShowMissingKernels,
    ShowLibraries(Subject),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tab {
    #[default]
    Images,
    Compatibility,
    Size,
    Compare,
}

/// One list gives the menus, the keys and the list of shortcuts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UiCommand {
    OpenFiles,
    OpenFolder,
    OpenPath,
    OpenExample,
    Reload,
    PasteMachine,
    CopySummary,
    SaveReport,
    ExtractAll,
    Close,
    Quit,
    Find,
    Show(Tab),
    Shortcuts,
    About,
}

impl Tab {
    pub const ALL: [(Self, &str); 4] = [
        (Self::Images, "Images"),
        (Self::Compatibility, "Compatibility"),
        (Self::Size, "Size"),
        (Self::Compare, "Compare"),
    ];
}

const SHIFTED: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

impl UiCommand {
    /// Those with Shift come first: egui lets a shortcut without it match them too.
    pub const KEYS: [(Self, Modifiers, Key); 15] = [
        (Self::OpenFolder, SHIFTED, Key::O),
        (Self::CopySummary, SHIFTED, Key::S),
        (Self::OpenFiles, Modifiers::COMMAND, Key::O),
        (Self::OpenPath, Modifiers::COMMAND, Key::L),
        (Self::Reload, Modifiers::COMMAND, Key::R),
        (Self::PasteMachine, Modifiers::COMMAND, Key::M),
        (Self::SaveReport, Modifiers::COMMAND, Key::S),
        (Self::ExtractAll, Modifiers::COMMAND, Key::E),
        (Self::Close, Modifiers::COMMAND, Key::W),
        (Self::Find, Modifiers::COMMAND, Key::F),
        (Self::Show(Tab::Images), Modifiers::COMMAND, Key::Num1),
        (
            Self::Show(Tab::Compatibility),
            Modifiers::COMMAND,
            Key::Num2,
        ),
        (Self::Show(Tab::Size), Modifiers::COMMAND, Key::Num3),
        (Self::Show(Tab::Compare), Modifiers::COMMAND, Key::Num4),
        (Self::Shortcuts, Modifiers::NONE, Key::F1),
    ];

    /// For a menu or a button: the name, with an ellipsis if the command asks for more.
    pub fn label(self) -> String {
        let asks_for_more = matches!(
            self,
            Self::OpenFiles
                | Self::OpenFolder
                | Self::OpenPath
                | Self::PasteMachine
                | Self::SaveReport
                | Self::ExtractAll
        );
        format!("{}{}", self.name(), if asks_for_more { "…" } else { "" })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::OpenFiles => "Open files",
            Self::OpenFolder => "Open a folder",
            Self::OpenPath => "Open a path",
            Self::OpenExample => "Try the example",
            Self::Reload => "Reload",
            Self::PasteMachine => "Paste a machine",
            Self::CopySummary => "Copy summary",
            Self::SaveReport => "Save report",
            Self::ExtractAll => "Extract all images",
            Self::Close => "Close",
            Self::Quit => "Quit",
            Self::Find => "Filter",
            Self::Show(tab) => Tab::ALL[tab as usize].1,
            Self::Shortcuts => "Keyboard shortcuts",
            Self::About => "About fatscope",
        }
    }

    pub fn shortcut(self) -> Option<KeyboardShortcut> {
        Self::KEYS
            .iter()
            .find(|(command, ..)| *command == self)
            .map(|&(_, modifiers, key)| KeyboardShortcut::new(modifiers, key))
    }

    pub fn needs_document(self) -> bool {
        matches!(
            self,
            Self::Reload
                | Self::CopySummary
                | Self::SaveReport
                | Self::ExtractAll
                | Self::Close
                | Self::Find
                | Self::Show(_)
        )
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    #[test]
    fn no_two_commands_share_a_shortcut() {
        assert!(
            super::UiCommand::KEYS
                .iter()
                .map(|(_, modifiers, key)| (modifiers.shift, modifiers.command, key))
                .all_unique()
        );
    }
}
