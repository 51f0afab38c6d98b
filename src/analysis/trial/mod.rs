//! Gives code to a real driver, and sets its answer beside our prediction.

mod attempt;
mod devices;

use std::{sync::Mutex, time::Duration};

use self::devices::accepts;
use crate::{
    analysis::{Analysis, ImageRef},
    driver::{Api, Detection, Device, Host, Launch, Options, Stage, Status, Trial},
    machine::Machine,
    progress::{Cancelled, Progress},
    verdict::{Outcome, Role, Setting},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject {
    /// One image, unpacked and on its own.
    Image(ImageRef),
    /// A whole unit, for the driver to choose from.
    Unit { file: usize, unit: usize },
}

#[derive(Debug, Clone, PartialEq)]
pub enum TrialScope {
    One(Subject),
    /// The first unit of each group, and with `all` the others after them.
    Library {
        file: Option<usize>,
        all: bool,
    },
}

#[derive(Debug, Clone)]
pub struct TrialRequest {
    pub scope: TrialScope,
    /// Counts among the devices that accept the code; the first if `None`.
    pub device: Option<usize>,
    pub timeout: Duration,
    pub force_jit: bool,
    pub launch: Option<Launch>,
}

#[derive(Debug, Clone)]
pub struct TrialRecord {
    /// `None` where nothing could be tried, and for the self-test.
    pub subject: Option<Subject>,
    pub device: Option<Device>,
    pub predicted: Option<Outcome>,
    /// False for code that is empty or meant for other GPUs, whose refusal is no fault.
    pub is_needed: bool,
    pub forced_jit: bool,
    pub trial: Trial,
}

impl TrialRecord {
    pub fn without_subject(device: Option<Device>, trial: Trial) -> Self {
        Self {
            subject: None,
            device,
            predicted: None,
            is_needed: true,
            forced_jit: false,
            trial,
        }
    }

    /// Whether the code got into the driver. `None` if the trial did not show either way.
    pub fn loaded(&self) -> Option<bool> {
        match self.trial.status {
            _ if self.trial.stage >= Stage::Launch => Some(true),
            Status::Loaded => Some(true),
            Status::Refused if self.trial.stage >= Stage::Load => Some(false),
            _ => None,
        }
    }

    pub fn agrees(&self) -> Option<bool> {
        Some(
            self.predicted
                .filter(|&outcome| outcome != Outcome::Unknown)?
                .loads()
                == self.loaded()?,
        )
    }
}

/// Launches the built-in kernel on each NVIDIA GPU, or tells why there is none.
pub fn self_test(
    host: &Host,
    detection: &Detection,
    timeout: Duration,
    progress: &Progress,
) -> Result<Vec<TrialRecord>, Cancelled> {
    let troubles = detection
        .unavailable
        .iter()
        .filter(|(api, _)| *api == Api::Cuda);
    let troubles = troubles.map(|(_, trial)| Ok(TrialRecord::without_subject(None, trial.clone())));
    let tests = detection
        .devices
        .iter()
        .filter(|device| device.api == Api::Cuda)
        .map(|device| {
            let trial = host
                .session(
                    device,
                    Options {
                        timeout,
                        force_jit: false,
                    },
                )
                .self_test(progress)?;
            Ok(TrialRecord::without_subject(Some(device.clone()), trial))
        });
    troubles.chain(tests).collect()
}

impl Analysis {
    fn images_of(&self, subject: Subject) -> Vec<ImageRef> {
        match subject {
            Subject::Image(at) => vec![at],
            Subject::Unit { file, unit } => self.files()[file].units[unit]
                .images
                .iter()
                .map(|&image| ImageRef { file, image })
                .collect(),
        }
    }

    /// Adds a record to `records` as each trial ends, and at least one unless cancelled.
    pub fn trial(
        &self,
        host: &Host,
        detection: &Detection,
        request: &TrialRequest,
        records: &Mutex<Vec<TrialRecord>>,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        let record = |record| {
            records
                .lock()
                .unwrap_or_else(std::sync::PoisonError::into_inner)
                .push(record)
        };
        let devices = self.devices_for(&request.scope, detection);
        let Some(&device) = devices.get(request.device.unwrap_or(0)) else {
            record(TrialRecord::without_subject(
                None,
                self.no_device(request, devices.len(), detection),
            ));
            return Ok(());
        };
        let mut machine = Machine {
            gpus: vec![device.gpu.clone()],
            ..detection.machine.clone()
        };
        if request.force_jit {
            let variable = if device.api == Api::Hip {
                "HIP_FORCE_SPIRV_CODEOBJECT"
            } else {
                "CUDA_FORCE_PTX_JIT"
            };
            machine.env.insert(variable.to_owned(), "1".to_owned());
        }
        let mut subjects = self.subjects(request, &machine, progress)?;
        subjects.retain(|(subject, _)| {
            self.images_of(*subject)
                .iter()
                .any(|&at| accepts(device, &self.image(at).target))
        });
        if subjects.is_empty() {
            let message = request.launch.as_ref().map_or(
                "There is no code here that this device could load".to_owned(),
                |launch| {
                    format!(
                        "No image for this device has a kernel named {}",
                        launch.kernel
                    )
                },
            );
            record(TrialRecord::without_subject(
                Some(device.clone()),
                Trial::new(Status::Unavailable, Stage::StartProcess, message),
            ));
        }
        let setting = Setting::new(&machine, 0);
        let mut session = host.session(
            device,
            Options {
                timeout: request.timeout,
                force_jit: request.force_jit,
            },
        );
        progress.expect(subjects.len() as u64 * STEP);
        for (subject, is_needed) in subjects {
            let (choice, trial) =
                self.try_subject(subject, device, &setting, request, &mut session, progress)?;
            let never_started = trial.status != Status::Loaded
                && (Stage::OpenLibrary..Stage::Load).contains(&trial.stage);
            let (device, predicted) = (Some(device.clone()), Some(choice.outcome));
            record(TrialRecord {
                subject: Some(subject),
                device,
                predicted,
                is_needed,
                forced_jit: request.force_jit,
                trial,
            });
            progress.advance(STEP);
            if never_started {
                break;
            }
        }
        Ok(())
    }

    /// What to try, and whether each is needed on this machine.
    fn subjects(
        &self,
        request: &TrialRequest,
        machine: &Machine,
        progress: &Progress,
    ) -> Result<Vec<(Subject, bool)>, Cancelled> {
        let (only_file, all) = match request.scope {
            TrialScope::One(subject) => return Ok(vec![(subject, true)]),
            TrialScope::Library { file, all } => (file, all || request.launch.is_some()),
        };
        let result = self.assess(machine, false, progress)?.gpus.swap_remove(0);
        let (mut first, mut others) = (Vec::new(), Vec::new());
        for (file, judged) in result
            .files
            .iter()
            .enumerate()
            .filter(|(index, _)| only_file.is_none_or(|file| file == *index))
        {
            // With nothing loadable, the driver may as well say so itself.
            for part in judged
                .parts
                .iter()
                .filter(|part| part.role != Role::OutsidePool || judged.pool().next().is_none())
            {
                let is_needed = (result.counted[file] || result.counted.len() == 1)
                    && matches!(part.role, Role::Counted | Role::OutsidePool);
                let mut units = part
                    .units
                    .iter()
                    .map(|&unit| (Subject::Unit { file, unit }, is_needed));
                first.extend(units.next());
                others.extend(units.take_while(|_| all));
            }
        }
        first.append(&mut others);
        if let Some(launch) = &request.launch {
            self.read_payloads(false, progress)?;
            let has_kernel = |at| {
                self.kernels(at)
                    .iter()
                    .any(|kernel| kernel.name.mangled() == launch.kernel)
            };
            first = first
                .into_iter()
                .find(|(subject, _)| self.images_of(*subject).into_iter().any(has_kernel))
                .map(|(subject, _)| (subject, true))
                .into_iter()
                .collect();
        }
        Ok(first)
    }
}

/// A trial's weight in a progress bar that also counts bytes read.
const STEP: u64 = 16 << 20;
