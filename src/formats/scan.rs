//! Finds containers and images by their magic numbers.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::{
    bytes::{Bytes, Result},
    elf, host, image, intel,
    listing::Listing,
    llvm,
    nvidia::fatbin,
    storage,
};
use crate::inventory::{Compression, File, Placement, Source};

/// Reads what begins at the first byte, and returns its length. It fails only if it is not sure
/// that the magic number is more than chance; after that it reports damage and goes on.
type Reader = fn(Bytes, &mut Listing) -> Result<u64>;

const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";

const CONTAINERS: &[(&[u8], Reader)] = &[
    (fatbin::MAGIC, fatbin::read),
    (llvm::bundle::MAGIC, llvm::bundle::read),
    (llvm::compressed_bundle::MAGIC, llvm::compressed_bundle::read),
    (llvm::offload_binary::MAGIC, llvm::offload_binary::read),
];
const LOOSE_IMAGES: &[(&[u8], Reader)] = &[(elf::MAGIC, loose_elf), (ZSTD_MAGIC, loose_zstd_frame)];

static MAGICS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let magics = CONTAINERS.iter().chain(LOOSE_IMAGES).map(|(magic, _)| magic);
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(magics).expect("a few short patterns")
});

/// Lists a file that is not a package.
pub fn file(data: &[u8], source: Source) -> File {
    let (bytes, mut listing) = (Bytes::new(data), Listing::new(source));
    listing.file.format = match image::identify(bytes) {
        Some(Ok(target)) => {
            let kind = target.kind;
            listing.push_alone(listing.image(bytes, target), Placement::Bare);
            kind.title()
        }
        Some(Err(problem)) => {
            listing.report(problem);
            "damaged image"
        }
        None if intel::ocloc::is_archive(bytes) => {
            intel::ocloc::read(bytes, &mut listing);
            "ocloc archive"
        }
        None if container_reader(bytes).is_some() => {
            let len = listing.attempt(|listing| container(bytes, listing));
            search(bytes.skip(len.unwrap_or(1)), &mut listing);
            "bare container"
        }
        None => host::read(bytes, &mut listing),
    };
    listing.file
}

fn container_reader(bytes: Bytes) -> Option<Reader> {
    let known = CONTAINERS.iter().find(|(magic, _)| bytes.starts_with(magic)).map(|(_, read)| *read);
    known.or_else(|| fatbin::has_lost_its_magic(bytes).then_some(fatbin::read))
}

pub fn is_container(bytes: Bytes) -> bool {
    container_reader(bytes).is_some()
}

/// Reads the container that must begin here.
pub fn container(bytes: Bytes, listing: &mut Listing) -> Result<u64> {
    let found = bytes.take(8).data;
    let read = container_reader(bytes);
    read.ok_or_else(|| bytes.problem(format!("expected GPU code here, and found the bytes {found:02x?}")))?(
        bytes, listing,
    )
}

/// Reads a section that should hold nothing but containers and zeros.
pub fn containers(mut rest: Bytes, listing: &mut Listing) {
    while let Some(gap) = rest.data.iter().position(|&byte| byte != 0).filter(|_| !listing.is_full()) {
        // A fatbin whose magic number has been zeroed begins inside the gap.
        let aligned = rest.skip(gap as u64 & !7);
        rest = if fatbin::has_lost_its_magic(aligned) { aligned } else { rest.skip(gap as u64) };
        rest = match listing.attempt(|listing| container(rest, listing)) {
            Some(len) => rest.skip(len),
            None => MAGICS
                .find(rest.skip(1).data)
                .map_or_else(Bytes::default, |hit| rest.skip(1 + hit.start() as u64)),
        };
    }
}

/// Searches bytes that may hold anything.
pub fn search(mut rest: Bytes, listing: &mut Listing) {
    let mut after_container = true;
    while !listing.is_full() {
        let read = if after_container && fatbin::has_lost_its_magic(rest) {
            fatbin::read
        } else {
            let Some(hit) = MAGICS.find(rest.data) else { return };
            rest = rest.skip(hit.start() as u64);
            let Some((_, read)) = CONTAINERS.iter().chain(LOOSE_IMAGES).nth(hit.pattern().as_usize()) else {
                return;
            };
            *read
        };
        let len = read(rest, listing);
        after_container = len.is_ok();
        rest = rest.skip(len.unwrap_or(1));
    }
}

/// A cubin or code object among other data. Its length is wherever its last part ends.
fn loose_elf(bytes: Bytes, listing: &mut Listing) -> Result<u64> {
    let tables_end = elf::tables_end(&elf::header(bytes)?);
    let target =
        image::identify_loose(bytes.take(tables_end)).ok_or_else(|| bytes.problem("not GPU code"))?;
    bytes.slice(0, tables_end, "the image")?;
    let Ok(parsed) = elf::Elf::parse(bytes) else { return Ok(tables_end) };
    if parsed.section_of_type(goblin::elf::section_header::SHT_SYMTAB).is_none()
        && parsed.section(".note").is_none()
    {
        // A header that some compiler keeps as a template.
        return Ok(tables_end);
    }
    let stored = parsed
        .sections
        .iter()
        .filter(|section| !section.name.starts_with(b".nv.shared") && section.name != b".nv.global");
    let ends = stored.filter_map(|section| parsed.data(section).ok()).map(|data| data.end() - bytes.start);
    let len = ends.fold(tables_end, u64::max);
    listing.push_alone(listing.image(bytes.take(len), target), Placement::Loose);
    Ok(len)
}

fn loose_zstd_frame(bytes: Bytes, listing: &mut Listing) -> Result<u64> {
    let other = || bytes.problem("not GPU code");
    let size = storage::zstd_content_size(bytes.data).ok_or_else(other)?;
    let head = storage::decode_head(Compression::Zstd, bytes.data, 128 << 10);
    let target = image::identify_loose(Bytes::new(&head)).ok_or_else(other)?;
    let frame = bytes.take(storage::stream_len(Compression::Zstd, bytes.data, size).ok_or_else(other)?);
    listing.in_stream(frame, Compression::Zstd, size, |listing| {
        listing.push_alone(listing.image_at(0, size, target), Placement::Loose);
        Ok(())
    })?;
    Ok(frame.len())
}

pub fn is_zstd(bytes: Bytes) -> bool {
    bytes.starts_with(ZSTD_MAGIC)
}
