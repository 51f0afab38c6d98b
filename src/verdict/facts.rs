//! What the rules may ask of payloads, and the record of what they asked in vain.

use std::cell::RefCell;

use crate::inventory::{File, Kind, Name, Payload, Unit, Version};

/// What has been read of one file's images. `None` means not yet.
pub trait Known {
    fn payload(&self, image: usize) -> Option<&Result<Payload, crate::inventory::ImageError>>;
    fn toolkit(&self, image: usize) -> Option<Option<Version>>;
    /// Whether any payload read so far was damaged.
    fn has_damage(&self) -> bool;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Want {
    Payload(usize),
    Toolkit(usize),
}

/// An answer that was given while anything was wanted is provisional.
pub struct Facts<'a> {
    file: &'a File,
    known: &'a dyn Known,
    has_siblings: bool,
    wants: RefCell<Vec<Want>>,
}

impl<'a> Facts<'a> {
    pub fn new(file: &'a File, known: &'a dyn Known, has_siblings: bool) -> Self {
        Self {
            file,
            known,
            has_siblings,
            wants: RefCell::default(),
        }
    }

    pub fn into_wants(self) -> Vec<Want> {
        self.wants.into_inner()
    }

    pub(super) fn toolkit(&self, image: usize) -> Option<Option<Version>> {
        self.known
            .toolkit(image)
            .or_else(|| self.want(Want::Toolkit(image)))
    }

    fn want<T>(&self, want: Want) -> Option<T> {
        self.wants.borrow_mut().push(want);
        None
    }

    /// Whether the file is judged together with others.
    pub(super) fn has_siblings(&self) -> bool {
        self.has_siblings
    }

    pub(super) fn has_damage(&self) -> bool {
        self.known.has_damage()
    }

    /// Damage counts only once something else has brought it to light.
    pub(super) fn is_damaged(&self, image: usize) -> bool {
        self.known.payload(image).is_some_and(Result::is_err)
    }

    /// The unit's smallest image, and its largest in case the smallest was compiled to nothing.
    fn witnesses(&self, unit: &Unit) -> impl Iterator<Item = usize> {
        let images = &self.file.images;
        let has_names = |kind| {
            !matches!(
                kind,
                Kind::Ltoir | Kind::Optixir | Kind::Tileir | Kind::Bitcode | Kind::Unknown
            )
        };
        let readable = unit.images.iter().copied().filter(move |&index| {
            images[index].is_readable() && has_names(images[index].target.kind)
        });
        let size = |index: &usize| images[*index].size();
        [readable.clone().min_by_key(size), readable.max_by_key(size)]
            .into_iter()
            .flatten()
    }

    /// `Some(None)` where the kernels cannot be read.
    fn witness(&self, unit: &Unit) -> Option<Option<&'a Payload>> {
        let mut last = None;
        for image in self.witnesses(unit) {
            let payload = self
                .known
                .payload(image)
                .or_else(|| self.want(Want::Payload(image)))?;
            last = payload
                .as_ref()
                .ok()
                .filter(|payload| payload.kernels.is_some());
            if last.is_none_or(|payload| {
                payload
                    .kernels
                    .as_ref()
                    .is_some_and(|kernels| !kernels.is_empty())
            }) {
                break;
            }
        }
        Some(last)
    }

    /// A unit that cannot be read is taken to have kernels.
    pub(super) fn has_kernels(&self, unit: usize) -> Option<bool> {
        let unit = &self.file.units[unit];
        if !unit.kernels.is_empty() || unit.damaged {
            return Some(true);
        }
        Some(
            self.witness(unit)?
                .and_then(|payload| payload.kernels.as_ref())
                .is_none_or(|kernels| !kernels.is_empty()),
        )
    }

    /// Reads as few units as it can: twice as many each round, until one has kernels.
    pub(super) fn any_has_kernels(&self, units: impl Iterator<Item = usize>) -> bool {
        let wanted_before = self.wants.borrow().len();
        let (mut empty, mut unread) = (0, 0);
        for unit in units {
            match self.has_kernels(unit) {
                Some(true) => {
                    self.wants.borrow_mut().truncate(wanted_before);
                    return true;
                }
                Some(false) => empty += 1,
                None if unread > empty => break,
                None => unread += 1,
            }
        }
        unread > 0
    }

    /// The names of the units' kernels, sorted, each once.
    pub(super) fn kernels(&self, units: impl IntoIterator<Item = usize>) -> Vec<Name> {
        let mut names = Vec::new();
        for unit in units.into_iter().map(|unit| &self.file.units[unit]) {
            if unit.kernels.is_empty() {
                let kernels = self
                    .witness(unit)
                    .flatten()
                    .and_then(|payload| payload.kernels.as_ref());
                names.extend(
                    kernels
                        .into_iter()
                        .flatten()
                        .map(|kernel| kernel.name.clone()),
                );
            }
            names.extend(unit.kernels.iter().map(|name| Name::from(name.as_str())));
        }
        names.sort_unstable_by(|a, b| a.mangled().cmp(b.mangled()));
        names.dedup_by(|a, b| a.mangled() == b.mangled());
        names
    }
}
