//! Signs that an ELF file's header or tables are not as its linker wrote them.

use goblin::elf::{
    ProgramHeader,
    header::ET_REL,
    program_header::{PT_DYNAMIC, PT_LOAD},
    section_header::{SHT_DYNAMIC, SHT_NULL, SHT_STRTAB, SHT_SYMTAB},
};

use crate::formats::{
    bytes::{Bytes, Result},
    elf::Elf,
    image,
};

const RECORD_SIZE: u64 = 64;
/// Only a GPU's compiler writes these.
const DEVICE_SECTIONS: [&str; 2] = [".nv.info", ".ze_info"];

pub fn check(elf: &Elf) -> Result<()> {
    let has_device_parts = DEVICE_SECTIONS
        .iter()
        .any(|name| elf.section(name).is_some())
        || elf.notes().any(|note| note.owner == b"AMDGPU");
    if has_device_parts && image::identify(elf.bytes).is_none() {
        return Err(elf
            .bytes
            .problem("the ELF header names no GPU, but the file is a GPU's image"));
    }
    // The first record stands for no section.
    match elf.sections.len() {
        0 | 1 => check_segments(elf),
        _ => check_sections(elf),
    }
}

fn check_sections(elf: &Elf) -> Result<()> {
    let table = elf.bytes.skip(elf.header.e_shoff);
    let damaged = |what| Err(table.problem(format!("the ELF section table is damaged: {what}")));
    for (index, section) in elf.sections.iter().enumerate().skip(1) {
        let header = &section.header;
        // Even a table without names has a NUL.
        if header.sh_size == 0 && matches!(header.sh_type, SHT_NULL | SHT_STRTAB) {
            return damaged(format!("the record of section {index} is blank"));
        }
        if section.name.is_empty() {
            return damaged(format!("section {index} has lost its name"));
        }
        let data = elf.bytes.skip(header.sh_offset).take(header.sh_size);
        let is_zeroed = match header.sh_type {
            // Tools that shorten a run path leave zeros at the end of the loader's names.
            SHT_STRTAB if header.is_alloc() => data.len() > 8 && data.take(8).is_blank(),
            SHT_STRTAB | SHT_SYMTAB => data.ends_in_zeros(),
            SHT_DYNAMIC => data.take(8).is_blank(),
            _ => false,
        };
        if is_zeroed {
            let name = String::from_utf8_lossy(section.name);
            return Err(data.problem(format!("section {name} is overwritten with zeros")));
        }
    }
    Ok(())
}

/// A linked file may be stripped of its section table, and then only its segments show a cut.
fn check_segments(elf: &Elf) -> Result<()> {
    let (header, bytes) = (&elf.header, elf.bytes);
    let has_lost_table = header.e_shoff != 0 || header.e_shnum != 0 || header.e_type == ET_REL;
    if has_lost_table || header.e_phnum == 0 {
        return Err(bytes.problem("the ELF header is damaged: it leads to no section"));
    }
    let (at, count) = (header.e_phoff, usize::from(header.e_phnum));
    let size = (count * ProgramHeader::size(elf.context)) as u64;
    let table = bytes.slice(at, size, "the ELF segment table")?;
    let segments = ProgramHeader::parse(table.data, 0, count, elf.context)
        .map_err(|error| table.problem(format!("bad ELF segment table: {error}")))?;
    for segment in segments
        .iter()
        .filter(|it| matches!(it.p_type, PT_LOAD | PT_DYNAMIC) && it.p_filesz > 0)
    {
        let data = bytes.slice(segment.p_offset, segment.p_filesz, "an ELF segment")?;
        if segment.p_type == PT_DYNAMIC && data.take(8).is_blank() {
            return Err(data.problem("the dynamic segment is overwritten with zeros"));
        }
    }
    Ok(())
}

/// Whether bytes that do not begin as ELF end as a 64-bit ELF file does, or have the rest of its header.
pub fn has_lost_its_header(bytes: Bytes) -> bool {
    let named_in_header = || -> Result<u64> {
        let index = u64::from(bytes.u16(0x3e)?);
        Ok(bytes.u64(0x28)?.saturating_add(index * RECORD_SIZE))
    };
    let last = bytes.len().saturating_sub(RECORD_SIZE);
    let mut places = named_in_header().into_iter().chain([last]);
    places.any(|at| describes_names(bytes, at) == Ok(true))
}

/// Whether the section record at `at` is that of a table of names or symbols before it.
fn describes_names(bytes: Bytes, at: u64) -> Result<bool> {
    let record = bytes.slice(at, RECORD_SIZE, "")?;
    let data = bytes.take(at).slice(record.u64(24)?, record.u64(32)?, "")?;
    let (alignment, entry_size) = (record.u64(48)?, record.u64(56)?);
    let is_table = match record.u32(4)? {
        SHT_STRTAB => {
            (alignment, entry_size) == (1, 0)
                && data.u8(0)? == 0
                && data.u8(1)? != 0
                && data.data.ends_with(&[0])
        }
        SHT_SYMTAB => {
            (alignment, entry_size) == (8, 24)
                && data.take(24).is_blank()
                && data.len() % 24 == 0
                && data.len() > 0
        }
        _ => false,
    };
    Ok(is_table && record.skip(8).take(16).is_blank())
}
