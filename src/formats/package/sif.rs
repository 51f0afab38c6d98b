//! Apptainer's and Singularity's image files: a table of objects, of which some are file systems.

use itertools::Itertools;

use super::{Contents, Unpacker, reader_for};
use crate::{
    formats::{
        bytes::{Bytes, Result},
        limits,
        unread::Unread,
    },
    inventory::Source,
};

const MAGIC_AT: usize = 32;
const DESCRIPTOR_SIZE: u64 = 585;
const PARTITION: u32 = 0x4004;

pub fn is_sif(data: &[u8]) -> bool {
    data.get(MAGIC_AT..)
        .is_some_and(|rest| rest.starts_with(b"SIF_MAGIC\0"))
}

pub fn read(unpacker: &Unpacker, data: &[u8], source: &Source, depth: usize) -> Contents {
    let objects = match objects(Bytes::new(data)) {
        Ok(objects) => objects,
        Err(problem) => return Contents::damaged(problem),
    };
    let mut contents = Contents::default();
    for (index, object) in objects.iter().enumerate() {
        let source = source.slice(object.start, object.len());
        let found = match (unpacker.spend(object.len()), reader_for(object.data)) {
            (Err(excess), _) => Contents::unreadable(excess),
            (_, Some(_)) => unpacker.read("", object.data, source, depth),
            (_, None) => Contents::unread(
                Unread::Packed("a file system other than SquashFS".to_owned()),
                Some(source),
            ),
        };
        contents.absorb(match objects.len() {
            1 => found,
            _ => found.under(&format!("part {}", index + 1)),
        });
    }
    contents
}

/// The partitions, and any other object that is a package, as the layers of an OCI image are.
fn objects(bytes: Bytes) -> Result<Vec<Bytes>> {
    let count = bytes.u64(88)?;
    if count > limits::LAYERS as u64 {
        return Err(bytes.problem(format!(
            "the image has more than the limit of {} parts",
            limits::LAYERS
        )));
    }
    let descriptors = bytes.table(bytes.u64(96)?, count, DESCRIPTOR_SIZE, "the image's table")?;
    let is_used = |descriptor: &Bytes| descriptor.u8(4) != Ok(0);
    let with_files = descriptors.filter(is_used).map(|descriptor| {
        let object = bytes.slice(
            descriptor.u64(17)?,
            descriptor.u64(25)?,
            "a part of the image",
        )?;
        let has_files = descriptor.u32(0)? == PARTITION || reader_for(object.data).is_some();
        Ok(has_files.then_some(object))
    });
    with_files.flatten_ok().collect()
}
