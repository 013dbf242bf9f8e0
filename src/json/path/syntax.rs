//! Guards the parser, and says what is wrong with a path that it refuses.

use std::{borrow::Cow, sync::LazyLock};

use jsonpath_rust::parser::{errors::JsonPathError, model::JpQuery, parse_json_path};
use regex::{Captures, Regex, RegexSet};

use super::{CALL_NESTING, LONGEST_PATH, NESTING};
use crate::lazy_regex::regex;

/// Starts a string literal that stands for a long integer. Unicode reserves this character for a program's own use.
pub(super) const LONG_INTEGER: char = '\u{fdd0}';

const EXAMPLE: &str = "A path looks like $.items[?@.state=='open' && @.comments>5].title, $.items[10:20] or $..id";

/// Habits from other languages, and what JSONPath has in their place.
const MISTAKES: [(&str, &str); 11] = [
    (r"^\s|\s$", "Remove the space around it"),
    (r"^[^$]|^$", "Start it with `$`"),
    (r"=~|(?i)\b(contains|includes|like|startswith|endswith)\b", "To match text, write [?search(@.title,'regex')]"),
    (r"(?i)\s(and|or)\s", "Join conditions with && or ||"),
    (r"(?i)\sn?in[\s\[(]", "In place of `in`, join comparisons with ||"),
    (r"[=!]==|[^=!<>]=[^=~]", "Compare with == or !="),
    (r"\.length\(", "In a filter, write length(@.name)"),
    (r"\[\]", "Write [*] for every element"),
    (r"\.\[", "Write no dot before a bracket"),
    (r"\.\d|\.\w+[-:/@$]|\.[@$]", "Write an index as [0], and a key with other characters than letters as ['a-b']"),
    (r"[=<>]\s*[A-Za-z]\w*\s*[\])&|]", "Put text in quotes, and write true, false and null in lower case"),
];

pub(super) fn parse(text: &str) -> Result<JpQuery, String> {
    if text.len() > LONGEST_PATH {
        return Err(format!("it is {} bytes long, and the limit is {LONGEST_PATH}. Split it up", text.len()));
    }
    let outline = without_strings(text);
    check_nesting(&outline)?;
    parse_json_path(&with_long_integers_quoted(text)).map_err(|error| match error {
        JsonPathError::InvalidJsonPath(cause) if cause.starts_with("Function") => {
            "match() and search() are tests: use them alone, as in [?search(@.title,'regex')]".to_owned()
        }
        _ => format!("it is not valid JSONPath (RFC 9535). {}", advice(&outline)),
    })
}

/// A string, or else a long integer that is compared, as the second of three groups.
fn literal() -> &'static Regex {
    regex!(r#"'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|([=<>]\s*)(-?[1-9][0-9]{15,37})(\s*[\])&|,])"#)
}

/// The path with each string literal emptied.
fn without_strings(text: &str) -> Cow<'_, str> {
    if !text.contains(['\'', '"']) {
        return text.into();
    }
    literal().replace_all(text, |found: &Captures| found.get(2).map_or("''", |_| &found[0]).to_owned())
}

/// The parser stops at 2^53, and ids and nanosecond times that filters compare with are often larger.
fn with_long_integers_quoted(text: &str) -> Cow<'_, str> {
    if !text.contains(['=', '<', '>']) {
        return text.into();
    }
    literal().replace_all(text, |found: &Captures| match found.get(2) {
        Some(digits) => format!("{}'{LONG_INTEGER}{}'{}", &found[1], digits.as_str(), &found[3]),
        None => found[0].to_owned(),
    })
}

fn check_nesting(outline: &str) -> Result<(), String> {
    // For each open bracket, whether it belongs to a call.
    let mut open = Vec::new();
    let mut previous = '$';
    for character in outline.chars().filter(|character| !character.is_whitespace()) {
        match character {
            '(' | '[' => open.push(character == '(' && previous.is_alphabetic()),
            ')' | ']' => drop(open.pop()),
            _ => {}
        }
        if open.len() > NESTING || open.iter().filter(|&&is_call| is_call).count() > CALL_NESTING {
            return Err(format!(
                "it nests too deeply: the limit is {NESTING} brackets, or {CALL_NESTING} function calls. Simplify it"
            ));
        }
        previous = character;
    }
    Ok(())
}

/// The likely mistakes, then an example.
fn advice(outline: &str) -> String {
    static PATTERNS: LazyLock<RegexSet> =
        LazyLock::new(|| RegexSet::new(MISTAKES.map(|(pattern, _)| pattern)).expect("the patterns are valid"));
    let count = |character| outline.matches(character).count();
    let is_open = count('[') != count(']') || count('(') != count(')') || count('\'') % 2 == 1 || count('"') > 0;
    let mistakes = PATTERNS.matches(outline).into_iter().map(|found| MISTAKES[found].1);
    let unclosed = is_open.then_some("Close each bracket, parenthesis and quote that it opens");
    let mends = mistakes.chain(unclosed);
    mends.take(3).chain([EXAMPLE]).collect::<Vec<_>>().join(". ")
}
