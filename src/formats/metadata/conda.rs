//! conda's `info/index.json`, and the entries of `conda-meta`, which add a list of files to it.

use std::borrow::Cow;

use serde::Deserialize;

use super::description::{Description, FileList, requirement, split_name};
use crate::inventory::PackageKind;

/// Within a prefix.
pub const DATABASE: &str = "conda-meta/";

#[derive(Deserialize)]
struct Record<'a> {
    name: String,
    version: String,
    #[serde(default, borrow)]
    depends: Vec<Text<'a>>,
    #[serde(default, borrow)]
    files: Vec<Text<'a>>,
}

/// serde borrows only a `Cow` that is a field of its own.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

pub fn read(data: &[u8]) -> Option<(Description, FileList)> {
    let record: Record = serde_json::from_slice(data).ok()?;
    let requires = record.depends.iter().filter_map(|Text(spec)| {
        let without_channel = spec.split_once("::").map_or(&**spec, |(_, rest)| rest);
        let (name, specifier) = split_name(without_channel);
        requirement(name, specifier, false)
    });
    let mut files = FileList::default();
    for Text(path) in &record.files {
        files.push(path);
    }
    let description =
        Description::new(PackageKind::Conda, &record.name, &record.version, requires)?;
    Some((description, files))
}
