//! JSON Lines as one array.

use serde::de::IgnoredAny;

use super::{Source, Syntax};
use crate::{json::quoted, view::Draft};

/// This many lines decide whether a text is JSON Lines.
const SAMPLED_LINES: usize = 64;

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|line| !line.is_empty())
}

fn has_brackets(line: &str) -> bool {
    line.starts_with(['{', '[']) && line.ends_with(['}', ']'])
}

fn is_json(line: &str) -> bool {
    has_brackets(line) && serde_json::from_str::<IgnoredAny>(line).is_ok()
}

impl Source {
    /// An array with an element for each line that is not blank, if most lines are objects or arrays. The others,
    /// such as a banner or a line that was cut off, are strings.
    pub(in crate::view) fn json_lines(text: &str) -> Option<Self> {
        let (json, other): (Vec<_>, Vec<_>) = lines(text).take(SAMPLED_LINES).partition(|line| is_json(line));
        if json.is_empty() || json.len() < other.len() || json.len() == 1 && !other.is_empty() {
            return None;
        }
        // Parsing the array checks all lines at once. Only if that fails is each checked by itself.
        joined(text, has_brackets).or_else(|| joined(text, is_json))
    }
}

fn joined(text: &str, is_json: fn(&str) -> bool) -> Option<Source> {
    let mut array = Draft::from(String::with_capacity(text.len() + "[]".len()));
    let mut count = 0;
    let mut other_lines = 0;
    array.text.push('[');
    for line in lines(text) {
        array.separate();
        if is_json(line) {
            array.text.push_str(line);
        } else {
            array.text.push_str(&quoted(line));
            other_lines += 1;
        }
        count += 1;
    }
    array.text.push(']');
    Source::of_draft(array, Syntax::JsonLines(other_lines)).filter(|source| source.root().len() == count)
}
