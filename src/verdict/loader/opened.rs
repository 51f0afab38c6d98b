//! The libraries that a file opens by name once it runs.

use super::{Binary, BinaryId, Loader};
use crate::{
    catalog::{HostLibrary, LibrarySource, OpenedLibraries},
    inventory::{System, Version, is_version_in},
    verdict::Subject,
};

impl Loader<'_> {
    pub(super) fn opened_by(&self, id: BinaryId) -> Vec<String> {
        let binary = &self.binaries[id];
        let is_of_toolkit =
            |name: &&String| HostLibrary::source_of(name) == Some(LibrarySource::Toolkit);
        let mut names: Vec<_> = binary
            .code
            .opens
            .iter()
            .filter(is_of_toolkit)
            .cloned()
            .collect();
        for row in OpenedLibraries::ALL {
            let own_version = row.library.and_then(|library| version_as(binary, library));
            let version = match (own_version, row.package) {
                (Some(version), _) => version.to_string(),
                (None, Some(name)) => self.version_of_package(id, name).unwrap_or_default(),
                (None, None) => continue,
            };
            if version.is_empty() || row.versions.is_some_and(|it| !is_version_in(&version, it)) {
                continue;
            }
            let patterns = match binary.code.platform.system {
                System::Windows => row.windows,
                _ => row.linux,
            };
            let Version { major, minor } = own_version.unwrap_or(Version::new(0, 0));
            names.extend(patterns.iter().map(|pattern| {
                (pattern.replace("{major}", &major.to_string()))
                    .replace("{minor}", &minor.to_string())
            }));
        }
        names
    }

    /// A package's largest file with GPU code stands for it.
    fn version_of_package(&self, id: BinaryId, name: &str) -> Option<String> {
        let binary = &self.binaries[id];
        let index = binary.package?;
        let package = Some(&self.inventory.packages[index]).filter(|it| it.name == name)?;
        let files = self.layout.own_files(index);
        let largest = files.max_by_key(|&file| self.inventory.files[file].size())?;
        (binary.subject == Some(Subject::File(largest))).then(|| package.version.clone())
    }
}

/// Its version, if it is that library: `libcudnn.so.9`, `libcudnn-1a2b3c4d.so.9.1.0` or `cudnn64_9.dll`.
fn version_as(binary: &Binary, library: &str) -> Option<Version> {
    let name = binary.library_name().to_ascii_lowercase();
    let rest = name
        .strip_prefix("lib")
        .unwrap_or(&name)
        .strip_prefix(library)?;
    let number = match rest.strip_prefix("64_") {
        Some(rest) => rest.split(['.', '_']).next()?,
        None => {
            let (suffix, number) = rest.split_once(".so.")?;
            Some(number).filter(|_| suffix.is_empty() || is_hash(suffix))?
        }
    };
    // A compiler's name has only its major version.
    match binary.compiler {
        Some(compiler) => compiler.cuda,
        None => number.parse().ok(),
    }
}

/// What auditwheel and delvewheel put after the name of a library that they copy into a wheel.
pub fn is_hash(suffix: &str) -> bool {
    let digits = suffix.strip_prefix('-').unwrap_or_default();
    matches!(digits.len(), 8 | 32) && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}
