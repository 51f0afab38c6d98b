//! Which of a driver's errors are about the code, and so which are about the machine.

/// An error with which a driver turns down the code or its launch.
#[derive(Debug)]
pub struct Refusal {
    /// `cuda`, `hip`, `level-zero` or `opencl`.
    pub api: &'static str,
    /// As that API returns it.
    pub code: i32,
    /// The constant in the vendor's header.
    pub name: &'static str,
}

impl Refusal {
    /// An error that is not among these says nothing of the code.
    pub const ALL: &[Self] = asset!("refusals");

    /// `None` for an error of the machine, and for one that we do not know.
    pub fn find(api: &str, code: i32) -> Option<&'static Self> {
        Self::ALL
            .iter()
            .find(|refusal| refusal.api == api && refusal.code == code)
    }
}
