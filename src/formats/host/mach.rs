//! Mach-O programs, libraries and objects.

use goblin::mach::{
    cputype::{CPU_TYPE_ARM64, CPU_TYPE_X86_64},
    header::{MH_EXECUTE, MH_MAGIC, MH_MAGIC_64, MH_OBJECT, SIZEOF_HEADER_32, SIZEOF_HEADER_64},
    load_command::{
        LC_ID_DYLIB, LC_LAZY_LOAD_DYLIB, LC_LOAD_DYLIB, LC_LOAD_UPWARD_DYLIB, LC_LOAD_WEAK_DYLIB,
        LC_REEXPORT_DYLIB, LC_RPATH, LC_SEGMENT, LC_SEGMENT_64, LC_SYMTAB,
    },
};

use super::HostFile;
use crate::{
    formats::bytes::{Bytes, Result},
    inventory::Cpu,
};

pub fn parse(bytes: Bytes) -> Option<Result<HostFile>> {
    let header_size = match bytes.u32(0).ok()? {
        MH_MAGIC => SIZEOF_HEADER_32,
        MH_MAGIC_64 => SIZEOF_HEADER_64,
        _ => return None,
    };
    Some(read_commands(bytes, header_size as u64))
}

pub fn cpu(bytes: Bytes) -> Option<Cpu> {
    Some(match bytes.u32(4).ok()? {
        CPU_TYPE_X86_64 => Cpu::X86_64,
        CPU_TYPE_ARM64 => Cpu::Aarch64,
        _ => Cpu::Other,
    })
}

/// goblin lets a command's names and sections run on into the rest of the file, and its sums overflow.
fn read_commands(bytes: Bytes, header_size: u64) -> Result<HostFile> {
    let mut host = HostFile {
        bytes,
        is_linked: bytes.u32(12)? != MH_OBJECT,
        is_executable: bytes.u32(12)? == MH_EXECUTE,
        ..HostFile::default()
    };
    let mut rest = bytes.slice(
        header_size,
        bytes.size32(20)?,
        "the list of Mach-O load commands",
    )?;
    for _ in 0..bytes.u32(16)? {
        let command = rest.slice(0, rest.size32(4)?.max(8), "a Mach-O load command")?;
        let path = || {
            command
                .size32(8)
                .map(|at| command.skip(at).text().into_owned())
        };
        match command.u32(0)? {
            LC_SEGMENT => add_sections(command, 4, &mut host)?,
            LC_SEGMENT_64 => add_sections(command, 8, &mut host)?,
            LC_LOAD_DYLIB | LC_LOAD_WEAK_DYLIB | LC_LOAD_UPWARD_DYLIB | LC_LAZY_LOAD_DYLIB
            | LC_REEXPORT_DYLIB => host.libraries.push(path()?),
            LC_ID_DYLIB => host.soname = path().ok(),
            LC_RPATH => host.rpath.push(path()?),
            // The symbols' names end an object, so they show a cut that spares its sections.
            LC_SYMTAB => {
                let (at, len) = (command.size32(16)?, command.size32(20)?);
                host.stated_size = host.stated_size.max(at + len);
                host.note_damage(check_names(bytes.skip(at).take(len)));
            }
            0 => host.note_damage(Err(command.problem("a Mach-O load command is blank"))),
            _ => {}
        }
        rest = rest.skip(command.len());
    }
    Ok(host)
}

fn check_names(table: Bytes) -> Result<()> {
    match table.ends_in_zeros() || table.len() > 16 && table.is_blank() {
        true => Err(table.problem("the symbols' names are overwritten with zeros")),
        false => Ok(()),
    }
}

/// Addresses and sizes take `word` bytes.
fn add_sections(segment: Bytes, word: u64, host: &mut HostFile) -> Result<()> {
    let read_word = |record: Bytes, at| {
        if word == 8 {
            record.u64(at)
        } else {
            record.size32(at)
        }
    };
    let (offset, size) = (
        read_word(segment, 24 + 2 * word)?,
        read_word(segment, 24 + 3 * word)?,
    );
    if size > 0 {
        host.stated_size = host.stated_size.max(offset.saturating_add(size));
    }
    let (count, record_size) = (segment.size32(32 + 4 * word)?, 56 + 3 * word);
    for record in segment.table(40 + 4 * word, count, record_size, "a Mach-O segment")? {
        if record.u8(0)? == 0 {
            host.note_damage(Err(record.problem("a section has lost its name")));
        }
        let offset = record.size32(32 + 2 * word)?;
        // A section of zeros has no place in the file.
        let size = if offset == 0 {
            0
        } else {
            read_word(record, 32 + word)?
        };
        host.add_section(
            record.take(16).text().into_owned().into(),
            offset,
            size,
            Some(read_word(record, 32)?),
            1u64.checked_shl(record.u32(36 + 2 * word)?),
        );
    }
    Ok(())
}
