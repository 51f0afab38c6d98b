//! What to say of a HIP runtime that comes with the input and has not been asked for.

use crate::{
    analysis::BundledRuntime,
    driver::{Api, Detection},
};

/// Names the runtime and tells why it matters. How to ask for it is for the front end to add.
pub fn bundled_runtime_line(runtime: &BundledRuntime, detection: &Detection) -> String {
    let path = match runtime {
        BundledRuntime::OnDisk(path) => path.display().to_string(),
        BundledRuntime::Packed(member) => member.clone(),
    };
    let line = if detection
        .devices
        .iter()
        .any(|device| device.api == Api::Hip)
    {
        format!("Trials use the installed HIP runtime, but the program would use its own, {path}")
    } else {
        format!("The input has its own HIP runtime, {path}")
    };
    match runtime {
        BundledRuntime::OnDisk(_) => line,
        BundledRuntime::Packed(_) => format!("{line}. To load with that, unpack the archive first"),
    }
}
