//! Each kernel as one line, from our JSON and from `cuobjdump -res-usage`.

use fatscope::{
    inventory::{Kind, Sm},
    report::json::ListedImage,
};

const FIELDS: [&str; 5] = ["REG", "STACK", "SHARED", "LOCAL", "CONSTANT[0]"];

/// cuobjdump does not always print the `a` or `f` of an architecture.
fn line(name: &str, arch: &str, values: [String; 5]) -> String {
    let fields = FIELDS
        .iter()
        .zip(values)
        .map(|(field, value)| format!(" {field}:{value}"));
    let arch = arch.parse().map_or_else(
        |_| arch.to_owned(),
        |sm: Sm| Sm::plain(sm.number).to_string(),
    );
    format!("{name} {arch}{}", String::from_iter(fields))
}

pub fn describe(image: &ListedImage) -> impl Iterator<Item = String> {
    let kernels = image.kernels.iter().flatten();
    kernels
        .flat_map(|kernels| kernels.iter())
        .filter(|_| image.kind == Kind::Cubin)
        .map(|kernel| {
            let values = [
                kernel.registers,
                kernel.stack,
                kernel.shared,
                kernel.local,
                kernel.constant,
            ];
            let values =
                values.map(|value| value.map_or("UNKNOWN".into(), |value| value.to_string()));
            line(
                kernel.name.mangled(),
                image.arch.as_deref().unwrap_or_default(),
                values,
            )
        })
}

pub fn parse(text: &str) -> Vec<String> {
    let (mut lines, mut arch, mut kernels) = (text.lines(), "", Vec::new());
    while let Some(text) = lines.next() {
        if let Some(named) = text.trim_start().strip_prefix("arch = ") {
            arch = named;
        } else if let Some(name) = text.strip_prefix(" Function ") {
            let pairs = lines
                .next()
                .unwrap_or_default()
                .split(' ')
                .filter_map(|pair| pair.split_once(':'));
            let values = FIELDS.map(|field| {
                pairs
                    .clone()
                    .find(|pair| pair.0 == field)
                    .map(|pair| pair.1.to_owned())
            });
            // Relocatable code lists its device functions too. They have no parameter bank.
            if let [.., Some(_)] = values {
                kernels.push(line(
                    name.trim_end_matches(':'),
                    arch,
                    values.map(Option::unwrap_or_default),
                ));
            }
        }
    }
    kernels
}

#[test]
fn reads_kernels_and_skips_device_functions() {
    let text = "arch = sm_90a\n Common:\n  GLOBAL:4\n Function helper:\n  REG:0 STACK:0 SHARED:0 LOCAL:0\n \
                Function add:\n  REG:26 STACK:UNKNOWN SHARED:8 LOCAL:0 CONSTANT[2]:4 CONSTANT[0]:536 TEXTURE:0\n";
    assert_eq!(
        parse(text),
        ["add sm_90 REG:26 STACK:UNKNOWN SHARED:8 LOCAL:0 CONSTANT[0]:536"]
    );
}
