//! Builds the Debian package. Needs dpkg-dev.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{cache, executable};

/// Where each file of the repository goes, under `/usr/share`.
const FILES: [(&str, &str); 5] = [
    (
        "assets/packaging/fatscope.desktop",
        "applications/fatscope.desktop",
    ),
    (
        "assets/packaging/fatscope.svg",
        "icons/hicolor/scalable/apps/fatscope.svg",
    ),
    (
        "assets/packaging/fatscope.png",
        "icons/hicolor/128x128/apps/fatscope.png",
    ),
    (
        "assets/packaging/mime-types.xml",
        "mime/packages/fatscope.xml",
    ),
    ("LICENSE", "doc/fatscope/copyright"),
];

const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "bash-completion/completions/fatscope"),
    ("zsh", "zsh/vendor-completions/_fatscope"),
    ("fish", "fish/vendor_completions.d/fatscope.fish"),
];

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write the package to
    #[arg(long, value_name = "DIR", default_value = "target/debian")]
    out: PathBuf,
    #[command(flatten)]
    fatscope: executable::Choice,
}

pub fn run(args: Args) -> Result<()> {
    let fatscope = args.fatscope.build()?.path;
    let (scratch, sh) = (cache::scratch()?, Shell::new()?);
    let out = sh.create_dir(args.out)?;
    sh.change_dir(scratch.path());

    lay_out(&sh, &fatscope)?;
    sh.write_file("root/DEBIAN/control", control(&sh, &fatscope)?)?;
    // Whatever the builder's umask is.
    cmd!(sh, "chmod -R u=rwX,go=rX root").quiet().run()?;
    // xz, since Ubuntu's default of zstd is beyond the dpkg of older Debian releases.
    Ok(
        cmd!(sh, "dpkg-deb --root-owner-group -Zxz --build root {out}")
            .quiet()
            .run()?,
    )
}

/// No install script is needed: the desktop's own triggers refresh its icon and MIME caches.
fn lay_out(sh: &Shell, fatscope: &Path) -> Result<()> {
    let share = Path::new("root/usr/share");
    cmd!(sh, "install -D --strip {fatscope} root/usr/bin/fatscope")
        .quiet()
        .run()?;
    for (source, place) in FILES {
        sh.write_file(
            share.join(place),
            sh.read_binary_file(cache::repository().join(source))?,
        )?;
    }
    for (shell, place) in COMPLETIONS {
        sh.write_file(
            share.join(place),
            cmd!(sh, "{fatscope} completions {shell}").read()? + "\n",
        )?;
    }
    let manual = sh.create_dir(share.join("man/man1"))?;
    cmd!(sh, "{fatscope} man-pages {manual}").quiet().run()?;
    Ok(cmd!(sh, "gzip -9 --no-name --recursive {manual}")
        .quiet()
        .run()?)
}

fn control(sh: &Shell, fatscope: &Path) -> Result<String> {
    let version = cmd!(sh, "{fatscope} --version").read()?;
    let architecture = cmd!(sh, "dpkg --print-architecture").read()?;
    let usage = cmd!(sh, "du --apparent-size --summarize --block-size=1K root").read()?;

    // dpkg-shlibdeps insists on both of these, but needs nothing from them.
    sh.write_file("debian/control", "")?;
    sh.create_dir("root/DEBIAN")?;
    let depends = cmd!(sh, "dpkg-shlibdeps -O root/usr/bin/fatscope").read()?;

    Ok(include_str!("../../assets/packaging/control")
        .replace(
            "@VERSION@",
            &version.trim_start_matches("fatscope ").replace('-', "~"),
        )
        .replace("@ARCHITECTURE@", &architecture)
        .replace("@SIZE@", usage.trim_end_matches("\troot"))
        .replace("@DEPENDS@", depends.trim_start_matches("shlibs:Depends=")))
}
