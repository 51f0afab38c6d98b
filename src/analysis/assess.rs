//! Judges an inventory for a machine: asks the rules, reads what they lack, and asks again.

use itertools::Itertools;
use rayon::prelude::*;

use super::{Analysis, ImageRef};
use crate::{
    machine::{Gpu, Machine},
    progress::{Cancelled, Progress},
    verdict::{
        self, Basis, Depth, Facts, FileVerdict, Fix, Outcome, Part, Role, Setting, Verdict,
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
    /// Those of `fixes` that are needed, but not enough without a rebuild.
    pub half_fixes: Vec<Fix>,
}

pub(super) struct Judgement {
    pub verdict: Verdict,
    files: Vec<FileVerdict>,
    counted: Vec<bool>,
}

impl GpuResult {
    /// The files that count, with their indices.
    pub fn counted_files(&self) -> impl Iterator<Item = (usize, &FileVerdict)> {
        self.files
            .iter()
            .enumerate()
            .filter(|(index, _)| self.counted[*index])
    }

    /// The parts that the verdict rests on, with their files' indices.
    pub fn counted_parts(&self) -> impl Iterator<Item = (usize, &Part)> {
        self.counted_files().flat_map(|(index, file)| {
            file.parts
                .iter()
                .filter(|part| part.role == Role::Counted)
                .map(move |part| (index, part))
        })
    }

    /// The files have no code for this GPU's vendor.
    pub fn is_foreign(&self) -> bool {
        self.counted_files()
            .all(|(_, file)| file.basis == Basis::OtherVendor)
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
                gpus.push(GpuResult {
                    gpu,
                    visibility,
                    ..twin.clone()
                });
                continue;
            }
            let Judgement {
                verdict,
                files,
                counted,
            } = self
                .judge(
                    std::slice::from_ref(&setting),
                    strict,
                    Depth::Explained,
                    progress,
                )?
                .swap_remove(0);
            let mut result = GpuResult {
                gpu,
                setting,
                visibility,
                verdict,
                files,
                counted,
                fixes: Vec::new(),
                half_fixes: Vec::new(),
            };
            if verdict < Verdict::Jit {
                let (full, half) = self.machine_fixes(machine, index, &result, strict, progress)?;
                let fixes = itertools::chain!(full, half.clone(), self.file_fixes(&result))
                    .unique()
                    .collect();
                (result.fixes, result.half_fixes) = (fixes, half);
            }
            gpus.push(result);
        }
        let verdict = match self.judge(
            &[Setting::for_unknown_gpu()],
            strict,
            Depth::VerdictOnly,
            progress,
        )?[0]
            .verdict
        {
            Verdict::None => Verdict::None,
            _ => verdict::judge_machine(
                &gpus
                    .iter()
                    .map(|gpu| (gpu.verdict, gpu.visibility, gpu.is_foreign()))
                    .collect_vec(),
            ),
        };
        let mut machine = machine.clone();
        machine.problems.extend(Visibility::fault(&machine));
        Ok(Assessment {
            machine,
            verdict,
            gpus,
        })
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
                files.push(verdict::judge_file(
                    file, groups, setting, &facts, strict, depth,
                ));
                wants.extend(facts.into_wants().into_iter().map(|want| (index, want)));
            }
            let judged = itertools::izip!(self.files(), &self.groups, &files).collect_vec();
            let (verdict, counted) = verdict::judge_files(&judged, strict);
            files.truncate(if depth == Depth::Explained {
                usize::MAX
            } else {
                0
            });
            if wants.is_empty() {
                Ok(Judgement {
                    verdict,
                    files,
                    counted,
                })
            } else {
                Err(wants)
            }
        };
        let mut results: Vec<Result<Judgement, Vec<_>>> =
            settings.iter().map(|_| Err(Vec::new())).collect();
        while results.iter().any(Result::is_err) {
            let wants = results
                .iter_mut()
                .filter_map(|result| result.as_mut().err())
                .flat_map(std::mem::take);
            self.fetch(wants.collect(), progress)?;
            let retry = |(result, setting): (&mut Result<_, _>, _)| {
                if result.is_err() {
                    *result = attempt(setting);
                }
            };
            match settings.len()
                * self
                    .groups
                    .iter()
                    .map(|groups| groups.all.len())
                    .sum::<usize>()
            {
                ..4096 => results.iter_mut().zip(settings).for_each(retry),
                _ => results.par_iter_mut().zip(settings).for_each(retry),
            }
        }
        Ok(results.into_iter().flatten().collect())
    }

    /// The image that a part's unit settles on.
    pub fn winner(&self, file: usize, part: &Part, unit: usize) -> Option<ImageRef> {
        Some(ImageRef {
            file,
            image: self.files()[file].units[unit].images[part.choice.selected()?],
        })
    }

    /// The unpacked size of all that the driver would have to compile.
    pub fn jit_bytes(&self, result: &GpuResult) -> u64 {
        let compiled = result
            .counted_parts()
            .filter(|(_, part)| part.choice.outcome == Outcome::Jit);
        let images = compiled.flat_map(|(file, part)| {
            part.units
                .iter()
                .filter_map(move |&unit| self.winner(file, part, unit))
        });
        images.unique().map(|at| self.image(at).size()).sum()
    }
}
