//! How the CUDA driver picks from a fatbin: filter, rank, then validate the winner.

use super::{Choice, Outcome, Question, Reason, Setting, loadable};
use crate::{
    catalog::{NvidiaArch, Release},
    inventory::{
        Compression, Kind, Packing, Placement, Runtime, Sm, Suffix, Target, Vendor, Version,
    },
};

const ORIN: u16 = 87;
/// Thor was sm_101 until CUDA 13.0 renamed it.
const OLD_THOR: u16 = 101;
const THOR: u16 = 110;
const FIRST_BLACKWELL: u16 = 100;

/// From this driver on, Orin runs desktop cubins.
const ORIN_JOINS_DESKTOP: Version = Version::new(13, 2);
const FIRST_ZSTD_DRIVER: Version = Version::new(12, 4);
const FIRST_CONCATENATING_TOOLKIT: Version = Version::new(13, 5);

pub fn select(targets: &[Target], placement: Placement, gpu: u16, setting: &Setting) -> Choice {
    let mut choice = Choice::rank(targets, |index, target| {
        loadable(target, Runtime::Cuda, placement)?;
        let sm = fit(target, gpu, setting)?;
        // Of exact duplicates the first cubin wins, and the last PTX.
        let is_cubin = target.kind == Kind::Cubin;
        Ok((
            is_cubin,
            sm,
            !target.demoted,
            if is_cubin { 0 } else { index },
        ))
    });
    if setting.force_jit.is_some() && setting.disable_jit.is_some() {
        return choice.blocked(Reason::Unsettled(Question::JitForcedAndDisabled));
    }
    let Some(winner) = choice.winner else {
        return without_winner(choice, targets, placement, gpu, setting);
    };
    for (target, reason) in targets
        .iter()
        .zip(&mut choice.reasons)
        .filter(|(_, reason)| **reason == Reason::Outranked)
    {
        *reason = flaw(target, setting).unwrap_or(Reason::Outranked);
    }
    let has_alternative = choice.reasons.contains(&Reason::Outranked);
    match flaw(&targets[winner], setting) {
        Some(Reason::PtxTooNew(_) | Reason::ZstdTooNew) if has_alternative => {
            choice.blocked(Reason::Unsettled(Question::FallbackFromTooNewImage))
        }
        _ => validate(choice, &targets[winner], setting),
    }
}

fn without_winner(
    choice: Choice,
    targets: &[Target],
    placement: Placement,
    gpu: u16,
    setting: &Setting,
) -> Choice {
    if !choice.nothing_fits() {
        return choice;
    }
    let switched_off = choice
        .reasons
        .iter()
        .find(|reason| matches!(reason, Reason::Switch(_)))
        .cloned();
    if let Some(switch) = switched_off {
        return choice.blocked(switch).with_error(
            Vendor::Nvidia,
            Some(if setting.disable_jit.is_some() {
                223
            } else {
                209
            }),
        );
    }
    // Users report both 209 and 218 for PTX that is tied to an older GPU.
    let is_tied_ptx = |target: &Target| {
        target.kind == Kind::Ptx
            && target
                .sm()
                .is_some_and(|sm| sm.suffix == Suffix::Exact && sm.number < gpu)
    };
    let code = match (placement, targets) {
        _ if choice
            .reasons
            .iter()
            .all(|reason| *reason == Reason::LinkInput) =>
        {
            None
        }
        // A bare image skips the filter and fails later.
        (Placement::Bare | Placement::Loose, [only]) => (only.kind == Kind::Ptx).then_some(218),
        _ => (!targets.iter().any(is_tied_ptx)).then_some(209),
    };
    choice.with_error(Vendor::Nvidia, code)
}

fn fit(target: &Target, gpu: u16, setting: &Setting) -> Result<Sm, Reason> {
    let sm = match (target.kind, target.sm()) {
        (Kind::Cubin | Kind::Ptx, Some(sm)) => sm,

        (Kind::Tileir, _) => {
            return Err(Reason::Unsettled(Question::TileIrSupport));
        }
        (Kind::Cubin | Kind::Ptx | Kind::Unknown, _) => {
            return Err(Reason::Unsettled(Question::UnknownImage));
        }
        _ => return Err(Reason::OtherVendor),
    };
    let is_cubin = target.kind == Kind::Cubin;
    arch_fit(sm, is_cubin, gpu, setting.driver)?;
    match if is_cubin {
        setting.force_jit
    } else {
        setting.disable_jit
    } {
        Some(variable) => Err(Reason::Switch(variable)),
        None if target.relocatable => Err(Reason::Unsettled(Question::RelocatablePtx)),
        None => Ok(sm),
    }
}

pub(super) fn arch_fit(code: Sm, is_cubin: bool, gpu: u16, driver: Version) -> Result<(), Reason> {
    let same_major = code.major() == gpu / 10;
    let is_tegra = |number| NvidiaArch::find(number).is_some_and(|arch| arch.tegra);
    match code.suffix {
        _ if code.number == gpu => Ok(()),
        _ if code.number > gpu => Err(Reason::NewerGpu),
        Suffix::Plain if !is_cubin => Ok(()),
        _ if (code.number, gpu) == (OLD_THOR, THOR) => {
            Err(Reason::Unsettled(Question::RenamedThor))
        }
        Suffix::Exact => Err(Reason::ExactOnly),
        Suffix::Family if !same_major || code.number == OLD_THOR || gpu == OLD_THOR => {
            Err(Reason::OtherFamily)
        }
        Suffix::Family if NvidiaArch::find(gpu).is_none() => {
            Err(Reason::Unsettled(Question::FamilyOfNewGpu))
        }
        Suffix::Family => Ok(()),
        Suffix::Plain if !same_major => Err(Reason::OlderMajor),
        Suffix::Plain if !is_tegra(gpu) && !is_tegra(code.number) => Ok(()),
        Suffix::Plain if driver >= ORIN_JOINS_DESKTOP && gpu == ORIN => Ok(()),
        Suffix::Plain if driver >= ORIN_JOINS_DESKTOP && code.major() == ORIN / 10 => {
            Err(Reason::Unsettled(Question::TegraCubinOnDesktop))
        }
        Suffix::Plain if is_tegra(gpu) => Err(Reason::TegraGpu),
        Suffix::Plain => Err(Reason::TegraCode),
    }
}

/// Applies what the headers tell of whether the driver can load the winner.
pub(super) fn validate(mut choice: Choice, winner: &Target, setting: &Setting) -> Choice {
    let oldest_and_newest = toolkit_bounds(winner);
    choice.depends_on_toolkit =
        oldest_and_newest.is_some_and(|(_, newest)| is_too_new(newest, setting));
    match flaw(winner, setting) {
        Some(Reason::ToolkitTooNew(major)) => refuse_toolkit(choice, major, setting),
        Some(reason) => choice.blocked(reason),
        None if winner.kind == Kind::Ptx && setting.lacks_jit_compiler => {
            choice.blocked(Reason::NoJitCompiler)
        }
        None => choice,
    }
}

fn flaw(target: &Target, setting: &Setting) -> Option<Reason> {
    let driver = setting.driver;
    if target.compression == Compression::Zstd && driver < FIRST_ZSTD_DRIVER {
        return Some(Reason::ZstdTooNew);
    }
    if let Some(isa) = target.ptx_isa() {
        let readable = Release::at(driver).map(|release| release.ptx_isa);
        if readable.is_none_or(|readable| isa > readable) {
            return Some(match driver > Release::newest().cuda {
                true => Reason::Unsettled(Question::PtxOfNewDriver),
                false => Reason::PtxTooNew(isa),
            });
        }
        let introduced = target
            .sm()
            .filter(|sm| sm.number >= 50)
            .and_then(Release::introducing);
        if let Some(release) = introduced.filter(|release| isa < release.ptx_isa) {
            return Some(Reason::PtxOlderThanTarget(release.ptx_isa));
        }
    }
    if toolkit_bounds(target).is_some_and(|(oldest, _)| is_too_new(oldest, setting)) {
        return Some(Reason::ToolkitTooNew(None));
    }
    if target.compression == Compression::Unknown {
        return Some(Reason::Unsettled(Question::UnknownCodec));
    }
    (target.packing == Packing::Concatenated && driver < FIRST_CONCATENATING_TOOLKIT)
        .then_some(Reason::Unsettled(Question::ConcatenatedEntries))
}

/// The oldest and newest toolkit that can have written a cubin with this header.
fn toolkit_bounds(target: &Target) -> Option<(Version, Version)> {
    let number = target.sm().filter(|_| target.kind == Kind::Cubin)?.number;
    let (any, newest) = (Version::new(0, 0), Release::newest().cuda);
    Some(match target.abi {
        Some(..8) => (any, Version::new(12, 9)),
        Some(8) if number < FIRST_BLACKWELL => (Version::new(13, 0), newest),
        Some(8) => (any, newest),
        _ => (any, Version::new(u16::MAX, 0)),
    })
}

fn is_too_new(toolkit: Version, setting: &Setting) -> bool {
    toolkit.major > setting.driver.major
        || toolkit > setting.driver && !setting.minor_version_compatible
}

fn refuse_toolkit(choice: Choice, major: Option<u16>, setting: &Setting) -> Choice {
    // Only the code that CUDA 11 drivers give has been reported.
    choice
        .blocked(Reason::ToolkitTooNew(major))
        .with_error(Vendor::Nvidia, (setting.driver.major <= 11).then_some(200))
}

/// Settles a choice that depends on the winner's toolkit.
pub(crate) fn with_toolkit(choice: Choice, toolkit: Option<Version>, setting: &Setting) -> Choice {
    match toolkit {
        _ if !choice.depends_on_toolkit => choice,
        Some(toolkit) if is_too_new(toolkit, setting) => {
            refuse_toolkit(choice, Some(toolkit.major), setting)
        }
        None if choice.outcome != Outcome::Unknown => {
            choice.blocked(Reason::Unsettled(Question::ToolkitOfCubin))
        }
        _ => choice,
    }
}
