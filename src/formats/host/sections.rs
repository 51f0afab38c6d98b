//! What each section of a host file is read as.

use std::ops::Range;

use super::{HostFile, HostSection, Memory};
use crate::{
    formats::{
        amd::kpack,
        bytes::{Bytes, Room},
        image,
        intel::descriptor,
        listing::Listing,
        llvm::bundle,
        scan,
    },
    inventory::{ContainerFormat, Placement, Runtime, Target},
};

/// The sections that hold nothing but containers. PE cuts names to eight bytes.
fn placement(section: &HostSection, host: &HostFile) -> Option<Placement> {
    match &*section.name {
        ".nv_fatbin" | ".nv_fatb" | "__nv_fatbin" | ".hip_fatbin" | ".hip_fat" => {
            Some(Placement::Registered)
        }
        "__nv_relfatbin" | "__nv_rel" => Some(Placement::Relocatable),
        ".llvm.offloading" | ".llvm.of" if host.is_linked => Some(Placement::Registered),
        ".llvm.offloading" | ".llvm.of" => Some(Placement::Relocatable),
        _ => None,
    }
}

/// The entry ID of a section that holds one target's code in an object file.
fn bundle_id<'s>(section: &'s HostSection) -> Option<&'s str> {
    section
        .name
        .strip_prefix(std::str::from_utf8(bundle::MAGIC).ok()?)
        .filter(|id| !bundle::is_for_host(id))
}

pub fn read(host: &HostFile, listing: &mut Listing) {
    let outer = listing.context.clone();
    let first_unit = listing.file.units.len();
    if let Some(cut) = host
        .sections
        .iter()
        .find(|section| section.data.len() < section.stated_size)
    {
        let message = format!(
            "section {} is cut off: it needs {} bytes and {} are there",
            cut.name,
            cut.stated_size,
            cut.data.len()
        );
        listing.report(cut.data.problem(message));
    } else {
        listing.attempt(|_| host.bytes.slice(0, host.stated_size, "the file"));
    }
    if let Some(section) = host.section(".rocm_kpack_ref").or(host.section(".kpackrf")) {
        listing.file.links.kpack_archives = Some(kpack::archives(section.data));
    }
    let sycl_table = host.section(".tgtimg").filter(|_| host.is_linked);
    let sycl_images = sycl_table
        .and_then(|table| listing.attempt(|listing| descriptor::read(host, table.data, listing)));
    let sycl_images = sycl_images.unwrap_or_default();
    if !host.is_linked {
        read_per_target_sections(host, listing);
    }

    let mut sections: Vec<_> = host
        .sections
        .iter()
        .filter(|section| section.data.len() > 0)
        .collect();
    sections.sort_by_key(|section| section.data.start);
    let mut at = host.bytes.start;
    for section in sections {
        // Sections that overlap are read once.
        let data = section.data.skip(at.saturating_sub(section.data.start));
        if data.len() == 0 {
            continue;
        }
        listing.context = outer.clone();
        scan::search(
            host.bytes
                .take(data.start - host.bytes.start)
                .skip(at - host.bytes.start),
            listing,
        );
        at = data.end();
        listing.context.section = Some(section.name.as_ref().into());
        if let Some(placement) = placement(section, host) {
            listing.context.placement = placement;
            scan::containers(data, listing);
        } else if host.is_linked || bundle_id(section).is_none() {
            search_around(data, &sycl_images, listing);
        }
    }
    listing.context = outer;
    scan::search(host.bytes.skip(at - host.bytes.start), listing);
    mark_device_linked(host, first_unit, listing);
}

/// Searches all but the sorted ranges in `taken`.
fn search_around(mut rest: Bytes, taken: &[Range<u64>], listing: &mut Listing) {
    let (first, end) = (
        taken.partition_point(|range| range.end <= rest.start),
        rest.end(),
    );
    for range in taken[first..].iter().take_while(|range| range.start < end) {
        scan::search(rest.take(range.start.saturating_sub(rest.start)), listing);
        rest = rest.skip(range.end.saturating_sub(rest.start));
    }
    scan::search(rest, listing);
}

/// An object built for a later device link has a section for each target, and no bundle header.
fn read_per_target_sections(host: &HostFile, listing: &mut Listing) {
    let mark = listing.mark();
    let mut span: Option<Range<u64>> = None;
    let (mut runtime, mut room) = (Runtime::Hip, Room(host.bytes.len()));
    for (section, id) in host
        .sections
        .iter()
        .filter_map(|section| Some((section, bundle_id(section)?)))
    {
        let data = section.data;
        if listing
            .attempt(|_| room.claim(data.len(), data, "the sections"))
            .is_none()
        {
            break;
        }
        let found = image::identify(data)
            .and_then(Result::ok)
            .unwrap_or_default();
        let mut image = listing.image(
            data,
            Target {
                arch: bundle::arch_in(id).or(found.arch.clone()),
                ..found
            },
        );
        image.build.identifier = Some(id.to_owned());
        listing.push(image);
        runtime = if id.starts_with("sycl") {
            Runtime::Sycl
        } else {
            runtime
        };
        span = Some(span.map_or(data.start..data.end(), |span| {
            span.start.min(data.start)..span.end.max(data.end())
        }));
    }
    if let Some(span) = span {
        let all = host
            .bytes
            .skip(span.start - host.bytes.start)
            .take(span.end - span.start);
        listing.close_container(mark, ContainerFormat::Bundle, all);
        listing.close_unit(mark, runtime, Placement::Relocatable);
    }
}

/// A fatbin wrapper of version 2 points at code that the driver can link again from its inputs.
fn mark_device_linked(host: &HostFile, first_unit: usize, listing: &mut Listing) {
    const WRAPPER: &[u8] = b"\xb1\x43\x62\x46\x02\0\0\0";
    let file = &mut listing.file;
    let units = &mut file.units[first_unit..];
    let Some(wrappers) = host
        .section(".nvFatBinSegment")
        .or(host.section(".nvFatBi"))
    else {
        return;
    };
    if host.is_linked
        && !units
            .iter()
            .any(|unit| unit.placement == Placement::Relocatable)
    {
        return;
    }
    let memory = Memory::new(host);
    let places = memchr::memmem::find_iter(wrappers.data.data, WRAPPER);
    let linked: rustc_hash::FxHashSet<_> = places
        .map(|at| {
            memory
                .follow(wrappers.data, at as u64 + 8)
                .ok()
                .filter(|_| host.is_linked)
                .map(|to| to.start)
        })
        .collect();
    for unit in units
        .iter_mut()
        .filter(|unit| unit.placement == Placement::Registered)
    {
        let container = file.images[unit.images[0]]
            .container
            .map(|index| file.containers[index].offset);
        // An object has no pointers yet, and only the one fatbin that its wrapper can mean.
        unit.device_linked = linked.contains(&container.filter(|_| host.is_linked));
    }
}
