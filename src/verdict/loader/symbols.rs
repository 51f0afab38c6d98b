//! Binds each member's imports, and finds the library that should have had those that are missing.

use itertools::Itertools;

use super::{BinaryId, Closure, Loader, Place, Scope};
use crate::{
    catalog::{HostLibrary, LibrarySource},
    inventory::{ExportedSymbols, HostCode, Import, PackageKind},
};

/// Python has these loaded, so a module may use them without naming them.
const IN_EVERY_PYTHON: [&str; 6] = [
    "libc.so.6",
    "libm.so.6",
    "libdl.so.2",
    "libpthread.so.0",
    "libutil.so.1",
    "librt.so.1",
];

/// What one member asks of one library in vain.
pub struct Unbound {
    /// Indices into the members.
    pub importer: usize,
    /// `None` if nothing tells which library was meant.
    pub library: Option<usize>,
    pub versions: Vec<String>,
    /// Mangled. Those of the missing versions are not repeated.
    pub symbols: Vec<String>,
}

impl Loader<'_> {
    pub(in crate::verdict) fn unbound(&mut self, closure: &Closure, scope: &Scope) -> Vec<Unbound> {
        let mut direct = vec![Vec::new(); closure.members.len()];
        for link in &closure.links {
            if let Place::Member(member) = link.place {
                direct[link.from].push((link.name.as_str(), member));
            }
        }
        let mut all = Vec::new();
        for (importer, direct) in direct.iter().enumerate() {
            let id = closure.members[importer].binary;
            let key = (
                id,
                direct
                    .iter()
                    .map(|&(_, it)| closure.members[it].binary)
                    .collect_vec(),
            );
            if !self.leftovers.contains_key(&key) {
                let leftovers = self.importer(importer, closure, direct).leftovers();
                self.leftovers.insert(key.clone(), leftovers);
            }
            let binding = self.importer(importer, closure, direct);
            let mut unbound = binding.missing_versions();
            let imports = self.leftovers[&key]
                .iter()
                .map(|&index| &binding.code.imports[index]);
            let missing = imports
                .filter(|import| binding.is_missing(import, scope))
                .collect_vec();
            for import in missing {
                let library = binding.meant_library(import);
                let index =
                    (unbound.iter().position(|it| it.library == library)).unwrap_or_else(|| {
                        unbound.push(binding.nothing_from(library));
                        unbound.len() - 1
                    });
                unbound[index].symbols.push(import.name.to_string());
            }
            all.extend(unbound);
        }
        self.without_pythons_own(all, closure, scope)
    }

    fn importer<'b>(
        &'b self,
        index: usize,
        closure: &'b Closure,
        direct: &'b [(&'b str, usize)],
    ) -> Importer<'b> {
        let code = &self.binaries[closure.members[index].binary].code;
        let member_named = |library: &str| {
            let found = direct.iter().find(|(name, _)| *name == library);
            found.map(|&(_, member)| member)
        };
        Importer {
            loader: self,
            closure,
            index,
            code,
            direct,
            origins: code
                .origins
                .iter()
                .map(|it| member_named(&it.library))
                .collect(),
        }
    }

    fn without_pythons_own(
        &mut self,
        mut all: Vec<Unbound>,
        closure: &Closure,
        scope: &Scope,
    ) -> Vec<Unbound> {
        if all.is_empty() || scope.is_plain {
            return all;
        }
        let chain = [&closure.members[0]];
        let hits = IN_EVERY_PYTHON.map(|name| self.search(name, &chain, scope));
        for unbound in all.iter_mut().filter(|unbound| unbound.library.is_none()) {
            unbound.symbols.retain(|name| {
                let hash = ExportedSymbols::hash(name.as_bytes());
                !hits
                    .iter()
                    .flatten()
                    .any(|hit| self.exports(hit.binary, hash, None))
            });
        }
        all.retain(|unbound| !(unbound.symbols.is_empty() && unbound.versions.is_empty()));
        all
    }

    /// A library whose tables could not be read may have anything.
    fn exports(&self, id: BinaryId, hash: u32, version: Option<&str>) -> bool {
        let exports = self.binaries[id].code.exports.as_ref();
        exports.is_none_or(|exports| exports.has(hash, version))
    }
}

struct Importer<'a> {
    loader: &'a Loader<'a>,
    closure: &'a Closure,
    index: usize,
    code: &'a HostCode,
    /// The members that it names.
    direct: &'a [(&'a str, usize)],
    /// For each of its origins, the member, if that was found.
    origins: Vec<Option<usize>>,
}

impl Importer<'_> {
    fn nothing_from(&self, library: Option<usize>) -> Unbound {
        Unbound {
            importer: self.index,
            library,
            versions: Vec::new(),
            symbols: Vec::new(),
        }
    }

    fn version_of(&self, import: &Import) -> Option<&str> {
        self.code.origins[import.origin?].version.as_deref()
    }

    fn is_supplied_by(&self, member: usize, import: &Import) -> bool {
        let hash = ExportedSymbols::hash(import.name.as_bytes());
        (self.loader).exports(
            self.closure.members[member].binary,
            hash,
            self.version_of(import),
        )
    }

    /// Among the libraries that it names.
    fn supplier(&self, import: &Import) -> Option<usize> {
        let mut candidates = match import.origin {
            Some(origin) => itertools::Either::Left(self.origins[origin].into_iter()),
            None => itertools::Either::Right(self.direct.iter().map(|&(_, member)| member)),
        };
        candidates.find(|&member| self.is_supplied_by(member, import))
    }

    /// Those of a library that we have not seen cannot be judged, nor can Python's and the driver's.
    fn leftovers(&self) -> Vec<usize> {
        let can_be_judged = |import: &Import| match import.origin {
            Some(origin) => self.origins[origin].is_some(),
            None => {
                let source = HostLibrary::supplying(&import.name).map(|library| library.source);
                source != Some(LibrarySource::Python) && !is_of_driver(&import.name)
            }
        };
        let imports = self.code.imports.iter();
        (imports.positions(|import| can_be_judged(import) && self.supplier(import).is_none()))
            .collect()
    }

    fn lacks_version(&self, origin: usize) -> Option<(usize, &String)> {
        let (member, wanted) = (self.origins[origin]?, &self.code.origins[origin]);
        let version = wanted.version.as_ref().filter(|_| !wanted.is_weak)?;
        let library = &self.loader.binaries[self.closure.members[member].binary];
        (library.code.exports.as_ref()?.lacks_version(version)).then_some((member, version))
    }

    fn missing_versions(&self) -> Vec<Unbound> {
        let missing = (0..self.origins.len()).filter_map(|origin| self.lacks_version(origin));
        let by_library = missing.into_group_map().into_iter().sorted();
        by_library
            .map(|(library, versions)| Unbound {
                versions: versions.into_iter().cloned().collect(),
                ..self.nothing_from(Some(library))
            })
            .collect()
    }

    fn is_missing(&self, import: &Import, scope: &Scope) -> bool {
        let is_in_closure =
            || (0..self.closure.members.len()).any(|it| self.is_supplied_by(it, import));
        match (import.origin, self.version_of(import)) {
            // Windows looks only in the DLL that is named.
            (Some(_), None) => true,
            (Some(origin), Some(_)) => self.lacks_version(origin).is_none() && !is_in_closure(),
            (None, _) => {
                self.is_judged(import, scope)
                    && !is_in_closure()
                    && !self.may_be_global(import, scope)
            }
        }
    }

    /// A symbol without a version may come from a library that we have not seen, or from the
    /// program that opens this file. Those of a family that we have seen supplied do not.
    fn is_judged(&self, import: &Import, scope: &Scope) -> bool {
        let mut unseen = self.closure.links.iter().filter(|link| !link.is_late);
        if unseen.any(|link| matches!(link.place, Place::Missing | Place::Unchecked)) {
            return false;
        }
        let package = scope
            .package
            .map(|index| &self.loader.inventory.packages[index]);
        let knows_its_program =
            scope.is_plain || package.is_some_and(|it| it.kind == PackageKind::Python);
        let own_family = family(&import.name);
        let is_home_loaded = |home: &HostLibrary| {
            let mut members = self
                .closure
                .members
                .iter()
                .map(|it| &self.loader.binaries[it.binary]);
            members.any(|it| {
                HostLibrary::find(it.library_name()).is_some_and(|it| std::ptr::eq(it, home))
            })
        };
        let is_kin = |other: &Import| {
            other.origin.is_none()
                && family(&other.name) == own_family
                && self.supplier(other).is_some()
        };
        scope.system.is_some() && knows_its_program
            || home_of(&import.name).is_some_and(is_home_loaded)
            || own_family.is_some() && self.code.imports.iter().any(is_kin)
    }

    /// Python code may have opened another library for all to use: one of the same package, or,
    /// for a symbol whose home we do not know, of a package that it requires.
    fn may_be_global(&self, import: &Import, scope: &Scope) -> bool {
        let (loader, hash) = (self.loader, ExportedSymbols::hash(import.name.as_bytes()));
        let Some(package) = scope.package.filter(|_| !scope.is_plain) else {
            return false;
        };
        let has_known_home = home_of(&import.name).is_some();
        let required = loader
            .layout
            .required_by(package)
            .iter()
            .filter(|_| !has_known_home);
        let packages = required.chain([&package]);
        let siblings = packages.flat_map(|&index| loader.binaries.in_package(Some(index)));
        let loaded = scope.loaded.values().map(|(binary, _)| binary);
        (siblings.chain(loaded))
            .filter(|&&id| loader.binaries[id].code.exports.is_some())
            .any(|&id| loader.exports(id, hash, None))
    }

    /// The one that its version names, or else the supplier of the import whose name is most like it.
    fn meant_library(&self, import: &Import) -> Option<usize> {
        if let Some(origin) = import.origin {
            return self.origins[origin];
        }
        let name = without_qualifiers(&import.name);
        let likeness = |other: &Import| {
            let pairs = without_qualifiers(&other.name).bytes().zip(name.bytes());
            pairs.take_while(|(a, b)| a == b).count()
        };
        let others = self
            .code
            .imports
            .iter()
            .filter(|other| other.origin.is_none());
        let by_likeness = others
            .map(|other| (likeness(other), other))
            .filter(|(shared, _)| *shared > 2);
        (by_likeness.sorted_by_key(|(shared, _)| std::cmp::Reverse(*shared)))
            .find_map(|(_, other)| self.supplier(other))
    }
}

/// The libraries that alone supply such a symbol, if the table knows them.
fn home_of(symbol: &str) -> Option<&'static HostLibrary> {
    HostLibrary::supplying(symbol).or_else(|| HostLibrary::supplying(&family(symbol)?))
}

/// Such as `cuLaunchKernel`, `cuvidDecodePicture` or `nvmlInit`.
fn is_of_driver(name: &str) -> bool {
    let has_capital_after = |start| {
        name.strip_prefix(start)
            .is_some_and(|rest: &str| rest.starts_with(char::is_uppercase))
    };
    ["cu", "cuvid", "nvml", "Nv", "ze", "zes", "zel"]
        .into_iter()
        .any(has_capital_after)
}

/// A mangled name from its outermost namespace on, such as `3c104cuda9SetDeviceEa`. Others stay.
fn without_qualifiers(name: &str) -> &str {
    let starts = ["_ZNK", "_ZN", "_ZTVN", "_ZTIN", "_ZTSN"];
    starts
        .iter()
        .find_map(|start| name.strip_prefix(start))
        .unwrap_or(name)
}

/// A C++ name's namespace as `c10::`, or a C name's first word as `nccl_`. The standard library has none.
fn family(name: &str) -> Option<String> {
    if !name.starts_with('_') {
        return Some(name[..=name.find('_')?].to_owned());
    }
    let nested = without_qualifiers(name);
    let (length, rest) = nested.split_at(nested.find(|letter: char| !letter.is_ascii_digit())?);
    let namespace = rest.get(..length.parse().ok()?)?;
    (!namespace.starts_with("__")).then(|| format!("{namespace}::"))
}
