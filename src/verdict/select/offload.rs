//! How LLVM's offload runtime picks: the first image that is compatible, not the best.

use super::{Choice, Outcome, Question, Reason, Setting, cuda, hip, loadable};
use crate::inventory::{Arch, Kind, Placement, Runtime, Suffix, Target};

pub fn select(targets: &[Target], placement: Placement, gpu: &Arch, setting: &Setting) -> Choice {
    let mut choice = Choice::rank(targets, |_, target| fit(target, placement, gpu));
    let Some(index) = choice.winner else {
        return choice;
    };
    let winner = &targets[index];
    if winner.kind == Kind::Bitcode {
        choice.outcome = Outcome::Jit;
    }
    let Some(sm) = gpu.sm().filter(|_| winner.kind == Kind::Cubin) else {
        return match hip::version_flaw(winner, setting) {
            Some(reason) => choice.blocked(reason),
            None => choice,
        };
    };
    // The runtime compares numbers alone, and then the driver has its say on that one image.
    let alone = cuda::select(
        std::slice::from_ref(winner),
        Placement::Bare,
        sm.number,
        setting,
    );
    if alone.winner.is_none() {
        let tied = winner.sm().is_some_and(|code| code.suffix == Suffix::Exact);
        return choice.blocked(if tied {
            Reason::ExactOnly
        } else {
            alone.reasons[0].clone()
        });
    }
    let by_driver = cuda::select(targets, placement, sm.number, setting).winner;
    if let Some(better) = by_driver.filter(|&other| targets[other].arch != winner.arch) {
        choice.reasons[index] = Reason::ChosenAsFirst(better);
    }
    cuda::validate(choice, winner, setting)
}

fn fit(target: &Target, placement: Placement, gpu: &Arch) -> Result<(), Reason> {
    loadable(target, Runtime::LlvmOffload, placement)?;
    match (target.kind, &target.arch, gpu) {
        (Kind::Ptx, _, Arch::Nvidia(_)) => Err(Reason::NotTakenByRuntime),
        (Kind::Cubin | Kind::Bitcode, Some(Arch::Nvidia(code)), Arch::Nvidia(gpu)) => {
            match code.number {
                number if number > gpu.number => Err(Reason::NewerGpu),
                _ if code.major() != gpu.major() && target.kind == Kind::Bitcode => {
                    Err(Reason::Unsettled(Question::BitcodeOnLaterMajor))
                }
                _ if code.major() != gpu.major() => Err(Reason::OlderMajor),
                _ => Ok(()),
            }
        }
        (Kind::Amdgpu, _, Arch::Amd(gpu)) | (Kind::Bitcode, Some(Arch::Amd(_)), Arch::Amd(gpu)) => {
            hip::target_fit(target, gpu).map(drop)
        }
        (Kind::Spirv | Kind::Zebin, _, Arch::Intel(_))
        | (Kind::NativeCpu, _, Arch::Cpu)
        | (Kind::Bitcode, None, _)
        | (Kind::Unknown, ..) => Err(Reason::Unsettled(Question::OffloadOnThisDevice)),
        _ => Err(Reason::OtherVendor),
    }
}
