//! How the images of a probe are made from the stock.

use anyhow::{Context, Result};
use fatscope::inventory::{Sm, Version};
use serde::{Deserialize, Serialize};

use crate::{
    Stock,
    fatbin::{self, Entry},
    probe::Opened,
};

/// Each image of a probe gets a kernel of its own, so the one that resolves shows which was taken.
pub const MARKER: &str = "probe_";

/// The only SPIR-V for AMD GPUs that we have is the first image of this sample.
const SPIRV_SAMPLE: &str = "llvm-amd/bundle-spirv.hipfb";

/// One entry of a fatbin.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CudaImage {
    #[serde(flatten)]
    content: Content,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    twist: Option<Twist>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Content {
    /// Its target and its toolkit.
    Cubin(Sm, Version),
    /// Its target and its ISA.
    Ptx(Sm, Version),
    /// What a fatbin of the stock holds, as NVIDIA's tool wrote it.
    Stock(String),
}

/// A change to an entry.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Twist {
    Lz4,
    Zstd,
    UnknownCodec,
    UnknownKind,
    Relocatable,
    Demoted,
    Zeroed,
    /// The header names this target, whatever the image is for.
    Labelled(Sm),
    /// The header names this ISA, whatever the text states.
    LabelledIsa(Version),
}

/// One entry of a bundle.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HipImage {
    /// Its target ID and its code object version.
    CodeObject(String, u8),
    Spirv,
}

impl CudaImage {
    pub fn cubin(target: Sm, toolkit: Version) -> Self {
        Self::of(Content::Cubin(target, toolkit))
    }

    pub fn ptx(target: Sm, isa: Version) -> Self {
        Self::of(Content::Ptx(target, isa))
    }

    pub fn stock(name: &str) -> Self {
        Self::of(Content::Stock(name.to_owned()))
    }

    fn of(content: Content) -> Self {
        Self {
            content,
            twist: None,
        }
    }

    pub fn with(&self, twist: Twist) -> Self {
        Self {
            twist: Some(twist),
            ..self.clone()
        }
    }

    pub fn is_relocatable(&self) -> bool {
        self.twist == Some(Twist::Relocatable)
    }

    pub fn is_in(&self, stock: &Stock) -> bool {
        self.entry(0, stock).is_ok()
    }

    /// With its header, for this place in a fatbin.
    pub fn entry(&self, place: usize, stock: &Stock) -> Result<Vec<u8>> {
        match &self.content {
            Content::Stock(name) => {
                Ok(stock.get(&format!("fatbin/{name}"))?[fatbin::HEADER_SIZE..].to_vec())
            }
            _ => Ok(self.written(place, stock)?.bytes()),
        }
    }

    /// As a file of its own.
    pub fn bare(&self, stock: &Stock) -> Result<Vec<u8>> {
        Ok(self.written(0, stock)?.payload)
    }

    fn written(&self, place: usize, stock: &Stock) -> Result<Entry> {
        let mut entry = match &self.content {
            Content::Cubin(sm, toolkit) => {
                let cubin = stock.get(&format!("cubin/{toolkit}-{sm}"))?;
                Entry::cubin(*sm, marked(cubin, place))
            }
            Content::Ptx(sm, isa) => Entry::ptx(*sm, *isa, &[&marker(place)]),
            Content::Stock(name) => anyhow::bail!("{name} exists only as a fatbin"),
        };
        match self.twist {
            None => {}
            Some(Twist::Lz4) => entry.flags = fatbin::LZ4,
            Some(Twist::Zstd) => entry.flags = fatbin::ZSTD,
            Some(Twist::UnknownCodec) => entry.flags = 1 << 14,
            Some(Twist::Demoted) => entry.flags = 1 << 24,
            Some(Twist::UnknownKind) => entry.kind = 0x200,
            Some(Twist::Relocatable) => entry.kind = fatbin::RELOCATABLE_PTX,
            Some(Twist::Zeroed) => entry.payload.fill(0),
            Some(Twist::Labelled(sm)) => entry.sm = sm,
            Some(Twist::LabelledIsa(isa)) => entry.version = isa,
        }
        Ok(entry)
    }
}

impl HipImage {
    pub fn is_in(&self, stock: &Stock) -> bool {
        self.entry(0, stock).is_ok()
    }

    /// Its ID and its bytes, for this place in a bundle.
    pub fn entry(&self, place: usize, stock: &Stock) -> Result<(String, Vec<u8>)> {
        match self {
            Self::CodeObject(target, version) => Ok((
                format!("hipv4-amdgcn-amd-amdhsa--{target}"),
                marked(stock.get(&format!("amdgpu/v{version}-{target}"))?, place),
            )),
            Self::Spirv => {
                let sample = Opened::new(stock.get(SPIRV_SAMPLE)?)?;
                let first = sample.analysis.images().next();
                let first = first.context("the SPIR-V sample has no image")?;
                Ok((
                    "hip-spirv64-amd-amdhsa--amdgcnspirv".to_owned(),
                    sample.analysis.content(first)?,
                ))
            }
        }
    }
}

/// The stock's own kernels are number 0, which entries that are taken over whole keep.
fn marker(place: usize) -> String {
    format!("{MARKER}{}", place + 1)
}

fn marked(image: &[u8], place: usize) -> Vec<u8> {
    replaced(image, &format!("{MARKER}0"), &marker(place))
}

/// Takes texts of one length, so that nothing in the image moves.
pub fn replaced(image: &[u8], from: &str, to: &str) -> Vec<u8> {
    let mut changed = image.to_vec();
    for (at, window) in image.windows(from.len()).enumerate() {
        if window == from.as_bytes() {
            changed[at..][..from.len()].copy_from_slice(to.as_bytes());
        }
    }
    changed
}
