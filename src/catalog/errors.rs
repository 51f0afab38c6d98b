//! The errors that a failed load shows, with their causes.

use crate::inventory::Vendor;

#[derive(Debug, PartialEq, Eq)]
pub struct DriverError {
    pub vendor: Vendor,
    pub code: i32,
    pub name: &'static str,
    /// What a program prints for it, the usual sentence first.
    pub texts: &'static [&'static str],
    pub cause: &'static str,
    pub fix: &'static str,
}

impl DriverError {
    pub const ALL: &[Self] = asset!("errors");

    pub fn find(vendor: Vendor, code: i32) -> Option<&'static Self> {
        Self::ALL
            .iter()
            .find(|error| error.vendor == vendor && error.code == code)
    }
}
