//! Puts the probes to this computer's drivers.

use std::time::Duration;

use anyhow::Result;
use fatscope::{
    driver::{Api, Detection, Device, Host, Options, Session, Stage, Status, Trial},
    machine::Machine,
    progress::Progress,
};
use itertools::Itertools;

use crate::{
    Answer, Answers, Code, DeviceAnswers, Got, Probe, Stock,
    probe::{Prepared, markers},
    probes_for,
};

/// A driver that has hung this often will go on hanging, and each time costs the whole time limit.
const MOST_HANGS: usize = 3;

/// Asks one of each kind of device.
pub fn ask(
    host: &Host,
    detection: &Detection,
    stock: &Stock,
    timeout: Duration,
    mut on_answer: impl FnMut(&Device, usize, usize),
) -> Result<Answers> {
    let mut all = Answers::new(&detection.machine);
    for device in (detection.devices.iter()).unique_by(|device| (device.api, &device.gpu)) {
        let probes = probes_for(device, &detection.machine, stock)?;
        let mut asker = Asker {
            host,
            device,
            machine: &detection.machine,
            stock,
            timeout,
            session: None,
        };
        let (mut answers, mut hangs) = (Vec::new(), 0);
        for probe in &probes {
            let got = asker.put(probe)?;
            hangs += usize::from(got == Got::Hung);
            let probe = probe.clone();
            answers.push(Answer { probe, got });
            on_answer(device, answers.len(), probes.len());
            if hangs == MOST_HANGS {
                break;
            }
        }
        all.devices.push(DeviceAnswers {
            api: device.api,
            gpu: device.gpu.clone(),
            answers,
        });
    }
    Ok(all)
}

struct Asker<'a> {
    host: &'a Host,
    device: &'a Device,
    machine: &'a Machine,
    stock: &'a Stock,
    timeout: Duration,
    /// With the host that it was started on: a driver reads its variables once.
    session: Option<(Host, Session)>,
}

impl Asker<'_> {
    fn put(&mut self, probe: &Probe) -> Result<Got> {
        let mut host = self.host.clone();
        host.env.extend(probe.variables.clone());
        if probe.code == Code::Nothing {
            self.session = None;
            return count_devices(&host, self.device.api, self.timeout);
        }
        let Prepared {
            mut attempt,
            markers: every_marker,
        } = probe.prepare(self.device, self.machine, self.stock)?;
        attempt.kernels.retain(|name| !every_marker.contains(name));
        attempt.kernels.extend_from_slice(&every_marker);

        self.session.take_if(|(started, _)| started.env != host.env);
        let (_, session) = self.session.get_or_insert_with(|| {
            let options = Options {
                timeout: self.timeout,
                force_jit: false,
            };
            let session = host.session(self.device, options);
            (host, session)
        });
        let trial = attempt.run(session, &Progress::default())?;
        Ok(read(&trial, every_marker))
    }
}

fn count_devices(host: &Host, api: Api, timeout: Duration) -> Result<Got> {
    let detection = host.detect(&[api], Some(timeout), &Progress::default())?;
    Ok(
        match detection.unavailable.first().map(|(_, trial)| trial.status) {
            Some(Status::Crashed) => Got::Crashed,
            Some(Status::TimedOut) => Got::Hung,
            _ => Got::Devices(detection.devices.len()),
        },
    )
}

fn read(trial: &Trial, mut found: Vec<String>) -> Got {
    const NOT_FOUND: i32 = 500;
    let missing = &trial.kernels_missing;
    found.retain(|marker| !missing.contains(marker));
    // The markers of the images that were passed over are meant to be missing.
    let lacks_only_markers = (trial.stage, trial.error) == (Stage::Resolve, Some(NOT_FOUND))
        && markers(missing.iter().map(String::as_str)).len() == missing.len();
    match trial.status {
        Status::Loaded => Got::Loaded(found),
        Status::Refused if lacks_only_markers => Got::Loaded(found),
        Status::Refused => Got::Refused(trial.error),
        Status::Unavailable => Got::NotTried(trial.error),
        Status::Crashed => Got::Crashed,
        Status::TimedOut => Got::Hung,
    }
}
