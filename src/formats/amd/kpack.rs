//! The note by which a library says that its device code lives in kpack archives.

use crate::formats::bytes::Bytes;

/// The archives' paths, relative to the library. `@GFXARCH@` in one stands for a target.
pub fn archives(section: Bytes) -> Vec<String> {
    let mut paths = Vec::new();
    // Even a damaged reference tells that the code is elsewhere.
    let _ = super::message::for_each_item(section.take(64 << 10), "kpack_search_paths", |path| {
        paths.extend(path.as_str().map(str::to_owned));
        Ok(())
    });
    paths
}
