//! Settings that a released window stored must open whole.

use std::{collections::HashMap, fs};

use eframe::egui::{Memory, ThemePreference};

use crate::{Window, driving::host_without_gpu, support::fixture};

/// The file as eframe reads it: a map of texts.
struct Stored(HashMap<String, String>);

impl eframe::Storage for Stored {
    fn get_string(&self, key: &str) -> Option<String> {
        self.0.get(key).cloned()
    }

    fn set_string(&mut self, key: &str, value: String) {
        self.0.insert(key.to_owned(), value);
    }

    fn remove_string(&mut self, key: &str) {
        self.0.remove(key);
    }

    fn flush(&mut self) {}
}

#[test]
fn recent_files_theme_and_zoom_are_kept() {
    let text = fs::read_to_string(fixture("released/0.1.0/window.ron")).unwrap();
    let stored = Box::leak(Box::new(Stored(ron::from_str(&text).unwrap())));

    let memory: Memory = eframe::try_get_value(stored, "egui").unwrap().unwrap();
    assert_eq!(memory.options.theme_preference, ThemePreference::Light);
    assert_eq!(memory.options.zoom_factor, 1.1);

    let window = Window::with_settings(host_without_gpu(), Some(stored));
    window.expect(&["libfoo.so", "lib bär.so", "Files are only read"]);
}
