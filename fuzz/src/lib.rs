//! The library without its front ends, so that fuzzing does not build the window.

#[path = "../../src/analysis/mod.rs"]
pub mod analysis;
#[path = "../../src/catalog/mod.rs"]
pub mod catalog;
#[path = "../../src/driver/mod.rs"]
pub mod driver;
#[path = "../../src/formats/mod.rs"]
pub mod formats;
#[path = "../../src/inventory/mod.rs"]
pub mod inventory;
#[path = "../../src/machine/mod.rs"]
pub mod machine;
#[path = "../../src/progress.rs"]
pub mod progress;
#[path = "../../src/verdict/mod.rs"]
pub mod verdict;
