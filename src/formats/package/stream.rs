//! A file compressed whole: a tar archive, or anything else.

use std::io::{self, BufReader, Read};

use super::{Contents, Metered, Unpacker, tar};
use crate::inventory::Source;

type Decoder = for<'a> fn(Box<dyn io::BufRead + 'a>) -> io::Result<Box<dyn Read + 'a>>;

/// The window that `xz -9` and `zstd --long=30` need, with room to spare.
const MAX_WINDOW_LOG: u32 = 30;

const CODECS: [(&[u8], Decoder); 4] = [
    (b"\x1f\x8b\x08", |packed| Ok(Box::new(flate2::bufread::MultiGzDecoder::new(packed)))),
    (b"BZh", |packed| Ok(Box::new(bzip2::bufread::MultiBzDecoder::new(packed)))),
    (b"\xfd7zXZ\0", |packed| {
        Ok(Box::new(lzma_rust2::XzReader::new_mem_limit(packed, true, 1 << (MAX_WINDOW_LOG - 10))))
    }),
    (b"\x28\xb5\x2f\xfd", |packed| {
        let mut decoder = zstd::Decoder::with_buffer(packed)?;
        decoder.window_log_max(MAX_WINDOW_LOG)?;
        Ok(Box::new(decoder))
    }),
];

fn decoder_for(data: &[u8]) -> Option<Decoder> {
    // Text can begin with `BZh` too; the block's own magic number settles it.
    let is_text = data.starts_with(b"BZh") && data.get(4..10) != Some(b"1AY&SY");
    CODECS.iter().find(|(magic, _)| data.starts_with(magic) && !is_text).map(|(_, decoder)| *decoder)
}

pub fn is_compressed(data: &[u8]) -> bool {
    decoder_for(data).is_some()
}

pub fn read(unpacker: &Unpacker, data: &[u8], _: &Source, depth: usize) -> Contents {
    let packed = Metered(data, |len: usize| {
        unpacker.advance(len as u64);
        Ok(())
    });
    let decoder =
        match decoder_for(data).map(|open| open(Box::new(BufReader::with_capacity(64 << 10, packed)))) {
            Some(Ok(decoder)) => decoder,
            Some(Err(error)) => return Contents::unreadable(error),
            None => return Contents::default(),
        };
    let mut unpacked = unpacker.meter(decoder, 0.0);
    let mut head = Vec::new();
    if let Err(error) = unpacked.by_ref().take(512).read_to_end(&mut head) {
        return Contents::unreadable(format!("the compressed data is damaged: {error}"));
    }
    let mut whole = head.as_slice().chain(unpacked);
    if tar::is_tar(&head) {
        tar::read_stream(unpacker, &mut whole, depth)
    } else {
        unpacker.read_stream(&mut whole, 0, depth)
    }
}
