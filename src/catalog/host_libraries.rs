//! Where the libraries come from that GPU software needs, and which of them are opened at run time.

/// A family of libraries. `assets/host-libraries.toml` explains the fields.
#[derive(Debug)]
#[expect(missing_docs, reason = "the table's head describes each column")]
pub struct HostLibrary {
    pub source: LibrarySource,
    pub starts: &'static [&'static str],
    pub package: Option<&'static str>,
    pub symbols: &'static [&'static str],
}

/// Who supplies a library.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LibrarySource {
    /// Every system is taken to have it.
    System,
    /// The interpreter.
    Python,
    /// The GPU's driver.
    Driver,
    /// CUDA, as a wheel or on the system.
    Toolkit,
    /// Only its own package.
    Framework,
}

/// What a library or a package opens by name. `assets/opened-libraries.toml` explains the fields.
#[derive(Debug)]
#[expect(missing_docs, reason = "the table's head describes each column")]
pub struct OpenedLibraries {
    pub library: Option<&'static str>,
    pub package: Option<&'static str>,
    pub versions: Option<&'static str>,
    pub linux: &'static [&'static str],
    pub windows: &'static [&'static str],
}

impl HostLibrary {
    /// The first row that matches a name counts.
    pub const ALL: &[Self] = asset!("host-libraries");

    /// By soname or file name.
    pub fn find(name: &str) -> Option<&'static Self> {
        let name = name.to_ascii_lowercase();
        let stem = name.strip_prefix("lib").unwrap_or(&name);
        let is_it = |library: &&Self| library.starts.iter().any(|start| stem.starts_with(start));
        Self::ALL.iter().find(is_it)
    }

    /// `None` for a library that the table lacks.
    pub fn source_of(name: &str) -> Option<LibrarySource> {
        Self::find(name).map(|library| library.source)
    }

    /// Takes a C name, or a C++ namespace with `::` after it.
    pub fn supplying(symbol: &str) -> Option<&'static Self> {
        let supplies = |library: &&Self| {
            library
                .symbols
                .iter()
                .any(|start| symbol.starts_with(start))
        };
        Self::ALL.iter().find(supplies)
    }
}

impl OpenedLibraries {
    /// Those of libraries, then those of packages.
    pub const ALL: &[Self] = asset!("opened-libraries");
}
