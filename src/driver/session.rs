//! Trial loads on one device, served by one long-lived child.

use std::{borrow::Cow, ops::RangeFrom, time::Duration};

use super::{
    Api, Device, Host, Load, Stage, Status, Trial,
    link::Link,
    patience::Patience,
    protocol::{LoadJob, Request},
    wording,
};
use crate::progress::{Cancelled, Progress};

/// CUDA's and HIP's faults of the device or the system, after which a context may be unusable.
const STICKY_ERRORS: RangeFrom<i32> = 700..;

const FATBIN_ALIGNMENT: usize = 8;

/// What holds for every trial of a session.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Options {
    /// For each trial, including any start of the driver.
    pub timeout: Duration,
    /// Pass over machine code, as a future GPU would have to.
    pub force_jit: bool,
}

/// The child starts with the first trial and ends when this is dropped.
#[derive(Debug)]
pub struct Session {
    link: Link,
    device: Device,
    timeout: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(120),
            force_jit: false,
        }
    }
}

impl Host {
    /// Starts nothing yet. The device should come from this host's own detection.
    pub fn session(&self, device: &Device, options: Options) -> Session {
        let mut host = self.clone();
        if options.force_jit {
            host = host
                .with("CUDA_FORCE_PTX_JIT", "1")
                .with("HIP_FORCE_SPIRV_CODEOBJECT", "1");
        }
        Session {
            link: Link::new(host, device.api),
            device: device.clone(),
            timeout: options.timeout,
        }
    }
}

impl Session {
    /// Loads the code eagerly, resolves its kernels, and launches one if asked to.
    pub fn load(&mut self, request: &Load, progress: &Progress) -> Result<Trial, Cancelled> {
        let mut bytes = Cow::Borrowed(request.bytes);
        let mut link_inputs = Vec::new();
        for input in request.link_inputs {
            let start = bytes.len().next_multiple_of(FATBIN_ALIGNMENT);
            bytes.to_mut().resize(start, 0);
            bytes.to_mut().extend(input);
            link_inputs.push(start);
        }
        let job = LoadJob {
            ordinal: self.device.ordinal,
            size: bytes.len(),
            link_inputs,
            spirv: request.spirv,
            options: request.options.to_owned(),
            kernels: request.kernels.to_vec(),
            launch: request.launch.cloned(),
        };
        self.run(&Request::Load(job), &bytes, progress)
    }

    /// Runs a built-in kernel and checks its result, to tell a broken machine from a wrong binary.
    pub fn self_test(&mut self, progress: &Progress) -> Result<Trial, Cancelled> {
        if self.device.api != Api::Cuda {
            let message = format!(
                "Nothing was loaded or run on {}: {} lists it, but the self-test has a kernel only for NVIDIA GPUs. \
                 A trial load of your own code goes further",
                self.device.gpu.name, self.device.api
            );
            return Ok(Trial::new(
                Status::Unavailable,
                Stage::StartProcess,
                message,
            ));
        }
        self.run(
            &Request::SelfTest {
                ordinal: self.device.ordinal,
            },
            &[],
            progress,
        )
    }

    fn run(
        &mut self,
        request: &Request,
        image: &[u8],
        progress: &Progress,
    ) -> Result<Trial, Cancelled> {
        let reply = self
            .link
            .ask(request, image, Patience::exactly(self.timeout), progress)?;
        let mut trial = wording::trial(self.device.api, reply);
        if trial.status == Status::Loaded {
            trial.message = wording::shown(&trial, request, &self.device.gpu.name);
        }
        if !self.child_is_reusable(&trial) {
            self.link.stop();
        }
        Ok(trial)
    }

    /// A driver that failed to start stays failed, and a kernel can leave anything behind.
    fn child_is_reusable(&self, trial: &Trial) -> bool {
        let sticky = matches!(self.device.api, Api::Cuda | Api::Hip)
            && trial
                .error
                .is_some_and(|code| STICKY_ERRORS.contains(&code));
        matches!(trial.stage, Stage::Load | Stage::Resolve)
            && trial.status != Status::Unavailable
            && !sticky
    }
}
