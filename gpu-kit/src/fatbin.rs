//! Writes fatbins, including those that NVIDIA's tool refuses to write.

use fatscope::inventory::{Sm, Suffix, Version};

pub const PTX: u16 = 0x01;
pub const CUBIN: u16 = 0x02;
pub const RELOCATABLE_PTX: u16 = 0x40;

pub const LZ4: u64 = 1 << 13;
pub const ZSTD: u64 = 1 << 15;

pub const HEADER_SIZE: usize = 16;
const FIXED_ENTRY_SIZE: u32 = 64;
const FOR_64_BIT_LINUX: u64 = 0x11;

/// One image with its header.
#[derive(Clone)]
pub struct Entry {
    pub kind: u16,
    pub sm: Sm,
    /// The ISA of PTX, or 1 and the ELF ABI of a cubin.
    pub version: Version,
    /// Beyond those for the host and the suffix. [`LZ4`] and [`ZSTD`] have the payload packed.
    pub flags: u64,
    pub payload: Vec<u8>,
}

impl Entry {
    pub fn cubin(sm: Sm, payload: Vec<u8>) -> Self {
        const ABI_VERSION: usize = 8;
        Self {
            kind: CUBIN,
            sm,
            version: Version::new(1, payload[ABI_VERSION].into()),
            flags: 0,
            payload,
        }
    }

    /// PTX with empty kernels of these names.
    pub fn ptx(sm: Sm, isa: Version, kernels: &[&str]) -> Self {
        let kernels: String = kernels
            .iter()
            .map(|name| format!(".visible .entry {name}()\n{{\n\tret;\n}}\n"))
            .collect();
        Self {
            kind: PTX,
            sm,
            version: isa,
            flags: 0,
            payload: format!(".version {isa}\n.target {sm}\n.address_size 64\n{kernels}\0").into(),
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let packed = match self.flags & (LZ4 | ZSTD) {
            LZ4 => Some(lz4_flex::block::compress(&self.payload)),
            ZSTD => Some(crate::bundle::zstd(&self.payload)),
            _ => None,
        };
        let (packed_size, unpacked_size) = packed.as_ref().map_or((0, 0), |packed| {
            (packed.len() as u32, self.payload.len() as u64)
        });
        let mut stored = packed.unwrap_or_else(|| self.payload.clone());
        stored.resize(stored.len().next_multiple_of(8), 0);
        let suffix = match self.sm.suffix {
            Suffix::Plain => 0,
            Suffix::Exact => 1 << 20,
            Suffix::Family => 1 << 21,
        };
        // The driver reads the options of PTX without asking whether there are any, and crashes
        // on an entry that lacks them. These are empty, as nvcc writes them.
        let (options_at, options) = match self.kind {
            CUBIN => (0, Vec::new()),
            _ => (
                FIXED_ENTRY_SIZE,
                u128::from(FIXED_ENTRY_SIZE + 8).to_le_bytes().to_vec(),
            ),
        };
        let fields: [&[u8]; _] = [
            &self.kind.to_le_bytes(),
            &[1, 1],
            &(FIXED_ENTRY_SIZE + options.len() as u32).to_le_bytes(),
            &(stored.len() as u64).to_le_bytes(),
            &packed_size.to_le_bytes(),
            &options_at.to_le_bytes(),
            &self.version.minor.to_le_bytes(),
            &self.version.major.to_le_bytes(),
            &u32::from(self.sm.number).to_le_bytes(),
            &[0; 8],
            &(FOR_64_BIT_LINUX | suffix | self.flags).to_le_bytes(),
            &[0; 8],
            &unpacked_size.to_le_bytes(),
            &options,
            &stored,
        ];
        fields.concat()
    }
}

/// Takes the bytes of its entries.
pub fn fatbin(entries: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let body: Vec<u8> = entries.into_iter().flatten().collect();
    let size = (body.len() as u64).to_le_bytes();
    [b"\x50\xed\x55\xba\x01\x00\x10\x00", &size[..], &body].concat()
}
