//! The application: its state, the events that change it, and the order in which it is drawn.

mod status_bar;
mod tasks;

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use eframe::egui::{CentralPanel, Context, Event, KeyboardShortcut, Panel, Ui, ViewportCommand};

use crate::{
    driver::Host,
    report,
    ui::{
        Start,
        action::{Action, Tab, UiCommand},
        banner, clipboard,
        dialog::{Dialogs, Purpose},
        document::{OpenDocument, title_of},
        intake::{self, Received, UserInput},
        job::{Job, Jobs},
        job_error::JobError,
        machine::Machines,
        menu,
        settings::Settings,
        theme::{self, Tone},
        watcher::Watcher,
        welcome,
    },
    verdict::Policy,
};

/// A read that is quicker than this gets no screen of its own.
const BLINK: Duration = Duration::from_millis(250);

/// The whole window, for eframe or a test harness to run.
pub struct App {
    jobs: Jobs,
    settings: Settings,
    active_environment: Option<PathBuf>,
    machines: Machines,
    /// The files that machines were read from, which no report may replace.
    machine_files: Vec<PathBuf>,
    policy: Policy,
    dialogs: Dialogs,
    document: Option<OpenDocument>,
    opening: Option<Job<Received>>,
    /// What is being opened in place of the document, and since when.
    incoming: Option<(String, Instant)>,
    pasting: Option<Job<Received>>,
    /// An extraction or a report, which ends in a sentence for the status bar.
    task: Option<Job<String>>,
    notice: Option<(Tone, String)>,
}

impl App {
    /// Begins to detect the host's GPUs and to open the paths of `start`, both in the background.
    pub fn new(creation: &eframe::CreationContext, host: Host, start: Start) -> Self {
        theme::install(&creation.egui_ctx);
        let jobs = Jobs::new(&creation.egui_ctx);
        let settings = Settings::load(creation.storage);
        let mut app = Self {
            notice: settings
                .as_ref()
                .err()
                .map(|error| (Tone::Warning, error.to_string())),
            settings: settings.unwrap_or_default(),
            machines: Machines::new(host, &start, &jobs),
            machine_files: Vec::from_iter(start.machine_file),
            active_environment: start.active_environment,
            policy: start.policy,
            dialogs: Dialogs::default(),
            document: None,
            opening: None,
            incoming: None,
            pasting: None,
            task: None,
            jobs,
        };
        if !start.paths.is_empty() {
            app.open(UserInput::Paths(start.paths));
        }
        app
    }

    /// Whether any background work is under way.
    pub fn is_busy(&self) -> bool {
        self.jobs.are_running()
    }

    fn open(&mut self, input: UserInput) {
        if let UserInput::Paths(paths) = &input {
            let is_reload = self
                .document
                .as_ref()
                .is_some_and(|document| document.paths == *paths);
            self.incoming = (!is_reload).then(|| (title_of(paths), Instant::now()));
        }
        // A machine may be pasted while a large package is still being read.
        let slot = if matches!(input, UserInput::Text(_)) {
            &mut self.pasting
        } else {
            &mut self.opening
        };
        let policy = self.policy.clone();
        *slot = Some(
            self.jobs
                .spawn(move |progress| intake::receive(input, &policy, progress)),
        );
        self.notice = None;
    }

    fn set_document(&mut self, document: Option<OpenDocument>) {
        let title = document.as_ref().map_or("fatscope".to_owned(), |document| {
            format!("{} - fatscope", report::printable(&document.title()))
        });
        self.jobs
            .context()
            .send_viewport_cmd(ViewportCommand::Title(title));
        if let Some(old) = std::mem::replace(&mut self.document, document) {
            self.jobs.release(old);
        }
    }

    fn receive(&mut self, received: Received) {
        self.machine_files.extend(received.machine_file);
        match received.machine {
            Some((name, Ok(machine))) => self.machines.use_machine(name, machine),
            Some((_, Err(error))) => self.notice = Some((Tone::Bad, error.to_string())),
            None => {}
        }
        if let Some(opened) = received.opened {
            self.settings.remember(&opened.paths);
            let mut document = OpenDocument::new(opened, &self.jobs, &self.policy);
            if let Some(old) = self
                .document
                .as_mut()
                .filter(|old| old.paths == document.paths)
            {
                document.continue_from(old);
                document.status_line += " · reloaded";
            }
            clipboard::set_paths(self.jobs.context(), document.passed_on.clone());
            self.set_document(Some(document));
        }
    }

    fn poll(&mut self) {
        self.machines.update();
        for result in [
            Job::finish(&mut self.opening),
            Job::finish(&mut self.pasting),
        ]
        .into_iter()
        .flatten()
        {
            match result {
                Ok(received) => self.receive(received),
                Err(error) => self.notice = Some(failure(&error)),
            }
        }
        if let Some(result) = Job::finish(&mut self.task) {
            self.notice =
                Some(result.map_or_else(|error| failure(&error), |done| (Tone::Good, done)));
        }
        if self.opening.is_none()
            && self
                .document
                .as_ref()
                .and_then(|document| document.watcher.as_ref())
                .is_some_and(Watcher::take_change)
        {
            self.run(UiCommand::Reload);
        }
        if let Some(document) = &mut self.document {
            document.update(&self.jobs, self.machines.current(), &self.policy);
        }
    }

    /// Drops, pastes and shortcuts.
    fn input(&self, context: &Context) -> Vec<Action> {
        let is_typing = context.text_edit_focused() || self.dialogs.is_open();
        context.input_mut(|input| {
            let dropped: Vec<PathBuf> = input
                .raw
                .dropped_files
                .iter()
                .map(|file| file.path().to_owned())
                .collect();
            let is_comparing = self
                .document
                .as_ref()
                .is_some_and(OpenDocument::is_comparing);
            let purpose = if is_comparing {
                Purpose::Compare
            } else {
                Purpose::OpenFiles
            };
            let mut actions =
                Vec::from_iter((!dropped.is_empty()).then_some(Action::UsePath(purpose, dropped)));
            actions.extend(input.events.iter().filter_map(|event| match event {
                Event::Paste(text) if !is_typing => Some(Action::Paste(text.clone())),
                _ => None,
            }));
            let pressed = UiCommand::KEYS.into_iter().filter(|&(_, modifiers, key)| {
                input.consume_shortcut(&KeyboardShortcut::new(modifiers, key))
            });
            actions.extend(pressed.map(|(command, ..)| Action::Run(command)));
            actions
        })
    }

    fn apply(&mut self, action: Action) {
        match action {
            Action::Run(command) => self.run(command),
            Action::Open(paths)
            | Action::UsePath(Purpose::OpenFiles | Purpose::OpenFolder, paths) => {
                self.open(UserInput::Paths(paths))
            }
            Action::Paste(text) => self.open(UserInput::Text(text)),
            Action::UseMachine(name, machine) => self.machines.use_machine(name, machine),
            Action::SaveMachine(name) => {
                self.notice = self
                    .machines
                    .save(&name)
                    .err()
                    .map(|error| (Tone::Bad, report::sentence(&error.to_string())))
            }
            Action::AskForPath(purpose) => self.dialogs.ask_for_path(purpose, &self.jobs),
            Action::UsePath(Purpose::Extract(images), mut paths) => {
                self.extract(images, paths.remove(0))
            }
            Action::UsePath(Purpose::Report, mut paths) => self.save_report(paths.remove(0)),
            Action::UsePath(Purpose::Compare, paths) => self
                .document
                .iter_mut()
                .for_each(|document| document.compare.other = Some(paths.clone())),
            Action::ShowMissingKernels => self.document.iter_mut().for_each(|document| {
                document.tab = Tab::Images;
                document.tree.clear_selection();
                document.detail.show_missing_kernels();
            }),
            Action::ShowLibraries(subject) => self.document.iter_mut().for_each(|document| {
                document.tab = Tab::Images;
                document.tree.clear_selection();
                document.detail.show_libraries(subject);
            }),
        }
    }

    fn run(&mut self, command: UiCommand) {
        let context = self.jobs.context().clone();
        match (command, &mut self.document) {
            (UiCommand::OpenFiles, _) => self.dialogs.ask_for_path(Purpose::OpenFiles, &self.jobs),
            (UiCommand::OpenFolder, _) => {
                self.dialogs.ask_for_path(Purpose::OpenFolder, &self.jobs)
            }
            (
                UiCommand::OpenPath
                | UiCommand::PasteMachine
                | UiCommand::Shortcuts
                | UiCommand::About,
                _,
            ) => self.dialogs.open(command),
            (UiCommand::OpenExample, _) => {
                self.machines.offer_example();
                self.open(UserInput::Example);
            }
            (UiCommand::Quit, _) => context.send_viewport_cmd(ViewportCommand::Close),
            (UiCommand::Close, _) => {
                // A reload under way would bring the document back.
                self.opening = None;
                self.set_document(None);
            }
            (_, None) => {}
            (UiCommand::Reload, Some(document)) => {
                let input = if document.paths.is_empty() {
                    UserInput::Example
                } else {
                    UserInput::Paths(document.paths.clone())
                };
                self.open(input);
            }
            (UiCommand::Show(tab), Some(document)) => document.tab = tab,
            (UiCommand::Find, Some(document)) => {
                document.tab = Tab::Images;
                document.tree.focus_filter();
            }
            (UiCommand::SaveReport, _) => self.dialogs.ask_for_path(Purpose::Report, &self.jobs),
            (UiCommand::ExtractAll, Some(document)) => self.dialogs.ask_for_path(
                Purpose::Extract(document.analysis.images().collect()),
                &self.jobs,
            ),
            (UiCommand::CopySummary, _) => {
                self.with_report(report::document::markdown, move |text| {
                    context.copy_text(text);
                    Ok("Copied the summary as Markdown".to_owned())
                })
            }
        }
    }
}

fn failure(error: &JobError) -> (Tone, String) {
    let tone = if error.is_cancelled() {
        Tone::Neutral
    } else {
        Tone::Bad
    };
    (tone, report::sentence(&error.to_string()))
}

impl eframe::App for App {
    fn logic(&mut self, _: &Context, _: &mut eframe::Frame) {
        self.poll();
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        // Before drawing, so that what is typed right after a shortcut finds its field.
        self.input(ui.ctx())
            .into_iter()
            .for_each(|action| self.apply(action));
        let mut actions = Vec::new();
        Panel::top("menu").show(ui, |ui| {
            menu::show(
                ui,
                self.document.as_ref().map(OpenDocument::title),
                &self.settings.recent,
                self.active_environment.as_deref(),
                &mut self.policy,
                &mut actions,
            )
        });
        Panel::bottom("status")
            .exact_size(26.0)
            .show(ui, |ui| self.status_bar(ui));
        Panel::top("machine")
            .show_separator_line(false)
            .show(ui, |ui| self.machines.bar(ui, &self.jobs, &mut actions));
        let reading = self
            .incoming
            .as_ref()
            .filter(|(_, since)| since.elapsed() > BLINK)
            .zip(self.opening.as_ref());
        match (reading, &mut self.document) {
            // The old verdict must not pass for the new file's.
            (Some(((name, _), job)), _) => {
                _ = CentralPanel::default()
                    .show(ui, |ui| welcome::reading(ui, name, job.progress()))
            }
            (None, Some(document)) => {
                banner::show(ui, document, &self.machines, &mut actions);
                if document.has_views() {
                    document.show(ui, &self.jobs, &self.machines, &self.policy, &mut actions);
                } else {
                    CentralPanel::default().show(ui, |ui| {
                        self.dialogs.welcome(
                            ui,
                            &self.settings.recent,
                            self.active_environment.as_deref(),
                            &mut actions,
                        )
                    });
                }
            }
            (None, None) => {
                _ = CentralPanel::default().show(ui, |ui| {
                    self.dialogs.welcome(
                        ui,
                        &self.settings.recent,
                        self.active_environment.as_deref(),
                        &mut actions,
                    )
                })
            }
        }
        self.dialogs.show(ui.ctx(), &self.jobs, &mut actions);
        welcome::drop_overlay(
            ui,
            self.document
                .as_ref()
                .is_some_and(OpenDocument::is_comparing),
        );
        if !actions.is_empty() {
            ui.request_repaint();
        }
        actions.into_iter().for_each(|action| self.apply(action));
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        self.settings.save(storage);
    }
}
