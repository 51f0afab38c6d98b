//! The row that shows and changes the machine, and the machine's own faults below it.

use eframe::egui::{
    Atom, Button, PopupCloseBehavior, RichText, ScrollArea, TextEdit, Ui,
    containers::menu::{MenuButton, MenuConfig},
};
use itertools::Itertools;
use lucide_icons::Icon;

use super::{Machines, THIS_COMPUTER, picker};
use crate::{
    analysis::Column,
    catalog::Release,
    inventory::{Cpu, System, Vendor, Version},
    machine::{FaultKind, Machine, MachinePlatform, VARIABLES},
    report::{column_name, driver_line, gpu_name, sentence},
    ui::{
        action::{Action, UiCommand},
        job::Jobs,
        theme::Tone,
        widgets::{field, icon, remark, shown, waiting, was_entered},
    },
    verdict::{ROCM_STEPS, same_gpus},
};

const USUAL_PLATFORMS: [(System, Cpu); 3] = [
    (System::Linux, Cpu::X86_64),
    (System::Linux, Cpu::Aarch64),
    (System::Windows, Cpu::X86_64),
];

/// A button with a menu that stays open while it is typed into. Returns whether it is open.
fn dropdown(ui: &mut Ui, name: &str, label: &str, contents: impl FnOnce(&mut Ui)) -> bool {
    let button = Button::new((
        Atom::from(shown(label, 70)),
        icon(Icon::ChevronDown).small(),
    ));
    let menu = MenuButton::from_button(button)
        .config(MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside));
    let (response, inner) = menu.ui(ui, contents);
    response.accessible_name(format!("{name}: {label}"));
    inner.is_some()
}

fn item(ui: &mut Ui, label: &str) -> bool {
    let is_clicked = ui.button(shown(label, 100)).clicked();
    if is_clicked {
        ui.close();
    }
    is_clicked
}

impl Machines {
    pub fn bar(&mut self, ui: &mut Ui, jobs: &Jobs, actions: &mut Vec<Action>) {
        ui.add_space(4.0);
        ui.horizontal_wrapped(|ui| {
            ui.strong("Machine");
            let name = self
                .chosen
                .as_ref()
                .map_or(THIS_COMPUTER, |(name, _)| name)
                .to_owned();
            if !dropdown(ui, "Machine", &name, |ui| {
                self.machine_menu(ui, jobs, actions)
            }) {
                self.saved_names = None;
            }
            self.gpu_menus(ui);
            if !self.current().gpus.is_empty() {
                self.driver_menu(ui);
                self.variables_menu(ui);
            }
            self.platform_menu(ui);
            if ui
                .button("Paste…")
                .on_hover_text("Read a machine from nvidia-smi, rocminfo or sycl-ls")
                .clicked()
            {
                actions.push(Action::Run(UiCommand::PasteMachine));
            }
            if let Some(job) = &self.detecting {
                waiting(ui, job.progress());
            }
            // No driver is the normal case on a support engineer's laptop, so it gets no alarm.
            if let Some(fault) = self
                .current()
                .problems
                .iter()
                .find(|fault| fault.kind == FaultKind::NoDriver && self.chosen.is_none())
            {
                ui.weak(&fault.message)
                    .on_hover_text(fault.fix.as_deref().unwrap_or_default());
            }
        });
        let faults = self
            .current()
            .problems
            .iter()
            .filter(|fault| fault.kind != FaultKind::NoDriver || self.chosen.is_some());
        for fault in faults.take(3) {
            remark(ui, Tone::Warning, &fault.to_string());
        }
        self.error
            .iter()
            .for_each(|message| remark(ui, Tone::Bad, message));
    }

    fn machine_menu(&mut self, ui: &mut Ui, jobs: &Jobs, actions: &mut Vec<Action>) {
        ui.set_width(260.0);
        if item(ui, THIS_COMPUTER) {
            (self.chosen, self.error) = (None, None);
            self.detect(jobs);
        }
        let Some(store) = &self.store else { return };
        for name in self
            .saved_names
            .get_or_insert_with(|| store.names())
            .clone()
        {
            if item(ui, &name) {
                let loaded = store
                    .load(&name)
                    .map(|machine| self.chosen = Some((name, machine)));
                self.error = loaded.err().map(|error| error.to_string());
            }
        }
        ui.separator();
        let response = ui.add(field(
            &mut self.new_name,
            "Save as (type a name, then Enter)",
            f32::INFINITY,
        ));
        if was_entered(ui, &response) && !self.new_name.trim().is_empty() {
            actions.push(Action::SaveMachine(
                std::mem::take(&mut self.new_name).trim().to_owned(),
            ));
            ui.close();
        }
        let saved = self
            .chosen
            .as_ref()
            .map(|(name, _)| name)
            .filter(|name| self.saved_names.iter().flatten().contains(name));
        if let Some(name) = saved.filter(|name| item(ui, &format!("Delete {name}"))) {
            self.error = store.remove(name).err().map(|error| error.to_string());
        }
    }

    /// A menu for each kind of GPU. One whose name is unclear asks; we never guess.
    fn gpu_menus(&mut self, ui: &mut Ui) {
        let (gpus, sets) = (self.current().gpus.clone(), same_gpus(self.current()));
        if gpus.is_empty() {
            let label = if self.is_detecting() && self.chosen.is_none() {
                "Looking for GPUs…"
            } else {
                "Choose a GPU"
            };
            dropdown(ui, "GPU", label, |ui| {
                if let Some(gpu) = picker::show(ui, &mut self.search) {
                    self.edit(|machine| {
                        machine.gpus = vec![gpu];
                        machine.forget_platform_of_old_gpus();
                        machine.forget_visibility();
                    });
                }
            });
        }
        for same in sets.into_iter().take(6) {
            let (old, copies) = (&gpus[same[0]], same.len());
            let name = if old.arch.is_some() {
                gpu_name(old)
            } else {
                format!("Which GPU is \"{}\"?", old.name)
            };
            dropdown(
                ui,
                "GPU",
                &if copies > 1 {
                    format!("{copies} × {name}")
                } else {
                    name
                },
                |ui| {
                    let Some(new) = picker::show(ui, &mut self.search) else {
                        return;
                    };
                    self.edit(|machine| {
                        machine
                            .gpus
                            .iter_mut()
                            .filter(|gpu| *gpu == old)
                            .for_each(|gpu| *gpu = new.clone());
                        machine.forget_platform_of_old_gpus();
                        machine.forget_visibility();
                        let is_settled = machine.gpus.iter().all(|gpu| gpu.arch.is_some());
                        machine
                            .problems
                            .retain(|fault| !(is_settled && fault.kind == FaultKind::AmbiguousGpu));
                    });
                },
            );
        }
    }

    fn driver_menu(&mut self, ui: &mut Ui) {
        let has = |vendor| {
            self.current()
                .gpus
                .iter()
                .any(|gpu| gpu.vendor() == Some(vendor))
        };
        let cuda = Release::ALL
            .iter()
            .rev()
            .filter(|release| has(Vendor::Nvidia) && release.cuda >= Version::new(10, 0))
            .map(Column::Cuda);
        let columns = cuda
            .chain(
                ROCM_STEPS
                    .into_iter()
                    .rev()
                    .filter(|_| has(Vendor::Amd))
                    .map(Column::Rocm),
            )
            .collect_vec();
        if columns.is_empty() {
            return;
        }
        let label = Some(sentence(&driver_line(self.current())))
            .filter(|line| !line.is_empty())
            .unwrap_or("Newest driver".to_owned());
        dropdown(ui, "Driver", &label, |ui| {
            ScrollArea::vertical().max_height(400.0).show(ui, |ui| {
                if item(ui, "The newest that supports the GPU") {
                    self.edit(|machine| Column::Newest.apply(machine));
                }
                for column in columns
                    .into_iter()
                    .filter(|column| item(ui, &column_name(*column)))
                {
                    self.edit(|machine| column.apply(machine));
                }
            });
        });
    }

    fn platform_menu(&mut self, ui: &mut Ui) {
        let label = self.platform_label();
        dropdown(ui, "Platform", &label, |ui| {
            ui.set_width(300.0);
            for (system, cpu) in USUAL_PLATFORMS {
                let platform = MachinePlatform {
                    system: Some(system),
                    cpu: Some(cpu),
                    ..MachinePlatform::default()
                };
                if item(ui, &platform.to_string()) {
                    self.edit(|machine| machine.set_platform(&platform));
                }
            }
            if item(ui, "Not stated") {
                self.edit(Machine::forget_platform);
            }
            ui.separator();
            let hint = "Another, such as manylinux_2_28_x86_64";
            let response = ui.add(field(&mut self.typed_platform, hint, f32::INFINITY));
            if was_entered(ui, &response) {
                match std::mem::take(&mut self.typed_platform).parse() {
                    Ok(platform) => self.edit(|machine| machine.set_platform(&platform)),
                    Err(error) => self.error = Some(format!("Unknown platform: {error}")),
                }
                ui.close();
            }
        });
    }

    /// Identifying the GPUs searches the whole catalog, which is too slow for every frame.
    fn platform_label(&mut self) -> String {
        let (machine, label) = match self.labelled.take() {
            Some(labelled) if labelled.0 == *self.current() => labelled,
            _ => {
                let label = match self.current().known_platform() {
                    platform if platform.is_unknown() => "Any platform".to_owned(),
                    platform => platform.to_string(),
                };
                (self.current().clone(), label)
            }
        };
        self.labelled = Some((machine, label.clone()));
        label
    }

    fn variables_menu(&mut self, ui: &mut Ui) {
        let set = self.current().env.len();
        dropdown(
            ui,
            "Variables",
            &if set == 0 {
                "No variables".to_owned()
            } else {
                crate::report::count(set, "variable")
            },
            |ui| {
                eframe::egui::Grid::new("variables").show(ui, |ui| {
                    for &name in VARIABLES {
                        let mut value = self.current().env.get(name).cloned().unwrap_or_default();
                        ui.label(RichText::new(name).monospace());
                        if ui
                            .add(
                                TextEdit::singleline(&mut value)
                                    .hint_text("unset")
                                    .min_size([110.0, 0.0].into()),
                            )
                            .accessible_name(name)
                            .changed()
                        {
                            self.edit(|machine| {
                                if value.is_empty() {
                                    machine.env.remove(name);
                                } else {
                                    machine.set_variable(name, &value);
                                }
                            });
                        }
                        ui.end_row();
                    }
                });
            },
        );
    }
}
