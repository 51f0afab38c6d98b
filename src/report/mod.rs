//! What to say, as data and sentences that all front ends share.

mod advice;
mod describe;
pub mod document;
mod finding;
pub mod json;
mod reasons;
mod summary;
pub mod terminal;
mod words;

pub use advice::Advice;
pub use describe::{
    column_name, comparison_line, coverage, driver_line, gpu_name, image_facts, inventory_line,
    kernel_facts, oldest_driver, subject_name, trial_line,
};
pub use finding::{FileFinding, Finding, GroupFinding, findings, reported_errors};
pub use reasons::{explain, role_note, short_reason};
pub use summary::no_code;
pub use words::{and_list, count, printable, sentence, size};
