//! The stored form of a machine.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{DescriptionError, Machine};
use crate::catalog::Release;

const SCHEMA: u64 = 1;

/// What `fatscope machine --json` prints and `--save` stores. `--machine` reads it back.
#[derive(Serialize, JsonSchema)]
pub(crate) struct MachineDocument<'a> {
    /// The version of this format. Fields may be added without a change of it.
    schema: u64,
    /// Its fields stand beside `schema`.
    #[serde(flatten)]
    machine: &'a Machine,
}

impl Machine {
    /// The JSON that [`read_description`](super::read_description) reads back.
    pub fn to_json(&self) -> String {
        // This fails only for a map whose keys are not strings, and there is none.
        serde_json::to_string_pretty(&MachineDocument {
            schema: SCHEMA,
            machine: self,
        })
        .unwrap_or_default()
    }

    pub(super) fn from_json(document: &Value) -> Result<Self, DescriptionError> {
        if let Some(schema) = document["schema"]
            .as_u64()
            .filter(|schema| *schema > SCHEMA)
        {
            return Err(DescriptionError::NewerSchema(schema));
        }
        let mut machine = Self::deserialize(document)?;
        // We always write the key, so only a file made by hand lacks it.
        if document.get("driver_cuda").is_none() {
            machine.driver_cuda = machine
                .driver
                .as_deref()
                .and_then(Release::of_driver)
                .map(|r| r.cuda);
        }
        Ok(machine)
    }
}
