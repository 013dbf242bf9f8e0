//! Arguments, which a model has to fill in from their names and schemas.

use std::sync::LazyLock;

use regex::{Regex, regex};

use crate::audit::{
    definition::{Argument, Definition, Words},
    finding::{Finding, Rule, Setting},
};

static VAGUE: Rule = Rule {
    name: "vague-argument",
    is_heuristic: true,
    fix: "Name or describe the argument for what it takes. Without touching the server, say it in `description`.",
};
static CHOICES: Rule = Rule {
    name: "choices-in-prose",
    is_heuristic: true,
    fix: "Make it an `enum` in the server's schema, so that clients can enforce it and errors can name the nearest value.",
};
static UNBOUNDED: Rule = Rule {
    name: "unbounded-list",
    is_heuristic: true,
    fix: "Give the tool a limit and a filter. Until then the proxy pages it, and `toolshape tune` finds it a budget.",
};

/// Things that have both an id and a name, and the ways to say which is meant.
const THINGS: &str = "account assignee author board calendar channel contact customer document group issue member \
                      order org organization owner project recipient repo repository task team ticket user workspace";
const FORMS: &str = "address email handle id identifier key login name number path slug uri url username uuid";

/// Names that say nothing.
const BLANKS: &str = "arg data info input item obj object param payload target thing val value";

const LISTINGS: &str = "all dump history list log search tree";
/// Lists of what the server itself offers, which do not grow with use.
const FIXED_LISTS: &str = "allowed available capability supported type";
/// Arguments that say where to look or how to show it, and leave the amount open.
const NOT_NARROWING: &str = "dir direction directory folder format id order org owner path project repo repository \
                             sort verbose workspace";
const NARROWING: &str = "after before cursor exclude filter limit max page pattern query since";

pub(super) fn vague(tool: &Definition) -> Vec<Finding> {
    let finding = |argument: Argument| {
        let ([name], path) = (&argument.name.0[..], &argument.path) else { return None };
        let description = Words::of(argument.description());
        let has_example = argument.description().contains(['/', '@', '#']) || gives_examples(argument.description());
        let message = if argument.name.has(THINGS) && !description.has(FORMS) && !has_example {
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

pub(super) fn choices_in_prose(tool: &Definition) -> Vec<Finding> {
    let finding = |argument: Argument| {
        let choices = choices(argument.description());
        let message = format!("`{}` takes any string, but seems to mean one of: {}", argument.path, choices.join(", "));
        (choices.len() >= 2 && argument.is_free("string")).then(|| CHOICES.on(tool, message))
    };
    tool.arguments().into_iter().filter_map(finding).collect()
}

fn gives_examples(description: &str) -> bool {
    regex!(r"(?i)\b(e\.?g\b|example|such as|like\b|etc\b|or an? |or any |separated|if the\b)|\.\.\.|…")
        .is_match(description)
}

/// The values in `'a', 'b' or 'c'`, in `one of a, b, c`, and in `Order: asc or desc`.
fn choices(description: &str) -> Vec<&str> {
    static PATTERNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        let list = r"([\w-]+(?:(?:\s*[,|]\s*(?:or |and )?| or )[\w-]+)+)\s*(?:[.;()]|$)";
        let quoted = r#"['"`]([\w-]+)['"`]"#;
        let announced = r"(?i)\b(?:one of|either|(?:valid|allowed|possible) values(?: are)?|options)\b";
        let listed = format!(r"(?:{announced}:?|[:(])\s*{list}");
        [quoted, &format!(r"{announced}|\bor\b|\|"), &listed, r"[\w-]+"]
            .map(|pattern| Regex::new(pattern).expect("valid"))
    });
    let [quoted, alternative, listed, word] = &*PATTERNS;
    if gives_examples(description) || !alternative.is_match(description) {
        return Vec::new();
    }
    let mut choices: Vec<_> = quoted.captures_iter(description).map(|found| found.extract::<1>().1[0]).collect();
    if let Some(list) = listed.captures(description).filter(|_| choices.len() < 2) {
        let words = word.find_iter(list.extract::<1>().1[0]).map(|word| word.as_str());
        choices = words.filter(|word| !["or", "and"].contains(word)).collect();
        // "The user (id or name)" offers forms of a value, not values.
        choices.retain(|choice| !Words::of(choice).has(FORMS) && !["absolute", "relative"].contains(choice));
    }
    let mut seen = std::collections::HashSet::new();
    choices.retain(|choice| seen.insert(*choice));
    choices
}

pub(super) fn unbounded_list(tool: &Definition) -> Option<Finding> {
    let is_listing = tool.name_words.has(LISTINGS)
        || regex!(r"(?i)^(lists? |(get|read|return|fetch|show)s? (all|every|the (entire|whole)) )")
            .is_match(&tool.description);
    let narrows = |argument: &Argument| argument.name.has(NARROWING) || !argument.name.has(NOT_NARROWING);
    let is_unbounded = is_listing && !tool.name_words.has(FIXED_LISTS) && !tool.arguments().iter().any(narrows);
    (is_unbounded && tool.only_reads() != Some(false))
        .then(|| UNBOUNDED.on(tool, "a list, with no argument to limit or filter it"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn choices_are_told_from_examples_and_forms() {
        for (description, expected) in [
            ("Show 'open', 'closed' or 'all'. The default is 'open'.", &["open", "closed", "all"][..]),
            ("One of low, medium, high", &["low", "medium", "high"]),
            ("Sort direction (asc or desc)", &["asc", "desc"]),
            ("Mode: fast | safe", &["fast", "safe"]),
            ("A label, such as 'bug' or 'docs'", &[]),
            ("The user (id or name)", &[]),
            ("Either 'me', 'none' or a login", &[]),
            ("The text. If the field is a checkbox, `on` or `off`.", &[]),
            ("The file or folder to read", &[]),
        ] {
            assert_eq!(choices(description), expected, "{description}");
        }
    }
}
