//! The records by which a CUDA or HIP program registers its containers with the runtime.

use rustc_hash::FxHashSet;

use super::{HostFile, HostSection, Memory};
use crate::{
    formats::{bytes::Bytes, listing::Listing},
    inventory::{File, Placement},
};

/// Each vendor's section, its name in a PE file, and the magic number of its records.
const VENDORS: [(&str, &str, &[u8]); 2] = [
    (".nvFatBinSegment", ".nvFatBi", b"\xb1\x43\x62\x46"),
    (".hipFatBinSegment", ".hipFatB", b"FPIH"),
];
const VERSION_AT: u64 = 4;
const POINTER_AT: u64 = 8;
/// Of a record for code that the driver can link again from its inputs.
const DEVICE_LINKED: u32 = 2;

pub struct Wrapper<'a> {
    /// `None` in an object, which has no pointers yet, and where only the loader sets the pointer.
    container: Option<Bytes<'a>>,
    is_device_linked: bool,
}

pub fn holds_wrappers(section: &HostSection) -> bool {
    VENDORS
        .iter()
        .any(|(name, in_pe, _)| [*name, *in_pe].contains(&&*section.name))
}

pub fn read<'a>(host: &HostFile<'a>) -> Vec<Wrapper<'a>> {
    let mut wrappers = Vec::new();
    for (name, in_pe, magic) in VENDORS {
        let Some(section) = host.section(name).or(host.section(in_pe)) else {
            continue;
        };
        let memory = Memory::for_pointers_in(host, section);
        let records = memchr::memmem::find_iter(section.data.data, magic);
        wrappers.extend(records.map(|at| {
            let record = section.data.skip(at as u64);
            let container = memory.follow(record, POINTER_AT).ok();
            Wrapper {
                container: container.filter(|bytes| host.is_linked && bytes.len() > 0),
                is_device_linked: record.u32(VERSION_AT) == Ok(DEVICE_LINKED),
            }
        }));
    }
    wrappers
}

/// Reports the first container that is registered, and is not among those from `first` on.
pub fn report_missing(wrappers: &[Wrapper], first: usize, listing: &mut Listing) {
    let containers = listing.file.containers[first..].iter();
    let listed: FxHashSet<_> = containers.map(|container| container.offset).collect();
    let mut registered = wrappers.iter().filter_map(|wrapper| wrapper.container);
    if let Some(lost) = registered.find(|bytes| !listed.contains(&bytes.start)) {
        listing.report(lost.problem("the program registers GPU code here, and there is none"));
    }
}

pub fn mark_device_linked(
    wrappers: &[Wrapper],
    host: &HostFile,
    first_unit: usize,
    file: &mut File,
) {
    let units = &mut file.units[first_unit..];
    let has_inputs = units
        .iter()
        .any(|unit| unit.placement == Placement::Relocatable);
    if host.is_linked && !has_inputs {
        return;
    }
    let linked: FxHashSet<_> = (wrappers.iter())
        .filter(|wrapper| wrapper.is_device_linked)
        .map(|wrapper| wrapper.container.map(|bytes| bytes.start))
        .collect();
    for unit in units
        .iter_mut()
        .filter(|unit| unit.placement == Placement::Registered)
    {
        let container = file.images[unit.images[0]]
            .container
            .map(|index| file.containers[index].offset);
        // An object has only the one fatbin that its wrapper can mean.
        unit.device_linked = linked.contains(&container.filter(|_| host.is_linked));
    }
}
