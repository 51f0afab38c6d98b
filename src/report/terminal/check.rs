//! The text of `check`.

use std::io;

use anstyle::Style;
use itertools::Itertools;

use super::{SHOWN, Terminal, style_of};
use crate::{
    analysis::{Analysis, Assessment},
    report::{
        Answer, FileAnswer, answers, coverage, machine_line, reported_error, untold_faults,
        words::count,
    },
    verdict::Verdict,
};

impl Terminal<'_> {
    /// An answer for each set of the same GPUs, and then what holds for the machine.
    pub fn check(&mut self, analysis: &Analysis, assessment: &Assessment) -> io::Result<()> {
        if assessment.verdict == Verdict::None {
            return self.no_code(analysis);
        }
        let answers = answers(analysis, assessment);
        for (index, answer) in answers.iter().enumerate() {
            if index > 0 {
                self.line("")?;
            }
            self.answer(analysis, assessment, answer)?;
        }
        if answers.is_empty() {
            self.without_gpu(analysis)?;
        }
        if answers
            .iter()
            .any(|answer| answer.verdict != assessment.verdict)
        {
            self.line("")?;

            self.styled(
                style_of(assessment.verdict),
                &machine_line(assessment.verdict),
            )?;
        }
        for reported in &assessment.reported_errors {
            self.line(&reported_error(reported))?;
        }
        self.faults(untold_faults(assessment, &answers))
    }

    fn without_gpu(&mut self, analysis: &Analysis) -> io::Result<()> {
        self.styled(
            style_of(Verdict::Unknown),
            "unknown: There is no GPU to judge for; name one with --gpu, or give a pasted nvidia-smi with --machine",
        )?;
        let groups = analysis.groups.iter().flat_map(|groups| &groups.all);
        let mut targets = groups.flat_map(|group| group.loadable()).peekable();
        if targets.peek().is_some() {
            self.line(&format!("  It has {}", coverage(targets)))?;
        }
        Ok(())
    }

    fn answer(
        &mut self,
        analysis: &Analysis,
        assessment: &Assessment,
        answer: &Answer,
    ) -> io::Result<()> {
        let copies = assessment.results[answer.result].gpus.len();
        let remark = if copies > 1 {
            format!(" [{copies} such GPUs]")
        } else {
            String::new()
        };
        self.styled(
            style_of(answer.verdict),
            &format!("{}: {}{remark}", answer.verdict, answer.summary),
        )?;
        for note in &answer.notes {
            self.line(&format!("  {note}"))?;
        }
        for advice in &answer.fixes {
            self.styled(Style::new().bold(), &format!("  Fix: {}", advice.text))?;
            let others = advice
                .commands
                .iter()
                .filter(|command| !advice.text.contains(*command))
                .join("  ");
            if !others.is_empty() {
                self.line(&format!("       {others}"))?;
            }
        }
        for file in answer.files.iter().filter(|_| copies > 0) {
            self.file_answer(file, answer.files.len() == 1)?;
            self.problems(&analysis.problems_in(file.index, &assessment.observations))?;
        }
        Ok(())
    }

    fn file_answer(&mut self, file: &FileAnswer, is_alone: bool) -> io::Result<()> {
        let aside = if file.counted {
            ""
        } else {
            " [does not count]"
        };
        let colon = if file.tally.is_empty() { "" } else { ": " };
        self.line(&format!(
            "  {:7}  {}{aside}{colon}{}",
            file.verdict, file.path, file.tally
        ))?;
        if !is_alone && file.counted && file.verdict != Verdict::Runs {
            self.line(&format!("    {}", file.summary))?;
        }
        let parts = file
            .parts
            .iter()
            .filter(|part| is_alone || file.counted && !part.is_skipped)
            .collect_vec();
        for part in parts.iter().take(SHOWN) {
            self.line(&format!("    {}: {}", part.label, part.text))?;
            self.names(
                &part.kernels,
                "      ",
                if part.is_skipped { 2 } else { SHOWN },
            )?;
        }
        let unlisted = file.parts.len() - parts.len().min(SHOWN);
        if unlisted > 0 && (is_alone || parts.len() > SHOWN) {
            self.line(&format!(
                "    and {}; --json lists all",
                count(unlisted, "more group")
            ))?;
        }
        Ok(())
    }
}
