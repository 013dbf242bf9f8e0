//! Arguments, which a model has to fill in from their names and schemas.

use super::choices::gives_examples;
use crate::{
    audit::{
        definition::{Argument, Definition},
        finding::{Finding, Rule, Setting},
        words::Words,
    },
    lazy_regex::regex,
};

static VAGUE: Rule = Rule {
    name: "vague-argument",
    is_heuristic: true,
    fix: "Name or describe the argument for what it takes. Without touching the server, say it in `description`.",
};
static UNBOUNDED: Rule = Rule {
    name: "unbounded-list",
    is_heuristic: true,
    fix: "Give the tool a limit and a filter. Until then the proxy pages it, and `toolshape tune` finds it a budget.",
};

/// Things that have both an id and a name, and the ways to say which is meant.
const THINGS: &str = "account assignee board calendar channel contact customer document group issue member \
                      order org organization owner project recipient repo repository task team ticket user workspace";
const FORMS: &str = "address email handle id identifier key login name number path slug uri url username uuid";

const TERSE_WORDS: usize = 6;

/// Names that say nothing.
const BLANKS: &str = "arg data info input item obj object param payload target thing val value";

const LISTINGS: &str = "all dump history list log search tree";
/// What piles up with use. A list of other things, such as open tabs or a project's labels, tends to stay short.
const GROWING: &str = "action activity card comment commit contact customer directory document email entity entry event \
                       file graph issue item key lead log message note order record row task ticket tree user";
/// Lists of what the server itself offers, which do not grow with use.
const FIXED_LISTS: &str = "allowed available supported";
/// Arguments that say where to look or how to show it, and leave the amount open.
const NOT_NARROWING: &str = "dir direction directory folder format id order org owner path project repo repository \
                             sort verbose workspace";
const NARROWING: &str = "after before cursor exclude filter limit max page pattern query since";

pub(super) fn vague(tool: &Definition) -> Vec<Finding> {
    // Every model knows `owner` and `repo` as the two halves of a repository's address.
    let has_repo = tool.arguments().iter().any(|argument| argument.path == "repo");
    let finding = |argument: Argument| {
        let [name] = &argument.name.0[..] else { return None };
        let path = &argument.path;
        if has_repo && argument.name.has("owner repo") {
            return None;
        }
        let description = Words::of(argument.description());
        let has_example = argument.description().contains(['/', '@', '#'])
            || gives_examples(argument.description())
            || argument.schema["default"].is_string();
        // A longer description tends to settle it in other words.
        let is_terse = description.0.len() <= TERSE_WORDS;
        let message = if argument.name.has(THINGS) && is_terse && !description.has(FORMS) && !has_example {
            format!("`{path}` could be an id or a name; call it `{name}_id` or `{name}_name`")
        } else if argument.name.has(BLANKS) && description.0.is_empty() {
            format!("`{path}` has no description, and its name does not say what it takes")
        } else {
            return None;
        };
        // `order` is also how things are sorted, and a tool's own description may explain the argument.
        let is_sorting = description.has("asc ascending sort") || name == "order" && !tool.name_words.has("order");
        let is_explained =
            ['`', '\'', '"'].iter().any(|quote| tool.description.contains(&format!("{quote}{path}{quote}")));
        (argument.is_free("string integer number") && !is_sorting && !is_explained)
            .then(|| VAGUE.on(tool, message).with(Setting::description(tool)))
    };
    tool.arguments().into_iter().filter_map(finding).collect()
}

pub(super) fn unbounded_list(tool: &Definition) -> Option<Finding> {
    let is_listing = tool.name_words.has(LISTINGS)
        || regex!(r"(?i)^(lists? |(get|read|return|fetch|show)s? (all|every|the (entire|whole)) )")
            .is_match(&tool.description);
    let narrows = |argument: &Argument| argument.name.has(NARROWING) || !argument.name.has(NOT_NARROWING);
    let is_unbounded = is_listing
        && tool.is_about(GROWING)
        && !tool.name_words.has(FIXED_LISTS)
        && !tool.arguments().iter().any(narrows);
    (is_unbounded && tool.only_reads() != Some(false))
        .then(|| UNBOUNDED.on(tool, "a list, with no argument to limit or filter it"))
}
