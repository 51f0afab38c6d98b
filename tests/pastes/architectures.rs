//! A misspelt architecture is refused, and no name that fatscope itself may have saved is.

use serde_json::{Value, json};

use super::*;

const MISSPELT: [&str; 8] = [
    "sm-89",
    "sm89x",
    "sm_8x",
    "ada",
    "8.90",
    "gxf90a",
    "gfx90a:xnack",
    "",
];

fn with_gpu(gpu: Value) -> String {
    json!({"gpus": [{"name": "A100", "arch": "sm_80"}, gpu]}).to_string()
}

#[test]
fn a_misspelling_is_no_architecture() {
    for word in MISSPELT {
        let message = word.parse::<Arch>().unwrap_err().to_string();
        assert!(message.contains(&format!("{word:?}")), "{message}");
        assert!(
            !Gpu::parse(word).is_ok_and(|gpu| gpu.vendor() == Some(Vendor::Intel)),
            "{word}"
        );
    }
}

#[test]
fn the_error_names_the_word_the_gpu_and_examples() {
    for word in MISSPELT {
        for name in ["RTX 4090", "Radeon RX 7900 XTX", "lab"] {
            let alone = with_gpu(json!({"name": name, "arch": word}));
            for text in [format!("Here it is:\n{alone}\nThanks"), alone] {
                assert_eq!(
                    read_description(text.as_bytes()).unwrap_err().to_string(),
                    format!(
                        "The GPU {name:?} has the architecture {word:?}, which fatscope cannot read. \
                         Give one such as 8.9, sm_89, gfx90a or dg2-g10"
                    )
                );
            }
        }
    }
}

#[test]
fn every_intel_name_in_the_catalog_is_read() {
    for arch in IntelArch::ALL {
        let names = [arch.name, arch.ip_version, arch.family, arch.core];
        for name in names.iter().chain(arch.aliases) {
            assert_eq!(
                name.to_uppercase().parse(),
                Ok(Arch::Intel((*name).to_owned()))
            );
        }
    }
    for model in Model::all() {
        assert!(model.arch().is_some(), "{}", model.full_name());
    }
}

#[test]
fn an_intel_gpu_that_is_newer_than_the_catalog_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::at(folder.path());
    for gpu in [
        json!({"name": "Graphics [0xe2ff]", "arch": "35.10.0"}),
        json!({"name": "Graphics", "arch": "1023.255.63"}),
        json!({"name": "Intel(R) Graphics", "arch": "nvl-s"}),
        json!({"name": "Arc C770", "arch": "cls-g10"}),
        json!({"name": "lab", "arch": "nvl-s", "vendor": "intel"}),
    ] {
        let machine = read(&with_gpu(gpu.clone()));
        let word = gpu["arch"].as_str().unwrap();
        assert_eq!(machine.gpus[1].arch, Some(Arch::Intel(word.to_owned())));
        store.save("new", &machine).unwrap();
        assert_eq!(store.load("new").unwrap(), machine);
    }
}
