//! Writes the offload bundles that HIP loads.

use md5::{Digest, Md5};

/// clang aligns each of HIP's images to a page.
const ALIGNMENT: usize = 4096;

/// Takes each image with its ID, such as `hipv4-amdgcn-amd-amdhsa--gfx90a`.
pub fn bundle(entries: &[(String, Vec<u8>)]) -> Vec<u8> {
    let count = (entries.len() as u64).to_le_bytes();
    let mut table = [b"__CLANG_OFFLOAD_BUNDLE__", &count[..]].concat();
    let mut images = Vec::new();
    for (id, image) in entries {
        images.resize(images.len().next_multiple_of(ALIGNMENT), 0);
        let fields = [ALIGNMENT + images.len(), image.len(), id.len()];
        table.extend(
            fields
                .iter()
                .flat_map(|&field| (field as u64).to_le_bytes()),
        );
        table.extend(id.bytes());
        images.extend(image);
    }
    table.resize(ALIGNMENT, 0);
    [table, images].concat()
}

/// Packs a bundle with zstd, in version 1, 2 or 3 of the compressed format.
pub(crate) fn compressed(bundle: &[u8], version: u16) -> Vec<u8> {
    const ZSTD: u16 = 1;
    let (packed, size) = (zstd(bundle), bundle.len());
    let sizes = match version {
        1 => (size as u32).to_le_bytes().to_vec(),
        2 => [24 + packed.len(), size]
            .map(|n| (n as u32).to_le_bytes())
            .concat(),
        _ => [32 + packed.len(), size]
            .map(|n| (n as u64).to_le_bytes())
            .concat(),
    };
    let fields: [&[u8]; _] = [
        b"CCOB",
        &version.to_le_bytes(),
        &ZSTD.to_le_bytes(),
        &sizes,
        &Md5::digest(bundle)[..8],
        &packed,
    ];
    fields.concat()
}

pub(crate) fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, 1).expect("any bytes can be packed")
}
