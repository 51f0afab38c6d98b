//! The parts that all kinds of metadata share, within the limits on their size.

use std::ops::Range;

use crate::{
    formats::limits,
    inventory::{PackageKind, Requirement},
};

/// A package's name, version and needs.
#[derive(Clone)]
pub struct Description {
    pub kind: PackageKind,
    pub name: String,
    pub version: String,
    pub requires: Vec<Requirement>,
    /// The memory that reading their markers has taken for good.
    pub marker_weight: usize,
}

impl Description {
    /// `None` if the name or the version is empty.
    pub fn new(
        kind: PackageKind,
        name: &str,
        version: &str,
        requires: impl IntoIterator<Item = Requirement>,
    ) -> Option<Self> {
        let (name, version) = (bounded(name), bounded(version));
        (!name.is_empty() && !version.is_empty()).then(|| Self {
            kind,
            name,
            version,
            requires: requires.into_iter().take(limits::REQUIREMENTS).collect(),
            marker_weight: 0,
        })
    }

    /// Roughly the memory that it takes.
    pub fn weight(&self) -> usize {
        let texts = self.name.len() + self.version.len();
        size_of::<Self>() + texts + weight_of(&self.requires) + self.marker_weight
    }
}

pub fn weight_of(requires: &[Requirement]) -> usize {
    let texts = requires
        .iter()
        .map(|it| it.name.len() + it.specifier.len() + size_of_val(&it.excluded_platforms[..]));
    size_of_val(requires) + texts.sum::<usize>()
}

/// `None` if the name is empty.
pub fn requirement(name: &str, specifier: &str, is_optional: bool) -> Option<Requirement> {
    let name = bounded(name);
    (!name.is_empty()).then(|| Requirement {
        name,
        specifier: bounded(specifier),
        is_optional,
        excluded_platforms: Vec::new(),
    })
}

/// The name that a conda or Debian requirement begins with, and the rest.
pub fn split_name(text: &str) -> (&str, &str) {
    let text = text.trim();
    let is_of_name = |letter: char| letter.is_ascii_alphanumeric() || "-_.+".contains(letter);
    text.split_at(text.find(|it| !is_of_name(it)).unwrap_or(text.len()))
}

fn bounded(text: &str) -> String {
    let text = text.trim();
    text[..text.floor_char_boundary(limits::NAME_BYTES)].to_owned()
}

/// Paths as metadata lists them, in one allocation: an environment lists tens of thousands.
#[derive(Default)]
pub struct FileList(String);

impl FileList {
    pub fn of_lines(data: &[u8]) -> Option<Self> {
        let mut list = Self::default();
        for line in String::from_utf8_lossy(data).lines() {
            list.push(line);
        }
        (!list.0.is_empty()).then_some(list)
    }

    /// Passes over what cannot be a path. Otherwise tells where it is, for [`Self::at`].
    pub fn push(&mut self, path: &str) -> Option<Range<usize>> {
        if path.is_empty() || path.len() > limits::PATH_BYTES || path.contains('\0') {
            return None;
        }
        let start = self.0.len();
        // Installers on Windows write either separator.
        match path.contains('\\') {
            true => self.0.push_str(&path.replace('\\', "/")),
            false => self.0.push_str(path),
        }
        self.0.push('\0');
        Some(start..start + path.len())
    }

    pub fn at(&self, place: Range<usize>) -> &str {
        &self.0[place]
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator('\0')
    }

    /// Without the folders, which dpkg lists right before what is in them.
    pub fn file_count(&self) -> usize {
        let following = self.iter().skip(1).chain([""]);
        let is_file = |(path, next): &(&str, &str)| {
            let is_parent = next
                .strip_prefix(path)
                .is_some_and(|it| it.starts_with('/'));
            !is_parent && *path != "/."
        };
        self.iter().zip(following).filter(is_file).count()
    }

    pub fn weight(&self) -> usize {
        self.0.capacity()
    }
}
