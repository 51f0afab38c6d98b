//! Choosing a GPU from a list or by name.

use std::sync::LazyLock;

use eframe::egui::{Button, ScrollArea, Ui};

use crate::{
    catalog::{AmdArch, IntelArch, NvidiaArch, products::Model},
    machine::Gpu,
    ui::widgets::{field, was_entered},
};

/// A name to show, what to parse, and its architecture.
type PickerLine = (String, String, String);

/// Before anything is typed: one line for each architecture that people own, newest first.
static ARCHITECTURES: LazyLock<Vec<PickerLine>> = LazyLock::new(|| {
    let nvidia = NvidiaArch::ALL
        .iter()
        .rev()
        .map(|arch| (arch.examples, format!("sm_{}", arch.number)));
    let amd = AmdArch::ALL
        .iter()
        .rev()
        .map(|arch| (arch.examples, arch.name.to_owned()));
    let intel = IntelArch::ALL
        .iter()
        .rev()
        .map(|arch| (arch.examples, arch.name.to_owned()));
    let owned = nvidia
        .chain(amd)
        .chain(intel)
        .filter_map(|(examples, arch)| {
            Some((
                examples[..examples.len().min(3)].join(", "),
                (*examples.first()?).to_owned(),
                arch,
            ))
        });
    owned.collect()
});

static PRODUCTS: LazyLock<Vec<PickerLine>> = LazyLock::new(|| {
    Model::all()
        .filter_map(|model| {
            Some((
                model.full_name(),
                model.full_name(),
                model.arch()?.to_string(),
            ))
        })
        .collect()
});

fn squeezed(text: &str) -> String {
    text.to_ascii_lowercase().replace([' ', '-'], "")
}

/// Fills a menu, and returns the GPU once one is chosen.
pub fn show(ui: &mut Ui, search: &mut String) -> Option<Gpu> {
    ui.set_width(340.0);
    let response = ui.add(field(search, "Name or architecture", f32::INFINITY));
    let (is_entered, wanted) = (was_entered(ui, &response), squeezed(search));
    if ui.memory(|memory| memory.focused().is_none()) {
        response.request_focus();
    }
    let entries: Vec<&PickerLine> = match wanted.is_empty() {
        true => ARCHITECTURES.iter().collect(),
        false => PRODUCTS
            .iter()
            .filter(|(name, _, arch)| {
                squeezed(name).contains(&wanted) || squeezed(arch).contains(&wanted)
            })
            .take(60)
            .collect(),
    };
    let typed = Gpu::parse(search);
    let mut chosen = typed.clone().ok().filter(|_| is_entered).map(|gpu| {
        let arch = gpu.arch.as_ref().map(ToString::to_string);
        let full_name = entries
            .iter()
            .find(|(name, _, own)| squeezed(name).ends_with(&wanted) && Some(own) == arch.as_ref());
        Gpu {
            name: full_name.map_or(gpu.name, |(name, ..)| name.clone()),
            ..gpu
        }
    });
    ScrollArea::vertical()
        .max_height(380.0)
        .min_scrolled_height(380.0)
        .auto_shrink(false)
        .show(ui, |ui| {
            match &typed {
                Ok(gpu)
                    if entries.is_empty() && ui.button(crate::report::gpu_name(gpu)).clicked() =>
                {
                    chosen = Some(gpu.clone())
                }
                Err(error) if entries.is_empty() => _ = ui.weak(error.to_string()),
                _ => {}
            }
            for (label, name, arch) in entries {
                if ui
                    .add(Button::new(label).shortcut_text(arch).truncate())
                    .clicked()
                {
                    chosen = Gpu::parse(arch).ok().map(|gpu| Gpu {
                        name: name.clone(),
                        ..gpu
                    });
                }
            }
        });
    if chosen.is_some() {
        search.clear();
        ui.close();
    }
    chosen
}
