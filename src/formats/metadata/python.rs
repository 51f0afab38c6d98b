//! The files of a `dist-info` or an `egg-info` folder.

use itertools::Itertools;

use super::description::{Description, FileList, requirement, split_name};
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
    Description::new(
        PackageKind::Python,
        &normalised(&values("Name").next()?),
        &values("Version").next()?,
        values("Requires-Dist").filter_map(|line| parse_requirement(&line, false)),
    )
}

/// Reads `RECORD`, whose rows are a path, a hash and a size.
pub fn record(data: &[u8]) -> Option<FileList> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(data);
    let (mut list, mut row) = (FileList::default(), csv::ByteRecord::new());
    while reader.read_byte_record(&mut row).ok()? {
        let path = row.get(0).filter(|_| row.len() == 3)?;
        list.push(&String::from_utf8_lossy(path));
    }
    Some(list)
}

/// Reads `requires.txt`, whose sections are `[extra]`, `[extra:marker]` or `[:marker]`.
pub fn egg_requires(data: &[u8]) -> Vec<Requirement> {
    let (text, mut is_optional) = (String::from_utf8_lossy(data), false);
    let requires = text.lines().filter_map(|line| {
        if line.starts_with('[') {
            is_optional = !line.starts_with("[:");
        }
        parse_requirement(line, is_optional)
    });
    requires.take(limits::REQUIREMENTS).collect()
}

/// Takes `name[extras] (specifier) ; marker` apart. Versions are not parsed, since old packages
/// have specifiers that PEP 440 refuses, and still need what they name.
fn parse_requirement(line: &str, is_optional: bool) -> Option<Requirement> {
    let (name, rest) = split_name(line);
    let rest = match rest.trim_start().strip_prefix('[') {
        Some(extras) => extras.split_once(']')?.1.trim_start(),
        None => rest.trim_start(),
    };
    // A URL may hold a semicolon, so a space must come before its marker.
    let (specifier, marker) = match rest.starts_with('@') {
        true => ("", rest.split_once(" ;").unwrap_or_default().1),
        false => rest.split_once(';').unwrap_or((rest, "")),
    };
    let specifier = specifier.replace(|it: char| it.is_whitespace() || "()".contains(it), "");
    let mut unquoted = marker.split(['"', '\'']).step_by(2);
    let names_extra = unquoted.any(|part| part.contains("extra"));
    requirement(&normalised(name), &specifier, is_optional || names_extra)
}

/// As PEP 503 says.
fn normalised(name: &str) -> String {
    let words = name.trim().split(['-', '_', '.']);
    words.filter(|it| !it.is_empty()).join("-").to_lowercase()
}

#[cfg(test)]
mod tests {
    #[test]
    fn requirements_are_read_in_every_spelling() {
        for (line, name, specifier, is_optional) in [
            ("Typing_Extensions", "typing-extensions", "", false),
            ("torch (>=2.0, <3)", "torch", ">=2.0,<3", false),
            ("a.b[c,d] ==1 ; os_name == 'extra'", "a-b", "==1", false),
            ("a>=3.6.*;extra==\"x\"", "a", ">=3.6.*", true),
            ("a; (os_name=='nt') and 'x' == extra", "a", "", true),
            ("a @ file:///b;extra", "a", "", false),
            ("a @ file:///b ; extra == 'x'", "a", "", true),
        ] {
            let read = super::parse_requirement(line, false).unwrap();
            assert_eq!(
                (&*read.name, &*read.specifier, read.is_optional),
                (name, specifier, is_optional),
                "{line}"
            );
        }
    }
}
