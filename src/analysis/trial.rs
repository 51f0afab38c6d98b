//! Gives code to a real driver, and sets its answer beside our prediction.

use std::{sync::Mutex, time::Duration};

use itertools::Itertools;

use super::{Analysis, ImageRef};
use crate::{
    driver::{Api, Detection, Device, Host, Launch, Load, Options, Session, Stage, Status, Trial},
    formats::SourceReader,
    inventory::{Arch, Compression, ContainerFormat, Feature, Kind, Packing, Placement, Runtime, Target},
    machine::Machine,
    progress::{Cancelled, Progress},
    verdict::{self, Choice, Outcome, Reason, Role, Setting},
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
        Self { subject: None, device, predicted: None, is_needed: true, forced_jit: false, trial }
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
        Some(self.predicted.filter(|&outcome| outcome != Outcome::Unknown)?.loads() == self.loaded()?)
    }
}

/// Launches the built-in kernel on each NVIDIA GPU, or tells why there is none.
pub fn self_test(
    host: &Host,
    detection: &Detection,
    timeout: Duration,
    progress: &Progress,
) -> Result<Vec<TrialRecord>, Cancelled> {
    let troubles = detection.unavailable.iter().filter(|(api, _)| *api == Api::Cuda);
    let troubles = troubles.map(|(_, trial)| Ok(TrialRecord::without_subject(None, trial.clone())));
    let tests = detection.devices.iter().filter(|device| device.api == Api::Cuda).map(|device| {
        let trial = host.session(device, Options { timeout, force_jit: false }).self_test(progress)?;
        Ok(TrialRecord::without_subject(Some(device.clone()), trial))
    });
    troubles.chain(tests).collect()
}

/// The APIs that can take an image, in order of preference.
fn apis(target: &Target) -> &'static [Api] {
    match (target.kind, &target.arch) {
        (Kind::Cubin | Kind::Ptx | Kind::Ltoir | Kind::Tileir, _) => &[Api::Cuda],
        (Kind::Amdgpu, _) | (Kind::Spirv, Some(Arch::Amd(_))) => &[Api::Hip],
        (Kind::Spirv | Kind::Zebin | Kind::IntelGen, _) => &[Api::LevelZero, Api::OpenCl],
        (Kind::NativeCpu, _) => &[Api::OpenCl],
        _ => &[],
    }
}

fn accepts(device: &Device, target: &Target) -> bool {
    let is_cpu = device.gpu.arch == Some(Arch::Cpu);
    apis(target).contains(&device.api)
        && (target.kind == Kind::Spirv || is_cpu == (target.kind == Kind::NativeCpu))
}

impl Analysis {
    fn images_of(&self, subject: Subject) -> Vec<ImageRef> {
        match subject {
            Subject::Image(at) => vec![at],
            Subject::Unit { file, unit } => {
                self.files()[file].units[unit].images.iter().map(|&image| ImageRef { file, image }).collect()
            }
        }
    }

    fn targets_in(&self, scope: &TrialScope) -> Vec<&Target> {
        match *scope {
            TrialScope::One(subject) => {
                self.images_of(subject).into_iter().map(|at| &self.image(at).target).collect()
            }
            TrialScope::Library { file, .. } => {
                let files = self
                    .groups
                    .iter()
                    .enumerate()
                    .filter(|(index, _)| file.is_none_or(|file| file == *index));
                files.flat_map(|(_, groups)| &groups.all).flat_map(|group| &group.targets).collect()
            }
        }
    }

    /// The APIs that are worth starting for this code.
    pub fn apis_for(&self, scope: &TrialScope) -> Vec<Api> {
        let targets = self.targets_in(scope);
        Api::ALL
            .iter()
            .copied()
            .filter(|api| targets.iter().any(|target| apis(target).contains(api)))
            .collect()
    }

    /// The devices that [`TrialRequest::device`] counts among.
    pub fn devices_for<'a>(&self, scope: &TrialScope, detection: &'a Detection) -> Vec<&'a Device> {
        let targets = self.targets_in(scope);
        detection
            .devices
            .iter()
            .filter(|device| targets.iter().any(|target| accepts(device, target)))
            .collect()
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
        let record = |record| records.lock().unwrap_or_else(std::sync::PoisonError::into_inner).push(record);
        let devices = self.devices_for(&request.scope, detection);
        let Some(&device) = devices.get(request.device.unwrap_or(0)) else {
            record(TrialRecord::without_subject(None, self.no_device(request, devices.len(), detection)));
            return Ok(());
        };
        let mut machine = Machine { gpus: vec![device.gpu.clone()], ..detection.machine.clone() };
        if request.force_jit {
            let variable =
                if device.api == Api::Hip { "HIP_FORCE_SPIRV_CODEOBJECT" } else { "CUDA_FORCE_PTX_JIT" };
            machine.env.insert(variable.to_owned(), "1".to_owned());
        }
        let mut subjects = self.subjects(request, &machine, progress)?;
        subjects.retain(|(subject, _)| {
            self.images_of(*subject).iter().any(|&at| accepts(device, &self.image(at).target))
        });
        if subjects.is_empty() {
            let message = request
                .launch
                .as_ref()
                .map_or("There is no code here that this device could load".to_owned(), |launch| {
                    format!("No image for this device has a kernel named {}", launch.kernel)
                });
            record(TrialRecord::without_subject(
                Some(device.clone()),
                Trial::new(Status::Unavailable, Stage::StartProcess, message),
            ));
        }
        let setting = Setting::new(&machine, 0);
        let mut session =
            host.session(device, Options { timeout: request.timeout, force_jit: request.force_jit });
        progress.expect(subjects.len() as u64 * STEP);
        for (subject, is_needed) in subjects {
            let (choice, trial) =
                self.try_subject(subject, device, &setting, request, &mut session, progress)?;
            let never_started =
                trial.status != Status::Loaded && (Stage::OpenLibrary..Stage::Load).contains(&trial.stage);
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

    fn no_device(&self, request: &TrialRequest, count: usize, detection: &Detection) -> Trial {
        let unavailable = |message: String| Trial::new(Status::Unavailable, Stage::ListDevices, message);
        let apis = self.apis_for(&request.scope);
        let troubles =
            detection.unavailable.iter().filter(|(api, _)| apis.contains(api)).map(|(_, trial)| trial);
        match troubles
            .min_by_key(|trial| (trial.status == Status::Unavailable, std::cmp::Reverse(trial.stage)))
        {
            _ if apis.is_empty() => unavailable("There is no GPU code here that a driver loads".to_owned()),
            _ if count > 0 => unavailable(format!(
                "There is no such device: those that take this code are numbered 0 to {}",
                count - 1
            )),
            Some(trial) => trial.clone(),
            None => unavailable("No device on this computer takes this kind of code".to_owned()),
        }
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
        for (file, judged) in
            result.files.iter().enumerate().filter(|(index, _)| only_file.is_none_or(|file| file == *index))
        {
            // With nothing loadable, the driver may as well say so itself.
            for part in judged
                .parts
                .iter()
                .filter(|part| part.role != Role::OutsidePool || judged.pool().next().is_none())
            {
                let is_needed = (result.counted[file] || result.counted.len() == 1)
                    && matches!(part.role, Role::Counted | Role::OutsidePool);
                let mut units = part.units.iter().map(|&unit| (Subject::Unit { file, unit }, is_needed));
                first.extend(units.next());
                others.extend(units.take_while(|_| all));
            }
        }
        first.append(&mut others);
        if let Some(launch) = &request.launch {
            self.read_payloads(false, progress)?;
            let has_kernel =
                |at| self.kernels(at).iter().any(|kernel| kernel.name.mangled() == launch.kernel);
            first = first
                .into_iter()
                .find(|(subject, _)| self.images_of(*subject).into_iter().any(has_kernel))
                .map(|(subject, _)| (subject, true))
                .into_iter()
                .collect();
        }
        Ok(first)
    }

    /// What the driver itself should make of the subject, with no program or CUDA runtime around it.
    fn predict(
        &self,
        subject: Subject,
        images: &[ImageRef],
        setting: &Setting,
        progress: &Progress,
    ) -> Result<Choice, Cancelled> {
        let mut targets = images.iter().map(|&at| self.image(at).target.clone()).collect_vec();
        let (runtime, placement) = match subject {
            Subject::Unit { file, unit } => {
                let unit = &self.files()[file].units[unit];
                (
                    unit.runtime,
                    if unit.placement == Placement::Registered { Placement::Data } else { unit.placement },
                )
            }
            Subject::Image(_) => {
                let only = &mut targets[0];
                (only.compression, only.packing, only.sycl) = (Compression::None, Packing::Single, None);
                (
                    match apis(only) {
                        [Api::Cuda] => Runtime::Cuda,
                        [Api::Hip] => Runtime::Hip,
                        _ => Runtime::Sycl,
                    },
                    Placement::Bare,
                )
            }
        };
        let choice = verdict::select(runtime, placement, &targets, setting);
        let Some(winner) = choice.winner.map(|index| images[index]) else { return Ok(choice) };
        self.read_payloads_of(&[winner], &Progress::default())?;
        progress.check()?;
        Ok(match self.payload(winner) {
            Some(Err(_)) => choice.refused_as_damaged(),
            _ => verdict::with_toolkit(choice, self.toolkit(winner), setting),
        })
    }

    fn try_subject(
        &self,
        subject: Subject,
        device: &Device,
        setting: &Setting,
        request: &TrialRequest,
        session: &mut Session,
        progress: &Progress,
    ) -> Result<(Choice, Trial), Cancelled> {
        let images = self.images_of(subject);
        let choice = self.predict(subject, &images, setting, progress)?;
        let acceptable = images.iter().copied().find(|&at| accepts(device, &self.image(at).target));
        let at = choice.winner.map(|index| images[index]).or(acceptable).unwrap_or(images[0]);
        let image = self.image(at);

        // Drivers take these containers whole; from the others, the runtime takes the image out.
        let container =
            image.container.map(|index| &self.files()[at.file].containers[index]).filter(|container| {
                subject != Subject::Image(at)
                    && matches!(
                        container.format,
                        ContainerFormat::Fatbin | ContainerFormat::Bundle | ContainerFormat::OclocArchive
                    )
            });
        let bytes = match (container, self.payload(at)) {
            // OpenCL runtimes report success on some cut-off modules, and crash on others.
            (_, Some(Err(damage))) if image.target.kind == Kind::Spirv => {
                let message = format!("Refused before it reached the driver: {damage}");
                return Ok((choice, Trial::new(Status::Refused, Stage::Load, message)));
            }
            (Some(container), _) => SourceReader::default().read(&container.source).map(<[u8]>::to_vec),
            (None, _) => self.content(at),
        };
        let bytes = match bytes {
            Ok(bytes) => bytes,
            Err(cause) => {
                return Ok((
                    choice,
                    Trial::new(
                        Status::Unavailable,
                        Stage::StartProcess,
                        format!("The code cannot be read: {cause}"),
                    ),
                ));
            }
        };
        let kernels = self.kernels(at).iter().map(|kernel| kernel.name.mangled().to_owned()).collect_vec();
        if let Some(message) = request.launch.as_ref().and_then(|launch| self.launch_mismatch(at, launch)) {
            return Ok((choice, Trial::new(Status::Unavailable, Stage::StartProcess, message)));
        }
        // The SYCL runtime takes its own `-ftarget-` options out, and drivers refuse them.
        let options = image
            .build
            .options
            .iter()
            .filter(|_| image.target.sycl.is_some())
            .flat_map(|options| options.split_whitespace());
        let options = options.filter(|option| !option.starts_with("-ftarget-")).join(" ");
        let load = Load {
            bytes: &bytes,
            spirv: container.is_none() && image.target.kind == Kind::Spirv,
            options: &options,
            kernels: &kernels,
            launch: request.launch.as_ref(),
        };
        let mut trial = session.load(&load, progress)?;
        if trial.status == Status::Loaded && choice.cause == Some(Reason::Lacks(Feature::IntelInlineAsm)) {
            trial.status = Status::Refused;
            trial.message = "The runtime reported success, but this device cannot run the module's Intel GPU inline assembly".to_owned();
        }
        Ok((choice, trial))
    }

    /// A launch with too few arguments would have the driver read past them.
    fn launch_mismatch(&self, at: ImageRef, launch: &Launch) -> Option<String> {
        let kernel = self.kernels(at).iter().find(|kernel| kernel.name.mangled() == launch.kernel)?;
        let expected = kernel.parameter_bytes? as usize;
        let sizes = || launch.arguments.iter().map(|argument| argument.size());
        // Where a structure is passed, we cannot know its alignment.
        let padded =
            sizes().fold(0usize, |end, size| end.next_multiple_of(1 << size.trailing_zeros().min(4)) + size);
        (!(sizes().sum()..=padded).contains(&expected)).then(|| {
            format!(
                "Not launched: {} takes {expected} bytes of parameters, and the arguments make {padded}",
                kernel.name.demangled()
            )
        })
    }
}

/// A trial's weight in a progress bar that also counts bytes read.
const STEP: u64 = 16 << 20;
