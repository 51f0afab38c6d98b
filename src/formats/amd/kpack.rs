//! The note by which a library says that its device code lives in kpack archives.

use crate::formats::bytes::Bytes;

/// The archives' paths, relative to the library. `@GFXARCH@` in one stands for a target.
pub fn archives(section: Bytes) -> Vec<String> {
    let Ok(reference) = super::message(section.data) else { return Vec::new() };
    let paths = reference["kpack_search_paths"].as_array().into_iter().flatten();
    paths.filter_map(rmpv::Value::as_str).map(str::to_owned).collect()
}
