//! What to say: whole sentences made from data, which all front ends share. It holds no rule.

mod advice;
mod answer;
mod bundled;
mod describe;
pub mod document;
mod findings;
mod host;
pub mod json;
mod notes;
mod reasons;
mod summary;
pub mod terminal;
mod waived;
mod words;

pub use advice::Advice;
pub use answer::{Answer, FileAnswer, PackageAnswer, PartAnswer, answers, untold_faults};
pub use bundled::bundled_runtime_line;
pub use describe::{
    column_name, comparison_line, coverage, driver_line, gpu_name, image_facts, inventory_line,
    kernel_facts, machine_line, newly_waived_line, oldest_driver, policy_line, trial_line,
    trial_subject_name, waiting_line,
};
pub use findings::{message, reported_error, waiver_note};
pub use reasons::{Explanation, explain, short_reason};
pub use summary::no_code;
pub use words::{and_list, count, printable, sentence, size};
