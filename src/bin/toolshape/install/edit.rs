//! Changes to a client's file. Each replaces a few bytes, so that everything else stays exactly as it was spelled.

use std::ops::Range;

use crate::clients::{Member, ServerEntry, Syntax};

pub(super) struct Edit {
    range: Range<usize>,
    text: String,
}

impl Edit {
    pub(super) fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        Self { range, text: text.into() }
    }

    pub(super) fn insert(offset: usize, text: impl Into<String>) -> Self {
        Self::replace(offset..offset, text)
    }

    pub(super) fn remove(range: Range<usize>) -> Self {
        Self::replace(range, "")
    }

    /// Puts a plain word in place of a key or a string, within whatever quotes that has.
    pub(super) fn reword(entry: &ServerEntry<'_>, span: &Range<usize>, word: &str) -> Self {
        let quote = usize::from(entry.file.text[span.clone()].starts_with(['"', '\'']));
        Self::replace(span.start + quote..span.end - quote, word)
    }

    /// Adds `args` right after the entry's command or URL, on a line of its own if that has one.
    pub(super) fn add_args(entry: &ServerEntry<'_>, list: &str) -> Self {
        let text = entry.file.text;
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        // In TOML this holds the start of a dotted key as well as the indentation.
        let indent = &text[line_start(text, entry.address.key.start)..entry.address.key.start];
        let separator = match (has_braces(entry), indent.trim().is_empty()) {
            (false, _) => format!("{newline}{indent}"),
            (true, true) => format!(",{newline}{indent}"),
            (true, false) => ", ".to_owned(),
        };
        let key = if entry.file.syntax == Syntax::Json { "\"args\":" } else { "args =" };
        Self::insert(entry.address.value.span.end, format!("{separator}{key} {list}"))
    }

    /// Removes one of the entry's members, with the separator that [`add_args`](Self::add_args) would give it.
    pub(super) fn remove_member(entry: &ServerEntry<'_>, member: &Member) -> Self {
        let text = entry.file.text;
        let members = entry.table.members();
        let previous = members.iter().rfind(|other| other.key.start < member.key.start);
        let next = members.iter().find(|other| other.key.start > member.key.start);
        Self::remove(match (previous, next) {
            _ if !has_braces(entry) => {
                let before = &text[..line_start(text, member.key.start)];
                before.trim_end_matches(['\r', '\n']).len()..member.value.span.end
            }
            (Some(previous), _) => previous.value.span.end..member.value.span.end,
            (None, next) => member.key.start..next.map_or(member.value.span.end, |next| next.key.start),
        })
    }
}

/// Whether the entry's members are separated by commas, and not by lines as in a TOML table with a header.
fn has_braces(entry: &ServerEntry<'_>) -> bool {
    entry.spelling(entry.table).starts_with('{')
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |end| end + 1)
}

/// A string as both JSON and TOML spell it.
pub(super) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The edits must not overlap. Those at the same place are made in their order.
pub(super) fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let mut edited = String::with_capacity(text.len());
    let mut done = 0;
    for edit in edits {
        edited += &text[done..edit.range.start];
        edited += &edit.text;
        done = edit.range.end;
    }
    edited + &text[done..]
}
