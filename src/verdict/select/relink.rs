//! Device-linked code for which no image fits: the CUDA driver links it again from its inputs.

use super::{Choice, Outcome, Reason, Setting, select};
use crate::{
    inventory::{Placement, Runtime},
    verdict::Groups,
};

/// Takes the choice for a linked unit that has no winner. The driver must be able to use every
/// relocatable fatbin of the file.
pub fn relink(choice: Choice, file: &Groups, setting: &Setting) -> Choice {
    if setting.obstacle.is_some() {
        return choice;
    }
    let worst_input = (file.all.iter())
        .filter(|group| group.runtime == Runtime::Cuda && group.placement == Placement::Relocatable)
        .map(|group| select(group.runtime, group.placement, &group.targets, setting))
        .min_by_key(|input| (input.outcome, input.winner.is_some()));
    match worst_input {
        Some(input) if input.outcome.loads() => Choice {
            outcome: Outcome::Jit,
            cause: Some(Reason::Relinked),
            error: None,
            ..choice
        },
        Some(Choice {
            winner: Some(_),
            cause: Some(cause),
            ..
        }) => choice.blocked(cause),
        Some(Choice {
            cause: Some(cause @ Reason::Switch(_)),
            error,
            ..
        }) => Choice {
            error,
            ..choice.blocked(cause)
        },
        // The error is the linker's, and depends on which inputs are lacking.
        Some(_) => Choice {
            error: None,
            ..choice
        },
        None => choice,
    }
}
