//! Descriptions, by which a model chooses a tool.

use std::collections::BTreeSet;

use crate::{
    audit::{
        definition::Definition,
        finding::{Finding, Rule, Setting},
        words::{Words, is_in, split},
    },
    lazy_regex::regex,
};

static THIN: Rule = Rule {
    name: "thin-description",
    is_heuristic: true,
    fix: "Say what the tool does, when to use it and what it returns, in the server or under `description`.",
};
static LONG: Rule = Rule {
    name: "long-description",
    is_heuristic: false,
    fix: "Shorten it, in the server or under `description`. Details of an argument belong in its own description.",
};
static DEPRECATED: Rule = Rule {
    name: "deprecated-tool",
    is_heuristic: true,
    fix: "Remove it, or set `hidden`. It costs tokens, and competes with its successor.",
};
static SIMILAR: Rule = Rule {
    name: "similar-tools",
    is_heuristic: true,
    fix: "Merge the two, set `hidden` on one, or have a `description` name the other and say when to use which.",
};

const FEWEST_WORDS: usize = 4;

/// Claude Code cuts a description here.
const MOST_CHARACTERS: usize = 2_048;

const SYNONYMS: [&str; 5] = [
    "get fetch lookup read retrieve show view",
    "search find query",
    "create add insert make new",
    "update change edit modify patch",
    "delete destroy drop erase remove",
];

pub(super) fn thin(tool: &Definition) -> Option<Finding> {
    let message = if tool.description.is_empty() {
        "has no description".to_owned()
    } else if Words::of(&tool.description).0.len() < FEWEST_WORDS
        || tool.topics.iter().all(|word| tool.name_words.0.contains(word))
    {
        format!("says only \"{}\"", tool.description)
    } else {
        return None;
    };
    Some(THIN.on(tool, message).with(Setting::description(tool)))
}

pub(super) fn long(tool: &Definition) -> Option<Finding> {
    let length = tool.description.chars().count();
    let message = format!("has {length} characters, and Claude Code shows only the first {MOST_CHARACTERS}");
    (length > MOST_CHARACTERS).then(|| LONG.on(tool, message).with(Setting::description(tool)))
}

pub(super) fn deprecated(tool: &Definition) -> Option<Finding> {
    let finding = || DEPRECATED.on(tool, "calls itself deprecated").with(Setting::of_tool(tool, "hidden", true));
    regex!(r"(?i)(^|[.!]\s+)\W*(this tool is )?deprecated\s*([-:.,;)\]*]|in favou?r|$)")
        .is_match(&tool.description)
        .then(finding)
}

/// At most one finding for each tool, against an earlier one.
pub(super) fn similar(tools: &[Definition]) -> Vec<Finding> {
    let meanings: Vec<_> = tools.iter().map(|tool| (tool, meaning(tool))).collect();
    let findings = meanings.iter().enumerate().filter_map(|(index, (tool, name))| {
        meanings[..index].iter().find_map(|(other, other_name)| {
            let problem = if name == other_name && !name.is_empty() {
                "has a name that means the same as"
            } else if tool.description == other.description && !tool.description.is_empty() {
                "has the same description as"
            } else {
                return None;
            };
            let finding = SIMILAR.on(tool, format!("{problem} {}", other.name)).with(Setting::description(tool));
            (!names(tool, other) && !names(other, tool)).then_some(finding)
        })
    });
    findings.collect()
}

/// A name's words, with its verb standing for all of its synonyms. A plural differs from its singular.
fn meaning(tool: &Definition) -> BTreeSet<String> {
    let verb = tool.verb_index();
    let word = |(index, word): (usize, String)| {
        SYNONYMS.into_iter().find(|list| Some(index) == verb && is_in(&word, list)).map_or(word, str::to_owned)
    };
    split(&tool.name).enumerate().map(word).collect()
}

/// Whether one tool's description refers to the other, which tells them apart.
fn names(tool: &Definition, other: &Definition) -> bool {
    let mut names = tool.description.split(|character: char| !character.is_alphanumeric() && !"_-".contains(character));
    tool.description != other.description && names.any(|name| name == other.own_name || name == other.name)
}
