//! Waivers of whole files, by what stands beside them.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Waiver;
use crate::{
    inventory::{Arch, File},
    verdict::{
        Finding, Grounds, Group, JudgedFile, Outcome, Subject, Verdict,
        case::{Case, CaseFile},
    },
};

/// An image without kernels is a few kilobytes.
const LARGEST_STUB: u64 = 16 << 10;

/// PTX that is this many times smaller than the files that run costs no time that anyone would
/// notice: cuFile's 10 kB should not make a whole PyTorch environment `jit`.
const TRIFLE: u64 = 200_000;

/// What the files have between them.
struct Neighbours {
    any_is_for_this_vendor: bool,
    any_has_kernels: bool,
    any_works: bool,
    /// The size of the files that have ready-made code.
    ready_made_bytes: u64,
    /// The folders in which a ROCm kernel file works.
    served_folders: FxHashSet<String>,
}

pub fn waive_files(case: &Case, judged: &mut [JudgedFile]) {
    if judged.len() < 2 {
        return;
    }
    let has_kernels = case
        .files
        .iter()
        .zip(&*judged)
        .map(|(file, judged)| has_kernels(file, judged))
        .collect_vec();
    let neighbours = Neighbours::of(case, judged, &has_kernels);
    for (file, judged, has_kernels) in itertools::izip!(&case.files, judged, has_kernels) {
        let waiver = neighbours.waiver_for(file, judged, has_kernels);
        judged.waiver = waiver.filter(|&waiver| case.policy.allows(waiver));
        if let Some(waiver) = judged.waiver {
            judged
                .findings
                .iter_mut()
                .for_each(|finding| finding.waive(waiver));
        }
    }
}

/// Packages hold plug-ins for several CUDA versions, of which a program loads one or none.
pub fn waive_programs(case: &Case, findings: &mut [Finding]) {
    for finding in findings
        .iter_mut()
        .filter(|_| case.policy.allows(Waiver::MayNeverLoad))
    {
        if let Subject::Program(index) = finding.subject
            && !case.programs[index].is_named
            && !case.programs[index].is_executable
        {
            finding.waive(Waiver::MayNeverLoad);
        }
    }
}

impl Neighbours {
    fn of(case: &Case, judged: &[JudgedFile], has_kernels: &[bool]) -> Self {
        let files = || case.files.iter().zip(judged);
        let own = || {
            files().filter(|(_, judged)| judged.counts() && judged.grounds != Grounds::OtherVendor)
        };
        let working = || files().filter(|(_, judged)| judged.verdict.works());
        let ready_made = files().filter(|(_, judged)| judged.verdict == Verdict::Runs);
        Self {
            any_is_for_this_vendor: own().any(|(file, judged)| {
                judged.grounds != Grounds::Unreadable || file.relevant_parts().next().is_some()
            }),
            any_has_kernels: own().any(|(file, _)| has_kernels[file.index]),
            any_works: working().next().is_some(),
            ready_made_bytes: ready_made.map(|(file, _)| file.file.size()).sum(),
            served_folders: working()
                .filter_map(|(file, _)| kernel_folder(file.file))
                .collect(),
        }
    }

    fn waiver_for(
        &self,
        file: &CaseFile,
        judged: &JudgedFile,
        has_kernels: bool,
    ) -> Option<Waiver> {
        match judged.verdict {
            _ if judged.grounds == Grounds::OtherVendor => {
                self.any_is_for_this_vendor.then_some(Waiver::OtherVendor)
            }
            _ if !has_kernels => self.any_has_kernels.then_some(Waiver::NoKernels),
            Verdict::Jit if judged.grounds == Grounds::EveryUnit => {
                let is_trifle = jit_bytes(file)? < self.ready_made_bytes / TRIFLE;
                is_trifle.then_some(Waiver::LittleToCompile)
            }
            Verdict::Fails if only_lacks_images(file, judged) => {
                if self.any_works && file.groups.primary().all(Group::is_arch_specific) {
                    return Some(Waiver::ArchSpecific);
                }
                let is_served = self.served_folders.contains(&kernel_folder(file.file)?);
                is_served.then_some(Waiver::NamedForOtherProcessor)
            }
            _ => None,
        }
    }
}

/// False only where the file was found to have none. A large one that runs is not opened to see.
fn has_kernels(file: &CaseFile, judged: &JudgedFile) -> bool {
    let may_be_stub = || {
        file.file
            .images
            .iter()
            .all(|image| image.size() < LARGEST_STUB)
    };
    if judged.grounds != Grounds::EveryUnit || judged.verdict == Verdict::Runs && !may_be_stub() {
        return true;
    }
    let mut units = file
        .relevant_parts()
        .flat_map(|(_, part)| part.units.iter().copied())
        .peekable();
    units.peek().is_none() || file.facts.any_has_kernels(units)
}

/// Nothing fits anywhere in the file, and nothing else is wrong with it.
fn only_lacks_images(file: &CaseFile, judged: &JudgedFile) -> bool {
    let mut troubles = judged
        .findings
        .iter()
        .filter(|finding| finding.is_trouble());
    troubles.all(|finding| finding.evidence.follows_from_choice())
        && file
            .relevant_parts()
            .all(|(_, part)| part.choice.nothing_fits())
}

/// How much the driver compiles. `None` where it relinks, and there is no one image to measure.
fn jit_bytes(file: &CaseFile) -> Option<u64> {
    let mut bytes = 0;
    for (_, part) in file
        .relevant_parts()
        .filter(|(_, part)| part.choice.outcome == Outcome::Jit)
    {
        let winner = part.choice.winner?;
        let images = part
            .units
            .iter()
            .map(|&unit| &file.file.images[file.file.units[unit].images[winner]]);
        bytes += images.map(|image| image.size()).sum::<u64>();
    }
    Some(bytes)
}

/// ROCm libraries ship a folder with files of kernels for each processor, named after it, and
/// load only their own. For such a file this gives the folder, less any processor in its name.
fn kernel_folder(file: &File) -> Option<String> {
    let processors = file
        .images
        .iter()
        .map(|image| image.target.arch.as_ref().and_then(Arch::processor));
    let processor = processors.dedup().exactly_one().ok()??;
    let folder = file.path.strip_suffix(file.name())?;
    file.name()
        .contains(processor)
        .then(|| folder.replace(processor, ""))
}
