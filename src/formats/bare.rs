//! A file that is one image, or nothing but containers. No host's tables tell where it should end.

use super::{
    bytes::{Bytes, Result},
    elf,
    listing::Listing,
    llvm::offload_binary,
    scan,
};
use crate::inventory::{Compression, File, Kind, Placement, Target};

/// That of HIP's bundles, which a file that was copied out of a section keeps.
const LARGEST_ALIGNMENT: u64 = 4096;

pub fn read_image(bytes: Bytes, target: Target, listing: &mut Listing) {
    if let Ok(header) = elf::header(bytes) {
        listing.attempt(|_| check_end(bytes.slice(0, elf::tables_end(&header), "the image")?));
    }
    listing.push_alone(listing.image(bytes, target), Placement::Bare);
}

pub fn read_containers(bytes: Bytes, listing: &mut Listing) {
    // LLVM's own reader takes no padding after an offload binary.
    let is_padded = !bytes.starts_with(offload_binary::MAGIC);
    let alignment = if is_padded { LARGEST_ALIGNMENT } else { 1 };
    scan::containers(bytes, Some(alignment), listing);
    if listing.file.problems.is_empty()
        && let Some(last) = last_image(bytes, &listing.file)
    {
        listing.attempt(|_| check_end(last));
    }
}

/// Its stored bytes, unless they may end in anything, as the data of Intel's binaries does.
fn last_image<'a>(bytes: Bytes<'a>, file: &File) -> Option<Bytes<'a>> {
    let (image, container) = file.images.last().zip(file.containers.last())?;
    let end = match (image.target.compression, image.target.kind) {
        (Compression::None, Kind::Zebin | Kind::IntelGen | Kind::NativeCpu | Kind::Unknown) => {
            return None;
        }
        (Compression::None, _) => image.offset + image.stored_size,
        // Images that share a stream have only a share of its size.
        _ => container.offset + container.stored_size,
    };
    Some(bytes.take(end).skip(image.offset))
}

/// Zeros at the end of a file may spare every header.
fn check_end(image: Bytes) -> Result<()> {
    match image.ends_in_zeros() {
        true => Err(image.problem("the end of an image is overwritten with zeros")),
        false => Ok(()),
    }
}
