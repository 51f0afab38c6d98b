//! What the rules say that a driver will do with a probe.

use std::fmt;

use anyhow::Result;
use fatscope::{
    driver::{Api, Device},
    inventory::{Kind, Placement, Runtime, Target},
    machine::Machine,
    verdict::{Outcome, Reason, Setting, Visibility, select},
};

use crate::{Code, Got, Probe, Stock, probe::markers, recipe::CudaImage};

#[derive(Debug, Clone, PartialEq)]
pub enum Expected {
    /// A refusal with no error stands for one with any.
    Answer(Got),
    /// It is refused, or loads with none of its kernels, as code does that is linked from nothing.
    NoKernels,
    /// The driver links the images together. These markers resolve, and on some drivers more.
    AtLeast(Vec<String>),
    /// The rules do not know, for this reason.
    Open(Option<Reason>),
}

/// Goes by today's rules.
pub fn expected(
    probe: &Probe,
    device: &Device,
    machine: &Machine,
    stock: &Stock,
) -> Result<Expected> {
    if probe.code == Code::Nothing {
        return Ok(devices(device.api, &probe.on(machine)));
    }
    let attempt = probe.prepare(device, machine, stock)?.attempt;
    let taken = markers(attempt.kernels.iter().map(String::as_str));
    let is_linked =
        matches!(&probe.code, Code::Fatbin(images) if images.iter().all(CudaImage::is_relocatable));
    Ok(match attempt.choice.outcome {
        Outcome::Unknown => Expected::Open(attempt.choice.cause),
        Outcome::Fails if attempt.choice.error.is_none() && !taken.is_empty() => {
            Expected::NoKernels
        }
        Outcome::Fails => {
            Expected::Answer(Got::Refused(attempt.choice.error.map(|error| error.code)))
        }
        Outcome::Jit if is_linked => Expected::AtLeast(taken),
        Outcome::Jit | Outcome::Native => Expected::Answer(Got::Loaded(taken)),
    })
}

fn devices(api: Api, machine: &Machine) -> Expected {
    let mut count = 0;
    for index in 0..machine.gpus.len() {
        let setting = Setting::new(machine.clone(), index);
        if setting.vendor() != Some(api.vendor()) {
            continue;
        }
        match (setting.visibility, obstacle(api, &setting)) {
            (Visibility::Uncertain, _) => return Expected::Open(None),
            (_, Some(doubt)) if doubt.is_doubt() => return Expected::Open(Some(doubt)),
            (Visibility::Visible, None) => count += 1,
            _ => {}
        }
    }
    Expected::Answer(Got::Devices(count))
}

/// What stands in the way even of the GPU's own machine code.
fn obstacle(api: Api, setting: &Setting) -> Option<Reason> {
    let (runtime, kind) = match api {
        Api::Hip => (Runtime::Hip, Kind::Amdgpu),
        _ => (Runtime::Cuda, Kind::Cubin),
    };
    let own_code = Target::new(kind, setting.arch.clone());
    let cause = select(runtime, Placement::Data, &[own_code], setting).cause;
    cause.filter(|cause| cause.rules_out_gpu() || cause.is_doubt())
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Answer(answer) => answer.fmt(f),
            Self::NoKernels => write!(f, "no kernels"),
            Self::AtLeast(markers) => write!(f, "loaded at least {markers:?}"),
            Self::Open(_) => write!(f, "nothing"),
        }
    }
}
