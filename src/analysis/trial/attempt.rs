//! One trial: the prediction, the bytes that the driver gets, and its answer.

use super::{
    TrialRequest, TrialSubject,
    devices::{accepts, apis},
};
use crate::{
    analysis::{Analysis, ImageRef},
    driver::{Api, Device, Launch, Load, Session, Stage, Status, Trial},
    formats::SourceReader,
    inventory::{Compression, ContainerFormat, Feature, Kind, Packing, Placement, Runtime},
    progress::{Cancelled, Progress},
    verdict::{self, Choice, Reason, Setting},
};
use itertools::Itertools;

impl Analysis {
    /// What the driver itself should make of the subject, with no program or CUDA runtime around it.
    fn predict(
        &self,
        subject: TrialSubject,
        images: &[ImageRef],
        setting: &Setting,
        progress: &Progress,
    ) -> Result<Choice, Cancelled> {
        let mut targets = images
            .iter()
            .map(|&at| self.image(at).target.clone())
            .collect_vec();
        let (runtime, placement) = match subject {
            TrialSubject::Unit { file, unit } => {
                let unit = &self.files()[file].units[unit];
                (
                    unit.runtime,
                    if unit.placement == Placement::Registered {
                        Placement::Data
                    } else {
                        unit.placement
                    },
                )
            }
            TrialSubject::Image(_) => {
                let only = &mut targets[0];
                (only.compression, only.packing, only.sycl) =
                    (Compression::None, Packing::Single, None);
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
        let Some(winner) = choice.winner.map(|index| images[index]) else {
            return Ok(choice);
        };
        self.read_payloads_of(&[winner], &Progress::default())?;
        progress.check()?;
        Ok(
            match (
                self.payload(winner),
                self.ptx_head(winner, &mut SourceReader::default()),
            ) {
                (Some(Err(_)), _) => choice.refused_as_damaged(),
                (_, Some(text)) => {
                    verdict::with_ptx_text(choice, text, (runtime, placement, &targets), setting)
                }
                _ => verdict::with_toolkit(choice, self.toolkit(winner), setting),
            },
        )
    }

    pub(super) fn try_subject(
        &self,
        subject: TrialSubject,
        device: &Device,
        setting: &Setting,
        request: &TrialRequest,
        session: &mut Session,
        progress: &Progress,
    ) -> Result<(Choice, Trial), Cancelled> {
        let images = self.images_of(subject);
        let choice = self.predict(subject, &images, setting, progress)?;
        let acceptable = images
            .iter()
            .copied()
            .find(|&at| accepts(device, &self.image(at).target));
        let at = choice
            .winner
            .map(|index| images[index])
            .or(acceptable)
            .unwrap_or(images[0]);
        let image = self.image(at);

        // Drivers take these containers whole; from the others, the runtime takes the image out.
        let container = image
            .container
            .map(|index| &self.files()[at.file].containers[index])
            .filter(|container| {
                subject != TrialSubject::Image(at)
                    && matches!(
                        container.format,
                        ContainerFormat::Fatbin
                            | ContainerFormat::Bundle
                            | ContainerFormat::OclocArchive
                    )
            });
        let bytes = match (container, self.payload(at)) {
            // OpenCL runtimes report success on some cut-off modules, and crash on others.
            (_, Some(Err(damage))) if image.target.kind == Kind::Spirv => {
                let message = format!("Refused before it reached the driver: {damage}");
                return Ok((choice, Trial::new(Status::Refused, Stage::Load, message)));
            }
            (Some(container), _) => SourceReader::default()
                .read(&container.source)
                .map(<[u8]>::to_vec),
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
        let kernels = self
            .kernels(at)
            .iter()
            .map(|kernel| kernel.name.mangled().to_owned())
            .collect_vec();
        if let Some(message) = request
            .launch
            .as_ref()
            .and_then(|launch| self.launch_mismatch(at, launch))
        {
            return Ok((
                choice,
                Trial::new(Status::Unavailable, Stage::StartProcess, message),
            ));
        }
        // The SYCL runtime takes its own `-ftarget-` options out, and drivers refuse them.
        let options = image
            .build
            .options
            .iter()
            .filter(|_| image.target.sycl.is_some())
            .flat_map(|options| options.split_whitespace());
        let options = options
            .filter(|option| !option.starts_with("-ftarget-"))
            .join(" ");
        let load = Load {
            bytes: &bytes,
            spirv: container.is_none() && image.target.kind == Kind::Spirv,
            options: &options,
            kernels: &kernels,
            launch: request.launch.as_ref(),
        };
        let mut trial = session.load(&load, progress)?;
        if trial.status == Status::Loaded
            && choice.cause == Some(Reason::Lacks(Feature::IntelInlineAsm))
        {
            trial.status = Status::Refused;
            trial.message = "The runtime reported success, but this device cannot run the module's Intel GPU inline assembly".to_owned();
        }
        Ok((choice, trial))
    }

    /// A launch with too few arguments would have the driver read past them.
    fn launch_mismatch(&self, at: ImageRef, launch: &Launch) -> Option<String> {
        let kernel = self
            .kernels(at)
            .iter()
            .find(|kernel| kernel.name.mangled() == launch.kernel)?;
        let expected = kernel.parameter_bytes? as usize;
        let sizes = || launch.arguments.iter().map(|argument| argument.size());
        // Where a structure is passed, we cannot know its alignment.
        let padded = sizes().fold(0usize, |end, size| {
            end.next_multiple_of(1 << size.trailing_zeros().min(4)) + size
        });
        (!(sizes().sum()..=padded).contains(&expected)).then(|| {
            format!(
                "Not launched: {} takes {expected} bytes of parameters, and the arguments make {padded}",
                kernel.name.demangled()
            )
        })
    }
}
