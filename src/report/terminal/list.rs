//! The text of `list`.

use super::{Terminal, or_dash};
use crate::{
    analysis::{Analysis, ImageRef},
    inventory::{Kernel, Packing, Placement},
    report::{
        describe::inventory_line,
        words::{printable, size},
    },
};
use anstyle::Style;
use itertools::Itertools;
use std::io;

impl Terminal<'_> {
    /// A table of images for each file, with their kernels and hashes if asked.
    pub fn list(&mut self, analysis: &Analysis, kernels: bool, hashes: bool) -> io::Result<()> {
        for (index, file) in analysis.files().iter().enumerate() {
            self.styled(
                Style::new().bold(),
                &format!("{} ({}, {})", file.path, file.format, size(file.size())),
            )?;
            if let Some(archives) = &file.links.kpack_archives {
                self.line(&format!(
                    "  Its GPU code is in kpack archives: {}",
                    archives.join(", ")
                ))?;
            }
            let units = file.unit_of_each_image();
            let at = |image| ImageRef { file: index, image };
            let rows = file.images.iter().enumerate().map(|(number, image)| {
                let (target, container) = (
                    &image.target,
                    image.container.map(|index| &file.containers[index]),
                );
                let flags = [
                    (image.build.debug, "debug"),
                    (image.build.obfuscated, "obfuscated"),
                    (target.packing == Packing::Concatenated, "concatenated"),
                    (image.is_link_input(units[number]), "link input"),
                    (
                        units[number].is_some_and(|unit| unit.placement == Placement::Loose),
                        "outside any container",
                    ),
                ];
                let place = container
                    .into_iter()
                    .flat_map(|container| [&container.member, &container.section])
                    .flatten()
                    .map(|name| name.to_string());
                let notes = place.chain(
                    flags
                        .iter()
                        .filter(|(is_set, _)| *is_set)
                        .map(|(_, flag)| (*flag).to_owned()),
                );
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
                    analysis
                        .sha256(at(number))
                        .filter(|_| hashes)
                        .into_iter()
                        .chain(notes)
                        .join(", "),
                ]
            });
            let last = if hashes { "SHA-256, NOTES" } else { "NOTES" };
            let table = Self::aligned(
                [
                    "IMAGE", "KIND", "ARCH", "ISA", "TOOLKIT", "CODEC", "OFFSET", "STORED", "SIZE",
                    last,
                ],
                rows,
            )?;
            for (row, line) in table
                .lines()
                .enumerate()
                .filter(|_| !file.images.is_empty())
            {
                writeln!(self.out, "  {}", line.trim_end())?;
                let Some(payload) = row
                    .checked_sub(1)
                    .filter(|_| kernels)
                    .and_then(|image| analysis.sound_payload(at(image)))
                else {
                    continue;
                };
                payload
                    .kernels
                    .iter()
                    .flatten()
                    .try_for_each(|kernel| self.kernel(kernel))?;
                payload.undefined.iter().try_for_each(|name| {
                    self.line(&format!("      undefined: {}", name.demangled()))
                })?;
            }
            self.problems(&analysis.problems(index))?;
        }
        if analysis.files().is_empty() {
            self.no_code(analysis)
        } else {
            self.line(&inventory_line(analysis))
        }
    }

    fn kernel(&mut self, kernel: &Kernel) -> io::Result<()> {
        write!(self.out, "      {}", printable(kernel.name.demangled()))?;
        crate::report::kernel_facts(kernel)
            .try_for_each(|(label, value)| write!(self.out, "  {label}={value}"))?;
        writeln!(self.out)
    }
}
