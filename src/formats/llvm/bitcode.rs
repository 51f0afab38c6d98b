//! LLVM bitcode, which we recognise and do not read.

use memchr::memmem;

use crate::{
    formats::bytes::{Bytes, Result},
    inventory::{Kind, Target},
};

pub fn is_bitcode(bytes: Bytes) -> bool {
    bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b")
}

/// The string table spells out the target triple, which tells a host's LTO object from GPU code.
pub fn identify(bytes: Bytes) -> Option<Result<Target>> {
    let mentions =
        |triples: &[&str]| triples.iter().any(|triple| memmem::find(bytes.data, triple.as_bytes()).is_some());
    let is_for_host =
        || !mentions(&["amdgcn", "amdgpu", "nvptx", "spir"]) && mentions(&["x86_64-", "aarch64-", "arm64-"]);
    (is_bitcode(bytes) && !is_for_host()).then(|| Ok(Target::new(Kind::Bitcode, None)))
}
