//! A small environment, linked by gcc, in which a library is missing and another lacks a symbol.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::support::cubins;

/// Returns its `site-packages`, in which `demo/app` is a program without GPU code.
///
/// ```text
/// libkernels.so ─► libfine.so ─► libdeep.so
///               ─► libmiddle.so ─► libgone-0123abcd.so, which is missing
///                               ─► libdeep.so
/// libcaller.so  ─► libdeep.so, which lacks demo::launch(int)
/// ```
pub fn build(home: &Path) -> PathBuf {
    let site = home.join("site-packages");
    let (package, info) = (site.join("demo"), site.join("demo-1.0.dist-info"));
    for folder in [&package, &info] {
        fs::create_dir_all(folder).unwrap();
    }
    fs::write(home.join("fatbin"), cubins("80")).unwrap();
    let link = |name: &str, source: &str, options: &str| {
        fs::write(home.join("code.c"), source).unwrap();
        let mut gcc = Command::new("gcc");
        gcc.args([
            "-fPIC",
            "-Wl,--no-as-needed,-rpath,$ORIGIN",
            "../../code.c",
            "-o",
            name,
        ]);
        gcc.args(options.split_whitespace())
            .arg(format!("-Wl,-soname,{name}"));
        assert!(gcc.current_dir(&package).status().unwrap().success());
    };
    let kernels =
        r#"asm(".section .nv_fatbin,\"a\"\n.balign 8\n.incbin \"../../fatbin\"\n.text");"#;
    let calls = "void _ZN4demo6launchEi(void); void go(void) { _ZN4demo6launchEi(); }";
    link("libgone-0123abcd.so", "", "-shared");
    fs::write(home.join("versions"), "DEEP { global: *; };").unwrap();
    let versioned = "-shared -Wl,--version-script,../../versions";
    link("libdeep.so", "void _ZN4demo6launchEi(void) {}", versioned);
    link("libfine.so", "", "-shared libdeep.so");
    link("libmiddle.so", "", "-shared libgone-0123abcd.so libdeep.so");
    link("libkernels.so", kernels, "-shared libfine.so libmiddle.so");
    link(
        "libcaller.so",
        &format!("{kernels}{calls}"),
        "-shared libdeep.so",
    );
    link("app", "int main(void) {}", "libmiddle.so");
    link("libdeep.so", "void other(void) {}", versioned);
    fs::remove_file(package.join("libgone-0123abcd.so")).unwrap();

    let names = ["deep", "fine", "middle", "kernels", "caller"];
    let record = names.map(|name| format!("demo/lib{name}.so,,\n")).concat();
    fs::write(info.join("RECORD"), record).unwrap();
    fs::write(
        info.join("METADATA"),
        "Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n",
    )
    .unwrap();
    site
}
