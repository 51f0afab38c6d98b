//! What a run prints.

use itertools::Itertools;

use crate::{Agreement, Comparison};

const WORDS: [(Agreement, &str); 4] = [
    (Agreement::Agrees, "as predicted"),
    (Agreement::Open, "with no prediction"),
    (Agreement::Unanswered, "NOT ANSWERED"),
    (Agreement::Disagrees, "AGAINST THE RULES"),
];

/// A line for each rule, and under it one for each answer that the rules did not foresee.
pub fn summary(comparisons: &[Comparison]) -> String {
    let by_rule = (comparisons.iter()).into_group_map_by(|one| one.answer.probe.rule.as_str());
    let mut lines = Vec::new();
    for (rule, comparisons) in by_rule.into_iter().sorted_by_key(|&(rule, _)| rule) {
        let counts = comparisons.iter().counts_by(|one| one.agreement);
        let mut counts = (WORDS.iter())
            .filter_map(|(agreement, words)| Some(format!("{} {words}", counts.get(agreement)?)));
        lines.push(format!("  {rule:20} {}", counts.join(", ")));
        let unforeseen = (comparisons.iter()).filter(|one| one.agreement > Agreement::Open);
        lines.extend(unforeseen.map(|one| format!("      {one}")));
    }
    lines.join("\n")
}
