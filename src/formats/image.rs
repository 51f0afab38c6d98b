//! One image of any kind: what it is, and what is in it.

use goblin::elf::header::{EM_AMDGPU, EM_CUDA};

use super::{
    amd::code_object,
    bytes::{Bytes, Result},
    elf,
    intel::{binary, spirv},
    llvm::bitcode,
    nvidia::{cubin, ir, ptx},
};
use crate::inventory::{Image, ImageError, Kernel, Kind, Names, Payload, Target, Version};

/// What these bytes are, by content. `None` if they are not one GPU image.
pub fn identify(bytes: Bytes) -> Option<Result<Target>> {
    if bytes.starts_with(elf::MAGIC) {
        let header = elf::header(bytes).ok()?;
        return match header.e_machine {
            EM_CUDA => Some(Ok(cubin::target(bytes, &header))),
            EM_AMDGPU => Some(Ok(code_object::target(&header))),
            _ => binary::identify(bytes, &header),
        };
    }
    [
        spirv::identify,
        ir::identify,
        bitcode::identify,
        ptx::identify,
    ]
    .iter()
    .find_map(|identify| identify(bytes))
}

/// As opposed to bitcode for a host, and to all that is no image.
pub fn is_for_gpu(bytes: Bytes) -> bool {
    let target = identify(bytes).and_then(Result::ok);
    target.is_some_and(|target| target.kind != Kind::Bitcode || bitcode::is_for_gpu(bytes))
}

/// The image without the padding that a fatbin adds: the bytes that cuobjdump writes.
pub fn content<'a>(image: &Image, unpacked: &'a [u8]) -> &'a [u8] {
    let bytes = Bytes::new(unpacked);
    match (image.target.kind, image.entry_header) {
        (Kind::Ptx, Some(_)) => bytes.until_nul().data,
        (Kind::Cubin, Some(_)) => {
            let end = elf::header(bytes).map_or(0, |header| elf::tables_end(&header));
            if bytes.len().saturating_sub(end) < 8 {
                bytes.take(end).data
            } else {
                unpacked
            }
        }
        _ => unpacked,
    }
}

/// Reads kernels and whatever else only the whole image tells.
pub fn read_payload(
    image: &Image,
    content: &[u8],
    names: &Names,
) -> std::result::Result<Payload, ImageError> {
    let bytes = Bytes::new(content);
    let payload = match image.target.kind {
        Kind::Cubin => cubin::payload(bytes, names),
        Kind::Ptx => ptx::payload(bytes, names),
        Kind::Amdgpu => code_object::payload(bytes, names),
        Kind::Spirv => spirv::payload(bytes, names),
        Kind::Zebin => binary::zebin_payload(bytes, names),
        Kind::IntelGen => binary::patch_token_payload(bytes, names),
        Kind::NativeCpu if !image.build.kernels.is_empty() => {
            let kernels = image
                .build
                .kernels
                .iter()
                .map(|name| Kernel::named(names.get(name.as_bytes())));
            Ok(Payload {
                kernels: Some(kernels.collect()),
                ..Payload::default()
            })
        }
        _ => Ok(Payload::default()),
    };
    let mut payload = payload.map_err(|problem| ImageError::Damaged {
        kind: image.target.kind,
        problem,
    })?;
    if let Some(kernels) = &mut payload.kernels {
        kernels.sort_unstable_by(|a, b| a.name.mangled().cmp(b.name.mangled()));
        kernels.dedup_by_key(|kernel| kernel.name.identity());
        kernels.shrink_to_fit();
    }
    Ok(payload)
}

/// What PTX states in its first lines. The last of these bytes may be half of a line.
pub fn ptx_target(head: &[u8]) -> Option<Target> {
    let whole_lines = &head[..memchr::memrchr(b'\n', head)?];
    ptx::identify(Bytes::new(whole_lines))?.ok()
}

/// The toolkit that built a cubin, if its first bytes tell. For the newer ABI only the major
/// version is sure, which is all that a driver looks at.
pub fn toolkit_from_head(head: &[u8]) -> Option<Version> {
    cubin::toolkit_from_head(Bytes::new(head))
}
