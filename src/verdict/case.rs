//! All that the checks and waivers may look at.

use super::{Facts, Group, Groups, Observations, Part, Policy, Setting, parts::Division};
use crate::inventory::{File, Program, Vendor};

/// How much of a judgement is wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Leaves out, and does not read, what cannot change the verdict.
    VerdictOnly,
    /// Every part, with the notes, fixes and names of kernels.
    Explained,
}

/// The question that is put, whatever the input.
#[derive(Clone, Copy)]
pub struct Inquiry<'a> {
    pub setting: &'a Setting,
    pub policy: &'a Policy,
    pub observations: &'a Observations,
    pub depth: Depth,
}

/// One file with what is known of it before a GPU is chosen.
pub struct FileFacts<'a> {
    /// Its place in the inventory.
    pub index: usize,
    pub file: &'a File,
    pub groups: &'a Groups,
    pub facts: Facts<'a>,
}

/// The input, divided into parts for one setting.
pub(super) struct Case<'a> {
    pub setting: &'a Setting,
    pub policy: &'a Policy,
    pub observations: &'a Observations,
    pub depth: Depth,
    pub files: Vec<CaseFile<'a>>,
    pub programs: &'a [Program],
}

pub(super) struct CaseFile<'a> {
    pub index: usize,
    pub file: &'a File,
    pub groups: &'a Groups,
    pub facts: &'a Facts<'a>,
    pub division: Division,
}

impl<'a> Case<'a> {
    pub fn new(files: &'a [FileFacts], programs: &'a [Program], inquiry: Inquiry<'a>) -> Self {
        let divided = |input: &'a FileFacts| CaseFile {
            index: input.index,
            file: input.file,
            groups: input.groups,
            facts: &input.facts,
            division: Division::of(input, inquiry),
        };
        Self {
            setting: inquiry.setting,
            policy: inquiry.policy,
            observations: inquiry.observations,
            depth: inquiry.depth,
            files: files.iter().map(divided).collect(),
            programs,
        }
    }

    /// Whether the input would use this vendor's driver on the setting's GPU.
    pub fn needs_driver_of(&self, vendor: Vendor) -> bool {
        let links_to_it = || {
            vendor == Vendor::Nvidia
                && self
                    .programs
                    .iter()
                    .any(|program| program.cuda_runtime.is_some())
        };
        self.setting.may_be_of(vendor)
            && (self
                .files
                .iter()
                .any(|file| file.groups.have_code_for(vendor))
                || links_to_it())
    }
}

impl CaseFile<'_> {
    /// The parts that a program would load on this GPU, with their indices.
    pub fn relevant_parts(&self) -> impl Iterator<Item = (usize, &Part)> {
        self.division
            .parts
            .iter()
            .enumerate()
            .filter(|(_, part)| part.is_relevant)
    }

    pub fn group(&self, part: &Part) -> &Group {
        &self.groups.all[part.group]
    }
}
