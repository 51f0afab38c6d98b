//! The file that a run writes. It has no path, host name, serial number or log in it.

use std::fmt;

use anyhow::Result;
use fatscope::{
    driver::{Api, Device},
    machine::{Fault, Gpu, Machine},
};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::Probe;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Answers {
    pub machine: Machine,
    pub devices: Vec<DeviceAnswers>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DeviceAnswers {
    pub api: Api,
    pub gpu: Gpu,
    pub answers: Vec<Answer>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    #[serde(flatten)]
    pub probe: Probe,
    pub got: Got,
}

/// What the driver did.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Got {
    /// With the markers that resolved, which tell the image that it took.
    Loaded(Vec<String>),
    /// With its error, if it gave one.
    Refused(Option<i32>),
    /// How many it listed.
    Devices(usize),
    /// The machine stood in the way, with this error if there was one.
    NotTried(Option<i32>),
    Crashed,
    Hung,
}

impl Answers {
    /// Keeps of the machine only what the rules go by.
    pub fn new(machine: &Machine) -> Self {
        let without_words = |fault: &Fault| Fault {
            message: String::new(),
            fix: None,
            ..*fault
        };
        let mut shared = Machine {
            problems: machine.problems.iter().map(without_words).collect(),
            libraries: Vec::new(),
            ..machine.clone()
        };
        // These may name a GPU by its UUID, and have had their effect on the list.
        shared.env.retain(|name, _| !is_about_visibility(name));
        Self {
            machine: shared,
            devices: Vec::new(),
        }
    }

    /// JSON with one line for each answer, so that the sender can read it.
    pub fn to_json(&self) -> Result<String> {
        let mut devices = Vec::new();
        for DeviceAnswers { api, gpu, answers } in &self.devices {
            let (api, gpu) = (serde_json::to_string(api)?, serde_json::to_string(gpu)?);
            let lines: Vec<_> = answers.iter().map(serde_json::to_string).try_collect()?;
            let lines = lines.join(",\n");
            devices.push(format!(
                "{{\"api\":{api},\"gpu\":{gpu},\"answers\":[\n{lines}\n]}}"
            ));
        }
        Ok(format!(
            "{{\"machine\":{},\n\"devices\":[\n{}\n]}}\n",
            serde_json::to_string(&self.machine)?,
            devices.join(",\n")
        ))
    }
}

pub fn is_about_visibility(variable: &str) -> bool {
    variable.ends_with("_VISIBLE_DEVICES")
}

impl DeviceAnswers {
    pub fn device(&self) -> Device {
        Device {
            api: self.api,
            ordinal: 0,
            gpu: self.gpu.clone(),
        }
    }
}

impl fmt::Display for Got {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Loaded(markers) => write!(f, "loaded {markers:?}"),
            Self::Refused(Some(error)) => write!(f, "refused with error {error}"),
            Self::Refused(None) => write!(f, "refused"),
            Self::Devices(count) => write!(f, "{count} devices"),
            Self::NotTried(Some(error)) => write!(f, "not tried, for error {error}"),
            Self::NotTried(None) => write!(f, "not tried"),
            Self::Crashed => write!(f, "a crash"),
            Self::Hung => write!(f, "a hang"),
        }
    }
}
