//! One trial: the prediction, the bytes that the driver gets, and its answer.

use itertools::Itertools;

use super::{TrialSubject, devices::accepts};
use crate::{
    analysis::{Analysis, ImageRef},
    driver::{Device, Launch, Load, Session, Stage, Status, Trial},
    formats::SourceReader,
    inventory::{Container, ContainerFormat, Feature, Image, Kind},
    progress::{Cancelled, Progress},
    verdict::{Choice, Reason, Setting},
};

/// A subject that is ready for a driver, and what the driver should make of it.
#[derive(Debug)]
pub struct Attempt {
    /// The prediction. Its indices count among the subject's images.
    pub choice: Choice,
    /// The kernels to ask the driver for: those of the image that it should take.
    pub kernels: Vec<String>,
    /// Or how the trial ends without a driver.
    code: Result<Code, Box<Trial>>,
}

#[derive(Debug)]
struct Code {
    bytes: Vec<u8>,
    link_inputs: Vec<Vec<u8>>,
    spirv: bool,
    options: String,
    launch: Option<Launch>,
}

impl Attempt {
    /// Gives the code to the session's driver.
    pub fn run(&self, session: &mut Session, progress: &Progress) -> Result<Trial, Cancelled> {
        let code = match &self.code {
            Ok(code) => code,
            Err(trial) => return Ok(Trial::clone(trial)),
        };
        let load = Load {
            bytes: &code.bytes,
            link_inputs: &code.link_inputs,
            spirv: code.spirv,
            options: &code.options,
            kernels: &self.kernels,
            launch: code.launch.as_ref(),
        };
        let mut trial = session.load(&load, progress)?;
        if trial.status == Status::Loaded
            && self.choice.cause == Some(Reason::Lacks(Feature::IntelInlineAsm))
        {
            trial.status = Status::Refused;
            trial.message = "The runtime reported success, but this device cannot run the module's Intel GPU inline assembly".to_owned();
        }
        Ok(trial)
    }
}

impl Analysis {
    /// Reads the subject's code and predicts its fate. No driver is asked yet.
    pub fn attempt(
        &self,
        subject: TrialSubject,
        device: &Device,
        setting: &Setting,
        launch: Option<&Launch>,
        progress: &Progress,
    ) -> Result<Attempt, Cancelled> {
        let images = self.images_of(subject);
        let choice = self.predict(subject, setting, progress)?;
        let acceptable = images
            .iter()
            .copied()
            .find(|&at| accepts(device, &self.image(at).target));
        let winner = choice.winner.map(|index| images[index]);
        let at = winner.or(acceptable).unwrap_or(images[0]);
        let link_inputs = match winner {
            Some(_) => Vec::new(),
            None => self.link_inputs(subject),
        };
        let kernels = self.kernels(at).iter();
        Ok(Attempt {
            choice,
            kernels: kernels
                .map(|kernel| kernel.name.mangled().to_owned())
                .collect(),
            code: self.code(subject, at, &link_inputs, launch),
        })
    }

    fn code(
        &self,
        subject: TrialSubject,
        at: ImageRef,
        link_inputs: &[ImageRef],
        launch: Option<&Launch>,
    ) -> Result<Code, Box<Trial>> {
        let not_tried = |message| Trial::new(Status::Unavailable, Stage::StartProcess, message);
        let image = self.image(at);
        let is_spirv = image.target.kind == Kind::Spirv;
        // OpenCL runtimes report success on some cut-off modules, and crash on others.
        if let Some(Err(damage)) = self.payload(at).filter(|_| is_spirv) {
            let message = format!("Refused before it reached the driver: {damage}");
            return Err(Trial::new(Status::Refused, Stage::Load, message).into());
        }
        if let Some(message) = launch.and_then(|launch| self.launch_mismatch(at, launch)) {
            return Err(not_tried(message).into());
        }
        let container_of = |at| {
            self.whole_container(at)
                .filter(|_| subject != TrialSubject::Image(at))
        };
        let read = |at| {
            let bytes = match container_of(at) {
                Some(container) => SourceReader::default()
                    .read(&container.source)
                    .map(<[u8]>::to_vec),
                None => self.content(at),
            };
            bytes.map_err(|cause| Box::new(not_tried(format!("The code cannot be read: {cause}"))))
        };
        Ok(Code {
            bytes: read(at)?,
            link_inputs: link_inputs.iter().copied().map(read).try_collect()?,
            spirv: is_spirv && container_of(at).is_none(),
            options: build_options(image),
            launch: launch.cloned(),
        })
    }

    /// Drivers take these containers whole; from the others, the runtime takes the image out.
    fn whole_container(&self, at: ImageRef) -> Option<&Container> {
        let container = &self.files()[at.file].containers[self.image(at).container?];
        matches!(
            container.format,
            ContainerFormat::Fatbin | ContainerFormat::Bundle | ContainerFormat::OclocArchive
        )
        .then_some(container)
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

/// The SYCL runtime takes its own `-ftarget-` options out, and drivers refuse them.
fn build_options(image: &Image) -> String {
    let options = image.build.options.iter();
    options
        .filter(|_| image.target.sycl.is_some())
        .flat_map(|options| options.split_whitespace())
        .filter(|option| !option.starts_with("-ftarget-"))
        .join(" ")
}
