//! Fixtures, and writers for containers around them.

#![allow(dead_code, clippy::unwrap_used)]

pub mod generated;

use std::{
    fs,
    path::{Path, PathBuf},
};

use fatscope::inventory::{Sm, Suffix, Version};

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures")
        .join(path)
}

/// One entry of a fatbin.
#[derive(Clone)]
pub struct Entry {
    kind: u16,
    sm: Sm,
    version: Version,
    zstd: bool,
    payload: Vec<u8>,
}

/// Without the payload, so that a failing property can be read.
impl std::fmt::Debug for Entry {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let kind = if self.kind == 1 { "ptx" } else { "cubin" };
        write!(
            f,
            "{kind} {} {}{}",
            self.sm,
            self.version,
            if self.zstd { " zstd" } else { "" }
        )
    }
}

impl Entry {
    /// A real cubin with two kernels, relabelled for this target and toolkit.
    pub fn cubin(arch: &str, toolkit: &str) -> Self {
        let (sm, toolkit): (Sm, Version) = (arch.parse().unwrap(), toolkit.parse().unwrap());
        let (name, abi) = match toolkit.major {
            13.. => ("cu135_sm75.cubin", 8),
            _ if sm.number >= 100 => ("cu129_sm120_from_compute80.cubin", 8),
            _ => ("cu118_sm52.cubin", 7),
        };
        let mut payload = fs::read(fixture("nvidia").join(name)).unwrap();
        if abi == 7 {
            payload[20..24]
                .copy_from_slice(&u32::from(toolkit.major * 10 + toolkit.minor).to_le_bytes());
            payload[48] = sm.number as u8;
        } else {
            let release = payload
                .windows(8)
                .position(|window| window == b"release ")
                .unwrap()
                + 8;
            payload[release..release + 4].copy_from_slice(toolkit.to_string().as_bytes());
            payload[49] = sm.number as u8;
        }
        Self {
            kind: 2,
            sm,
            version: Version::new(1, abi),
            zstd: false,
            payload,
        }
    }

    /// PTX with empty kernels of these names.
    pub fn ptx(arch: &str, isa: &str, kernels: &[&str]) -> Self {
        let sm: Sm = arch.parse().unwrap();
        let kernels: String = kernels
            .iter()
            .map(|name| format!(".visible .entry {name}()\n{{\n\tret;\n}}\n"))
            .collect();
        let payload =
            format!(".version {isa}\n.target {sm}\n.address_size 64\n{kernels}\0").into_bytes();
        Self {
            kind: 1,
            sm,
            version: isa.parse().unwrap(),
            zstd: false,
            payload,
        }
    }

    /// A real link stub, which has no kernels.
    pub fn stub(arch: &str) -> Self {
        let program = fs::read(fixture("nvidia/cu135_app_stripped")).unwrap();
        let entry = program
            .windows(4)
            .position(|window| window == b"\x50\xed\x55\xba")
            .unwrap()
            + 16;
        let field =
            |at: usize| u32::from_le_bytes(program[entry + at..][..4].try_into().unwrap()) as usize;
        Self {
            payload: program[entry + field(4)..][..field(8)].to_vec(),
            ..Self::cubin(arch, "13.5")
        }
    }

    pub fn with_zstd(self, zstd: bool) -> Self {
        Self { zstd, ..self }
    }

    /// Gives the kernels other names of the same length.
    pub fn renaming(mut self, from: &str, to: &str) -> Self {
        while let Some(at) = self
            .payload
            .windows(from.len())
            .position(|window| window == from.as_bytes())
        {
            self.payload[at..at + from.len()].copy_from_slice(to.as_bytes());
        }
        self
    }

    fn bytes(&self) -> Vec<u8> {
        let mut stored = if self.zstd {
            zstd::bulk::compress(&self.payload, 1).unwrap()
        } else {
            self.payload.clone()
        };
        let (packed, unpacked) = if self.zstd {
            (stored.len() as u32, self.payload.len() as u64)
        } else {
            (0, 0)
        };
        stored.resize(stored.len().next_multiple_of(8), 0);
        let suffix: u64 = match self.sm.suffix {
            Suffix::Plain => 0,
            Suffix::Exact => 1 << 20,
            Suffix::Family => 1 << 21,
        };
        let flags = 0x11 | suffix | u64::from(self.zstd) << 15;
        let fields: [&[u8]; 14] = [
            &self.kind.to_le_bytes(),
            &[1, 1],
            &64u32.to_le_bytes(),
            &(stored.len() as u64).to_le_bytes(),
            &packed.to_le_bytes(),
            &[0; 4],
            &self.version.minor.to_le_bytes(),
            &self.version.major.to_le_bytes(),
            &u32::from(self.sm.number).to_le_bytes(),
            &[0; 8],
            &flags.to_le_bytes(),
            &[0; 8],
            &unpacked.to_le_bytes(),
            &stored,
        ];
        fields.concat()
    }
}

pub fn fatbin(entries: &[Entry]) -> Vec<u8> {
    let body: Vec<u8> = entries.iter().flat_map(Entry::bytes).collect();
    [
        b"\x50\xed\x55\xba\x01\x00\x10\x00",
        &(body.len() as u64).to_le_bytes()[..],
        &body,
    ]
    .concat()
}

/// A fatbin of CUDA 12.8 cubins for targets such as `"70 80 90a"`.
pub fn cubins(archs: &str) -> Vec<u8> {
    fatbin(
        &archs
            .split(' ')
            .map(|arch| Entry::cubin(arch, "12.8"))
            .collect::<Vec<_>>(),
    )
}

/// A plain offload bundle. Each entry is a target ID and a code object version, or `None` for SPIR-V.
pub fn bundle(entries: &[(&str, Option<u8>)]) -> Vec<u8> {
    let mut table = [
        b"__CLANG_OFFLOAD_BUNDLE__",
        &(entries.len() as u64).to_le_bytes()[..],
    ]
    .concat();
    let mut images = Vec::new();
    for (target, version) in entries {
        let (triple, name) = if version.is_some() {
            ("amdgcn", "llvm-amd/co-v6-gfx1100.hsaco")
        } else {
            ("spirv64", "sycl-intel/plain.spv")
        };
        let mut image = fs::read(fixture(name)).unwrap();
        if let Some(version) = version {
            image[8] = version - 2;
        }
        let id = format!("hipv4-{triple}-amd-amdhsa--{target}");
        table.extend(
            [4096 + images.len(), image.len(), id.len()]
                .into_iter()
                .flat_map(|field| (field as u64).to_le_bytes()),
        );
        table.extend(id.bytes());
        images.extend(image);
    }
    table.resize(4096, 0);
    [table, images].concat()
}
