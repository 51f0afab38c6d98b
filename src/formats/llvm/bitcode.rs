//! LLVM bitcode, which we recognise and do not read.

use crate::{
    formats::bytes::{Bytes, Result},
    inventory::{Kind, Target},
};

pub fn identify(bytes: Bytes) -> Option<Result<Target>> {
    let is_bitcode = bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b");
    is_bitcode.then(|| Ok(Target::new(Kind::Bitcode, None)))
}

/// The target triple comes after the types, and before any code.
const HEAD: u64 = 4 << 20;
const GPU_TRIPLES: [&[u8; 5]; 6] = [b"amdgc", b"amdgp", b"nvptx", b"spir6", b"spirv", b"spir-"];

/// Whether the target triple is a GPU's, as opposed to that of a host's LTO object. Older modules
/// spell it nowhere in plain text, so it is looked for as the bit stream has it, at any bit.
pub fn is_for_gpu(bytes: Bytes) -> bool {
    // Each of these characters takes two 6-bit chunks, of which the first has its top bit set.
    let chunks = |letter: &u8| u64::from(letter & 31 | 32) | u64::from(letter >> 5) << 6;
    let triples = GPU_TRIPLES.map(|start| {
        start
            .iter()
            .rfold(0, |bits, letter| bits << 12 | chunks(letter))
    });
    bytes.take(HEAD).data.array_windows().any(|window| {
        let bits = u128::from_le_bytes(*window);
        (0..8).any(|shift| triples.contains(&((bits >> shift) as u64 & u64::MAX >> 4)))
    })
}
