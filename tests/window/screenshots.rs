//! `cargo xtask screenshots` fetches two releases of a real package and runs this on them.

use std::{env, fs, path::Path};

use eframe::egui::{Theme, ViewportId};

use crate::Window;

/// As on a denser display: the same layout with more pixels.
fn set_scale(window: &mut Window, scale: f32) {
    window
        .harness
        .input_mut()
        .viewports
        .entry(ViewportId::ROOT)
        .or_default()
        .native_pixels_per_point = Some(scale);
    window.settle();
}

/// Saves the window in both themes. The large copies are for looking at, not for keeping.
fn shoot(window: &mut Window, name: &str) {
    let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join("screenshots");
    for (scale, folder) in [
        (1.0, kept),
        (
            2.0,
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("screenshots"),
        ),
    ] {
        fs::create_dir_all(&folder).unwrap();
        set_scale(window, scale);
        for (theme, suffix) in [(Theme::Light, "light"), (Theme::Dark, "dark")] {
            window.harness.ctx.set_theme(theme);
            window.harness.remove_cursor();
            window.settle();
            window
                .harness
                .render()
                .unwrap()
                .save(folder.join(format!("{name}-{suffix}.png")))
                .unwrap();
        }
    }
    set_scale(window, 1.0);
}

#[test]
#[ignore = "rewrites the screenshots"]
fn every_tab() {
    let paths: Vec<_> = env::split_paths(
        &env::var_os("SCREENSHOT_INPUTS").expect("torch 2.6, torch 2.8 and vLLM's MoE library"),
    )
    .collect();
    let mut window = Window::new();
    shoot(&mut window, "welcome");

    window.drop_files(&paths[..1]);
    window.paste("NVIDIA-SMI 570.86.15 Driver Version: 570.86.15 CUDA Version: 12.8\nGPU 0: NVIDIA GeForce RTX 5090 (UUID: GPU-0)");
    window.expect(&["Will not run on"]);
    window.click("Expand 339 fatbins");
    window.click("Expand fatbin 3");
    window.click("sm_90");
    shoot(&mut window, "images");
    window.click("Compatibility");
    shoot(&mut window, "compatibility");
    window.click("Size");
    shoot(&mut window, "size");
    window.click("Compare");
    window.drop_files(&paths[1..2]);
    shoot(&mut window, "compare");

    window.click("Images");
    window.drop_files(&paths[2..]);
    window.paste(
        "NVIDIA-SMI 570.86.15 Driver Version: 570.86.15 CUDA Version: 12.8\nGPU 0: Tesla T4 (UUID: GPU-0)",
    );
    window.click("Show the missing kernels");
    window.click("Marlin<");
    shoot(&mut window, "kernels");
    window.click("Expand fatbin 6");
    window.click("image 6.3");
    for (tab, name) in [("Code", "code"), ("Hex", "hex"), ("Trial", "trial")] {
        window.click(tab);
        if tab == "Code" {
            window.type_into("Find in code", "mma.sync");
        }
        shoot(&mut window, name);
    }
}
