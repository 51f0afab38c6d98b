//! The errors that a failed load shows, with their causes.

use crate::inventory::Vendor;

/// An error code of a vendor's driver or runtime.
#[derive(Debug, PartialEq, Eq)]
pub struct DriverError {
    /// Codes mean different things for each.
    pub vendor: Vendor,
    /// As the API returns it, such as 209.
    pub code: i32,
    /// The constant in the vendor's header, such as `CUDA_ERROR_STUB_LIBRARY`.
    pub name: &'static str,
    /// What a program prints for it, the usual sentence first.
    pub texts: &'static [&'static str],
    /// Why it usually happens, as a sentence without its full stop.
    pub cause: &'static str,
    /// What to do about it, in the same form.
    pub fix: &'static str,
}

impl DriverError {
    /// Those that bear on loading code; the vendors have many more.
    pub const ALL: &[Self] = asset!("errors");

    /// `None` for a code that is not among [`Self::ALL`].
    pub fn find(vendor: Vendor, code: i32) -> Option<&'static Self> {
        Self::ALL
            .iter()
            .find(|error| error.vendor == vendor && error.code == code)
    }
}
