//! Results as text. Every line passes through [`printable`], so a file's text stays text.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use super::{
    FileFinding, Finding,
    describe::{coverage, driver_line, gpu_name, inventory_line, oldest_driver, subject_name, trial_line},
    findings, no_code, reported_errors,
    words::{and_list, count, printable, size},
};
use crate::{
    analysis::{Analysis, Assessment, Comparison, Grid, ImageRef, TrialRecord},
    driver::{Device, Status},
    inventory::{Kernel, Name, Packing, Placement},
    machine::Machine,
    verdict::Verdict,
};

/// How many kernels or groups are named before a count stands for the rest.
const SHOWN: usize = 8;

pub struct Terminal<'a> {
    pub out: &'a mut dyn Write,
    pub colour: bool,
}

fn style_of(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Runs => AnsiColor::Green.on_default().bold(),
        Verdict::Jit | Verdict::Unknown => AnsiColor::Yellow.on_default().bold(),
        Verdict::Fails | Verdict::Partial => AnsiColor::Red.on_default().bold(),
        Verdict::None => Style::new().bold(),
    }
}

fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}

impl Terminal<'_> {
    pub fn line(&mut self, text: &str) -> io::Result<()> {
        writeln!(self.out, "{}", printable(text))
    }

    fn styled(&mut self, style: Style, text: &str) -> io::Result<()> {
        let style = if self.colour { style } else { Style::new() };
        writeln!(self.out, "{style}{}{style:#}", printable(text))
    }

    /// The rows as lines with their columns aligned.
    fn aligned<const N: usize>(
        header: [&str; N],
        rows: impl Iterator<Item = [String; N]>,
    ) -> io::Result<String> {
        let mut table = tabwriter::TabWriter::new(Vec::new()).minwidth(0);
        for row in [header.map(str::to_owned)].into_iter().chain(rows) {
            writeln!(table, "{}", row.iter().map(|cell| printable(cell)).format("\t"))?;
        }
        String::from_utf8(table.into_inner().map_err(|error| io::Error::other(error.to_string()))?)
            .map_err(io::Error::other)
    }

    fn table<const N: usize>(
        &mut self,
        header: [&str; N],
        rows: impl Iterator<Item = [String; N]>,
    ) -> io::Result<()> {
        Self::aligned(header, rows)?.lines().try_for_each(|line| writeln!(self.out, "  {}", line.trim_end()))
    }

    pub fn list(&mut self, analysis: &Analysis, kernels: bool, hashes: bool) -> io::Result<()> {
        for (index, file) in analysis.files().iter().enumerate() {
            self.styled(
                Style::new().bold(),
                &format!("{} ({}, {})", file.path, file.format, size(file.size())),
            )?;
            if let Some(archives) = &file.links.kpack_archives {
                self.line(&format!("  Its GPU code is in kpack archives: {}", archives.join(", ")))?;
            }
            let mut placements = vec![Placement::Bare; file.images.len()];
            file.units
                .iter()
                .for_each(|unit| unit.images.iter().for_each(|&image| placements[image] = unit.placement));
            let at = |image| ImageRef { file: index, image };
            let rows = file.images.iter().enumerate().map(|(number, image)| {
                let (target, container) =
                    (&image.target, image.container.map(|index| &file.containers[index]));
                let flags = [
                    (image.build.debug, "debug"),
                    (image.build.obfuscated, "obfuscated"),
                    (target.packing == Packing::Concatenated, "concatenated"),
                    (target.relocatable || placements[number] == Placement::Relocatable, "link input"),
                    (placements[number] == Placement::Loose, "outside any container"),
                ];
                let place = container
                    .into_iter()
                    .flat_map(|container| [&container.member, &container.section])
                    .flatten()
                    .map(|name| name.to_string());
                let notes = place
                    .chain(flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| (*flag).to_owned()));
                let notes = notes
                    .chain(target.needs.iter().map(|need| format!("needs {need}")))
                    .chain(image.build.options.clone());
                [
                    file.image_number(number),
                    target.kind.to_string(),
                    or_dash(target.arch_name()),
                    or_dash(target.isa),
                    or_dash(analysis.toolkit(at(number))),
                    target.compression.to_string(),
                    image.offset.to_string(),
                    image.stored_size.to_string(),
                    image.size().to_string(),
                    analysis.sha256(at(number)).filter(|_| hashes).into_iter().chain(notes).join(", "),
                ]
            });
            let last = if hashes { "SHA-256, NOTES" } else { "NOTES" };
            let table = Self::aligned(
                ["IMAGE", "KIND", "ARCH", "ISA", "TOOLKIT", "CODEC", "OFFSET", "STORED", "SIZE", last],
                rows,
            )?;
            for (row, line) in table.lines().enumerate().filter(|_| !file.images.is_empty()) {
                writeln!(self.out, "  {}", line.trim_end())?;
                let Some(payload) = row
                    .checked_sub(1)
                    .filter(|_| kernels)
                    .and_then(|image| analysis.sound_payload(at(image)))
                else {
                    continue;
                };
                payload.kernels.iter().flatten().try_for_each(|kernel| self.kernel(kernel))?;
                payload
                    .undefined
                    .iter()
                    .try_for_each(|name| self.line(&format!("      undefined: {}", name.demangled())))?;
            }
            self.problems(analysis, index)?;
        }
        if analysis.files().is_empty() {
            self.no_code(analysis)
        } else {
            self.line(&inventory_line(analysis))
        }
    }

    fn kernel(&mut self, kernel: &Kernel) -> io::Result<()> {
        write!(self.out, "      {}", printable(kernel.name.demangled()))?;
        super::kernel_facts(kernel).try_for_each(|(label, value)| write!(self.out, "  {label}={value}"))?;
        writeln!(self.out)
    }

    fn problems(&mut self, analysis: &Analysis, file: usize) -> io::Result<()> {
        analysis
            .problems(file)
            .iter()
            .try_for_each(|problem| self.styled(style_of(Verdict::Fails), &format!("  Problem: {problem}")))
    }

    fn no_code(&mut self, analysis: &Analysis) -> io::Result<()> {
        self.line(&no_code(analysis))?;
        for program in &analysis.inventory.programs {
            for (name, found) in &program.libraries {
                let place = found
                    .as_ref()
                    .map_or("not beside it or on its run path".to_owned(), |path| path.display().to_string());
                self.line(&format!("  {name}: {place}"))?;
            }
        }
        Ok(())
    }

    pub fn check(&mut self, analysis: &Analysis, assessment: &Assessment) -> io::Result<()> {
        if assessment.verdict == Verdict::None {
            return self.no_code(analysis);
        }
        let findings = findings(analysis, assessment);
        let alike =
            findings.iter().dedup_by_with_count(|a, b| (&a.summary, &a.notes) == (&b.summary, &b.notes));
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
        if findings.iter().any(|finding| finding.verdict != assessment.verdict) {
            self.line("")?;
            self.styled(
                style_of(assessment.verdict),
                &format!("For the machine as a whole: {}", assessment.verdict),
            )?;
        }
        reported_errors(assessment).iter().try_for_each(|text| self.line(text))?;
        self.faults(&assessment.machine)
    }

    fn finding(&mut self, analysis: &Analysis, finding: &Finding, copies: usize) -> io::Result<()> {
        let copies = if copies > 1 { format!(" [{copies} such GPUs]") } else { String::new() };
        self.styled(style_of(finding.verdict), &format!("{}: {}{copies}", finding.verdict, finding.summary))?;
        finding.notes.iter().try_for_each(|note| self.line(&format!("  {note}")))?;
        for advice in &finding.fixes {
            self.styled(Style::new().bold(), &format!("  Fix: {}", advice.text))?;
            let others = advice.commands.iter().filter(|command| !advice.text.contains(*command)).join("  ");
            if !others.is_empty() {
                self.line(&format!("       {others}"))?;
            }
        }
        finding.files.iter().try_for_each(|file| self.file_finding(analysis, file, finding.files.len() == 1))
    }

    fn file_finding(&mut self, analysis: &Analysis, file: &FileFinding, is_alone: bool) -> io::Result<()> {
        let aside = if file.counted { "" } else { " [does not count]" };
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
        let groups =
            file.groups.iter().filter(|group| is_alone || file.counted && !group.is_skipped).collect_vec();
        for group in groups.iter().take(SHOWN) {
            self.line(&format!("    {}: {}", group.label, group.text))?;
            self.names(&group.kernels, "      ", if group.is_skipped { 2 } else { SHOWN })?;
        }
        let unlisted = file.groups.len() - groups.len().min(SHOWN);
        if unlisted > 0 && (is_alone || groups.len() > SHOWN) {
            self.line(&format!("    and {}; --json lists all", count(unlisted, "more group")))?;
        }
        self.problems(analysis, file.index)
    }

    fn names(&mut self, names: &[Name], indent: &str, most: usize) -> io::Result<()> {
        for name in names.iter().take(most).map(Name::demangled) {
            let cut = name.floor_char_boundary(200);
            self.line(&format!("{indent}{}{}", &name[..cut], if cut < name.len() { "..." } else { "" }))?;
        }
        if names.len() > most {
            self.line(&format!("{indent}and {} more", names.len() - most))
        } else {
            Ok(())
        }
    }

    fn faults(&mut self, machine: &Machine) -> io::Result<()> {
        for fault in &machine.problems {
            self.styled(style_of(Verdict::Unknown), &format!("Machine: {}", fault.message))?;
            fault.fix.iter().try_for_each(|fix| self.line(&format!("  Fix: {fix}")))?;
        }
        Ok(())
    }

    pub fn machine(&mut self, machine: &Machine, devices: &[Device]) -> io::Result<()> {
        if machine.gpus.is_empty() {
            self.line("No GPU")?;
        }
        machine
            .gpus
            .iter()
            .enumerate()
            .try_for_each(|(index, gpu)| self.line(&format!("GPU {index}: {}", gpu_name(gpu))))?;
        let driver = Some(super::sentence(&driver_line(machine))).filter(|line| !line.is_empty());
        let libraries = machine.libraries.iter().map(|path| format!("Library: {path}"));
        let variables = machine.env.iter().map(|(name, value)| format!("Variable: {name}={value}"));
        let errors = machine.reported_errors.iter().map(|name| format!("Reported error: {name}"));
        let devices = devices
            .iter()
            .map(|device| format!("{} device {}: {}", device.api, device.ordinal, gpu_name(&device.gpu)));
        itertools::chain!(driver, libraries, variables, errors, devices)
            .try_for_each(|line| self.line(&line))?;
        self.faults(machine)
    }

    pub fn matrix(&mut self, analysis: &Analysis, grids: &[Grid]) -> io::Result<()> {
        if !grids.iter().any(|grid| grid.is_relevant) {
            return if analysis.has_problems() {
                self.line("No GPU code could be read")
            } else {
                self.no_code(analysis)
            };
        }
        let rows = grids.iter().filter(|grid| grid.is_relevant).flat_map(Grid::notable_rows);
        let rows = rows.map(|row| {
            [
                row.arch.to_string(),
                row.generation.to_owned(),
                row.verdict.to_string(),
                oldest_driver(row),
                row.products.join(", "),
            ]
        });
        self.table(["ARCH", "GENERATION", "VERDICT", "OLDEST DRIVER", "PRODUCTS"], rows)
    }

    pub fn load(&mut self, analysis: Option<&Analysis>, records: &[TrialRecord]) -> io::Result<()> {
        for record in records {
            let trial = &record.trial;
            let verdict = match (trial.status, record.agrees()) {
                (_, Some(false)) => Verdict::Fails,
                (Status::Loaded, _) => Verdict::Runs,
                (Status::Unavailable, _) => Verdict::Unknown,
                _ if record.is_needed => Verdict::Fails,
                _ => Verdict::None,
            };
            let subject =
                record.subject.zip(analysis).map(|(subject, analysis)| subject_name(analysis, subject));
            let device = record
                .device
                .as_ref()
                .map(|device| format!("on {} through {}", gpu_name(&device.gpu), device.api));
            self.styled(
                style_of(verdict),
                &[Some(format!("{}:", trial.status)), subject, device].into_iter().flatten().join(" "),
            )?;
            self.line(&format!("  {}", trial.message))?;
            trial_line(record).iter().try_for_each(|line| self.line(&format!("  {line}")))?;
            trial.log.lines().take(40).try_for_each(|line| self.line(&format!("  | {line}")))?;
        }
        Ok(())
    }

    pub fn diff(&mut self, comparison: &Comparison) -> io::Result<()> {
        let verdict = if comparison.gpus.iter().any(|change| change.is_lost()) {
            Verdict::Fails
        } else {
            Verdict::Runs
        };
        self.styled(style_of(verdict), &super::describe::comparison_line(comparison))?;
        if !comparison.gpus.is_empty() {
            let rows = comparison.gpus.iter().map(|change| {
                let (old, new) = (&change.old, &change.new);
                let products = and_list(new.products.iter().take(2), 2);
                [
                    new.arch.to_string(),
                    old.verdict.to_string(),
                    new.verdict.to_string(),
                    oldest_driver(old),
                    oldest_driver(new),
                    products,
                ]
            });
            self.table(["ARCH", "OLD", "NEW", "OLDEST DRIVER, OLD", "OLDEST DRIVER, NEW", "PRODUCTS"], rows)?;
        }
        for (what, names) in [("added", &comparison.added), ("removed", &comparison.removed)] {
            self.styled(Style::new().bold(), &format!("{} {what}", count(names.len(), "kernel")))?;
            self.names(names, "  ", SHOWN)?;
        }
        self.styled(
            Style::new().bold(),
            &format!("{} in registers or code size", count(comparison.changed.len(), "change")),
        )?;
        if !comparison.changed.is_empty() {
            let rows = comparison.changed.iter().take(SHOWN).map(|change| {
                let name = change.name.demangled();
                [
                    change.arch.clone(),
                    change.registers.map(or_dash).join(" -> "),
                    change.code_size.map(or_dash).join(" -> "),
                    name[..name.floor_char_boundary(120)].to_owned(),
                ]
            });
            self.table(["ARCH", "REGISTERS", "BYTES", "KERNEL"], rows)?;
        }
        self.styled(Style::new().bold(), "Stored size")?;
        self.table(
            ["TARGET", "OLD", "NEW"],
            comparison.sizes.iter().map(|(target, [old, new])| [target.clone(), size(*old), size(*new)]),
        )
    }
}
