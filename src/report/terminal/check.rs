//! The text of `check`.

use super::{SHOWN, Terminal, style_of};
use crate::{
    analysis::{Analysis, Assessment},
    report::{FileFinding, Finding, describe::coverage, findings, reported_errors, words::count},
    verdict::Verdict,
};
use anstyle::Style;
use itertools::Itertools;
use std::io::{self};

impl Terminal<'_> {
    pub fn check(&mut self, analysis: &Analysis, assessment: &Assessment) -> io::Result<()> {
        if assessment.verdict == Verdict::None {
            return self.no_code(analysis);
        }
        let findings = findings(analysis, assessment);
        let alike = findings
            .iter()
            .dedup_by_with_count(|a, b| (&a.summary, &a.notes) == (&b.summary, &b.notes));
        for (index, (copies, finding)) in alike.enumerate() {
            if index > 0 {
                self.line("")?;
            }
            self.finding(analysis, finding, copies)?;
        }
        if findings.is_empty() {
            self.styled(style_of(Verdict::Unknown), "unknown: There is no GPU to judge for; name one with --gpu, or give a pasted nvidia-smi with --machine")?;
            let targets = analysis
                .groups
                .iter()
                .flat_map(|groups| &groups.all)
                .flat_map(|group| group.loadable())
                .collect_vec();
            if !targets.is_empty() {
                self.line(&format!("  It has {}", coverage(targets.into_iter())))?;
            }
        }
        if findings
            .iter()
            .any(|finding| finding.verdict != assessment.verdict)
        {
            self.line("")?;
            self.styled(
                style_of(assessment.verdict),
                &format!("For the machine as a whole: {}", assessment.verdict),
            )?;
        }
        reported_errors(assessment)
            .iter()
            .try_for_each(|text| self.line(text))?;
        self.faults(&assessment.machine)
    }

    fn finding(&mut self, analysis: &Analysis, finding: &Finding, copies: usize) -> io::Result<()> {
        let copies = if copies > 1 {
            format!(" [{copies} such GPUs]")
        } else {
            String::new()
        };
        self.styled(
            style_of(finding.verdict),
            &format!("{}: {}{copies}", finding.verdict, finding.summary),
        )?;
        finding
            .notes
            .iter()
            .try_for_each(|note| self.line(&format!("  {note}")))?;
        for advice in &finding.fixes {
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
        finding
            .files
            .iter()
            .try_for_each(|file| self.file_finding(analysis, file, finding.files.len() == 1))
    }

    fn file_finding(
        &mut self,
        analysis: &Analysis,
        file: &FileFinding,
        is_alone: bool,
    ) -> io::Result<()> {
        let aside = if file.counted {
            ""
        } else {
            " [does not count]"
        };
        self.line(&format!(
            "  {:7}  {}{aside}{}{}",
            file.verdict.to_string(),
            file.path,
            if file.tally.is_empty() { "" } else { ": " },
            file.tally
        ))?;
        if !is_alone && file.counted && file.verdict != Verdict::Runs {
            self.line(&format!("    {}", file.summary))?;
        }
        let groups = file
            .groups
            .iter()
            .filter(|group| is_alone || file.counted && !group.is_skipped)
            .collect_vec();
        for group in groups.iter().take(SHOWN) {
            self.line(&format!("    {}: {}", group.label, group.text))?;
            self.names(
                &group.kernels,
                "      ",
                if group.is_skipped { 2 } else { SHOWN },
            )?;
        }
        let unlisted = file.groups.len() - groups.len().min(SHOWN);
        if unlisted > 0 && (is_alone || groups.len() > SHOWN) {
            self.line(&format!(
                "    and {}; --json lists all",
                count(unlisted, "more group")
            ))?;
        }
        self.problems(analysis, file.index)
    }
}
