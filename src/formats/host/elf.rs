//! ELF programs, libraries and objects.

use goblin::elf::{
    dynamic::{DT_NEEDED, DT_RPATH, DT_RUNPATH},
    header::ET_REL,
    section_header::{SHF_ALLOC, SHT_DYNAMIC, SHT_NOBITS, SHT_NULL, SHT_RELA},
};

use super::Host;
use crate::formats::{
    bytes::{Bytes, Result},
    elf::{Elf, MAGIC},
};

pub fn parse(bytes: Bytes) -> Option<Result<Host>> {
    bytes.starts_with(MAGIC).then(|| {
        let elf = Elf::parse(bytes)?;
        let mut host = Host {
            bytes,
            is_linked: elf.header.e_type != ET_REL,
            ..Host::default()
        };
        for section in elf
            .sections
            .iter()
            .filter(|section| !matches!(section.header.sh_type, SHT_NULL | SHT_NOBITS))
        {
            let header = &section.header;
            let address = (header.sh_flags & u64::from(SHF_ALLOC) != 0).then_some(header.sh_addr);
            host.add_section(
                String::from_utf8_lossy(section.name),
                header.sh_offset,
                header.sh_size,
                address,
            );
            if header.sh_type == SHT_RELA && address.is_some() && host.relocations.len() < 4 {
                host.relocations.extend(elf.data(section));
            }
        }
        // Damage here loses only the names of libraries; the sections report it if it is a cut.
        let _ = read_dynamic(&elf, &mut host);
        Ok(host)
    })
}

fn read_dynamic(elf: &Elf, host: &mut Host) -> Result<()> {
    let Some(section) = elf
        .section_of_type(SHT_DYNAMIC)
        .filter(|_| elf.context.is_big())
    else {
        return Ok(());
    };
    let (data, strings) = (elf.data(section)?, elf.linked_strings(section)?);
    for entry in data.table(0, data.len() / 16, 16, "the dynamic section")? {
        let text = || strings.get(entry.u64(8)?).map(String::from_utf8_lossy);
        match entry.u64(0)? {
            DT_NEEDED => host.libraries.push(text()?.into_owned()),
            DT_RPATH | DT_RUNPATH => host.run_paths.extend(text()?.split(':').map(str::to_owned)),
            _ => {}
        }
    }
    Ok(())
}
