//! The text of `diff`.

use super::{SHOWN, Terminal, or_dash, style_of};
use crate::{
    analysis::Comparison,
    report::{
        describe::{compared_platforms_line, comparison_line, newly_waived_line, oldest_driver},
        words::{and_list, count, size},
    },
    verdict::Verdict,
};
use anstyle::Style;
use std::io::{self};

impl Terminal<'_> {
    /// The GPUs that changed, then kernels and sizes.
    pub fn diff(&mut self, comparison: &Comparison) -> io::Result<()> {
        let verdict = if comparison.gpus.iter().any(|change| change.is_lost()) {
            Verdict::Fails
        } else if comparison.is_in_doubt() {
            Verdict::Unknown
        } else {
            Verdict::Runs
        };
        self.styled(style_of(verdict), &comparison_line(comparison))?;
        if comparison.has_no_code {
            return Ok(());
        }
        let notes = [
            newly_waived_line(comparison),
            compared_platforms_line(comparison),
        ];
        for note in notes.into_iter().flatten() {
            self.line(&note)?;
        }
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
            self.table(
                [
                    "ARCH",
                    "OLD",
                    "NEW",
                    "OLDEST DRIVER, OLD",
                    "OLDEST DRIVER, NEW",
                    "PRODUCTS",
                ],
                rows,
            )?;
        }
        for (what, names) in [
            ("added", &comparison.added),
            ("removed", &comparison.removed),
        ] {
            self.styled(
                Style::new().bold(),
                &format!("{} {what}", count(names.len(), "kernel")),
            )?;
            self.names(names, "  ", SHOWN)?;
        }
        self.styled(
            Style::new().bold(),
            &format!(
                "{} in registers or code size",
                count(comparison.changed.len(), "change")
            ),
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
            comparison
                .sizes
                .iter()
                .map(|(target, [old, new])| [target.clone(), size(*old), size(*new)]),
        )
    }
}
