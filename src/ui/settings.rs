//! What the window remembers. egui itself keeps the theme, the zoom and the panes' sizes.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

const KEY: &str = "fatscope";
const MOST_RECENT: usize = 8;

/// A later release must still read every field.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub recent: Vec<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
#[error("The list of recent files was damaged, and starts afresh")]
pub struct DamagedSettings;

impl Settings {
    pub fn load(storage: Option<&dyn eframe::Storage>) -> Result<Self, DamagedSettings> {
        let stored = storage
            .map(|storage| eframe::try_get_value(storage, KEY))
            .transpose();
        stored
            .map(|stored| stored.flatten().unwrap_or_default())
            .map_err(|_| DamagedSettings)
    }

    pub fn save(&self, storage: &mut dyn eframe::Storage) {
        eframe::set_value(storage, KEY, self);
    }

    pub fn remember(&mut self, paths: &[PathBuf]) {
        // The stored form has no place for a name that is not UTF-8.
        for path in paths
            .iter()
            .filter_map(|path| std::path::absolute(path).ok())
            .filter(|path| path.to_str().is_some())
        {
            self.recent.retain(|known| *known != path);
            self.recent.insert(0, path);
        }
        self.recent.truncate(MOST_RECENT);
    }
}
