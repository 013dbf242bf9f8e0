//! Names, by which a model tells one server's tools from another's.

use std::collections::BTreeMap;

use crate::audit::{
    definition::Definition,
    finding::{Finding, Rule, Setting, examples},
    words::{is_in, split},
};

static NAMESPACE: Rule = Rule {
    name: "missing-namespace",
    is_heuristic: true,
    fix: "Start each name with the service's, in the server or with `prefix`. Skip this if your client adds one.",
};
static CLASH: Rule = Rule {
    name: "clashing-names",
    is_heuristic: false,
    fix: "Give one server a `prefix`, or set `hidden` on its tool. A client that adds no prefix keeps only one of them.",
};

/// Fewer tools may start alike by chance.
const FEWEST_WITH_A_PREFIX: usize = 4;

/// `own_name` is what the server calls itself, or nothing.
pub(super) fn namespace(tools: &[Definition], own_name: &str) -> Option<Finding> {
    let is_bare = |tool: &&Definition| tool.name_words.0.len() < 2 || tool.starts_with_verb();
    let bare: Vec<_> = tools.iter().filter(is_bare).collect();
    // `search_index` and `search_status` may well be the tools of a service called Search.
    let share_a_start = tools.len() >= FEWEST_WITH_A_PREFIX
        && tools.iter().all(|tool| tool.name_words.0.first() == tools[0].name_words.0.first());
    if 2 * bare.len() <= tools.len() || share_a_start {
        return None;
    }
    let is_service =
        |word: &String| word.bytes().all(|byte| byte.is_ascii_lowercase()) && !is_in(word, "api mcp server tools");
    let names =
        own_name.split(|character: char| !character.is_alphanumeric()).map(|name| split(name).filter(is_service));
    let prefix = match names.map(String::from_iter).rfind(|name| !name.is_empty()) {
        Some(service) => Setting::of_server(&tools[0], "prefix", format!("{service:.32}_")),
        None => Setting::of_server(&tools[0], "prefix", "service_").provided("name it"),
    };
    Some(NAMESPACE.on_all(format!("names like {} could be another server's too", examples(&bare))).with(prefix))
}

/// A finding for each tool whose name an earlier server has.
pub(super) fn clashes(tools: &[&Definition]) -> Vec<Finding> {
    let mut first_servers = BTreeMap::new();
    let clash = |tool: &&Definition| {
        let server = tool.server.as_deref()?;
        let first = first_servers.entry(tool.name.clone()).or_insert_with(|| server.to_owned());
        let prefix = Setting::of_server(tool, "prefix", format!("{:.32}_", Vec::from_iter(split(server)).join("_")));
        let prefix = prefix.provided("if your client adds none");
        (first != server).then(|| CLASH.on(tool, format!("{first} has a tool of the same name")).with(prefix))
    };
    tools.iter().filter_map(clash).collect()
}
