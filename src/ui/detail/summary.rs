//! Why the selected row fares as it does on each GPU, and all that is known of it.

use eframe::egui::{CollapsingHeader, Grid, Label, RichText, ScrollArea, Ui};
use itertools::Itertools;

use crate::{
    analysis::{Analysis, ImageRef},
    inventory::Target,
    report::{self, Answer, FileAnswer, PartAnswer, count, explain, sentence, size},
    ui::{
        action::Action,
        dialog::Purpose,
        document::Scene,
        judged::{Badge, Judged},
        theme::Tone,
        tree::Key,
        widgets::{self, card, remark, shown, value},
    },
    verdict::{Choice, Setting, Verdict, Waiver},
};

const MOST_LISTED: usize = 12;

/// Returns whether a trial load was asked for.
pub fn show(ui: &mut Ui, scene: Scene, key: Option<Key>, actions: &mut Vec<Action>) -> bool {
    let (analysis, mut wants_trial) = (&**scene.analysis, false);
    ScrollArea::vertical()
        .id_salt("summary")
        .auto_shrink(false)
        .show(ui, |ui| {
            if let Some(key @ Key::Problem(file, _)) = key {
                remark(ui, Tone::Bad, &sentence(&key.name(analysis)));
                return value(ui, &analysis.files()[file].path, RichText::weak);
            }
            value(ui, &title(analysis, key), |text| text.heading().strong());
            for (judged, column) in scene
                .judged
                .into_iter()
                .flat_map(|judged| (0..judged.columns).map(move |column| (judged, column)))
            {
                ui.push_id(column, |ui| standing(ui, analysis, judged, column, key));
            }
            if let Some(judged) = scene.judged.filter(|judged| judged.columns == 0) {
                on_any_gpu(ui, analysis, judged, key);
            }
            ui.horizontal(|ui| {
                wants_trial = ui
                    .button("Trial load")
                    .on_hover_text("Give it to this computer's driver, in a separate process")
                    .clicked();
                if ui.button("Extract…").clicked() {
                    actions.push(Action::AskForPath(Purpose::Extract(key.map_or_else(
                        || analysis.images().collect(),
                        |key| key.images(analysis),
                    ))));
                }
            });
            let Some(key) = key else { return };
            if let Some(Err(damage)) = key
                .sample(analysis)
                .filter(|_| matches!(key, Key::Image(..)))
                .and_then(|at| analysis.payload(at))
            {
                remark(ui, Tone::Bad, &sentence(&damage.to_string()));
            }
            let width = ui.available_width() - 130.0;
            Grid::new("facts")
                .num_columns(2)
                .min_row_height(16.0)
                .max_col_width(width)
                .show(ui, |ui| {
                    for (label, text) in facts(analysis, key) {
                        ui.add(Label::new(RichText::new(label).weak()).extend());
                        value(ui, &text, |text| text);
                        ui.end_row();
                    }
                });
        });
    wants_trial
}

fn title(analysis: &Analysis, key: Option<Key>) -> String {
    match key {
        None => format!("{} with GPU code", count(analysis.files().len(), "file")),
        Some(Key::Image(file, image)) => {
            let target = &analysis.files()[file].images[image].target;
            target
                .arch_name()
                .map_or(target.kind.title().to_owned(), |arch| {
                    format!("{} for {arch}", target.kind.title())
                })
        }
        Some(key) => key.name(analysis),
    }
}

/// With no GPU there is no card, and the platform and the libraries are judged all the same.
fn on_any_gpu(ui: &mut Ui, analysis: &Analysis, judged: &Judged, key: Option<Key>) {
    let of_file =
        key.map(|key| report::host_troubles(analysis, &judged.assessment, Some(key.file())));
    for (verdict, trouble) in of_file
        .as_ref()
        .unwrap_or(&judged.host_troubles)
        .iter()
        .take(MOST_LISTED)
    {
        remark(ui, (*verdict).into(), trouble);
    }
}

fn standing(ui: &mut Ui, analysis: &Analysis, judged: &Judged, column: usize, key: Option<Key>) {
    let (answer, result) = (&judged.answers[column], &judged.assessment.results[column]);
    let block = |ui: &mut Ui, status: Badge, body: &dyn Fn(&mut Ui)| {
        card(ui, status.tone, |ui| {
            ui.horizontal(|ui| {
                widgets::status(ui, status.tone, status.word);
                ui.add(
                    Label::new(RichText::new(shown(&format!("on {}", answer.gpu), 100)).weak())
                        .truncate(),
                );
            });
            body(ui);
        });
    };
    match key {
        None => block(ui, answer.verdict.into(), &|ui| {
            all_files(ui, answer, judged.has_host_trouble(column))
        }),
        Some(Key::File(index)) => {
            let Some(file) = answer.files.iter().find(|file| file.index == index) else {
                return;
            };
            block(ui, judged.file_status(column, index), &|ui| {
                match judged.package_fault(column, index) {
                    Some(fault) if file.verdict.works() => {
                        value(ui, &report::message(analysis, result, fault), |text| text)
                    }
                    _ => one_file(ui, file),
                }
                not_counted(ui, judged.file(column, index).waiver);
            });
        }
        Some(key) => {
            let Some(at) = key.sample(analysis) else {
                return;
            };
            let Some((judged_part @ (part, standing), position)) = judged.place(column, at) else {
                return;
            };
            let is_image = matches!(key, Key::Image(..) | Key::Target(..));
            let status = if is_image {
                judged.image_status(column, at)
            } else {
                judged.part_status(column, at.file, judged_part)
            };
            block(ui, status, &|ui| {
                if let Some(fault) = judged.host_faults(column, at.file).next() {
                    value(ui, &report::message(analysis, result, fault), |text| text);
                }
                if let Some(finding) = standing.overridden_by {
                    let finding = &judged.file(column, at.file).findings[finding];
                    value(
                        ui,
                        &sentence(&report::message(analysis, result, finding)),
                        |text| text,
                    );
                }
                let targets = analysis.targets(at.file, part);
                choice(
                    ui,
                    &part.choice,
                    targets,
                    is_image.then_some(position),
                    &result.setting,
                );
                not_counted(ui, standing.waiver);
                if !part.is_relevant {
                    let why = "Does not decide the verdict: it is link input, a loose image, or for another runtime";
                    value(ui, why, RichText::weak);
                }
            });
        }
    }
}

fn not_counted(ui: &mut Ui, waiver: Option<Waiver>) {
    if let Some(waiver) = waiver {
        value(
            ui,
            &format!(
                "Does not decide the verdict: {}",
                report::waiver_note(waiver)
            ),
            RichText::weak,
        );
    }
}

/// Why the image at `only` is chosen or passed over, or without one, why each is.
fn choice(
    ui: &mut Ui,
    choice: &Choice,
    targets: &[Target],
    only: Option<usize>,
    setting: &Setting,
) {
    let why = |position: usize| {
        explain(
            &choice.reasons[position],
            Some(&targets[position]),
            targets,
            setting,
        )
    };
    let is_winner = |position| choice.winner == Some(position);
    if let Some(position) = only {
        let verb = if is_winner(position) {
            "Chosen"
        } else {
            "Passed over"
        };
        return value(ui, &format!("{verb}: {}", why(position)), |text| text);
    }
    if let (Some(cause), None) = (&choice.cause, choice.winner) {
        value(
            ui,
            &sentence(&explain(cause, None, targets, setting).to_string()),
            |text| text,
        );
    }
    for position in (0..targets.len())
        .sorted_by_key(|&position| !is_winner(position))
        .take(24)
    {
        let style = |text: RichText| {
            if is_winner(position) {
                text
            } else {
                text.weak()
            }
        };
        value(
            ui,
            &format!("{}: {}", targets[position].label(), why(position)),
            style,
        );
    }
}

fn all_files(ui: &mut Ui, answer: &Answer, has_host_trouble: bool) {
    for package in answer.counted_packages().take(MOST_LISTED) {
        remark(
            ui,
            package.verdict.into(),
            &format!("{}: {}", package.name, package.summary),
        );
    }
    answer
        .other_packages_line()
        .iter()
        .for_each(|line| value(ui, line, RichText::weak));
    let notable = answer
        .notable_files(None)
        .filter(|file| file.counted && file.verdict != Verdict::Runs);
    for file in notable.take(MOST_LISTED) {
        remark(ui, file.verdict.into(), &file.summary);
    }
    // A file that does not load may well have ready-made code.
    if has_host_trouble {
        ui.weak("Select a file to see how it fares");
        return;
    }
    let running = answer
        .files
        .iter()
        .filter(|file| file.verdict == Verdict::Runs)
        .count();
    ui.weak(format!(
        "{running} of {} have ready-made code. Select one to see why.",
        count(answer.files.len(), "file")
    ));
}

fn one_file(ui: &mut Ui, file: &FileAnswer) {
    value(ui, &sentence(&file.summary), |text| text);
    if !file.tally.is_empty() {
        value(ui, &file.tally, RichText::weak);
    }
    let list = |ui: &mut Ui, parts: &[&PartAnswer], kernels| {
        for part in parts {
            value(ui, &part.text, |text| text);
            for name in part.kernels.iter().take(kernels) {
                ui.add(
                    Label::new(
                        RichText::new(shown(name.demangled(), 200))
                            .monospace()
                            .weak(),
                    )
                    .truncate(),
                );
            }
        }
    };
    let (skipped, missing): (Vec<_>, Vec<_>) = file.parts.iter().partition(|part| part.is_skipped);
    list(ui, &missing[..missing.len().min(MOST_LISTED)], 4);
    if !skipped.is_empty() {
        CollapsingHeader::new(count(skipped.len(), "skipped group"))
            .show(ui, |ui| list(ui, &skipped[..skipped.len().min(100)], 1));
    }
}

fn facts(analysis: &Analysis, key: Key) -> Vec<(&'static str, String)> {
    let (index, file) = (key.file(), &analysis.files()[key.file()]);
    let container = key
        .sample(analysis)
        .and_then(|at| analysis.image(at).container)
        .map(|container| &file.containers[container]);
    let mut facts = match key {
        Key::Image(_, image) => {
            return report::image_facts(analysis, ImageRef { file: index, image });
        }
        Key::File(_) if file.images.len() == 1 && file.containers.is_empty() => [
            vec![("Path", file.path.clone())],
            report::image_facts(
                analysis,
                ImageRef {
                    file: index,
                    image: 0,
                },
            ),
        ]
        .concat(),
        Key::File(_) => vec![
            ("Path", file.path.clone()),
            ("Format", file.format.to_owned()),
            ("Size", size(file.size())),
            ("Images", file.images.len().to_string()),
            (
                "Has",
                report::coverage(
                    analysis.groups[index]
                        .all
                        .iter()
                        .flat_map(|group| group.targets.iter()),
                ),
            ),
            ("Links to", file.links.gpu_libraries.join(", ")),
            (
                "kpack archives",
                file.links.kpack_archives.iter().flatten().join(", "),
            ),
        ],
        Key::Group(_, group) => {
            let group = &analysis.groups[index].all[group];
            vec![
                ("Each has", report::coverage(group.targets.iter())),
                (
                    "Compression",
                    group
                        .targets
                        .iter()
                        .map(|target| target.compression)
                        .unique()
                        .join(", "),
                ),
            ]
        }
        _ => container
            .filter(|_| !matches!(key, Key::Target(..)))
            .map_or(Vec::new(), |container| {
                vec![
                    ("Images", container.images.len().to_string()),
                    ("Stored", size(container.stored_size)),
                    ("Offset", format!("{0} ({0:#x})", container.offset)),
                    (
                        "Section",
                        container.section.as_deref().unwrap_or_default().to_owned(),
                    ),
                    (
                        "Archive member",
                        container.member.as_deref().unwrap_or_default().to_owned(),
                    ),
                ]
            }),
    };
    facts.retain(|(_, text)| !text.is_empty());
    facts
}
