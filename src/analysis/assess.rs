//! Judges an inventory for a machine: asks the rules, reads what they lack, and asks again.

use itertools::Itertools;
use rayon::prelude::*;

use super::{Analysis, ImageRef};
use crate::{
    catalog::Release,
    machine::{Gpu, Machine},
    progress::{Cancelled, Progress},
    verdict::{
        self, Basis, Depth, Facts, FileVerdict, Fix, Outcome, Part, Reason, Role, Setting, Verdict,
        Visibility,
    },
};

#[derive(Debug, Clone)]
pub struct Assessment {
    pub machine: Machine,
    pub verdict: Verdict,
    pub gpus: Vec<GpuResult>,
}

#[derive(Debug, Clone)]
pub struct GpuResult {
    pub gpu: Gpu,
    pub setting: Setting,
    pub visibility: Visibility,
    pub verdict: Verdict,
    /// For each file of the inventory.
    pub files: Vec<FileVerdict>,
    /// For each file, whether it counts towards `verdict`.
    pub counted: Vec<bool>,
    /// Cheapest first.
    pub fixes: Vec<Fix>,
}

pub(super) struct Judgement {
    pub verdict: Verdict,
    files: Vec<FileVerdict>,
    counted: Vec<bool>,
}

impl GpuResult {
    /// The files that count, with their indices.
    pub fn counted_files(&self) -> impl Iterator<Item = (usize, &FileVerdict)> {
        self.files.iter().enumerate().filter(|(index, _)| self.counted[*index])
    }

    /// The parts that the verdict rests on, with their files' indices.
    pub fn counted_parts(&self) -> impl Iterator<Item = (usize, &Part)> {
        self.counted_files().flat_map(|(index, file)| {
            file.parts.iter().filter(|part| part.role == Role::Counted).map(move |part| (index, part))
        })
    }

    /// The files have no code for this GPU's vendor.
    pub fn is_foreign(&self) -> bool {
        self.counted_files().all(|(_, file)| file.basis == Basis::OtherVendor)
    }
}

impl Analysis {
    pub fn assess(
        &self,
        machine: &Machine,
        strict: bool,
        progress: &Progress,
    ) -> Result<Assessment, Cancelled> {
        let mut gpus: Vec<GpuResult> = Vec::new();
        for (index, visibility) in Visibility::of(machine).into_iter().enumerate() {
            let (gpu, setting) = (machine.gpus[index].clone(), Setting::new(machine, index));
            if let Some(twin) = gpus.iter().find(|result| result.setting == setting) {
                gpus.push(GpuResult { gpu, visibility, ..twin.clone() });
                continue;
            }
            let Judgement { verdict, files, counted } = self
                .judge(std::slice::from_ref(&setting), strict, Depth::Explained, progress)?
                .swap_remove(0);
            let mut result =
                GpuResult { gpu, setting, visibility, verdict, files, counted, fixes: Vec::new() };
            if verdict < Verdict::Jit {
                result.fixes = self.fixes(machine, index, &result, strict, progress)?;
            }
            gpus.push(result);
        }
        let verdict =
            match self.judge(&[Setting::for_unknown_gpu()], strict, Depth::VerdictOnly, progress)?[0].verdict
            {
                Verdict::None => Verdict::None,
                _ => verdict::judge_machine(
                    &gpus.iter().map(|gpu| (gpu.verdict, gpu.visibility, gpu.is_foreign())).collect_vec(),
                ),
            };
        Ok(Assessment { machine: machine.clone(), verdict, gpus })
    }

    /// One judgement for each setting. Their wants are read together, so that each image is read once.
    pub(super) fn judge(
        &self,
        settings: &[Setting],
        strict: bool,
        depth: Depth,
        progress: &Progress,
    ) -> Result<Vec<Judgement>, Cancelled> {
        let attempt = |setting: &Setting| {
            let mut wants = Vec::new();
            let mut files = Vec::with_capacity(self.groups.len());
            for (index, (file, groups)) in self.files().iter().zip(&self.groups).enumerate() {
                let facts = Facts::new(file, &self.caches[index], self.files().len() > 1);
                files.push(verdict::judge_file(file, groups, setting, &facts, strict, depth));
                wants.extend(facts.into_wants().into_iter().map(|want| (index, want)));
            }
            let judged = itertools::izip!(self.files(), &self.groups, &files).collect_vec();
            let (verdict, counted) = verdict::judge_files(&judged, strict);
            files.truncate(if depth == Depth::Explained { usize::MAX } else { 0 });
            if wants.is_empty() { Ok(Judgement { verdict, files, counted }) } else { Err(wants) }
        };
        let mut results: Vec<Result<Judgement, Vec<_>>> = settings.iter().map(|_| Err(Vec::new())).collect();
        while results.iter().any(Result::is_err) {
            let wants =
                results.iter_mut().filter_map(|result| result.as_mut().err()).flat_map(std::mem::take);
            self.fetch(wants.collect(), progress)?;
            let retry = |(result, setting): (&mut Result<_, _>, _)| {
                if result.is_err() {
                    *result = attempt(setting);
                }
            };
            match settings.len() * self.groups.iter().map(|groups| groups.all.len()).sum::<usize>() {
                ..4096 => results.iter_mut().zip(settings).for_each(retry),
                _ => results.par_iter_mut().zip(settings).for_each(retry),
            }
        }
        Ok(results.into_iter().flatten().collect())
    }

    /// Changes to the machine are offered only if the rules say that they help.
    fn fixes(
        &self,
        machine: &Machine,
        index: usize,
        result: &GpuResult,
        strict: bool,
        progress: &Progress,
    ) -> Result<Vec<Fix>, Cancelled> {
        let failing = || result.counted_parts().filter(|(_, part)| !part.choice.outcome.loads());
        let unsupported = failing().find_map(|(_, part)| match part.choice.cause {
            Some(Reason::DriverTooOld(cuda)) => {
                Some(Fix::UpgradeDriver { cuda, driver: Release::at(cuda)?.safe_driver() })
            }
            Some(Reason::DriverTooNew(cuda)) => {
                Some(Fix::DowngradeDriver { cuda, driver: Release::at(cuda)?.safe_driver() })
            }
            _ => None,
        });
        let may_downgrade = matches!(unsupported, Some(Fix::DowngradeDriver { .. }));
        let mut fixes = Vec::new();
        for changes in verdict::machine_changes(machine, index) {
            let mut helpful = None;
            for (fix, changed) in changes
                .into_iter()
                .filter(|(fix, _)| may_downgrade || !matches!(fix, Fix::DowngradeDriver { .. }))
            {
                let verdict =
                    self.judge(&[Setting::new(&changed, index)], strict, Depth::VerdictOnly, progress)?[0]
                        .verdict;
                if verdict.works() {
                    helpful = Some(fix);
                    break;
                } else if verdict == Verdict::Partial && result.verdict == Verdict::Fails {
                    helpful.get_or_insert(fix);
                }
            }
            fixes.extend(helpful);
        }
        // A driver that cannot run the GPU has to go, even if that alone is not enough.
        let changes_driver =
            fixes.iter().any(|fix| matches!(fix, Fix::UpgradeDriver { .. } | Fix::DowngradeDriver { .. }));
        fixes.extend(unsupported.filter(|_| !changes_driver));

        let rebuilds = failing().filter_map(|(file, part)| {
            let group = &self.groups[file].all[part.group];
            let cause = match part.choice.cause.as_ref()? {
                Reason::DriverTooOld(_) | Reason::DriverTooNew(_) if part.choice.winner.is_none() => {
                    &Reason::NothingFits
                }
                cause => cause,
            };
            let needs = group.targets.iter().flat_map(|target| target.needs.iter().copied()).collect_vec();
            verdict::rebuild(group.runtime, cause, &needs, &result.setting)
        });
        let unreadable = result
            .counted_files()
            .any(|(_, file)| file.basis == Basis::Unreadable)
            .then_some(Fix::ReplaceFile);
        for fix in rebuilds.chain(unreadable) {
            if !fixes.contains(&fix) {
                fixes.push(fix);
            }
        }
        Ok(fixes)
    }

    /// The image that a part's unit settles on.
    pub fn winner(&self, file: usize, part: &Part, unit: usize) -> Option<ImageRef> {
        Some(ImageRef { file, image: self.files()[file].units[unit].images[part.choice.selected()?] })
    }

    /// The unpacked size of all that the driver would have to compile.
    pub fn jit_bytes(&self, result: &GpuResult) -> u64 {
        let compiled = result.counted_parts().filter(|(_, part)| part.choice.outcome == Outcome::Jit);
        let images = compiled.flat_map(|(file, part)| {
            part.units.iter().filter_map(move |&unit| self.winner(file, part, unit))
        });
        images.unique().map(|at| self.image(at).size()).sum()
    }
}
