//! Finds the fixes for a verdict that is not good.

use itertools::Itertools;

use super::{Analysis, GpuResult};
use crate::{
    catalog::Release,
    machine::Machine,
    progress::{Cancelled, Progress},
    verdict::{self, Basis, Depth, Fix, Part, Reason, Setting, Verdict},
};

fn failing(result: &GpuResult) -> impl Iterator<Item = (usize, &Part)> {
    result
        .counted_parts()
        .filter(|(_, part)| !part.choice.outcome.loads())
}

impl Analysis {
    /// The changes that the rules say are enough, and those that only help.
    pub(super) fn machine_fixes(
        &self,
        machine: &Machine,
        index: usize,
        result: &GpuResult,
        strict: bool,
        progress: &Progress,
    ) -> Result<(Vec<Fix>, Vec<Fix>), Cancelled> {
        let supporting_driver = failing(result).find_map(|(_, part)| match part.choice.cause {
            Some(Reason::DriverTooOld(cuda)) => Some(Fix::UpgradeDriver {
                cuda,
                driver: Release::at(cuda)?.safe_driver(),
            }),
            Some(Reason::DriverTooNew(cuda)) => Some(Fix::DowngradeDriver {
                cuda,
                driver: Release::at(cuda)?.safe_driver(),
            }),
            _ => None,
        });
        let may_downgrade = matches!(supporting_driver, Some(Fix::DowngradeDriver { .. }));
        let (mut full, mut half) = (Vec::new(), Vec::new());
        'kinds: for changes in verdict::machine_changes(machine, index) {
            let mut helpful = None;
            for (fix, changed) in changes
                .into_iter()
                .filter(|(fix, _)| may_downgrade || !matches!(fix, Fix::DowngradeDriver { .. }))
            {
                let verdict = self.judge(
                    &[Setting::new(&changed, index)],
                    strict,
                    Depth::VerdictOnly,
                    progress,
                )?[0]
                    .verdict;
                if verdict.works() {
                    full.push(fix);
                    continue 'kinds;
                } else if verdict == Verdict::Partial && result.verdict == Verdict::Fails {
                    helpful.get_or_insert(fix);
                }
            }
            half.extend(helpful);
        }
        // A driver that cannot run the GPU has to go, even if that alone changes nothing.
        let changes_driver = full
            .iter()
            .chain(&half)
            .any(|fix| matches!(fix, Fix::UpgradeDriver { .. } | Fix::DowngradeDriver { .. }));
        half.extend(supporting_driver.filter(|_| !changes_driver));
        Ok((full, half))
    }

    pub(super) fn file_fixes(&self, result: &GpuResult) -> Vec<Fix> {
        // No rebuild helps code that a variable switches off.
        let is_switched_off = |part: &Part| {
            part.choice
                .reasons
                .iter()
                .any(|reason| matches!(reason, Reason::Switch(_)))
        };
        let rebuilds = failing(result)
            .filter(|(_, part)| !is_switched_off(part))
            .filter_map(|(file, part)| {
                let group = &self.groups[file].all[part.group];
                let cause = match part.choice.cause.as_ref()? {
                    Reason::DriverTooOld(_)
                    | Reason::DriverTooNew(_)
                    | Reason::RuntimeTooNew(_)
                        if part.choice.winner.is_none() =>
                    {
                        &Reason::NothingFits
                    }
                    cause => cause,
                };
                let needs = group
                    .targets
                    .iter()
                    .flat_map(|target| target.needs.iter().copied())
                    .collect_vec();
                verdict::rebuild(group.runtime, cause, &needs, &result.setting)
            });
        let is_damaged = |(index, file): (usize, &verdict::FileVerdict)| {
            file.basis == Basis::Unreadable
                && self.files()[index].format != crate::inventory::File::UNREADABLE
        };
        // One rebuild serves every group, and the one that adds the GPU says the most.
        let rebuilds =
            rebuilds.sorted_by_key(|fix| matches!(fix, Fix::Rebuild { has_arch: true, .. }));
        let rebuilds = rebuilds
            .unique_by(|fix| Some(fix.clone()).filter(|fix| !matches!(fix, Fix::Rebuild { .. })));
        rebuilds
            .chain(
                result
                    .counted_files()
                    .any(is_damaged)
                    .then_some(Fix::ReplaceFile),
            )
            .collect()
    }
}
