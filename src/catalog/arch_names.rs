//! Reads any vendor's architecture from text. Intel's names follow no pattern, so that takes the tables.

use std::str::FromStr;

use super::IntelArch;
use crate::inventory::{Arch, Gfx, ParseError};

impl FromStr for Arch {
    type Err = ParseError;

    /// In any letter case. An Intel name must be in the catalog, or be an IP version such as `12.55.8`.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let word = text.trim().to_ascii_lowercase();
        if word.starts_with("gfx") || word == Gfx::SPIRV {
            word.parse().map(Self::Amd)
        } else if matches!(word.as_str(), "cpu" | "x86_64") {
            Ok(Self::Cpu)
        } else if let Ok(sm) = word.parse() {
            Ok(Self::Nvidia(sm))
        } else if is_in_intel_catalog(&word) || is_ip_version(&word) {
            Ok(Self::Intel(word))
        } else {
            Err(ParseError::Arch(text.to_owned()))
        }
    }
}

impl Arch {
    /// Also takes a plain word for an Intel name that is newer than the catalog. Only for text that a
    /// compiler wrote, or that is known to be about an Intel GPU: a misspelling is a plain word too.
    pub(crate) fn parse_or_intel(text: &str) -> Result<Self, ParseError> {
        let word = text.trim().to_ascii_lowercase();
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-.".contains(&byte);
        match text.parse() {
            Err(ParseError::Arch(_)) if !word.is_empty() && word.bytes().all(is_plain) => {
                Ok(Self::Intel(word))
            }
            result => result,
        }
    }
}

/// As a device, a family or a core.
fn is_in_intel_catalog(word: &str) -> bool {
    let is_group = |arch: &IntelArch| arch.family == word || arch.core == word;
    IntelArch::find(word).is_some() || IntelArch::ALL.iter().any(is_group)
}

/// Drivers and `sycl-ls` give a device that we do not know by these three numbers.
fn is_ip_version(word: &str) -> bool {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    word.split('.').count() == 3 && word.split('.').all(is_number)
}
