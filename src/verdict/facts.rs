//! What the rules may ask of payloads, and the record of what they asked.

use std::cell::RefCell;

use crate::inventory::{File, Kernel, Kind, Name, Payload, Unit, Version};

/// How far reading an image has got.
#[derive(Debug, Clone, Copy)]
pub enum Read<T> {
    NotYet,
    Damaged,
    Sound(T),
}

/// What has been read of one file's images.
pub trait Known {
    fn payload(&self, image: usize) -> Read<&Payload>;
    /// `None` where the image does not tell.
    fn toolkit(&self, image: usize) -> Read<Option<Version>>;
}

/// What the rules asked of an image that has not been read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Want {
    Payload(usize),
    Toolkit(usize),
}

/// An answer that was given while anything was wanted is provisional.
///
/// Once nothing is, the rules have asked the same questions however much had been read before,
/// and so have met the same damage.
pub struct Facts<'a> {
    file: &'a File,
    known: &'a dyn Known,
    wants: RefCell<Vec<Want>>,
    damaged: RefCell<Vec<usize>>,
}

impl<'a> Facts<'a> {
    pub fn new(file: &'a File, known: &'a dyn Known) -> Self {
        Self {
            file,
            known,
            wants: RefCell::default(),
            damaged: RefCell::default(),
        }
    }

    /// What is still to be read, and the images that were asked about and are damaged.
    pub fn finish(self) -> (Vec<Want>, Vec<usize>) {
        (self.wants.into_inner(), self.damaged.into_inner())
    }

    /// `None` until it has been read, and `Some(None)` if it is damaged.
    fn note<T>(&self, image: usize, read: Read<T>, want: Want) -> Option<Option<T>> {
        match read {
            Read::Sound(fact) => Some(Some(fact)),
            Read::Damaged => {
                self.damaged.borrow_mut().push(image);
                Some(None)
            }
            Read::NotYet => {
                self.wants.borrow_mut().push(want);
                None
            }
        }
    }

    /// `None` until it has been read.
    pub(super) fn toolkit(&self, image: usize) -> Option<Option<Version>> {
        self.note(image, self.known.toolkit(image), Want::Toolkit(image))
            .map(Option::flatten)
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

    /// `None` until they have been read, and `Some(None)` where they cannot be.
    fn kernels_in_images(&self, unit: &Unit) -> Option<Option<&'a [Kernel]>> {
        let mut kernels = None;
        for image in self.witnesses(unit) {
            let payload = self.note(image, self.known.payload(image), Want::Payload(image))?;
            kernels = payload.and_then(|payload| payload.kernels.as_deref());
            if !kernels.is_some_and(<[Kernel]>::is_empty) {
                break;
            }
        }
        Some(kernels)
    }

    /// `None` until the unit has been read. One that cannot be read is taken to have kernels.
    pub(super) fn has_kernels(&self, unit: usize) -> Option<bool> {
        let unit = &self.file.units[unit];
        if !unit.kernels.is_empty() || unit.damaged {
            return Some(true);
        }
        Some(
            !self
                .kernels_in_images(unit)?
                .is_some_and(<[Kernel]>::is_empty),
        )
    }

    /// Reads as few units as it can: twice as many each round, until one has kernels.
    pub(super) fn any_has_kernels(&self, units: impl Iterator<Item = usize>) -> bool {
        let (mut empty, mut unread) = (0, 0);
        for unit in units {
            match self.has_kernels(unit) {
                Some(true) => return true,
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
                let kernels = self.kernels_in_images(unit).flatten().unwrap_or_default();
                names.extend(kernels.iter().map(|kernel| kernel.name.clone()));
            }
            names.extend(unit.kernels.iter().map(|name| Name::from(name.as_str())));
        }
        names.sort_unstable_by(|a, b| a.mangled().cmp(b.mangled()));
        names.dedup_by(|a, b| a.mangled() == b.mangled());
        names
    }
}
