//! Fatbins of any size, made from the fixtures' cubins.

use std::{fs, ops::Range};

use anyhow::Result;
use fatscope::inventory::Sm;

use crate::cache;

const FATBIN_HEAD: [u8; 8] = [0x50, 0xED, 0x55, 0xBA, 1, 0, 16, 0];
const CUBIN_ENTRY_HEAD: [u8; 8] = [2, 0, 1, 1, 64, 0, 0, 0];
const LINUX_64_BIT: u64 = 0x11;

/// A kernel that is in every cubin of `Cubins`.
const KERNEL: &[u8; 5] = b"saxpy";

/// Fixtures that were built from `basic.cu`, each with its architecture.
pub type Cubins<'a> = &'a [(Sm, &'a str)];

/// One fatbin for each number, with a kernel named after it, so that distinct names grow with size.
pub fn fatbins(cubins: Cubins, numbers: Range<u32>) -> Result<Vec<u8>> {
    let mut entries = Vec::new();
    for (arch, name) in cubins {
        entries.extend(entry(*arch, fs::read(cache::fixture("nvidia").join(name))?));
    }
    let mut fatbin = [
        &FATBIN_HEAD[..],
        &(entries.len() as u64).to_le_bytes(),
        &entries,
    ]
    .concat();
    let names: Vec<_> = (0..fatbin.len())
        .filter(|&at| fatbin[at..].starts_with(KERNEL))
        .collect();

    let mut all = Vec::with_capacity(fatbin.len() * numbers.len());
    for number in numbers {
        let name = format!("k{:04x}", number % 0x1_0000);
        for &at in &names {
            fatbin[at..][..KERNEL.len()].copy_from_slice(name.as_bytes());
        }
        all.extend_from_slice(&fatbin);
    }
    Ok(all)
}

fn entry(arch: Sm, mut cubin: Vec<u8>) -> Vec<u8> {
    cubin.resize(cubin.len().next_multiple_of(8), 0);
    let mut header = [0; 64];
    header[..8].copy_from_slice(&CUBIN_ENTRY_HEAD);
    header[0x08..0x10].copy_from_slice(&(cubin.len() as u64).to_le_bytes());
    header[0x18..0x1C].copy_from_slice(&[7, 0, 1, 0]); // code version 1.7
    header[0x1C..0x20].copy_from_slice(&u32::from(arch.number).to_le_bytes());
    header[0x28..0x30].copy_from_slice(&LINUX_64_BIT.to_le_bytes());
    [&header[..], &cubin].concat()
}
