//! Optional device features that an image can require.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Something that an image may need and a device may lack.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    /// Half-precision arithmetic.
    Fp16,
    /// Double-precision arithmetic.
    Fp64,
    /// Atomic operations on 64-bit values.
    Atomic64,
    /// Inline assembly, which only Intel's GPU compiler takes.
    IntelInlineAsm,
    /// Intel's explicit SIMD extension.
    IntelEsimd,
    /// A Vulkan or OpenGL driver: the module is a shader, not a compute kernel.
    Graphics,
    /// Sub-groups of exactly this many work-items.
    SubGroupSize(u32),
    /// A SYCL aspect that we know by number only.
    Aspect(u32),
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Fp16 => f.write_str("fp16"),
            Self::Fp64 => f.write_str("fp64"),
            Self::Atomic64 => f.write_str("64-bit atomics"),
            Self::IntelInlineAsm => f.write_str("Intel GPU inline assembly"),
            Self::IntelEsimd => f.write_str("Intel ESIMD"),
            Self::Graphics => f.write_str("a graphics API (it is a shader)"),
            Self::SubGroupSize(size) => write!(f, "sub-group size {size}"),
            Self::Aspect(number) => write!(f, "SYCL aspect {number}"),
        }
    }
}
