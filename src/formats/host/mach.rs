//! Mach-O programs, libraries and objects.

use goblin::mach::{MachO, header};

use super::Host;
use crate::formats::bytes::{Bytes, Result};

pub fn parse(bytes: Bytes) -> Option<Result<Host>> {
    matches!(bytes.u32(0).ok()?, header::MH_MAGIC | header::MH_MAGIC_64).then(|| {
        let invalid = |error| bytes.problem(format!("bad Mach-O header: {error}"));
        let file = MachO::parse_lossy(bytes.data, 0).map_err(invalid)?;
        let owned = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect();
        let mut host = Host {
            bytes,
            is_linked: !file.is_object_file(),
            libraries: owned(&file.libs),
            run_paths: owned(&file.rpaths),
            ..Host::default()
        };
        for entry in file.segments.iter().flatten() {
            let (section, _) = entry.map_err(invalid)?;
            // A section of zeros has no place in the file.
            let size = if section.offset == 0 { 0 } else { section.size };
            let name = section.name().unwrap_or_default().to_owned();
            host.add_section(name.into(), section.offset.into(), size, Some(section.addr));
        }
        Ok(host)
    })
}
