//! The `programs` of `list` and `check`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{analysis::Analysis, inventory::Version};

/// A file that was named as an input, has no GPU code of its own, and links to GPU libraries.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(super) struct ListedProgram {
    /// As it was given.
    path: String,
    /// The oldest driver, as a CUDA version, that its CUDA runtime accepts. Null if it links to none.
    cuda_runtime: Option<Version>,
    /// In the order in which the file names them.
    gpu_libraries: Vec<NeededLibrary>,
}

/// A GPU library that a program links to.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
struct NeededLibrary {
    /// A file name, such as `libcublas.so.12`.
    name: String,
    /// Its path, if it is beside the program or on the program's run path.
    found: Option<String>,
}

pub(super) fn programs(analysis: &Analysis) -> Vec<ListedProgram> {
    let programs = analysis.inventory.named_programs().map(|program| {
        let libraries = program.libraries.iter().map(|(name, found)| NeededLibrary {
            name: name.clone(),
            found: found
                .as_ref()
                .map(|path| path.to_string_lossy().into_owned()),
        });
        ListedProgram {
            path: program.path.clone(),
            cuda_runtime: program.cuda_runtime,
            gpu_libraries: libraries.collect(),
        }
    });
    programs.collect()
}
