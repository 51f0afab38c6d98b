//! The real window, on a real X server and software rendering.

use std::process::Command;

use crate::support::fixture;

#[test]
fn the_window_opens_a_file_with_each_renderer() {
    if Command::new("xvfb-run").arg("--help").output().is_err() {
        assert!(
            std::env::var_os("CI").is_none(),
            "xvfb is missing: run .ci/setup"
        );
        return eprintln!("skipped, since xvfb is missing: run .ci/setup");
    }
    // The title names the file once it has been read and a frame has been drawn.
    let script = r#""$@" & timeout 120 xdotool search --sync --name '^cu118_host.o - fatscope$'; found=$?; kill $!; exit $found"#;
    for renderer in ["software", "glow"] {
        let settings = tempfile::TempDir::new().unwrap();
        let output = Command::new("xvfb-run")
            .args([
                "--auto-servernum",
                "sh",
                "-c",
                script,
                "sh",
                env!("CARGO_BIN_EXE_fatscope"),
                "--renderer",
                renderer,
            ])
            .arg(fixture("nvidia/cu118_host.o"))
            .env("FATSCOPE_CONFIG_DIR", settings.path())
            .output()
            .unwrap();
        assert!(output.status.success(), "{renderer}: {output:?}");
    }
}
