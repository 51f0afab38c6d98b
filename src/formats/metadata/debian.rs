//! A `.deb`'s `control`, and dpkg's `status`, which has such a paragraph for each package.

use deb822_fast::borrowed::{BorrowedParagraph, iter_paragraphs_borrowed};

use super::description::{Description, requirement, split_name};
use crate::{
    formats::limits,
    inventory::{PackageKind, Requirement},
};

/// Within a root file system.
pub const DATABASE: &str = "var/lib/dpkg/";

pub fn control(data: &[u8]) -> Option<Description> {
    let text = String::from_utf8_lossy(data);
    describe(&iter_paragraphs_borrowed(&text).next()?.ok()?)
}

/// The packages whose files are there, each with its architecture, up to any damage.
pub fn status(data: &[u8]) -> Option<Vec<(Description, String)>> {
    let text = String::from_utf8_lossy(data);
    let (mut installed, mut weight) = (Vec::new(), 0);
    for paragraph in iter_paragraphs_borrowed(&text).map_while(Result::ok) {
        let state = paragraph.get_single("Status").unwrap_or("not-installed");
        let is_gone = state.ends_with("not-installed") || state.ends_with("config-files");
        if !is_gone && let Some(description) = describe(&paragraph) {
            weight += description.weight();
            if weight > limits::METADATA_BYTES {
                return None;
            }
            let architecture = paragraph.get_single("Architecture").unwrap_or_default();
            installed.push((description, architecture.trim().to_owned()));
        }
    }
    Some(installed)
}

fn describe(paragraph: &BorrowedParagraph) -> Option<Description> {
    let relations = ["Pre-Depends", "Depends"]
        .map(|key| paragraph.get(key).unwrap_or_default().join(" "))
        .join(",");
    Description::new(
        PackageKind::Debian,
        paragraph.get_single("Package")?,
        paragraph.get_single("Version")?,
        relations.split(',').flat_map(alternatives),
    )
}

/// Reads `name:arch (>= version) | other`. No one of several alternatives is needed.
fn alternatives(relation: &str) -> impl Iterator<Item = Requirement> {
    let is_optional = relation.contains('|');
    relation.split('|').filter_map(move |alternative| {
        let (name, rest) = split_name(alternative);
        let specifier = rest.split(['(', ')']).nth(1).unwrap_or_default();
        requirement(name, specifier, is_optional)
    })
}
