//! The platform menu in the machine's row.

use eframe::egui::Key;

use crate::Window;

const UNKNOWN: &str = "Platform: Any platform";

#[test]
fn a_chosen_gpu_inherits_nothing_of_this_computer() {
    let mut window = Window::new();
    assert!(window.shows("Platform: ") && !window.shows(UNKNOWN));
    window.choose_gpu("T4");
    window.expect(&[UNKNOWN]);
    window.choose_gpu("AGX Orin");
    window.expect(&["Platform: Linux on Arm"]);
}

#[test]
fn a_pasted_platform_stays_unless_the_new_gpu_rules_it_out() {
    let mut window = Window::new();
    window.paste("OS: Ubuntu 22.04 (x86_64)\nGPU 0: NVIDIA L4 (UUID: GPU-0)");
    window.choose_gpu("T4");
    window.expect(&["Platform: Linux on x86-64"]);
    window.choose_gpu("GH200");
    window.expect(&["Platform: Arm"]);
}

#[test]
fn the_platform_can_be_picked_typed_and_cleared() {
    let mut window = Window::new();
    window.choose_gpu("T4");
    window.click("Platform: ");
    window.click("Windows on x86-64");
    window.expect(&["Platform: Windows on x86-64"]);
    for (typed, shown) in [
        ("amiga", "Unknown platform"),
        (
            "manylinux_2_28_aarch64",
            "Platform: Linux on Arm, glibc 2.28",
        ),
    ] {
        window.click("Platform: ");
        window.type_into("Another, such as", typed);
        window.press(Key::Enter);
        window.expect(&[shown]);
    }
    window.click("Platform: ");
    window.click("Not stated");
    window.expect(&[UNKNOWN]);
}

#[test]
fn the_example_brings_its_own_machine_where_the_platform_is_another() {
    let mut window = Window::new();
    window.choose_gpu("AGX Orin");
    window.click("Try the example");
    window.expect(&["Machine: Example", "Runs only in part on H100"]);
}

#[test]
fn code_in_a_file_for_another_platform_is_blocked() {
    let mut window = Window::with_fixture("nvidia/cu129_partial_coverage.so");
    window.choose_gpu("AGX Orin");
    window.expect(&["is built for Linux on x86-64", "blocked"]);
    assert!(!window.shows("Show the ") && !window.shows("unknown"));
}

#[test]
fn the_grid_and_the_comparison_name_the_platform() {
    let library = "nvidia/cu129_partial_coverage.so";
    let mut window = Window::with_fixture(library);
    window.click("Compatibility");
    window.expect(&["The input is for Linux on x86-64"]);
    window.click("Compare");
    window.drop_files(&[crate::support::fixture(library)]);
    window.expect(&["Both builds are for Linux on x86-64"]);
}
