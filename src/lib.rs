//! Finds the GPU code in a binary and tells whether it will run on a given machine.
//!
//! Bytes become an owned [`inventory`] through [`formats`]. The pure rules in [`verdict`] judge it
//! for a [`machine`], with the facts in [`catalog`]; [`driver`] asks the real driver, from a child
//! process. [`analysis`] joins these into use cases, [`report`] words the results, and [`cli`] and
//! [`ui`] show them.

#![warn(missing_docs)]

pub mod analysis;
pub mod catalog;
pub mod cli;
pub mod driver;
pub mod formats;
pub mod inventory;
pub mod machine;
pub mod progress;
pub mod report;
mod shutdown;
#[cfg(feature = "gui")]
pub mod ui;
pub mod verdict;
