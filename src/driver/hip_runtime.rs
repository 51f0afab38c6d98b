//! Which HIP runtime the child gets, where the choice is not the loader's.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use super::{
    Host,
    search_path::{LIBRARY_PATH, set_folders},
};

/// Tells the child to load this file and no other.
pub const CHOSEN_RUNTIME: &str = "FATSCOPE_HIP_RUNTIME";

/// Where ROCm keeps its libraries under `ROCM_PATH`.
pub fn library_folder(rocm: &Path) -> Option<PathBuf> {
    let names: &[_] = if cfg!(windows) {
        &["bin"]
    } else {
        &["lib", "lib64"]
    };
    let mut folders = names.iter().map(|name| rocm.join(name));
    folders.find(|folder| folder.is_absolute() && folder.is_dir())
}

impl Host {
    /// Makes HIP this file, by its absolute path. That executes it and the libraries beside it, so
    /// it is only for a user who has asked.
    #[must_use]
    pub fn with_hip_runtime(self, library: &Path) -> Self {
        self.with(CHOSEN_RUNTIME, library.to_string_lossy())
    }

    pub(crate) fn chosen_hip_runtime(&self) -> Option<&Path> {
        self.env.get(CHOSEN_RUNTIME).map(Path::new)
    }

    /// Puts the runtime's folder first, so that it gets its own dependencies and not an older ROCm's.
    pub(super) fn direct_to_hip_runtime(&self, command: &mut Command) {
        let folder = match self.chosen_hip_runtime() {
            Some(library) => library.parent().map(Path::to_owned),
            None => {
                // An inherited variable is nobody's consent.
                command.env_remove(CHOSEN_RUNTIME);
                self.variable("ROCM_PATH")
                    .and_then(|rocm| library_folder(rocm.as_ref()))
            }
        };
        if let Some(folder) = folder {
            // A search path cannot spell every name, such as one with a colon.
            command.current_dir(folder);
            set_folders(
                command,
                LIBRARY_PATH,
                [vec![".".into()], self.folders(LIBRARY_PATH)].concat(),
            );
        }
    }
}
