//! The fatbin container: a 16-byte header, then entries back to back.

use super::fatbin_entry::Entry;
use crate::{
    formats::{
        bytes::{Bytes, Result},
        listing::Listing,
    },
    inventory::{ContainerFormat, Runtime},
};

pub const MAGIC: &[u8] = b"\x50\xed\x55\xba";
/// The magic number, version 1 and the header's size.
const SIGNATURE: &[u8] = b"\x50\xed\x55\xba\x01\x00\x10\x00";
const HEADER_SIZE: u64 = 16;

/// Whether an entry follows a header that is not one.
pub fn has_lost_its_magic(bytes: Bytes) -> bool {
    !bytes.starts_with(MAGIC) && Entry::is_evident(bytes.skip(HEADER_SIZE))
}

/// The entries lead the way and the stated size only checks them, so that one bad field costs no
/// more than its own image.
pub fn read(bytes: Bytes, listing: &mut Listing) -> Result<u64> {
    let stated_end = bytes.slice(0, HEADER_SIZE, "the fatbin header")?.u64(8)?.saturating_add(HEADER_SIZE);
    let mark = listing.mark();
    let signed = bytes.starts_with(SIGNATURE);
    let first = bytes.skip(HEADER_SIZE);
    let is_real = || {
        stated_end == HEADER_SIZE || Entry::parse(first).is_ok() || is_followed_by_entries(bytes, stated_end)
    };
    if !(Entry::is_evident(first) || signed && is_real()) {
        return Err(first.problem("a fatbin's first entry is damaged or cut off"));
    }
    if !signed {
        listing.report(
            bytes.problem(format!("a fatbin header is damaged: it begins {:02x?}", bytes.take(8).data)),
        );
    }

    let mut at = HEADER_SIZE;
    // Where the last entry's payload began, and how many images there were before it.
    let mut previous = None;
    while !listing.is_full() {
        let rest = bytes.skip(at);
        if at == stated_end && !Entry::is_evident(rest) {
            break;
        }
        if rest.len() == 0 || rest.starts_with(SIGNATURE) {
            let stated = stated_end - HEADER_SIZE;
            listing.report(rest.problem(format!(
                "a fatbin states {stated} bytes of entries, but they end after {}",
                at - HEADER_SIZE
            )));
            break;
        }
        match Entry::parse(rest) {
            Ok(entry) => {
                previous = Some((at + entry.header.len(), listing.mark().images));
                listing.attempt(|listing| entry.list(listing));
                at += entry.len();
            }
            Err(problem) => {
                listing.report(problem);
                // The entry before may have lied about its size, so search from its payload on.
                let (from, images_before) = previous.take().unwrap_or((at + 8, usize::MAX));
                let end = if stated_end > at { stated_end.min(bytes.len()) } else { at };
                let next = next_boundary(bytes, from, end);
                if next < at {
                    listing.file.images.truncate(images_before);
                }
                at = next;
                if !Entry::is_evident(bytes.skip(at)) {
                    break;
                }
            }
        }
    }
    listing.close_container(mark, ContainerFormat::Fatbin, bytes.take(at));
    listing.close_unit(mark, Runtime::Cuda, listing.context.placement);
    Ok(at)
}

/// Whether a container whose first entry is unreadable has others.
fn is_followed_by_entries(bytes: Bytes, stated_end: u64) -> bool {
    stated_end <= bytes.len()
        && Entry::is_evident(bytes.skip(next_boundary(bytes, HEADER_SIZE + 8, stated_end)))
}

/// The first place in `from..end` where an entry or another container begins, or else `end`.
fn next_boundary(bytes: Bytes, from: u64, end: u64) -> u64 {
    (from..end)
        .find(|&at| bytes.skip(at).starts_with(SIGNATURE) || Entry::is_evident(bytes.skip(at)))
        .unwrap_or(end)
}
