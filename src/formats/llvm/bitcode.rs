//! LLVM bitcode, which we recognise and do not read.

use memchr::memmem;

use crate::{
    formats::bytes::{Bytes, Result},
    inventory::{Kind, Target},
};

pub fn identify(bytes: Bytes) -> Option<Result<Target>> {
    let is_bitcode = bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b");
    is_bitcode.then(|| Ok(Target::new(Kind::Bitcode, None)))
}

/// The string table spells out the target and its intrinsics, which tell GPU code from a host's
/// LTO object.
pub fn is_for_gpu(bytes: Bytes) -> bool {
    let signs = ["amdgcn", "amdgpu", "nvptx", "llvm.nvvm.", "spir64", "spirv", "spir-"];
    signs.iter().any(|sign| memmem::find(bytes.data, sign.as_bytes()).is_some())
}
