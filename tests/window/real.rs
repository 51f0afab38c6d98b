//! The real window, on a real X server and software rendering.

use std::process::Command;

use crate::{driver_double::Double, support::fixture};

#[test]
fn the_window_opens_a_file_with_each_renderer_and_no_library_of_the_current_folder() {
    if Command::new("xvfb-run").arg("--help").output().is_err() {
        assert!(
            std::env::var_os("CI").is_none(),
            "xvfb is missing: run .ci/setup"
        );
        return eprintln!("skipped, since xvfb is missing: run .ci/setup");
    }
    // The title names the file once it has been read and a frame has been drawn.
    let script = r#"LD_LIBRARY_PATH=/nonexistent: "$@" & timeout 120 xdotool search --sync --name '^cu118_host.o - fatscope$'; found=$?; kill $!; exit $found"#;
    let planted = Double::named(&["libvulkan.so.1", "libEGL.so.1", "libGL.so.1"]);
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
            .envs(planted.env())
            .env_remove("LD_LIBRARY_PATH")
            .current_dir(planted.path())
            .output()
            .unwrap();
        assert!(output.status.success(), "{renderer}: {output:?}");
        assert!(planted.reached("OPEN").is_empty(), "{renderer}");
    }
}
