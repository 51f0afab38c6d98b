//! One line of `Requires-Dist` or `requires.txt`, as PEP 508 says.

use std::{convert::Infallible, fmt, path::Path};

use itertools::Itertools;
use pep508_rs::{Pep508Url, VersionOrUrl};

use super::{description::requirement, python_marker};
use crate::{formats::limits, inventory::Requirement};

/// What pep508_rs keeps for a node of a marker's diagram, with what led to it.
const NODE_BYTES: usize = 2048;

/// Reads the lines of one file.
#[derive(Default)]
pub struct RequirementReader {
    /// Roughly the most memory that their markers take, which pep508_rs never frees.
    pub marker_weight: usize,
}

impl RequirementReader {
    /// `None` if it is not valid, or past a limit.
    pub fn read(&mut self, line: &str) -> Option<Requirement> {
        if !is_within_limits(line) || has_unfinished_name(line) || has_reversed_tilde(line) {
            return None;
        }
        let conditions = condition_count(line);
        let weight = self.marker_weight + ((conditions * NODE_BYTES) << (conditions / 3));
        if weight > limits::METADATA_BYTES {
            return None;
        }
        self.marker_weight = weight;
        parse(line)
    }
}

fn parse(line: &str) -> Option<Requirement> {
    let parsed: pep508_rs::Requirement<UnreadUrl> = line.trim().parse().ok()?;
    let specifier = match &parsed.version_or_url {
        Some(VersionOrUrl::VersionSpecifier(specifiers)) => specifiers.iter().join(","),
        Some(VersionOrUrl::Url(_)) | None => String::new(),
    };
    let is_optional = python_marker::names_extra(&parsed.marker);
    Some(Requirement {
        excluded_platforms: python_marker::excluded_platforms(&parsed.marker),
        ..requirement(parsed.name.as_ref(), &specifier, is_optional)?
    })
}

/// pep508_rs recurses at each parenthesis, builds a diagram that can double with each condition,
/// and adds one to the numbers of versions unchecked.
fn is_within_limits(line: &str) -> bool {
    let mut numbers = line.split(|it: char| !it.is_ascii_digit());
    line.len() <= limits::REQUIREMENT_BYTES
        && line.is_ascii()
        && line.matches('(').count() <= 2 * limits::MARKER_CONDITIONS
        && condition_count(line) <= limits::MARKER_CONDITIONS
        && numbers.all(|number| number.parse() != Ok(u64::MAX))
}

/// Each that means anything has a quoted value.
fn condition_count(line: &str) -> usize {
    line.matches(['"', '\'']).count() / 2
}

/// pep508_rs panics on a name or an extra that ends in punctuation.
fn has_unfinished_name(line: &str) -> bool {
    let end = line.find(['<', '>', '=', '!', '~', '(', ';', '@']);
    line[..end.unwrap_or(line.len())]
        .split(|it: char| !it.is_ascii_alphanumeric() && !"-_.".contains(it))
        .any(|name| name.ends_with(['-', '_', '.']))
}

/// pep508_rs panics on `'text' ~= os_name`, which means nothing.
fn has_reversed_tilde(line: &str) -> bool {
    let marker = line.split_once(';').unwrap_or_default().1;
    let mut operands = marker.split("~=").skip(1);
    operands.any(|operand| !operand.trim_start().starts_with(['"', '\'']))
}

/// The crate's own type would expand our environment variables in the URL.
#[derive(Debug)]
struct UnreadUrl;

impl Pep508Url for UnreadUrl {
    type Err = Infallible;

    fn parse_url(_: &str, _: Option<&Path>) -> Result<Self, Infallible> {
        Ok(Self)
    }
}

impl fmt::Display for UnreadUrl {
    fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result {
        Ok(())
    }
}
