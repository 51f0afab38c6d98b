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
    /// What can cause it.
    pub blame: Blame,
    /// Why it usually happens, as a sentence without its full stop.
    pub cause: &'static str,
    /// What to do about it, in the same form.
    pub fix: &'static str,
}

/// What can cause an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Blame {
    /// The code that was being loaded, or its mismatch with the driver.
    Code,
    /// A launch gives it after a load has failed unnoticed.
    EarlierLoad,
    /// The machine, on which no program can then use the GPU.
    Machine,
    /// The driver lacks its compiler, which only PTX needs.
    JitCompiler,
    /// The state of one process at one moment. It tells nothing of the code or of the next run.
    Process,
}

impl DriverError {
    /// Those that bear on loading code; the vendors have many more.
    pub const ALL: &[Self] = asset!("errors");

    /// By the constant in the vendor's header.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|error| error.name == name)
    }

    /// `None` for a code that is not among [`Self::ALL`].
    pub fn find(vendor: Vendor, code: i32) -> Option<&'static Self> {
        Self::ALL
            .iter()
            .find(|error| error.vendor == vendor && error.code == code)
    }
}
