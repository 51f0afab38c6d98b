//! Where a PTX module that lies among other data begins and ends, and whether it is whole.
//! Compilers also keep PTX that no driver is given: templates, fragments and function libraries.
//! Programs keep kernels that only return, to probe the driver; those say nothing of what will run.

use memchr::{memchr, memchr2, memmem};
use rustc_hash::FxHashSet;

use super::ptx::Tokens;

/// The first word of every module.
pub const MAGIC: &[u8] = b".version";
/// How far before the first word its opening comments are looked for.
const COMMENT_BYTES: usize = 4096;

/// The directives that can begin a statement outside any function, after the header.
const MODULE_DIRECTIVES: &[&[u8]] = &[
    b".alias",
    b".common",
    b".const",
    b".entry",
    b".extern",
    b".file",
    b".func",
    b".global",
    b".local",
    b".pragma",
    b".section",
    b".shared",
    b".tex",
    b".visible",
    b".weak",
];

/// The length of the comments and blank lines that `before` ends with.
pub fn opening_len(before: &[u8]) -> usize {
    let text_len = before
        .iter()
        .rev()
        .take(COMMENT_BYTES)
        .take_while(|&&byte| is_text(byte))
        .count();
    let mut len = 0;
    for line in before[before.len() - text_len..]
        .split_inclusive(|&byte| byte == b'\n')
        .rev()
    {
        let words = line.trim_ascii_start();
        if !words.is_empty() && !words.starts_with(b"//") {
            // Without a NUL between them, the first comment shares its line with another string.
            return len + memmem::rfind(line, b"//").map_or(0, |at| line.len() - at);
        }
        len += line.len();
    }
    len
}

fn is_text(byte: u8) -> bool {
    byte.is_ascii_graphic() || byte.is_ascii_whitespace()
}

/// What [`measure`] found.
pub struct Extent {
    /// `None` unless the module is whole and defines a kernel that does something.
    pub len: Option<u64>,
    /// How many bytes were looked at.
    pub examined: u64,
}

/// Follows the module that `data` begins with. It need not end in a NUL: Rust's strings do not.
pub fn measure(data: &[u8]) -> Extent {
    let mut walk = Walk {
        tokens: Tokens(data),
        registers: FxHashSet::default(),
    };
    let len = walk.module().map(|rest| (data.len() - rest.len()) as u64);
    Extent {
        len,
        examined: (data.len() - walk.tokens.0.len()) as u64,
    }
}

struct Walk<'a> {
    tokens: Tokens<'a>,
    /// Declared registers whose names could be taken for placeholders, such as `%d`.
    registers: FxHashSet<&'a [u8]>,
}

impl<'a> Walk<'a> {
    /// Returns what follows the module.
    fn module(&mut self) -> Option<&'a [u8]> {
        // The header has no semicolon, so it goes with the first statement.
        let mut first = self.next()?;
        let mut has_kernel = false;
        loop {
            match first {
                b";" => {}
                b".file" => self.skip_to(b'\n'),
                _ => has_kernel |= self.statement(first)?,
            }
            let after = self.tokens.0;
            let rest = match self.next() {
                Some(token) if token == b";" || MODULE_DIRECTIVES.contains(&token) => {
                    first = token;
                    continue;
                }
                // A place where more is to be put in.
                Some([b'%' | b'$' | b'{', ..]) => return None,
                Some(_) => after.trim_ascii_start(),
                None => &after[memchr(0, after).unwrap_or(after.len())..],
            };
            return has_kernel.then_some(rest);
        }
    }

    /// Reads up to a semicolon or the end of a body, and tells whether that was a working kernel's.
    fn statement(&mut self, mut token: &'a [u8]) -> Option<bool> {
        let (mut depth, mut is_kernel, mut declares_registers) = (0usize, false, false);
        let mut does_work = false;
        loop {
            match token {
                b";" if depth == 0 => return Some(false),
                b";" => declares_registers = false,
                // Python, Rust and {fmt} double the braces that are not placeholders.
                b"{" if depth == 0 && is_kernel && self.tokens.0.starts_with(b"{") => return None,
                b"{" => depth += 1,
                b"}" if depth == 1 => return Some(is_kernel && does_work),
                b"}" => depth = depth.checked_sub(1)?,
                b"\"" => {
                    self.skip_to(b'"');
                    self.tokens.0 = self.tokens.0.strip_prefix(b"\"")?;
                }
                b".entry" => {
                    let name = self.next()?;
                    let is_name = name[0].is_ascii_alphabetic() || b"_$".contains(&name[0]);
                    if depth > 0 || !is_name || is_placeholder(name) {
                        return None;
                    }
                    is_kernel = true;
                }
                b".reg" => declares_registers = true,
                _ if is_conversion(token) && declares_registers => _ = self.registers.insert(token),
                _ if is_conversion(token) && !self.registers.contains(token) => return None,
                _ if is_placeholder(token) => return None,
                b"ret" | b"ret.uni" | b"exit" => {}
                _ => does_work |= depth > 0 && token[0].is_ascii_lowercase(),
            }
            token = self.next().filter(|&token| token != MAGIC)?;
        }
    }

    /// `None` at a NUL, even one within a comment.
    fn next(&mut self) -> Option<&'a [u8]> {
        let before = self.tokens.0;
        let Some(token) = self.tokens.next() else {
            // A comment that never ends has been searched to the last byte.
            self.tokens.0 = &[];
            return None;
        };
        let passed = &before[..before.len() - self.tokens.0.len()];
        (!passed.contains(&0)).then_some(token)
    }

    /// Stops before `end`, or before a NUL.
    fn skip_to(&mut self, end: u8) {
        let rest = self.tokens.0;
        self.tokens.0 = &rest[memchr2(end, 0, rest).unwrap_or(rest.len())..];
    }
}

/// One of printf's, such as `%s` or `%08llx`.
fn is_conversion(token: &[u8]) -> bool {
    let [b'%', middle @ .., last] = token else {
        return false;
    };
    b"cdfgisuxX".contains(last)
        && (middle.iter()).all(|byte| byte.is_ascii_digit() || b".hlz".contains(byte))
}

/// What is not PTX, or is so only by chance: `%%r1`, `tile_%d`, `$0`, `${name}`, `#include`.
fn is_placeholder(token: &[u8]) -> bool {
    match token {
        [b'$', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => true,
        [only] => !is_text(*only) || b"#\\`'".contains(only),
        [_, rest @ ..] => rest.contains(&b'%'),
        [] => false,
    }
}
