//! Draws the tree, and moves in it by keyboard.

use eframe::egui::{self, Button, Event, Ui};
use itertools::Itertools;
use lucide_icons::Icon;

use super::{
    Key, Tree,
    build::{ARCH, FIRST_GPU, Grouping, ISA, KIND, NAME, Node, Nodes, SIZE},
};
use crate::{
    analysis::{Analysis, TrialSubject},
    report,
    ui::{
        action::Action,
        clipboard,
        detail::{DetailTab, Trials},
        dialog::Purpose,
        document::Scene,
        judged::Badge,
        table::{Click, Heading, Table, cell},
        theme::Tone,
        widgets::{self, copy_item, icon},
    },
};

const INDENT: f32 = 14.0;
const STATUS_WIDTH: f32 = 112.0;
const PAGE: usize = 20;

impl Tree {
    pub fn toolbar(&mut self, ui: &mut Ui) {
        let (id, hint) = (
            egui::Id::unique("filter"),
            "Filter files, architectures, kernels",
        );
        if std::mem::take(&mut self.wants_focus) {
            ui.memory_mut(|memory| memory.request_focus(id));
        }
        let width = (ui.ctx().content_rect().width() - 780.0).clamp(70.0, 260.0);
        ui.add(
            egui::TextEdit::singleline(&mut self.query.filter)
                .id(id)
                .hint_text(hint)
                .desired_width(width),
        )
        .accessible_name(hint);
        ui.checkbox(&mut self.query.problems_only, "Problems only");
        ui.separator();
        ui.weak("Group by");
        let groupings = [
            (Grouping::Container, "Container"),
            (Grouping::TargetSet, "Target set"),
            (Grouping::Architecture, "Architecture"),
        ];
        widgets::choices(ui, &mut self.query.grouping, &groupings);
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: Scene,
        trials: &mut Trials,
        tab: &mut DetailTab,
        actions: &mut Vec<Action>,
    ) {
        let Some(nodes) = self.refresh() else { return };
        let analysis = &**scene.analysis;
        if self.rows.is_empty() {
            let is_early = scene.kernels.is_none() && !self.query.filter.is_empty();
            ui.weak(if is_early {
                "Nothing matches yet; kernel names are still being read"
            } else if self.query.filter.is_empty() {
                "No problems"
            } else {
                "Nothing matches"
            });
            return;
        }
        let selected = self.selected_row(&nodes);
        let judged = &nodes.judged;
        let gpus = judged
            .assessment
            .listed()
            .map(|result| short_name(&result.setting.gpu.name));
        let has_trials = !trials.records().is_empty();
        let status_columns = judged.columns + usize::from(has_trials);
        let (shown, arch_width) = fitting_columns(
            ui.available_width() - STATUS_WIDTH * status_columns as f32,
            analysis,
        );
        let plain = [
            Heading::wide("Name"),
            Heading::text("Kind", 62.0),
            Heading::text("Architecture", arch_width),
            Heading::text("ISA", 32.0),
            Heading::number("Size", 66.0),
        ];
        let headings = plain
            .into_iter()
            .zip(shown)
            .map(|(heading, is_shown)| heading.shown_if(is_shown));
        let headings = headings
            .chain(
                gpus.chain(has_trials.then_some("Trial"))
                    .map(|name| Heading::text(name, STATUS_WIDTH - 8.0)),
            )
            .collect();

        let (mut sort, mut toggle, mut to_try) = (self.query.sort, None, None);
        let table = Table {
            headings,
            rows: self.rows.len(),
            sort: Some(&mut sort),
            selected,
            scroll_to: self.scroll_to.take(),
        };
        let draw = |ui: &mut Ui, row: usize, column| {
            let (index, node) = (self.rows[row], &nodes.all[self.rows[row]]);
            match column {
                NAME => {
                    toggle = toggle
                        .or(name_cell(ui, analysis, node, self.is_open(&nodes, index))
                            .then_some(index))
                }
                KIND | ARCH | ISA => cell(ui, &node.key.columns(analysis)[column - KIND]),
                SIZE if node.size > 0 => cell(ui, &report::size(node.size)),
                SIZE => {}
                _ => match node
                    .statuses
                    .get(column - FIRST_GPU)
                    .copied()
                    .or_else(|| trial_status(node.key, analysis, trials))
                {
                    Some(status) if status != Badge::BLANK => {
                        widgets::status(ui, status.tone, status.word)
                    }
                    _ => {}
                },
            }
        };
        let menu = |ui: &mut Ui, row: usize| {
            let node = &nodes.all[self.rows[row]];
            copy_item(ui, "Copy row", || row_text(node, analysis));
            copy_item(ui, "Copy path", || {
                analysis.files()[node.key.file()].path.clone()
            });
            if let Key::Image(file, image) = node.key {
                copy_item(ui, "Copy image ID", || {
                    analysis.files()[file].image_id(image)
                });
            }
            if !matches!(node.key, Key::Problem(..)) {
                ui.separator();
                if ui.button("Trial load").clicked() {
                    to_try = Some(node.key);
                }
                if ui.button("Extract…").clicked() {
                    actions.push(Action::AskForPath(Purpose::Extract(
                        node.key.images(analysis),
                    )));
                }
            }
        };
        match table.show(ui, "tree", draw, menu) {
            Some(Click::Single(row)) => self.selected = Some(nodes.all[self.rows[row]].key),
            Some(Click::Double(row)) => toggle = Some(self.rows[row]),
            None => {}
        }
        self.query.sort = sort;
        if let Some(index) = toggle {
            self.set_open(nodes.all[index].key, !self.is_open(&nodes, index));
        }
        if let Some(key) = to_try {
            *tab = DetailTab::Trial;
            trials.start(scene, Trials::scope(Some(key), analysis, false), None);
        }
        // The key that ends the typing in a field is not for the tree.
        let is_free =
            ui.memory(|memory| memory.focused().is_none() && memory.top_modal_layer().is_none());
        if std::mem::replace(&mut self.had_keyboard, is_free) && is_free {
            self.keys(ui, &nodes, analysis);
        }
    }

    fn selected_row(&self, nodes: &Nodes) -> Option<usize> {
        self.selected
            .and_then(|key| self.rows.iter().position(|&row| nodes.all[row].key == key))
    }

    fn keys(&mut self, ui: &Ui, nodes: &Nodes, analysis: &Analysis) {
        use egui::Key::{
            ArrowDown, ArrowLeft, ArrowRight, ArrowUp, End, Enter, Home, PageDown, PageUp,
        };
        let has_text_selection = ui
            .ctx()
            .plugin::<egui::text_selection::LabelSelectionState>()
            .lock()
            .has_selection();
        // A slow frame can bring several keys.
        for event in ui.input(|input| input.events.clone()) {
            match event {
                Event::Copy if !has_text_selection => {
                    self.selected_row(nodes).iter().for_each(|&row| {
                        clipboard::copy(ui, &row_text(&nodes.all[self.rows[row]], analysis))
                    })
                }
                Event::Key {
                    key:
                        key @ (ArrowDown | ArrowUp | ArrowLeft | ArrowRight | PageDown | PageUp | Home
                        | End | Enter),
                    pressed: true,
                    modifiers,
                    ..
                } if modifiers.is_none() => {
                    self.press(key, nodes);
                    self.refresh();
                    ui.request_repaint();
                }
                _ => {}
            }
        }
    }

    fn press(&mut self, key: egui::Key, nodes: &Nodes) {
        use egui::Key::{
            ArrowDown, ArrowLeft, ArrowRight, ArrowUp, End, Enter, Home, PageDown, PageUp,
        };
        let selected = self.selected_row(nodes);
        let row = selected.unwrap_or(0);
        let (node, is_open) = (
            &nodes.all[self.rows[row]],
            self.is_open(nodes, self.rows[row]),
        );
        let toggles = node.descendants > 0
            && (key == Enter || key == if is_open { ArrowLeft } else { ArrowRight });
        let target = match key {
            End => usize::MAX,
            _ if selected.is_none() || toggles => row,
            ArrowDown | ArrowRight => row + 1,
            ArrowUp => row.saturating_sub(1),
            PageDown => row + PAGE,
            PageUp => row.saturating_sub(PAGE),
            Home => 0,
            ArrowLeft => self.rows[..row]
                .iter()
                .rposition(|&above| nodes.all[above].depth < node.depth)
                .unwrap_or(row),
            _ => row,
        };
        let target = target.min(self.rows.len() - 1);
        (self.selected, self.scroll_to) = (Some(nodes.all[self.rows[target]].key), Some(target));
        if toggles && selected.is_some() {
            self.set_open(node.key, !is_open);
        }
    }
}

/// Which of the five plain columns fit beside the statuses, and how wide the architecture's can be.
fn fitting_columns(room: f32, analysis: &Analysis) -> ([bool; 5], f32) {
    let has_isa = analysis
        .groups
        .iter()
        .flat_map(|groups| &groups.all)
        .flat_map(|group| group.targets.iter())
        .any(|target| target.isa.is_some());
    let shown = [
        true,
        room > 480.0,
        room > 270.0,
        room > 530.0 && has_isa,
        room > 360.0,
    ];
    let taken: f32 = shown
        .iter()
        .zip([240.0, 70.0, 8.0, 40.0, 74.0])
        .filter(|(shown, _)| **shown)
        .map(|(_, width)| width)
        .sum();
    (shown, (room - taken).clamp(92.0, 280.0))
}

/// A column is too narrow for the brand.
fn short_name(gpu: &str) -> &str {
    [
        "NVIDIA ",
        "GeForce ",
        "AMD ",
        "Radeon ",
        "Instinct ",
        "Intel(R) ",
    ]
    .iter()
    .fold(gpu, |name, brand| {
        name.strip_prefix(brand)
            .filter(|rest| *rest != "...")
            .unwrap_or(name)
    })
}

/// Returns whether the arrow was clicked.
fn name_cell(ui: &mut Ui, analysis: &Analysis, node: &Node, is_open: bool) -> bool {
    ui.spacing_mut().item_spacing.x = 3.0;
    ui.spacing_mut().button_padding = [0.0, 0.0].into();
    ui.add_space(INDENT * node.depth as f32);
    let (name, mut is_clicked) = (node.key.name(analysis), false);
    if node.descendants > 0 {
        let arrow = Button::new(icon(if is_open {
            Icon::ChevronDown
        } else {
            Icon::ChevronRight
        }))
        .frame(false)
        .sense(egui::Sense::CLICK);
        is_clicked = ui
            .add(arrow)
            .accessible_name(format!(
                "{} {name}",
                if is_open { "Collapse" } else { "Expand" }
            ))
            .clicked();
    } else if matches!(node.key, Key::Problem(..)) {
        ui.label(icon(Tone::Bad.icon()).color(Tone::Bad.colour(ui)));
    } else {
        ui.add_space(INDENT + 2.0);
    }
    cell(ui, &name);
    is_clicked
}

fn trial_status(key: Key, analysis: &Analysis, trials: &Trials) -> Option<Badge> {
    match key {
        Key::File(file) => trials.worst(
            |subject| matches!(subject, TrialSubject::Unit { file: tried, .. } if tried == file),
        ),
        Key::Group(file, group) => {
            let units = &analysis.groups[file].all[group].units;
            trials.worst(|subject| matches!(subject, TrialSubject::Unit { file: tried, unit } if tried == file && units.binary_search(&unit).is_ok()))
        }
        _ => key
            .subject(analysis)
            .and_then(|own| trials.worst(|subject| subject == own)),
    }
}

fn row_text(node: &Node, analysis: &Analysis) -> String {
    let statuses = node.statuses.iter().map(|status| status.word.to_owned());
    let cells = itertools::chain!(
        [node.key.name(analysis)],
        node.key.columns(analysis),
        [report::size(node.size)],
        statuses
    );
    cells
        .map(|text| report::printable(&text).into_owned())
        .join("\t")
}
