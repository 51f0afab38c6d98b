//! MessagePack, in which AMD writes its metadata.

use rmpv::Value;

use crate::formats::bytes::{Bytes, Result};

/// Deep enough for any real metadata, and shallow enough for the stack.
const MAX_DEPTH: usize = 32;
/// One kernel's metadata, or any other value. Decoded, it can be forty times as large.
const MAX_VALUE_BYTES: u64 = 4 << 20;

/// The markers of a short, a 16-bit and a 32-bit length.
type Markers = (u8, u8, u8);
const MAP: Markers = (0x80, 0xde, 0xdf);
const ARRAY: Markers = (0x90, 0xdc, 0xdd);

/// Decodes the array under `key` in a map, one item at a time.
pub fn for_each_item(
    mut rest: Bytes,
    key: &str,
    mut visit: impl FnMut(Value) -> Result<()>,
) -> Result<()> {
    for _ in 0..length(&mut rest, MAP)? {
        if value(&mut rest)?.as_str() == Some(key) {
            return (0..length(&mut rest, ARRAY)?).try_for_each(|_| visit(value(&mut rest)?));
        }
        value(&mut rest)?;
    }
    Ok(())
}

fn length(rest: &mut Bytes, (short, medium, long): Markers) -> Result<u32> {
    let (length, size) = match rest.u8(0)? {
        marker if marker & 0xf0 == short => (u32::from(marker & 0x0f), 1),
        marker if marker == medium => (rest.u16(1)?.swap_bytes().into(), 3),
        marker if marker == long => (rest.u32(1)?.swap_bytes(), 5),
        _ => return Err(rest.problem("the metadata is damaged: a map or list is missing")),
    };
    *rest = rest.skip(size);
    Ok(length)
}

fn value(rest: &mut Bytes) -> Result<Value> {
    let window = rest.take(MAX_VALUE_BYTES);
    let mut unread = window.data;
    let value =
        rmpv::decode::read_value_with_max_depth(&mut unread, MAX_DEPTH).map_err(|error| {
            window.problem(format!(
                "the metadata is damaged, or has a value over the limit of 4 MiB: {error}"
            ))
        })?;
    *rest = rest.skip(window.len() - unread.len() as u64);
    Ok(value)
}
