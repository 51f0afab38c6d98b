//! One question for a driver.

use std::{collections::BTreeMap, io::Write};

use anyhow::{Context, Result};
use fatscope::{
    analysis::{Analysis, Attempt, Members, TrialSubject},
    driver::Device,
    machine::Machine,
    progress::Progress,
    verdict::{Policy, Setting},
};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::{
    Stock, bundle, fatbin,
    recipe::{CudaImage, HipImage, MARKER},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    /// What it tests, by the name that `docs/verdicts.md` gives it.
    pub rule: String,
    pub code: Code,
    /// Set for the driver, on top of the machine's own.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, String>,
}

/// What the driver is given.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    /// The driver only counts its devices.
    Nothing,
    Fatbin(Vec<CudaImage>),
    Bare(CudaImage),
    Bundle(Vec<HipImage>),
    /// With the version of its format.
    CompressedBundle(u16, Vec<HipImage>),
    /// A file of the stock, and the index of a unit in it.
    File(String, usize),
}

/// Code as fatscope reads it.
pub struct Opened {
    pub analysis: Analysis,
    _file: NamedTempFile,
}

/// A probe that is ready for the driver.
pub struct Prepared {
    pub attempt: Attempt,
    /// Those of all its images.
    pub markers: Vec<String>,
}

impl Opened {
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let mut file = NamedTempFile::new()?;
        file.write_all(bytes)?;
        let (paths, policy) = ([file.path().to_owned()], Policy::default());
        Ok(Self {
            analysis: Analysis::open(&paths, Members::Keep, &policy, &Progress::default())?,
            _file: file,
        })
    }
}

impl Probe {
    pub fn new(rule: &str, code: Code) -> Self {
        Self {
            rule: rule.to_owned(),
            code,
            variables: BTreeMap::new(),
        }
    }

    #[must_use]
    pub fn with(mut self, variable: &str, value: &str) -> Self {
        self.variables.insert(variable.to_owned(), value.to_owned());
        self
    }

    /// The machine as it is while this probe runs.
    pub fn on(&self, machine: &Machine) -> Machine {
        let mut machine = machine.clone();
        for (name, value) in &self.variables {
            machine.set_variable(name, value);
        }
        machine
    }

    /// Reads and predicts the code as `fatscope load` does.
    pub(crate) fn prepare(
        &self,
        device: &Device,
        machine: &Machine,
        stock: &Stock,
    ) -> Result<Prepared> {
        let (bytes, unit) = self.code.bytes(stock)?;
        let Opened { analysis, _file } = Opened::new(&bytes)?;
        let file = analysis.files().first();
        file.and_then(|file| file.units.get(unit))
            .with_context(|| format!("fatscope finds no code in {:?}", self.code))?;
        let machine = Machine {
            gpus: vec![device.gpu.clone()],
            ..self.on(machine)
        };
        let subject = TrialSubject::Unit { file: 0, unit };
        let (setting, progress) = (Setting::new(machine, 0), Progress::default());
        let kernels = analysis.images().flat_map(|at| analysis.kernels(at));
        Ok(Prepared {
            attempt: analysis.attempt(subject, device, &setting, None, &progress)?,
            markers: markers(kernels.map(|kernel| kernel.name.mangled())),
        })
    }
}

impl Code {
    /// A whole file, and which of its units is meant.
    fn bytes(&self, stock: &Stock) -> Result<(Vec<u8>, usize)> {
        let bundle_of = |images: &[HipImage]| -> Result<Vec<u8>> {
            let host = ("host-x86_64-unknown-linux-gnu-".to_owned(), Vec::new());
            let entries =
                (images.iter().enumerate()).map(|(place, image)| image.entry(place, stock));
            let entries: Vec<_> = [Ok(host)].into_iter().chain(entries).try_collect()?;
            Ok(bundle::bundle(&entries))
        };
        let bytes = match self {
            Self::Nothing => Vec::new(),
            Self::Fatbin(images) => {
                let entries =
                    (images.iter().enumerate()).map(|(place, image)| image.entry(place, stock));
                entries.process_results(|entries| fatbin::fatbin(entries))?
            }
            Self::Bare(image) => image.bare(stock)?,
            Self::Bundle(images) => bundle_of(images)?,
            Self::CompressedBundle(version, images) => {
                bundle::compressed(&bundle_of(images)?, *version)
            }
            Self::File(name, unit) => return Ok((stock.get(name)?.to_vec(), *unit)),
        };
        Ok((bytes, 0))
    }
}

/// Those of these kernels that mark an image, sorted and each once.
pub fn markers<'a>(kernels: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let markers = kernels.into_iter().filter(|name| name.starts_with(MARKER));
    markers.sorted().dedup().map(str::to_owned).collect()
}
