//! From product names to architectures.

use crate::inventory::Vendor;

#[derive(Debug)]
pub struct Product {
    pub vendor: Vendor,
    pub arch: &'static str,
    pub names: &'static [&'static str],
}

impl Product {
    pub const ALL: &[Self] = asset!("products");
}
