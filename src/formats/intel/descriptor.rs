//! The descriptors by which a linked SYCL program registers its images. No section lists them:
//! each is found through its pointer to an image that `.tgtimg` names.

use rustc_hash::FxHashMap;

use super::{
    requirements::Requirements,
    sycl::{self, SyclImage},
};
use crate::formats::{
    bytes::{Bytes, Result, Room, Strings},
    host::{HostFile, Memory},
    limits,
    listing::Listing,
};

const SYCL_KIND: u8 = 4;
const DESCRIPTOR_SECTIONS: [&str; 4] = [".data.rel.ro", ".rodata", ".rdata", ".data"];
const INTEGER_PROPERTY: u32 = 1;

/// Reads every image, and returns the file ranges that they take.
pub fn read(
    host: &HostFile,
    table: Bytes,
    listing: &mut Listing,
) -> Result<Vec<std::ops::Range<u64>>> {
    if table.len() == 0 {
        return Err(table.problem("the SYCL image table is empty"));
    }
    let memory = Memory::new(host);
    let mut wanted = FxHashMap::default();
    for record in table.table(0, table.len() / 16, 16, "the SYCL image table")? {
        limits::check_count(wanted.len(), "images", record)?;
        match memory.pointer(record, 0)? {
            0 => listing.report(record.problem("the SYCL image table has a null pointer")),
            address => _ = wanted.insert(address, record),
        }
    }
    let mut reader = DescriptorReader {
        memory: &memory,
        names: Strings::new(host.bytes),
        room: Room(2 * host.bytes.len()),
    };
    let (mut images, progress) = (Vec::new(), listing.pace.progress);
    let sections = DESCRIPTOR_SECTIONS
        .iter()
        .filter_map(|name| host.section(name));
    for data in sections.map(|section| section.data) {
        let places = (0..data.len().saturating_sub(7)).step_by(8);
        for at in places.take_while(|_| !progress.is_cancelled()) {
            let address = memory.pointer(data, at)?;
            let Some(header) = wanted
                .contains_key(&address)
                .then(|| descriptor_before(data, at))
                .flatten()
            else {
                continue;
            };
            wanted.remove(&address);
            images.extend(listing.attempt(|_| reader.image(header, data.skip(at))));
        }
    }
    // Without a descriptor the image is still there, though we cannot tell what it is for.
    let mut undescribed: Vec<_> = wanted.into_iter().collect();
    undescribed.sort_by_key(|(address, _)| *address);
    let expects_descriptors = images_are_described(host);
    for (address, record) in undescribed {
        images.extend(listing.attempt(|listing| {
            let stored = memory
                .at(address, record)?
                .slice(0, record.u64(8)?, "a SYCL image")?;
            reader.room.claim(stored.len(), record, "SYCL images")?;
            if expects_descriptors {
                listing.report(stored.problem("a SYCL image has no readable descriptor"));
            }
            Ok(SyclImage {
                stored,
                ..SyclImage::default()
            })
        }));
    }
    images.sort_by_key(|image| image.stored.start);
    sycl::list(&images, listing);
    Ok(images
        .iter()
        .map(|image| image.stored.start..image.stored.end())
        .collect())
}

/// Intel's OpenMP programs have the same table, and no SYCL descriptors.
fn images_are_described(host: &HostFile) -> bool {
    !host
        .sections
        .iter()
        .any(|section| section.name.contains("__openmp"))
}

/// Version 3 dropped two pointers from before the image's.
fn descriptor_before(data: Bytes, image_pointer: u64) -> Option<Bytes> {
    [(48, 1..=2), (32, 3..=9)]
        .into_iter()
        .find_map(|(distance, versions)| {
            let header = data.skip(image_pointer.checked_sub(distance)?);
            (versions.contains(&header.u16(0).ok()?)
                && header.u8(2).ok()? == SYCL_KIND
                && header.u32(4).ok()? == 0)
                .then_some(header)
        })
}

struct DescriptorReader<'m, 'a> {
    memory: &'m Memory<'m, 'a>,
    names: Strings<'a>,
    room: Room,
}

impl<'a> DescriptorReader<'_, 'a> {
    fn text(&self, holder: Bytes, at: u64) -> Result<String> {
        let text = self.memory.follow(holder, at)?;
        let name = if text.len() == 0 {
            &[]
        } else {
            self.names.at(text)?
        };
        Ok(String::from_utf8_lossy(name).into_owned())
    }

    /// The bytes between a pair of pointers.
    fn span(&self, holder: Bytes, at: u64, what: &str) -> Result<Bytes<'a>> {
        let len = self
            .memory
            .pointer(holder, at + 8)?
            .wrapping_sub(self.memory.pointer(holder, at)?);
        self.memory.follow(holder, at)?.slice(0, len, what)
    }

    fn records(
        &mut self,
        span: Bytes<'a>,
        size: u64,
    ) -> Result<impl Iterator<Item = Bytes<'a>> + use<'a>> {
        self.room.claim(span.len(), span, "SYCL tables")?;
        span.table(0, span.len() / size, size, "a SYCL table")
    }

    fn image(&mut self, header: Bytes, pointers: Bytes) -> Result<SyclImage<'a>> {
        let mut image = SyclImage {
            stored: self.span(pointers, 0, "a SYCL image")?,
            triple: self.text(header, 8)?,
            options: self.memory.follow(header, 16)?.text().into_owned(),
            ..SyclImage::default()
        };
        self.room.claim(image.stored.len(), header, "SYCL images")?;
        let entries = self.span(pointers, 16, "a SYCL kernel list")?;
        let is_new_layout =
            entries.len() % 56 == 0 && entries.u16(8) == Ok(1) && entries.u16(10) == Ok(8);
        let (size, name_at) = if is_new_layout { (56, 24) } else { (32, 8) };
        for entry in self.records(entries, size)? {
            image.kernels.push(self.text(entry, name_at)?);
        }
        for set in self.records(self.span(pointers, 32, "a SYCL property list")?, 24)? {
            let name = self.text(set, 0)?;
            if !Requirements::SETS.contains(&name.as_str()) {
                continue;
            }
            for property in self.records(self.span(set, 8, "a SYCL property set")?, 32)? {
                let value = match property.u32(16)? {
                    INTEGER_PROPERTY => property.skip(24).take(4),
                    // The bytes begin with their length in bits.
                    _ => self
                        .memory
                        .follow(property, 8)?
                        .take(property.u64(24)?)
                        .skip(8),
                };
                image
                    .requirements
                    .add(&name, &self.text(property, 0)?, value);
            }
        }
        Ok(image)
    }
}
