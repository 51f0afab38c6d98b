//! Two-part version numbers: CUDA, PTX ISA, ROCm, SPIR-V.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ParseError;

/// A major and a minor version, written as `12.8`. Compared as numbers, so 7.13 comes after 7.2.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(into = "String", try_from = "String")]
pub struct Version {
    /// The 12 of 12.8.
    pub major: u16,
    /// The 8 of 12.8, and 0 where only a major version was given.
    pub minor: u16,
}

impl Version {
    /// `new(12, 8)` is 12.8.
    pub const fn new(major: u16, minor: u16) -> Self {
        Self { major, minor }
    }
}

impl FromStr for Version {
    type Err = ParseError;

    /// Reads `12`, `12.8` or `12.8.1`; a patch number is dropped.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut parts = text.trim().split('.').map(str::parse);
        match (parts.next(), parts.next().unwrap_or(Ok(0))) {
            (Some(Ok(major)), Ok(minor)) => Ok(Self { major, minor }),
            _ => Err(ParseError::Version(text.to_owned())),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

string_conversions!(Version);
