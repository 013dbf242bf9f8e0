//! The rules. None reads more than the definitions, and those that go by words know English ones.

mod annotations;
mod arguments;
mod choices;
mod descriptions;
mod exfiltration;
mod names;

use super::{
    definition::{Definition, Server},
    finding::Finding,
};

/// The findings, rule by rule.
pub(super) fn check(servers: &[Server]) -> Vec<Finding> {
    let tools: Vec<_> = servers.iter().flat_map(|server| &server.tools).collect();
    let each = |rule: fn(&Definition) -> Option<Finding>| tools.iter().copied().filter_map(rule);
    // Among several servers it is known which names clash, and needs no guess.
    let namespace = if let [only] = servers { names::namespace(&only.tools, &only.own_name) } else { None };
    (exfiltration::risk(&tools).into_iter())
        .chain(each(annotations::missing))
        .chain(namespace)
        .chain(names::clashes(&tools))
        .chain(each(descriptions::deprecated))
        .chain(servers.iter().flat_map(|server| descriptions::similar(&server.tools)))
        .chain(each(descriptions::thin))
        .chain(each(descriptions::long))
        .chain(tools.iter().copied().flat_map(arguments::vague))
        .chain(tools.iter().copied().flat_map(choices::in_prose))
        .chain(each(arguments::unbounded_list))
        .collect()
}
