//! The owned model of what was found. It knows no byte layout.

/// Lets serde store a type as the text of its `Display` and `FromStr`.
macro_rules! string_conversions {
    ($name:ty) => {
        impl From<$name> for String {
            fn from(value: $name) -> String {
                value.to_string()
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }
    };
}

mod arch;
mod feature;
mod version;

pub use arch::{Arch, Gfx, Sm, Suffix, Vendor};
pub use feature::Feature;
pub use version::Version;
