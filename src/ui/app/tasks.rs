//! The jobs that write something: extraction and reports.

use super::App;
use crate::{
    analysis::{Analysis, ImageRef},
    progress::Progress,
    report::{Destination, count, document::ReportWriter},
    ui::{job_error::JobError, theme::Tone},
};
use std::path::PathBuf;

impl App {
    fn start_task(
        &mut self,
        work: impl FnOnce(&Analysis, &Progress) -> Result<String, JobError> + Send + 'static,
    ) {
        if self.task.is_some() {
            self.notice = Some((
                Tone::Warning,
                "Wait for the running job, or cancel it".to_owned(),
            ));
        } else if let Some(analysis) = self
            .document
            .as_ref()
            .map(|document| document.analysis.clone())
        {
            self.task = Some(self.jobs.spawn(move |progress| work(&analysis, progress)));
        }
    }

    pub(super) fn with_report(
        &mut self,
        write: ReportWriter,
        deliver: impl FnOnce(String) -> Result<String, JobError> + Send + 'static,
    ) {
        let (machine, policy) = (self.machines.current().clone(), self.policy.clone());
        let Some(document) = &self.document else {
            return;
        };
        let (trials, paths) = (document.trials.results(), document.passed_on.clone());
        self.start_task(move |analysis, progress| {
            let (assessment, grids) =
                analysis.assess_with_matrix(&machine, &policy, trials, progress)?;
            let text = write(analysis, &assessment, &grids, &paths);
            progress.check()?;
            deliver(text)
        });
    }

    pub(super) fn save_report(&mut self, path: PathBuf) {
        let inputs = self
            .document
            .as_ref()
            .map_or(&[][..], |document| &document.paths);
        match Destination::new(&path, inputs.iter().chain(&self.machine_files)) {
            Ok(destination) => self.with_report(destination.write, move |text| {
                destination.save(&text)?;
                Ok(format!("Saved the report as {}", path.display()))
            }),
            Err(error) => self.notice = Some((Tone::Bad, error.to_string())),
        }
    }

    pub(super) fn extract(&mut self, images: Vec<ImageRef>, folder: PathBuf) {
        self.start_task(move |analysis, progress| {
            let extracted = analysis.extract(&images, &folder, progress)?;
            let (written, failed) = (extracted.written.len(), extracted.failures.len());
            if let Some(first) = extracted.failures.into_iter().next() {
                return Err(JobError::PartlyExtracted {
                    written,
                    folder,
                    failed,
                    first: Box::new(first),
                });
            }
            let done = format!(
                "Extracted {} to {}",
                count(written, "image"),
                folder.display()
            );
            Ok(match extracted.obfuscated {
                0 => done,
                obfuscated => format!("{done}; {obfuscated} left out as obfuscated"),
            })
        });
    }
}
