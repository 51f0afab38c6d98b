//! The options that say what is judged, and how strictly.

use clap::Args;
use globset::Glob;

use crate::verdict::Policy;

#[derive(Args)]
pub struct Exclusions {
    /// Leave out the files and members that match, such as 'libnccl*' or 'tests/**'
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<Glob>,
}

#[derive(Args)]
pub struct PolicyArguments {
    #[command(flatten)]
    exclusions: Exclusions,
    /// Count all code with kernels, also what looks meant for other GPUs, and unpack every chosen image
    #[arg(long)]
    strict: bool,
    /// Accept only ready-made code, so that jit is a negative answer
    #[arg(long)]
    native: bool,
}

impl From<Exclusions> for Policy {
    fn from(exclusions: Exclusions) -> Self {
        Self {
            exclude: exclusions.exclude,
            ..Self::default()
        }
    }
}

impl From<PolicyArguments> for Policy {
    fn from(arguments: PolicyArguments) -> Self {
        Self {
            strict: arguments.strict,
            native_only: arguments.native,
            ..arguments.exclusions.into()
        }
    }
}
