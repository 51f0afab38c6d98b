//! Recognises the compilers that packages bring along, without running them.

use memchr::memmem::Finder;

use crate::{
    formats::bytes::Bytes,
    inventory::{Compiler, CompilerKind, File, Version},
};

/// What NVIDIA's tools print before their version.
const BANNER: &str = "Cuda compilation tools, release ";
/// Enough for `12.8,`.
const VERSION_BYTES: usize = 12;
const WINDOW_BYTES: usize = 1 << 20;

/// `name` is the file's, which counts where it has no soname.
pub fn compiler(file: &File, name: &str, data: &[u8]) -> Option<Compiler> {
    let soname = file.links.soname.as_deref();
    let name = soname.unwrap_or(name).to_ascii_lowercase();
    let stem = name.strip_prefix("lib").unwrap_or(&name);
    // Python bindings have names such as `nvrtc.cpython-311-x86_64-linux-gnu.so`.
    let is_library = name.starts_with("lib") || name.ends_with(".dll");
    let kind = match () {
        () if file.is_executable => name.starts_with("ptxas").then_some(CompilerKind::Ptxas)?,
        () if !is_library || stem.contains("builtins") => return None,
        () if stem.starts_with("nvrtc") => CompilerKind::Nvrtc,
        () if stem.starts_with("hiprtc") => CompilerKind::Hiprtc,
        () => return None,
    };
    let cuda = (kind != CompilerKind::Hiprtc).then(|| release(data));
    Some(Compiler {
        kind,
        cuda: cuda.flatten(),
    })
}

/// The banner lies in the last third of 100 MB, and only a forward search is vectorised, so
/// windows are searched forwards, the last one first.
fn release(data: &[u8]) -> Option<Version> {
    let finder = Finder::new(BANNER);
    (0..data.len()).step_by(WINDOW_BYTES).rev().find_map(|at| {
        let rest = Bytes::new(data).skip(at as u64);
        let window = rest.take((WINDOW_BYTES + BANNER.len()) as u64);
        finder.find_iter(window.data).find_map(|hit| {
            let after = rest.skip((hit + BANNER.len()) as u64);
            let text = after.take(VERSION_BYTES as u64).text();
            text.split_once(',')?.0.parse().ok()
        })
    })
}
