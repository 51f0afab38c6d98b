//! Windows programs, DLLs and objects.

use goblin::pe::{
    characteristic::IMAGE_FILE_DLL,
    header::{COFF_MACHINE_ARM64, COFF_MACHINE_X86_64, CoffHeader, Header, SIZEOF_COFF_HEADER},
    section_table::SectionTable,
};

use super::{HostFile, Memory};
use crate::formats::bytes::{Bytes, Result, Strings};

const SECTION_HEADER_SIZE: u64 = 40;
const IMPORT_SIZE: u64 = 20;
const DELAYED_IMPORT_SIZE: u64 = 32;
/// The class ID that marks an object built with `/bigobj`, as large CUDA sources often are.
const BIG_OBJECT: &[u8] = b"\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8";

pub fn parse_image(bytes: Bytes) -> Option<Result<HostFile>> {
    let signature_at = bytes
        .size32(0x3c)
        .ok()
        .filter(|_| bytes.starts_with(b"MZ"))?;
    // Linkers put the signature right after a short stub, so a file that ends before it was cut.
    let is_cut = signature_at < 1024 && bytes.len() < signature_at + 4;
    if !is_cut && !bytes.skip(signature_at).starts_with(b"PE\0\0") {
        return None;
    }
    let header =
        Header::parse(bytes.data).map_err(|error| bytes.problem(format!("bad PE header: {error}")));
    Some(header.and_then(|header| {
        let coff = header.coff_header;
        let base = header
            .optional_header
            .map_or(0, |optional| optional.windows_fields.image_base);
        let table_at =
            signature_at + 4 + SIZEOF_COFF_HEADER as u64 + u64::from(coff.size_of_optional_header);
        let mut host = with_sections(
            bytes,
            table_at,
            coff.number_of_sections.into(),
            strings_at(&coff),
            Some(base),
        )?;
        host.is_executable = coff.characteristics & IMAGE_FILE_DLL == 0;
        if let Some(directories) = header
            .optional_header
            .map(|optional| optional.data_directories)
        {
            if let Some(directory) = directories.get_import_table() {
                (host.libraries, host.import_records) =
                    imports(&host, directory.virtual_address, IMPORT_SIZE, 12)
                        .into_iter()
                        .unzip();
            }
            if let Some(directory) = directories.get_delay_import_descriptor() {
                let delayed = imports(&host, directory.virtual_address, DELAYED_IMPORT_SIZE, 4);
                host.libraries
                    .extend(delayed.into_iter().map(|(name, _)| name));
            }
            if let Some(directory) = directories.get_export_table() {
                read_export_directory(&mut host, directory.virtual_address);
            }
        }
        Ok(host)
    }))
}

/// An object has no magic number, so a header that does not hold up means some other format.
pub fn parse_object(bytes: Bytes) -> Option<Result<HostFile>> {
    let (table_at, count, strings_at) = if bytes.skip(12).starts_with(BIG_OBJECT) {
        (
            56,
            bytes.size32(44).ok()?,
            bytes.size32(48).ok()? + 20 * bytes.size32(52).ok()?,
        )
    } else {
        let coff = CoffHeader::parse(bytes.data, &mut 0).ok()?;
        let plausible = matches!(coff.machine, COFF_MACHINE_X86_64 | COFF_MACHINE_ARM64)
            && coff.size_of_optional_header == 0;
        plausible.then(|| {
            (
                SIZEOF_COFF_HEADER as u64,
                coff.number_of_sections.into(),
                strings_at(&coff),
            )
        })?
    };
    let has_section_name = count > 0 && matches!(bytes.u8(table_at), Ok(b'.' | b'_' | b'/'));
    has_section_name.then(|| {
        // The string table comes last, and begins with its size.
        let stated_size = if strings_at == 0 {
            0
        } else {
            strings_at + bytes.size32(strings_at).unwrap_or(4)
        };
        Ok(HostFile {
            stated_size,
            ..with_sections(bytes, table_at, count, strings_at, None)?
        })
    })
}

fn strings_at(coff: &CoffHeader) -> u64 {
    u64::from(coff.pointer_to_symbol_table) + 18 * u64::from(coff.number_of_symbol_table)
}

fn with_sections(
    bytes: Bytes,
    table_at: u64,
    count: u64,
    strings_at: u64,
    base: Option<u64>,
) -> Result<HostFile> {
    let mut host = HostFile {
        bytes,
        is_linked: base.is_some(),
        base: base.unwrap_or(0),
        ..HostFile::default()
    };
    let long_names = Strings::new(bytes.skip(strings_at));
    for record in bytes.table(table_at, count, SECTION_HEADER_SIZE, "the section table")? {
        // goblin's own parser gives up on a section whose long name is gone, as in a cut file.
        let mut section = SectionTable::default();
        section.name.copy_from_slice(record.take(8).data);
        let name = match section.name_offset() {
            Ok(Some(at)) => String::from_utf8_lossy(long_names.get(at as u64)?),
            _ => record.take(8).text(),
        };
        let (virtual_size, address, raw_size, offset) = (
            record.size32(8)?,
            record.size32(12)?,
            record.size32(16)?,
            record.size32(20)?,
        );
        // In a linked file the stored size is padded.
        let size = if base.is_some() && virtual_size > 0 {
            raw_size.min(virtual_size)
        } else {
            raw_size
        };
        host.add_section(
            name,
            offset,
            if offset == 0 { 0 } else { size },
            base.map(|base| base.wrapping_add(address)),
        );
    }
    Ok(host)
}

fn read_export_directory(host: &mut HostFile, address: u32) {
    let memory = Memory::new(host);
    let at = |relative| memory.at(host.base.wrapping_add(relative), host.bytes).ok();
    let directory = at(address.into());
    let name = directory.and_then(|directory| at(directory.size32(12).ok()?));
    host.soname = name.map(|name| name.take(256).text().into_owned());
    host.export_directory = directory;
}

/// Each DLL's name with its record; goblin would also read every imported symbol.
fn imports<'a>(
    host: &HostFile<'a>,
    table: u32,
    record_size: u64,
    name_at: u64,
) -> Vec<(String, Bytes<'a>)> {
    let memory = Memory::new(host);
    let at = |relative: u64| {
        memory
            .at(host.base.wrapping_add(relative), host.bytes)
            .ok()
            .filter(|_| relative != 0)
    };
    let table = at(table.into()).unwrap_or_default();
    let records = (0..4096).map(|index| table.skip(index * record_size).take(record_size));
    let named = records.map_while(|record| Some((at(record.size32(name_at).ok()?)?, record)));
    named
        .map(|(name, record)| (name.take(256).text().into_owned(), record))
        .collect()
}
