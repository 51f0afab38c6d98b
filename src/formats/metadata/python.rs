//! The files of a `dist-info` or an `egg-info` folder.

use itertools::Itertools;

use super::{description::Description, python_requirement::RequirementReader};
use crate::{
    formats::limits,
    inventory::{PackageKind, Requirement},
};

/// Reads `METADATA` or `PKG-INFO`.
pub fn metadata(data: &[u8]) -> Option<Description> {
    let (headers, _) = mailparse::parse_headers(data).ok()?;
    // The decoded values would have mail's encoded words expanded.
    let values = |key: &'static str| {
        let matching = headers.iter();
        matching
            .filter(move |header| header.get_key_raw().eq_ignore_ascii_case(key.as_bytes()))
            .map(|header| String::from_utf8_lossy(header.get_value_raw()))
    };
    let mut reader = RequirementReader::default();
    let description = Description::new(
        PackageKind::Python,
        &normalised(&values("Name").next()?),
        &values("Version").next()?,
        values("Requires-Dist")
            .take(limits::REQUIREMENTS)
            .filter_map(|line| reader.read(&line)),
    )?;
    Some(Description {
        marker_weight: reader.marker_weight,
        ..description
    })
}

/// Reads `WHEEL`.
pub fn wheel_tags(data: &[u8]) -> Option<Vec<String>> {
    let (headers, _) = mailparse::parse_headers(data).ok()?;
    let tags = (headers.iter())
        .filter(|header| header.get_key_raw().eq_ignore_ascii_case(b"Tag"))
        .map(|header| header.get_value_raw().trim_ascii())
        .filter(|tag| (1..=limits::NAME_BYTES).contains(&tag.len()))
        .map(|tag| String::from_utf8_lossy(tag).into_owned());
    Some(tags.take(limits::WHEEL_TAGS).collect())
}

/// Reads `requires.txt`, whose sections are `[extra]`, `[extra:marker]` or `[:marker]`.
/// Also gives the weight of their markers.
pub fn egg_requires(data: &[u8]) -> (Vec<Requirement>, usize) {
    let mut reader = RequirementReader::default();
    let text = String::from_utf8_lossy(data);
    let (mut is_optional, mut excluded_platforms) = (false, Vec::new());
    let lines = text.lines().map(str::trim).filter(|it| !it.is_empty());
    let requires = lines.take(limits::REQUIREMENTS).filter_map(|line| {
        let Some(section) = line.strip_prefix('[') else {
            let mut requirement = reader.read(line)?;
            requirement.is_optional |= is_optional;
            requirement.excluded_platforms.extend(&excluded_platforms);
            return Some(requirement);
        };
        is_optional = !section.starts_with(':');
        excluded_platforms = (section.trim_end_matches(']').split_once(':'))
            .and_then(|(_, marker)| reader.read(&format!("any; {marker}")))
            .map_or_else(Vec::new, |it| it.excluded_platforms);
        None
    });
    (requires.collect(), reader.marker_weight)
}

/// As PEP 503 says.
fn normalised(name: &str) -> String {
    let words = name.trim().split(['-', '_', '.']);
    words.filter(|it| !it.is_empty()).join("-").to_lowercase()
}
