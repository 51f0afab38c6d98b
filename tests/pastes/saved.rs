//! Machines saved under a name.

use super::*;

#[test]
fn any_name_round_trips_inside_the_folder() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::at(folder.path().join("machines"));
    assert!(store.names().is_empty());
    let names = [
        "%41%",
        "../up",
        "a/b\\c:d?",
        "con",
        "Lab",
        "lab",
        "Łódź 研究室.",
    ];
    let machine = |name: &str| Machine {
        driver: Some(name.to_owned()),
        ..read(&fixture("10-rocminfo.txt"))
    };
    for name in names {
        store.save(name, &Machine::default()).unwrap();
        store.save(name, &machine(name)).unwrap();
    }
    assert_eq!(store.names(), names);
    for name in names {
        assert_eq!(store.load(name).unwrap(), machine(name));
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    assert!(matches!(
        store.save("", &machine("")),
        Err(StoreError::EmptyName)
    ));
    assert!(matches!(
        store.save(&"x".repeat(300), &machine("")),
        Err(StoreError::LongName)
    ));
}

#[test]
fn a_damaged_file_costs_only_itself() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::at(folder.path());
    store.save("bad", &Machine::default()).unwrap();
    let file = fs::read_dir(folder.path())
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    fs::write(&file, "{\"gpus\": [").unwrap();
    store.save("good", &Machine::default()).unwrap();

    assert!(
        store
            .load("bad")
            .unwrap_err()
            .to_string()
            .contains(file.to_str().unwrap())
    );
    assert_eq!(store.load("good").unwrap(), Machine::default());
    store.remove("bad").unwrap();
    assert_eq!(store.names(), ["good"]);
    assert!(matches!(store.load("bad"), Err(StoreError::NotFound(_))));
}
