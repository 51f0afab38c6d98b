//! Sections whose names promise GPU code that the listing does not have.

use std::ops::Range;

use super::{
    HostFile, HostSection,
    sections::{around, bundle_id},
    wrappers,
};
use crate::formats::{
    bytes::{Result, Room},
    image,
    llvm::bundle,
    pace::Pace,
};

/// What a PE file leaves of the name of a bundle's section.
const BUNDLE_SECTION_IN_PE: &str = "__CLANG_";

/// `sycl_images` are the sorted ranges that the program's tables list.
pub fn check(host: &HostFile, sycl_images: &[Range<u64>], pace: &Pace) -> Result<()> {
    let is_bundled_object = !host.is_linked && host.sections.iter().any(is_bundle_section);
    let mut room = Room(host.bytes.len());
    for section in &host.sections {
        let data = section.data;
        if room.claim(data.len(), data, "the sections").is_err() {
            break;
        }
        let has_unlisted_bytes =
            || around(data, sycl_images).any(|gap| pace.zeros(gap) < gap.len());
        let fault = if wrappers::holds_wrappers(section) && pace.is_blank(data) {
            "is overwritten with zeros"
        } else if host.is_linked && holds_sycl_images(section) && has_unlisted_bytes() {
            "holds code that the program's tables do not list"
        } else if is_bundled_object && !is_bundle_section(section) && image::is_for_gpu(data) {
            "holds GPU code, and its name is damaged"
        } else {
            continue;
        };
        return Err(data.problem(format!("section {} {fault}", section.name)));
    }
    Ok(())
}

fn is_bundle_section(section: &HostSection) -> bool {
    section.name.as_bytes().starts_with(bundle::MAGIC)
}

/// One that is not loaded is left over from an object.
fn holds_sycl_images(section: &HostSection) -> bool {
    let is_for_sycl = bundle_id(section).is_some_and(|id| id.starts_with("sycl"));
    section.address.is_some() && (is_for_sycl || section.name == BUNDLE_SECTION_IN_PE)
}
