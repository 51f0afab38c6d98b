//! The text of `check`.

use std::io;

use anstyle::Style;
use itertools::Itertools;

use super::{SHOWN, Terminal, style_of};
use crate::{
    analysis::{Analysis, Assessment},
    report::{
        Answer, FileAnswer, answers, coverage, host_troubles, machine_line, reported_error,
        untold_faults, words::count,
    },
    verdict::Verdict,
};

/// How many of a package's troubled files are named.
const FILES_OF_A_PACKAGE: usize = 3;

/// One answer's packages and files, and how many of them to show.
#[derive(Clone, Copy)]
struct FileListing<'a> {
    analysis: &'a Analysis,
    assessment: &'a Assessment,
    answer: &'a Answer,
    is_verbose: bool,
}

impl Terminal<'_> {
    /// An answer for each set of the same GPUs, and then what holds for the machine. It
    /// stays short however large the input, unless it is to be verbose.
    pub fn check(
        &mut self,
        analysis: &Analysis,
        assessment: &Assessment,
        is_verbose: bool,
    ) -> io::Result<()> {
        if assessment.verdict == Verdict::None {
            return self.no_code(analysis);
        }
        let answers = answers(analysis, assessment);
        for (index, answer) in answers.iter().enumerate() {
            if index > 0 {
                self.line("")?;
            }
            self.answer(analysis, assessment, answer, is_verbose)?;
        }
        if answers.is_empty() {
            self.without_gpu(analysis, assessment)?;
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

    fn without_gpu(&mut self, analysis: &Analysis, assessment: &Assessment) -> io::Result<()> {
        self.styled(
            style_of(Verdict::Unknown),
            "unknown: There is no GPU to judge for; name one with --gpu, or give a pasted nvidia-smi with --machine",
        )?;
        for (_, trouble) in host_troubles(analysis, assessment, None).iter().take(SHOWN) {
            self.line(&format!("  {trouble}"))?;
        }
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
        is_verbose: bool,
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
        if copies == 0 {
            return Ok(());
        }
        let listing = FileListing {
            analysis,
            assessment,
            answer,
            is_verbose,
        };
        self.packages(&listing)?;
        self.files(&listing, None, "  ")
    }

    fn packages(&mut self, listing: &FileListing) -> io::Result<()> {
        let FileListing {
            answer, is_verbose, ..
        } = *listing;
        let packages = answer
            .packages
            .iter()
            .filter(|package| is_verbose || package.counted)
            .collect_vec();
        let shown = if is_verbose {
            packages.len()
        } else {
            packages.len().min(SHOWN)
        };
        for package in &packages[..shown] {
            let aside = if package.counted {
                ""
            } else {
                " [does not count]"
            };
            // The headline has told of a package that stands alone.
            let is_told = package.verdict == Verdict::Runs
                || packages.len() == 1 && answer.verdict == package.verdict;
            let cause = if is_told {
                String::new()
            } else {
                format!(": {}", package.summary)
            };
            self.line(&format!(
                "  {:7}  {}{aside}{cause}",
                package.verdict, package.name
            ))?;
            self.files(listing, Some(package.index), "    ")?;
        }
        self.more("  ", packages.len() - shown, "package")?;
        answer
            .other_packages_line()
            .filter(|_| !is_verbose)
            .iter()
            .try_for_each(|line| self.line(&format!("  {line}")))
    }

    fn files(
        &mut self,
        listing: &FileListing,
        package: Option<usize>,
        indent: &str,
    ) -> io::Result<()> {
        let FileListing {
            analysis,
            assessment,
            answer,
            is_verbose,
        } = *listing;
        let (files, most) = match (is_verbose, package) {
            (true, _) => (
                answer
                    .files
                    .iter()
                    .filter(|file| file.package == package)
                    .collect_vec(),
                usize::MAX,
            ),
            (false, Some(_)) => (answer.notable_files(package).collect(), FILES_OF_A_PACKAGE),
            (false, None) => (answer.notable_files(package).collect(), SHOWN),
        };
        for file in files.iter().take(most) {
            let member = analysis.files()[file.index].membership.as_ref();
            let aside = if file.counted {
                ""
            } else {
                " [does not count]"
            };
            let colon = if file.tally.is_empty() { "" } else { ": " };
            let path = member.map_or(&file.path, |member| &member.path);
            self.line(&format!(
                "{indent}{:7}  {path}{aside}{colon}{}",
                file.verdict, file.tally
            ))?;
            let is_detailed = is_verbose || answer.files.len() == 1;
            if answer.files.len() > 1
                && file.counted
                && file.verdict != Verdict::Runs
                && (package.is_none()
                    || is_verbose
                    || file.parts.is_empty() && file.verdict.is_negative())
            {
                self.line(&format!("{indent}  {}", file.summary))?;
            }
            self.parts(file, is_detailed, indent)?;
            self.problems(&analysis.problems_in(file.index, &assessment.observations))?;
        }
        self.more(indent, files.len().saturating_sub(most), "file")
    }

    /// Beside other files, just the largest of what is missing.
    fn parts(&mut self, file: &FileAnswer, is_detailed: bool, indent: &str) -> io::Result<()> {
        let parts = file
            .parts
            .iter()
            .filter(|part| is_detailed || file.counted && !part.is_skipped)
            .collect_vec();
        let most = if is_detailed { SHOWN } else { 2 };
        for part in parts.iter().take(most) {
            self.line(&format!("{indent}  {}: {}", part.label, part.text))?;
            self.names(
                &part.kernels,
                &format!("{indent}    "),
                if part.is_skipped { 2 } else { most },
            )?;
        }
        match parts.len().saturating_sub(most) {
            rest if rest == 0 || !is_detailed => self.more(&format!("{indent}  "), rest, "group"),
            rest => self.line(&format!(
                "{indent}  and {}; --json lists all",
                count(rest, "more group")
            )),
        }
    }

    fn more(&mut self, indent: &str, number: usize, noun: &str) -> io::Result<()> {
        match number {
            0 => Ok(()),
            _ => self.line(&format!(
                "{indent}and {}; --verbose lists all",
                count(number, &format!("more {noun}"))
            )),
        }
    }
}
