//! The offer to open the active environment.

use std::{fs, path::Path};

use fatscope::ui::Start;

use crate::{Window, driving::host_without_gpu, support::fixture};

const OFFER: &str = "Open the active environment";

#[test]
fn the_welcome_screen_and_the_file_menu_offer_it_by_name() {
    let (home, name) = (
        tempfile::TempDir::new().unwrap(),
        Path::new("speech").join(".venv"),
    );
    let folder = home.path().join(&name);
    fs::create_dir_all(&folder).unwrap();
    fs::copy(fixture("llvm-amd/hip-host.o"), folder.join("first.o")).unwrap();
    let start = Start {
        active_environment: Some(folder.clone()),
        ..Start::default()
    };
    let mut window = Window::starting_with(host_without_gpu(), None, start);
    window.settle();
    window.click(&format!("{OFFER} ({})", name.display()));
    window.expect(&["first.o"]);

    window.drop_files(&[fixture("nvidia/cu118_default.fatbin")]);
    assert!(!window.shows("first.o"));
    window.click("File");
    window.click(OFFER);
    window.expect(&["first.o"]);
}

#[test]
fn without_one_nothing_is_offered() {
    let mut window = Window::new();
    window.click("File");
    assert!(!window.shows(OFFER));
}
