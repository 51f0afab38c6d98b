//! Finds kernels by any part of their names, in the time of a keystroke.

use memchr::memmem::Finder;
use rayon::prelude::*;

use crate::{
    analysis::{Analysis, KernelEntry},
    inventory::Name,
    progress::{Cancelled, Progress},
};

pub struct KernelSearch {
    entries: Vec<KernelEntry>,
    lowercase: Vec<Box<str>>,
}

impl KernelSearch {
    pub fn new(analysis: &Analysis, progress: &Progress) -> Result<Self, Cancelled> {
        yield_to_the_window();
        analysis.read_payloads(false, progress)?;
        let entries = analysis.kernel_index(analysis.images(), progress)?;
        Ok(Self {
            lowercase: entries
                .iter()
                .map(|entry| entry.name.demangled().to_ascii_lowercase().into())
                .collect(),
            entries,
        })
    }

    /// The kernels whose name holds `word`, in any letter case, or whose mangled name does.
    pub fn find(&self, word: &str) -> Vec<&KernelEntry> {
        let lowercase = word.to_ascii_lowercase();
        let (finder, is_mangled) = (Finder::new(&lowercase), word.starts_with("_Z"));
        let matches = |entry: &KernelEntry, text: &str| {
            finder.find(text.as_bytes()).is_some()
                || is_mangled && entry.name.mangled().contains(word)
        };
        self.entries
            .par_iter()
            .zip(&self.lowercase)
            .with_min_len(4096)
            .filter(|(entry, text)| matches(entry, text))
            .map(|(entry, _)| entry)
            .collect()
    }

    pub fn entry(&self, name: &Name) -> Option<&KernelEntry> {
        let position = self.entries.binary_search_by(|entry| {
            (entry.name.demangled(), entry.name.mangled()).cmp(&(name.demangled(), name.mangled()))
        });
        position.ok().map(|index| &self.entries[index])
    }
}

/// On Linux a priority belongs to one thread and to those that it starts.
fn yield_to_the_window() {
    // The shared pool must not be among them.
    rayon::current_num_threads();
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(10);
}
