//! The document of `load --compile-for`.

use schemars::JsonSchema;
use serde::Serialize;

use super::SCHEMA;
use crate::driver::CompileCheck;

/// What `fatscope load --compile-for GPU --json` prints.
#[derive(Serialize, JsonSchema)]
pub(super) struct CompileChecksDocument<'a> {
    /// The version of this format. Fields may be added without a change of it.
    schema: u32,
    /// Empty if there is no PTX that the GPU could take, or if ptxas could not be asked.
    compile_checks: Vec<ListedCompileCheck<'a>>,
}

/// What the installed ptxas made of one PTX image. A driver's own compiler may differ.
#[derive(Serialize, JsonSchema)]
struct ListedCompileCheck<'a> {
    /// The image's ID, as `list` gives it.
    image: &'a str,
    /// Whether ptxas ended with success.
    passed: bool,
    /// All that ptxas printed.
    log: &'a str,
}

/// Each check comes with the ID of its image.
pub fn compile_checks(checks: &[(String, CompileCheck)]) -> impl Serialize {
    let checks = checks.iter().map(|(image, check)| ListedCompileCheck {
        image,
        passed: check.passed,
        log: &check.log,
    });
    CompileChecksDocument {
        schema: SCHEMA,
        compile_checks: checks.collect(),
    }
}
