//! Values that a description lists, and the schema does not.

use crate::{
    audit::{
        definition::{Argument, Definition},
        finding::{Finding, Rule},
        words::{Words, is_in},
    },
    lazy_regex::regex,
};

static CHOICES: Rule = Rule {
    name: "choices-in-prose",
    is_heuristic: true,
    fix: "Make it an `enum` in the server's schema, so that clients can enforce it and errors can name the nearest value.",
};

/// "The user (id or name)" offers forms of a value, not values.
const FORMS: &str = "absolute address array email handle id identifier index json key login name number object org \
                     organization path relative sha slug string uri url username uuid";

pub(super) fn in_prose(tool: &Definition) -> Vec<Finding> {
    let arguments = tool.arguments();
    let finding = |argument: &Argument| {
        let choices = choices(argument.description());
        // "Either `content` or `content_file`" is about arguments.
        let names_arguments = choices.iter().any(|choice| arguments.iter().any(|other| other.path == *choice));
        let message = format!("`{}` takes any string, but seems to mean one of: {}", argument.path, choices.join(", "));
        (!choices.is_empty() && !names_arguments && argument.is_free("string")).then(|| CHOICES.on(tool, message))
    };
    arguments.iter().filter_map(finding).collect()
}

pub(super) fn gives_examples(description: &str) -> bool {
    regex!(r"(?i)\b(e\.?g\b|example|such as|like\b|etc\b|common|typical|includ|custom|other|or an? |or any |separated)|\.\.\.|…")
        .is_match(description)
}

/// The values in `'a', 'b' or 'c'`, in `one of a, b, c` and in `Order (asc or desc)`.
///
/// A list counts only if it ends its sentence, since what follows would narrow it or add to it.
fn choices(description: &str) -> Vec<String> {
    if gives_examples(description) {
        return Vec::new();
    }
    // A remark in brackets after a value is no part of the list, and one that lists values is.
    let without_remarks = regex!(r#"(['"`])\s*\([^()]*\)|\s*\((?i:default)[^()]*\)"#).replace_all(description, "$1");
    let quoted = regex!(r#"(?<list>['"`][\w-]+['"`](?:(?:\s*[,|]\s*(?:or )?| or )['"`][\w-]+['"`])+)\s*(?:[.;)\n]|$)"#);
    let bare = regex!(
        r"(?:(?i:\bone of|\beither):?|[:(])\s*(?<list>[\w-]+(?:(?:\s*[,|]\s*(?:or )?| or )[\w-]+)+)\s*(?:[.;)\n]|$)"
    );
    let Some(found) = quoted.captures(&without_remarks).or_else(|| bare.captures(&without_remarks)) else {
        return Vec::new();
    };

    let list = &found["list"];
    let lead = &without_remarks[..found.get(0).map_or(0, |all| all.start())];
    if regex!(r"(?i)\b(if|when)\b[^.]*$").is_match(lead) {
        return Vec::new();
    }
    let is_announced = regex!(r"(?i)\b(one of|either|options|(valid|allowed|possible) values)\b").is_match(description);
    let values = regex!(r"[\w-]+").find_iter(list).map(|value| value.as_str()).filter(|value| *value != "or");
    let values: Vec<_> = values.map(str::to_owned).collect();
    let is_form = |value: &String| Words::of(value).0.last().is_some_and(|word| is_in(word, FORMS));
    let has_forms = !list.starts_with(['\'', '"', '`']) && values.iter().any(is_form);
    if (is_announced || list.contains(" or ") || list.contains('|')) && !has_forms { values } else { Vec::new() }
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
            ("Options: 'wide' (900 px), 'narrow' (default). Only if the format is 'html'.", &["wide", "narrow"]),
            ("A label, such as 'bug' or 'docs'", &[]),
            (r#"More fields, as {"epic": "E-1"} or {"parent": "E-1"}."#, &[]),
            ("Valid values include: deals, leads. The rest are in the schema.", &[]),
            ("The user (id or name)", &[]),
            ("Either 'me', 'none' or a login", &[]),
            ("The value. `on` or `off` for a checkbox.", &[]),
            ("'yes', 'no', or text to type in.", &[]),
            ("The text. If the field is a checkbox, `on` or `off`.", &[]),
            ("The file or folder to read", &[]),
        ] {
            assert_eq!(choices(description), expected, "{description}");
        }
    }
}
