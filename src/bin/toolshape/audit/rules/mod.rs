//! The rules. None reads more than the definitions, and those that go by words know English ones.

mod annotations;
mod arguments;
mod descriptions;
mod set;

use super::{definition::Definition, finding::Finding};

/// The findings, rule by rule.
pub(super) fn check(tools: &[Definition], server: &str) -> Vec<Finding> {
    let each = |rule: fn(&Definition) -> Option<Finding>| tools.iter().filter_map(rule);
    (set::exfiltration(tools).into_iter())
        .chain(each(annotations::missing))
        .chain(set::namespace(tools, server))
        .chain(each(descriptions::deprecated))
        .chain(descriptions::similar(tools))
        .chain(each(descriptions::thin))
        .chain(each(descriptions::long))
        .chain(tools.iter().flat_map(arguments::vague))
        .chain(tools.iter().flat_map(arguments::choices_in_prose))
        .chain(each(arguments::unbounded_list))
        .collect()
}
