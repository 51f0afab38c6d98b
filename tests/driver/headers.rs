//! Our declarations of the vendors' APIs, checked against their headers by the C++ compiler.
//!
//! The Rust source is rewritten as C++: each structure as a structure, and each constant, error
//! name and entry point as an assertion. The files in `headers` say what must agree with what.

use std::{fs, path::Path, process::Command};

use fatscope::catalog::Refusal;
use itertools::Itertools;
use regex::{Captures, Regex};

use crate::driver_double::vendor;

struct Declarations {
    /// Under `src/driver/child`.
    source: &'static str,
    /// In the folder `headers`.
    counterpart: &'static str,
    /// Under the vendors' folder.
    include_path: &'static str,
}

const CUDA: Declarations = Declarations {
    source: "cuda/calls.rs",
    counterpart: "cuda.hpp",
    include_path: "cuda-headers/targets/x86_64-linux/include",
};
const HIP: Declarations = Declarations {
    source: "hip.rs",
    counterpart: "hip.hpp",
    include_path: "headers/usr/include",
};
const LEVEL_ZERO: Declarations = Declarations {
    source: "level_zero/calls.rs",
    counterpart: "level_zero.hpp",
    include_path: "headers/usr/include",
};
const OPENCL: Declarations = Declarations {
    source: "opencl/calls.rs",
    counterpart: "opencl.hpp",
    include_path: "opencl/include",
};

impl Declarations {
    fn rust(&self) -> String {
        fs::read_to_string(Path::new("src/driver/child").join(self.source)).unwrap()
    }

    /// What the compiler says against this source. `None` means that the test is skipped.
    fn complaints(&self, rust: &str) -> Option<String> {
        let include_path = vendor(self.include_path)?;
        let program = tempfile::Builder::new().suffix(".cpp").tempfile().unwrap();
        let text = format!(
            "#include \"compare.hpp\"\n{}#include \"{}\"\n{}",
            structures(rust),
            self.counterpart,
            assertions(rust)
        );
        fs::write(&program, text).unwrap();
        let output = Command::new("c++")
            .args(["-std=c++17", "-fsyntax-only", "-w"])
            .args(["-Itests/driver/headers", "-I", &include_path])
            .arg(program.path())
            .env("LC_ALL", "C")
            .output()
            .unwrap();
        Some(String::from_utf8_lossy(&output.stderr).into_owned())
    }
}

fn rewrite_each(text: &str, pattern: &str, rewrite: impl Fn(Captures) -> String) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    pattern.captures_iter(text).map(rewrite).collect()
}

fn cpp_type(rust: &str) -> String {
    if let Some(pointee) = rust.strip_prefix("*mut ").or(rust.strip_prefix("*const ")) {
        return format!("{}*", cpp_type(pointee));
    }
    match rust.trim_matches(['[', ']']).split_once("; ") {
        Some((element, count)) => format!("Array<{element}, {count}>"),
        None => rust.to_owned(),
    }
}

fn structures(rust: &str) -> String {
    let pattern =
        r"#\[repr\(C(?:, align\((\d+)\))?\)\]\n(?:#.*\n)*(?:pub )?struct (\w+)(<T>)? \{([^}]*)\}";
    let structures = rewrite_each(rust, pattern, |found| {
        let alignment = found.get(1).map_or("0", |number| number.as_str());
        let template = found.get(3).map_or("", |_| "template <class T> ");
        let fields = rewrite_each(&found[4], r"(?m)^ *(?:pub )?(\w+): (.+),$", |field| {
            format!("{} {}; ", cpp_type(&field[2]), &field[1])
        });
        let (name, fields) = (&found[2], fields.concat());
        format!("{template}struct alignas({alignment}) {name} {{ {fields}}};\n")
    });
    structures.concat()
}

fn assertions(rust: &str) -> String {
    let has_value = |name: &str, value: &str| {
        let value = match value.starts_with("0x") {
            true => value.replace('_', ""),
            false => value.to_owned(),
        };
        format!("{name} == ({value})")
    };
    let constants = rewrite_each(rust, r"pub const (\w+): \w+ =\s+(.+);", |found| {
        has_value(&found[1], &found[2])
    });
    let error_names = rewrite_each(rust, r#"\(\s*(-?\w+),\s+"([A-Z_]+)",?\s*\),"#, |found| {
        has_value(&found[2], &found[1])
    });

    let (_, block) = rust.split_once("entry_points! {").unwrap();
    let (block, _) = block.split_once("\n}").unwrap();
    let entry_points = rewrite_each(block, r"fn (\w+)\(([^)]*)\) -> ([^;]+);", |found| {
        let parameters = rewrite_each(&found[2], r": ([^,]+)", |rust| cpp_type(&rust[1]));
        let (name, returned) = (&found[1], cpp_type(&found[3]));
        format!(
            "Signature<{returned}({}), decltype({name})>::agrees",
            parameters.join(", ")
        )
    });
    assert_eq!(entry_points.len(), block.matches("fn ").count());

    [constants, error_names, entry_points]
        .iter()
        .flatten()
        .map(|claim| format!("static_assert({claim});\n"))
        .join("")
}

#[test]
fn our_declarations_agree_with_the_headers() {
    for api in [CUDA, HIP, LEVEL_ZERO, OPENCL] {
        if let Some(complaints) = api.complaints(&api.rust()) {
            assert!(complaints.is_empty(), "{}:\n{complaints}", api.source);
        }
    }
}

#[test]
fn each_kind_of_mistake_is_noticed() {
    for (api, right, wrong) in [
        (OPENCL, "0x105b", "0x105c"),
        (OPENCL, "(-42,", "(-41,"),
        (OPENCL, "kind: u64", "kind: u32"),
        (LEVEL_ZERO, "0x7800_0001", "0x7800_0002"),
        (LEVEL_ZERO, "0x7800_000f", "0x7800_000e"),
        (LEVEL_ZERO, "[u32; 22]", "[u32; 21]"),
        (LEVEL_ZERO, "[u32; 9]", "[u32; 7]"),
        (LEVEL_ZERO, "size: *mut usize", "size: *mut u32"),
        (LEVEL_ZERO, "<KernelDescription>", "<ModuleDescription>"),
        (HIP, "[u8; 8192]", "[u8; 64]"),
        (HIP, "module: *mut Handle", "module: Handle"),
        (CUDA, "cuMemAlloc_v2", "cuMemAlloc"),
        (CUDA, "grid_z: c_uint,", ""),
    ] {
        if let Some(complaints) = api.complaints(&api.rust().replace(right, wrong)) {
            assert!(
                complaints.contains("static assertion failed"),
                "{wrong:?} for {right:?}: {complaints}"
            );
        }
    }
}

#[test]
fn each_error_that_level_zero_documents_for_a_load_has_a_name() {
    let Some(path) = vendor("headers/usr/include/level_zero/ze_api.h") else {
        return;
    };
    let (header, rust) = (fs::read_to_string(path).unwrap(), LEVEL_ZERO.rust());
    for call in ["zeModuleCreate", "zeKernelCreate"] {
        let (before, _) = header.split_once(&format!("\n{call}(")).unwrap();
        let (_, results) = before.rsplit_once("@returns").unwrap();
        for name in rewrite_each(results, r"ZE_RESULT_ERROR_\w+", |name| name[0].to_owned()) {
            assert!(rust.contains(&format!("{name:?}")), "{call}: {name}");
        }
    }
}

#[test]
fn the_errors_that_we_hold_against_code_have_the_headers_numbers() {
    for (name, api) in [
        ("cuda", CUDA),
        ("hip", HIP),
        ("level-zero", LEVEL_ZERO),
        ("opencl", OPENCL),
    ] {
        // This one came with CUDA 13.5, after the header that we install.
        let constants = (Refusal::ALL.iter().filter(|refusal| refusal.api == name))
            .filter(|refusal| refusal.name != "CUDA_ERROR_INSUFFICIENT_LOADER_VERSION")
            .map(|refusal| format!("pub const {}: Code = {};\n", refusal.name, refusal.code))
            .join("");
        assert!(!constants.is_empty(), "{name}");
        if let Some(complaints) = api.complaints(&(api.rust() + &constants)) {
            assert!(complaints.is_empty(), "{name}:\n{complaints}");
        }
    }
}
