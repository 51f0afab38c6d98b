//! RPM packages, sound and damaged.

use super::{
    metadata::{only_package, owners, requires},
    *,
};

const NUMBERS: u32 = 4;
const TEXT: u32 = 6;
const TEXTS: u32 = 8;

/// Each entry is a tag, a type, a count and the values.
fn header(entries: &[(u32, u32, u32, &[u8])]) -> Vec<u8> {
    let (mut index, mut store) = (Vec::new(), Vec::new());
    for &(tag, kind, count, values) in entries {
        let fields = [tag, kind, store.len() as u32, count];
        index.extend(fields.into_iter().flat_map(u32::to_be_bytes));
        store.extend(padded(values, 4));
    }
    let [count, size] = [entries.len(), store.len()].map(|it| (it as u32).to_be_bytes());
    bytes![b"\x8e\xad\xe8\x01", 0u32, count, size, index, store]
}

fn rpm(payload: &[u8]) -> Vec<u8> {
    rpm_with(&[], payload)
}

fn rpm_with(more: &[(u32, u32, u32, &[u8])], payload: &[u8]) -> Vec<u8> {
    let flags = [12u32, 0, 10].map(u32::to_be_bytes).concat();
    let described: &[(u32, u32, u32, &[u8])] = &[
        (1000, TEXT, 1, b"libgpu\0"),
        (1001, TEXT, 1, b"2.0\0"),
        (1002, TEXT, 1, b"1.el9\0"),
        (1003, NUMBERS, 1, &3u32.to_be_bytes()),
        (1048, NUMBERS, 3, &flags),
        (1049, TEXTS, 3, b"cuda\0libc.so.6()(64bit)\0rpmlib(X)\0"),
        (1050, TEXTS, 3, b"12.8\0\x004\0"),
    ];
    let main = header(&[described, more].concat());
    let signature = header(&[(1000, NUMBERS, 1, &[0; 4])]);
    let lead = padded(b"\xed\xab\xee\xdb\x03", 96);
    bytes![lead, padded(&signature, 8), main, payload]
}

fn payload() -> Vec<u8> {
    let members = [
        ("./usr", 0o040_755, Vec::new()),
        ("./usr/link", 0o120_777, b"a.so".to_vec()),
        ("./usr/notes", 0o100_644, b"odd".to_vec()),
        ("./usr/a.so", 0o100_755, library(80)),
    ];
    let members = members.map(|(name, mode, data)| {
        let entry = cpio::NewcBuilder::new(name).mode(mode);
        (entry, std::io::Cursor::new(data))
    });
    cpio::write_cpio(members.into_iter(), Vec::new()).unwrap()
}

#[test]
fn its_header_describes_it_and_every_codec_is_read() {
    for pack in [<[u8]>::to_vec, gzip, bzip2, xz, zstd] {
        let opened = open(&rpm(&pack(&payload()))).sound();
        let package = only_package(&opened);
        assert_eq!((&*package.version, package.file_count), ("3:2.0-1.el9", 2));
        assert_eq!(requires(package), ["cuda|>= 12.8", "libc.so.6()(64bit)|"]);
        assert_eq!(owners(&opened), ["libgpu:usr/a.so"]);
    }
}

#[test]
fn format_6_has_its_names_and_sizes_in_the_header() {
    let code = library(80);
    let numbers = |values: [u32; 4]| values.map(u32::to_be_bytes).concat();
    // A folder, two names of one library, and a link.
    let modes = [0o040_755u16, 0o100_755, 0o100_755, 0o120_777]
        .map(u16::to_be_bytes)
        .concat();
    let sizes = [4096, code.len() as u64, code.len() as u64, 4]
        .map(u64::to_be_bytes)
        .concat();
    let files: &[(u32, u32, u32, &[u8])] = &[
        (1030, 3, 4, &modes),
        (1037, NUMBERS, 4, &numbers([0; 4])),
        (1096, NUMBERS, 4, &numbers([1, 2, 2, 3])),
        (1116, NUMBERS, 4, &numbers([0, 1, 1, 1])),
        (1117, TEXTS, 4, b"usr\0a.so\0b.so\0c.so\0"),
        (1118, TEXTS, 2, b"/\0/usr/\0"),
        (5008, 5, 4, &sizes),
    ];
    let member = |index: u32, data: &[u8]| {
        bytes![format!("07070X{index:08x}\0\0").as_str(), padded(data, 4)]
    };
    let end = cpio::newc::trailer(Vec::new()).unwrap();
    let payload = bytes![
        member(0, b""),
        member(3, b"a.so"),
        member(1, b""),
        member(2, &code),
        end
    ];
    assert_eq!(
        owners(&open(&rpm_with(files, &zstd(&payload))).sound()),
        ["libgpu:usr/b.so"]
    );
}

#[test]
fn a_cut_or_an_unread_payload_is_a_problem() {
    let whole = rpm(&payload());
    let cuts = (4..whole.len() - 4).step_by(23).map(|len| &whole[..len]);
    for data in cuts.chain([&rpm(b"07070X00000000\0\0")[..]]) {
        let opened = open(data);
        let mut files = opened.files().iter();
        assert!(
            files.any(|file| !file.problems.is_empty()),
            "{}",
            data.len()
        );
    }
}

#[test]
fn no_changed_byte_of_its_headers_causes_a_panic() {
    let whole = rpm(&payload());
    for at in 96..find(&whole, b"./usr") {
        open(&patched(whole.clone(), at, 0xffu8));
    }
}
