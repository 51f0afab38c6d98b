//! Puts fatscope's rules to a real driver, and records its answers.
//!
//! ```text
//! machine ─► probes ─► driver ─► answers ─► compared with the rules
//! ```
//!
//! An answer holds the recipe of its probe and what the driver did, but not what was predicted. So
//! a file of answers from hardware that we do not have can be set against the rules of any later day.

mod answers;
mod ask;
pub mod bundle;
mod compare;
mod expected;
pub mod fatbin;
mod probe;
mod probes;
mod recipe;
mod run;
mod stock;
mod summary;

pub use answers::{Answer, Answers, DeviceAnswers, Got};

pub use compare::{Agreement, Comparison, compare};
pub use expected::{Expected, expected};
pub use probe::{Code, Probe};
pub use probes::probes_for;
pub use recipe::replaced;
pub use run::{Conclusion, Run, run};
pub use stock::Stock;
