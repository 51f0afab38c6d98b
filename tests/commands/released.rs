//! Machines that a released fatscope saved must open whole.

use std::fs;

use serde_json::Value;

use crate::{fatscope, run, support::fixture};

#[test]
fn saved_machines_open_by_name_with_every_field() {
    let settings = fixture("released/0.1.0");
    for (name, file) in [
        ("Ticket 48213", "%54%icket 48213"),
        ("cut short", "cut short"),
        ("every field", "every field"),
        ("mail", "mail"),
        ("rocm/büro", "rocm%2f%büro"),
        ("sycl", "sycl"),
    ] {
        let stored = fs::read(settings.join(format!("machines/machine-{file}.json"))).unwrap();
        let opened = run(fatscope("machine --json")
            .arg(name)
            .env("FATSCOPE_CONFIG_DIR", &settings));
        assert_eq!(
            opened.json(),
            serde_json::from_slice::<Value>(&stored).unwrap(),
            "{name}"
        );
    }
}
