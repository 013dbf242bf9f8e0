//! The name of the `read_result` tool.

use crate::{Catalog, Config, ToolCall};

/// APIs take names of up to 64 characters, and a number may yet be added.
const LONGEST_SUFFIX: usize = 40;

/// The configured name, or else the built-in one with `suffix`. It gains a number if the server has a tool of that name.
pub(super) fn own(config: &Config, catalog: Option<&Catalog>, suffix: Option<&str>) -> String {
    let suffix = suffix.filter(|_| !config.names_read_tool()).unwrap_or_default();
    let words = suffix.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut suffix: String = words.map(|word| format!("_{}", word.to_ascii_lowercase())).collect();
    suffix.truncate(LONGEST_SUFFIX);
    let wanted = [config.read_tool_name(), &suffix].concat();
    let mut names = [wanted.clone()].into_iter().chain((2..).map(|number| format!("{wanted}_{number}")));
    names.find(|name| catalog.is_none_or(|catalog| catalog.get(name).is_none())).unwrap_or_default()
}

/// The name that the model who makes `call` knows.
pub(super) fn shown(config: &Config, call: &ToolCall) -> String {
    [config.name_prefix(), &own(config, call.catalog(), call.reader_suffix())].concat()
}

/// Whether `call` is of the reader, with or without the prefix.
pub(super) fn is_called(config: &Config, call: &ToolCall) -> bool {
    let name = config.own_name(call.name());
    let Some(rest) = name.strip_prefix(config.read_tool_name()) else { return false };
    if call.catalog().is_some_and(|catalog| catalog.get(name).is_some()) {
        return false;
    }
    // The call may come from a conversation whose suffix this process has not been told.
    let is_unlisted = call.catalog().is_some_and(|catalog| !catalog.is_empty());
    let has_suffix = rest.starts_with('_') && !config.names_read_tool();
    is_unlisted && has_suffix
        || [None, call.reader_suffix()].into_iter().any(|suffix| name == own(config, call.catalog(), suffix))
}
