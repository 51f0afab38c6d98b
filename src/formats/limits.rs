//! Bounds on what a file may make us do. Each is well above the largest real package known.

use bytesize::ByteSize;

use super::bytes::{Bytes, Result};

/// Packages and compressed streams within each other.
pub const NESTING: usize = 16;
/// Images in one file, kernels in one image, and members in one package.
pub const COUNT: usize = 1_000_000;
/// Problems reported for one file; then the reading of it stops.
pub const PROBLEMS: usize = 1000;
/// One image or compressed bundle, which is unpacked in memory.
pub const STREAM_BYTES: u64 = 8 << 30;
/// All package members that are kept unpacked in the cache folder at one time.
pub const SPOOL_BYTES: u64 = 128 << 30;
/// What all the inputs of a run may unpack to beyond their own shares.
pub const SPARE_BYTES: u64 = 8 << 30;
/// The window or dictionary of a decoder: what `xz -9` and `zstd --long=30` need, with room to spare.
pub const WINDOW_BYTES: u32 = 1 << 30;
/// The headers of one tar member, with its long name and attributes.
pub const TAR_HEADER_BYTES: u64 = 1 << 20;
/// Layers in one container image. Docker itself allows 127.
pub const LAYERS: usize = 4096;
/// One file of a package's metadata. A larger one is passed over.
pub const METADATA_BYTES: usize = 32 << 20;
/// A package's name or version, or a requirement's name or specifier. A longer one is cut.
pub const NAME_BYTES: usize = 256;
/// Requirements of one package. The rest are dropped.
pub const REQUIREMENTS: usize = 10_000;
/// The line of one Python requirement. A longer one is dropped.
pub const REQUIREMENT_BYTES: usize = 1024;
/// Conditions in the marker of a Python requirement. One with more is dropped.
pub const MARKER_CONDITIONS: usize = 12;
/// Tags of one wheel. The rest are dropped, as is a tag that is longer than a name may be.
pub const WHEEL_TAGS: usize = 64;
/// What is hashed, all together, to tell which of two packages overwrote the other.
pub const CONTESTED_BYTES: u64 = 4 << 30;
/// The path of a file that can belong to a package.
pub const PATH_BYTES: usize = 4096;
/// The folders above a file that are searched for a whiteout or for a package that holds it.
pub const FOLDER_DEPTH: usize = 128;
/// Symbol versions that one file defines, or asks for. Their numbers have 15 bits.
pub const SYMBOL_VERSIONS: usize = 1 << 15;
/// Symbols that are imported from one DLL, which can export no more.
pub const DLL_IMPORTS: usize = 1 << 16;
/// Up to this much GPU code is read whole on opening, since that costs next to nothing.
pub const SMALL_INPUT_BYTES: u64 = 1 << 20;
/// Beyond a fixed allowance, data may unpack to this many times its stored size.
const RATIO: u64 = 200;

/// How much the images of a file may unpack to, all together.
pub(crate) fn image_allowance(file_size: u64) -> u64 {
    file_size.saturating_mul(RATIO).max(1 << 30)
}

/// How much an input may unpack to, with everything nested in it, whatever the others do.
pub(crate) fn own_share(input_size: u64) -> u64 {
    input_size.saturating_mul(RATIO)
}

/// How much a run may remember of its inputs: names, images and problems.
pub(crate) fn listing_allowance(total_size: u64) -> u64 {
    (total_size / 8).max(1 << 30)
}

/// A limit that a file has passed. Limits on sizes are in bytes.
#[derive(Debug, thiserror::Error)]
pub(super) enum Excess {
    #[error("{what} would unpack to {}", more_than(*limit))]
    Size { what: &'static str, limit: u64 },
    #[error("a part of {size} bytes would unpack to {}", more_than(*limit))]
    PartSize { size: u64, limit: u64 },
    #[error("listing the input takes {}; the rest was not read", more_than(*limit))]
    Memory { limit: u64 },
    #[error("nested deeper than the limit of {NESTING} levels")]
    Depth,
    #[error("more than the limit of {COUNT} {what}")]
    Count { what: &'static str },
}

fn more_than(limit: u64) -> String {
    format!("more than the limit of {}", ByteSize(limit).display().iec())
}

/// Fails if there is no room for one more after `count`.
pub(super) fn check_count(count: usize, what: &'static str, at: Bytes) -> Result<()> {
    if count < COUNT {
        Ok(())
    } else {
        Err(at.problem(Excess::Count { what }.to_string()))
    }
}
