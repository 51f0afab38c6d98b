//! Why a text is not the name or number that was expected.

use super::Arch;

/// Each variant holds the text that was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    /// From [`Arch`], for a word that is no vendor's.
    #[error("{0:?} is not an architecture {examples}", examples = Arch::EXAMPLES)]
    Arch(String),
    /// From [`Sm`](super::Sm).
    #[error("{0:?} is not an NVIDIA architecture such as sm_89")]
    Sm(String),
    /// From [`Gfx`](super::Gfx), for a bad processor or a bad feature.
    #[error("{0:?} is not an AMD target such as gfx90a:xnack-")]
    Gfx(String),
    /// From [`Version`](super::Version).
    #[error("{0:?} is not a version number such as 12.8")]
    Version(String),
}
