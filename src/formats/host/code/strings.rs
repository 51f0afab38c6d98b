//! What a file's constant strings tell of the things that it loads by name.

use std::sync::LazyLock;

use itertools::Itertools;
use memchr::memmem;
use regex::bytes::Regex;

use crate::{catalog::VendorLibrary, formats::host::HostFile, inventory::HostCode};

/// Most names among strings are of libraries that a program does without. These two are not.
static TRUSTED_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"(?-u)^(lib(cublas|nvrtc)\.so\.[0-9.]{2,8}|(cublas|nvrtc)64_[0-9_]{2,8}\.dll)\x00";
    Regex::new(pattern).expect("a valid pattern")
});
const STARTS: [[&str; 2]; 2] = [["libcublas.so.", "cublas64_"], ["libnvrtc.so.", "nvrtc64_"]];

fn constants<'a>(host: &HostFile<'a>) -> &'a [u8] {
    let section = host.section(".rodata").or(host.section(".rdata"));
    section.map_or(&[], |section| section.data.data)
}

/// A file that names several versions of a library tries each, and so needs none in particular.
pub fn opened_libraries(host: &HostFile, code: &HostCode) -> Vec<String> {
    // The vendors' own libraries open these only for their rarer features.
    if code
        .soname
        .as_deref()
        .and_then(VendorLibrary::find)
        .is_some()
    {
        return Vec::new();
    }
    let constants = constants(host);
    let is_windows = host.section(".rdata").is_some();
    let only_version = |starts: [&str; 2]| {
        let places = memmem::find_iter(constants, starts[usize::from(is_windows)]);
        let names = places.filter_map(|at| TRUSTED_NAME.captures(&constants[at..])?.get(1));
        let name = names.map(|name| name.as_bytes()).all_equal_value().ok()?;
        String::from_utf8(name.to_vec()).ok()
    };
    let names = STARTS.into_iter().filter_map(only_version);
    names.filter(|name| !code.needs.contains(name)).collect()
}

/// NumPy 2's headers, and those of tools that know it, try `numpy._core` first.
pub fn need_numpy_1(host: &HostFile) -> bool {
    let has = |text: &str| memmem::find(constants(host), text.as_bytes()).is_some();
    has("numpy.core.") && has("_ARRAY_API") && !has("numpy._core")
}
