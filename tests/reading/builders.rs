//! Writes the formats, for the cases that no sample has.

use std::io::{Cursor, Write};

use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

/// Joins byte strings and little-endian integers.
macro_rules! bytes {
    ($($part:expr),* $(,)?) => { [$($crate::builders::Part::encode(&$part)),*].concat() };
}
pub(crate) use bytes;

pub trait Part {
    fn encode(&self) -> Vec<u8>;
}

macro_rules! parts {
    ($($kind:ty => |$value:ident| $encoded:expr),*) => {
        $(impl Part for $kind {
            fn encode(&self) -> Vec<u8> {
                let $value = self;
                $encoded.to_vec()
            }
        })*
    };
}
parts!(
    u8 => |value| [*value], u16 => |value| value.to_le_bytes(), u32 => |value| value.to_le_bytes(),
    u64 => |value| value.to_le_bytes(), usize => |value| (*value as u64).to_le_bytes(),
    [u8] => |value| value, Vec<u8> => |value| value, str => |value| value.as_bytes()
);

impl<const N: usize> Part for [u8; N] {
    fn encode(&self) -> Vec<u8> {
        self.to_vec()
    }
}

impl<T: Part + ?Sized> Part for &T {
    fn encode(&self) -> Vec<u8> {
        T::encode(self)
    }
}

pub fn padded(data: &[u8], multiple: usize) -> Vec<u8> {
    bytes![
        data,
        vec![0; data.len().next_multiple_of(multiple) - data.len()]
    ]
}

pub fn patched(mut data: Vec<u8>, at: usize, value: impl Part) -> Vec<u8> {
    let value = value.encode();
    data[at..at + value.len()].copy_from_slice(&value);
    data
}

pub fn find(data: &[u8], needle: &[u8]) -> usize {
    memchr::memmem::find(data, needle).unwrap()
}

pub const X86_64: u16 = 62;
pub const CUDA: u16 = 190;
pub const INTEL_GT: u16 = 205;
pub const AMDGPU: u16 = 224;

pub const PROGBITS: u32 = 1;
pub const STRTAB: u32 = 3;
pub const DYNAMIC: u32 = 6;
pub const NOTE: u32 = 7;
/// Where the first section's bytes begin. Addresses equal file offsets.
pub const FIRST_SECTION: usize = 64;

/// A shared library with these sections. Any section that needs strings links to the first.
pub fn elf(machine: u16, sections: &[(&str, u32, &[u8])]) -> Vec<u8> {
    let names: String = sections
        .iter()
        .map(|(name, ..)| format!("\0{name}"))
        .collect();
    let names = bytes![names.as_str(), "\0.shstrtab\0"];
    let (mut body, mut table, mut name_at) = (Vec::new(), vec![0; 64], 1);
    for &(name, kind, data) in sections.iter().chain([&(".shstrtab", STRTAB, &names[..])]) {
        let at = FIRST_SECTION + body.len();
        table.extend(bytes![
            name_at,
            kind,
            2u64,
            at,
            at,
            data.len(),
            1u32,
            [0; 20]
        ]);
        body.extend(padded(data, 8));
        name_at += name.len() as u32 + 1;
    }
    let count = sections.len() as u16 + 2;
    let identity = bytes![b"\x7fELF\x02\x01\x01", [0; 9], 3u16, machine, 1u32];
    let places = bytes![[0; 16], FIRST_SECTION + body.len(), 0u32];
    bytes![
        identity,
        places,
        64u16,
        [0; 4],
        64u16,
        count,
        count - 1,
        body,
        table
    ]
}

pub fn note(owner: &str, kind: u32, body: &[u8]) -> Vec<u8> {
    bytes![
        owner.len() as u32 + 1,
        body.len() as u32,
        kind,
        padded(&bytes![owner, 0u8], 4),
        padded(body, 4)
    ]
}

pub fn message_pack(value: &serde_json::Value) -> Vec<u8> {
    use serde_json::Value;
    fn convert(value: &Value) -> rmpv::Value {
        match value {
            Value::Object(map) => rmpv::Value::Map(
                map.iter()
                    .map(|(key, value)| (key.as_str().into(), convert(value)))
                    .collect(),
            ),
            Value::Array(items) => items.iter().map(convert).collect(),
            Value::String(text) => text.as_str().into(),
            other => other.as_u64().unwrap().into(),
        }
    }
    let mut out = Vec::new();
    rmpv::encode::write_value(&mut out, &convert(value)).unwrap();
    out
}

/// A version 4 code object for gfx90a with one metadata note for each list of kernels.
pub fn code_object(notes: &[&[&str]]) -> Vec<u8> {
    let metadata = |names: &&[&str]| {
        let kernels: Vec<_> = names
            .iter()
            .map(|name| serde_json::json!({".name": name, ".vgpr_count": 7}))
            .collect();
        note(
            "AMDGPU",
            32,
            &message_pack(&serde_json::json!({"amdhsa.kernels": kernels})),
        )
    };
    let notes: Vec<u8> = notes.iter().flat_map(metadata).collect();
    patched(
        patched(elf(AMDGPU, &[(".note", NOTE, &notes)]), 7, [64, 2]),
        48,
        0x3fu32,
    )
}

pub fn ptx(sm: u32) -> Vec<u8> {
    format!(".version 7.0\n.target sm_{sm}\n.entry only() {{ ret; }}\n").into_bytes()
}

pub const PTX_ENTRY: u16 = 1;
pub const CUBIN_ENTRY: u16 = 2;

pub fn entry(kind: u16, sm: u32, payload: &[u8]) -> Vec<u8> {
    let payload = padded(payload, 8);
    bytes![
        kind,
        0x0101u16,
        64u32,
        payload.len(),
        [0; 8],
        0u16,
        7u16,
        sm,
        [0; 32],
        payload
    ]
}

/// An entry whose zstd frame is said to unpack to `size`.
pub fn zstd_entry(kind: u16, sm: u32, frame: &[u8], size: u64) -> Vec<u8> {
    patched(
        patched(
            patched(entry(kind, sm, frame), 0x10, frame.len() as u32),
            0x28,
            1u64 << 15,
        ),
        0x38,
        size,
    )
}

pub fn fatbin(entries: &[u8]) -> Vec<u8> {
    bytes![b"\x50\xed\x55\xba\x01\0\x10\0", entries.len(), entries]
}

pub fn ptx_fatbin(sm: u32) -> Vec<u8> {
    fatbin(&entry(PTX_ENTRY, sm, &ptx(sm)))
}

/// A host library with PTX for one architecture.
pub fn library(sm: u32) -> Vec<u8> {
    elf(X86_64, &[(".nv_fatbin", PROGBITS, &ptx_fatbin(sm))])
}

pub fn bundle(images: &[(&str, &[u8])]) -> Vec<u8> {
    let id = |target| format!("hipv4-amdgcn-amd-amdhsa--{target}");
    let mut at = 32
        + images
            .iter()
            .map(|(target, _)| 24 + id(target).len())
            .sum::<usize>();
    let (mut table, mut body) = (Vec::new(), Vec::new());
    for (target, image) in images {
        table.extend(bytes![
            at,
            image.len(),
            id(target).len(),
            id(target).as_str()
        ]);
        body.extend(*image);
        at += image.len();
    }
    bytes!["__CLANG_OFFLOAD_BUNDLE__", images.len(), table, body]
}

/// A version 2 offload binary of `count` entries that all hold the same bytes.
pub fn offload_binary(count: usize, image: &[u8]) -> Vec<u8> {
    let image_at = 32 + 40 * count;
    let record = bytes![1u16, 1u16, [0; 20], image_at, image.len()];
    bytes![
        b"\x10\xff\x10\xad",
        2u32,
        image_at + image.len(),
        32u64,
        count,
        record.repeat(count),
        image
    ]
}

pub type Files<'a> = &'a [(&'a str, &'a [u8])];

pub fn ar(members: Files) -> Vec<u8> {
    let member = |(name, data): &(&str, &[u8])| {
        let header = format!(
            "{name:16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n",
            0,
            0,
            0,
            644,
            data.len()
        );
        bytes![header.as_str(), padded(data, 2)]
    };
    bytes![
        "!<arch>\n",
        members.iter().flat_map(member).collect::<Vec<_>>()
    ]
}

pub fn tar_header(name: &str, kind: tar::EntryType, size: u64) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    // Set directly, since the crate refuses to write the names that hostile archives have.
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    header.as_bytes().to_vec()
}

/// One entry, with no end of the archive after it.
pub fn tar_link(name: &str, kind: tar::EntryType, target: &str) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.set_path(name).unwrap();
    header.set_link_name(target).unwrap();
    header.set_entry_type(kind);
    header.set_size(0);
    header.set_cksum();
    header.as_bytes().to_vec()
}

pub fn tar(members: Files) -> Vec<u8> {
    let member = |(name, data): &(&str, &[u8])| {
        let kind = if name.ends_with('/') {
            tar::EntryType::Directory
        } else {
            tar::EntryType::Regular
        };
        bytes![tar_header(name, kind, data.len() as u64), padded(data, 512)]
    };
    members.iter().flat_map(member).chain([0; 1024]).collect()
}

fn fill_zip<W: Write + std::io::Seek>(
    mut writer: ZipWriter<W>,
    method: CompressionMethod,
    members: Files,
) {
    for (name, data) in members {
        writer
            .start_file(
                *name,
                SimpleFileOptions::default().compression_method(method),
            )
            .unwrap();
        writer.write_all(data).unwrap();
    }
    writer.finish().unwrap();
}

pub fn zip(members: Files) -> Vec<u8> {
    let mut out = Vec::new();
    fill_zip(
        ZipWriter::new(Cursor::new(&mut out)),
        CompressionMethod::Deflated,
        members,
    );
    out
}

pub fn stored_zip(members: Files) -> Vec<u8> {
    let mut out = Vec::new();
    fill_zip(
        ZipWriter::new(Cursor::new(&mut out)),
        CompressionMethod::Stored,
        members,
    );
    out
}

/// As written to a pipe: each member's sizes come after its data.
pub fn streamed_zip(members: Files) -> Vec<u8> {
    let mut out = Vec::new();
    fill_zip(
        ZipWriter::new_stream(&mut out),
        CompressionMethod::Deflated,
        members,
    );
    out
}

pub fn gzip(data: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(data).unwrap();
    encoder.finish().unwrap()
}

pub fn bzip2(data: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(data).unwrap();
    encoder.finish().unwrap()
}

pub fn zstd(data: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(data, 1).unwrap()
}

/// A frame that unpacks to `head` and then `blocks` times 128 KiB of zeros, and states no size.
pub fn zstd_bomb(head: &[u8], blocks: usize) -> Vec<u8> {
    let block_header = |size: usize, flags: usize| (size << 3 | flags).to_le_bytes()[..3].to_vec();
    let zeros = bytes![block_header(128 << 10, 2), 0u8].repeat(blocks);
    bytes![
        b"\x28\xb5\x2f\xfd\0\x38",
        block_header(head.len(), 0),
        head,
        zeros,
        block_header(0, 1)
    ]
}

/// One block of one stored chunk, since the xz encoder is not among our dependencies.
pub fn xz(data: &[u8]) -> Vec<u8> {
    let crc = |data: &[u8]| {
        let mut crc = flate2::Crc::new();
        crc.update(data);
        crc.sum()
    };
    let checked = |data: &[u8]| bytes![data, crc(data)];
    let two_byte_number = |number: usize| {
        assert!((1 << 7..1 << 14).contains(&number));
        [number as u8 | 0x80, (number >> 7) as u8]
    };
    let block = bytes![
        checked(&[2, 0, 0x21, 1, 0, 0, 0, 0]),
        1u8,
        (data.len() as u16 - 1).to_be_bytes(),
        data,
        0u8
    ];
    let index = bytes![
        [0, 1],
        two_byte_number(block.len() + 4),
        two_byte_number(data.len()),
        [0; 2]
    ];
    let footer = bytes![index.len() as u32 / 4, [0, 1]];
    bytes![
        b"\xfd7zXZ\0",
        checked(&[0, 1]),
        padded(&block, 4),
        crc(data),
        checked(&index),
        crc(&footer),
        footer,
        "YZ"
    ]
}

pub fn deb(data_tar: &[u8]) -> Vec<u8> {
    ar(&[
        ("debian-binary", b"2.0\n"),
        ("control.tar.gz", &gzip(&tar(&[]))),
        ("data.tar.xz", &xz(data_tar)),
    ])
}
