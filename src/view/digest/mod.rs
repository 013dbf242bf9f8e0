//! Reduces a stack trace or an HTML error page to its cause, in time linear in its length.

mod html;
mod trace;

use std::ops::Range;

use crate::json::{Document, Kind, Node, quoted};

/// A digest must save this many bytes, and one part in this many, to be worth a notice and a second look.
const LEAST_SAVING: usize = 300;
const LEAST_SAVED_PART: usize = 4;

/// A gateway may put the JSON error of a server inside a string of its own.
const JSON_IN_JSON: usize = 2;

/// `None` if `error` is neither, or if little would be saved.
pub(super) fn digest(error: &str) -> Option<String> {
    reduce(error, JSON_IN_JSON)
}

fn reduce(text: &str, depth: usize) -> Option<String> {
    let longest = text.len().checked_sub(LEAST_SAVING.max(text.len() / LEAST_SAVED_PART))?;
    let as_text = || html::digest(text).or_else(|| trace::digest(text));
    let short = match json_body(text).filter(|_| depth > 0) {
        Some((start, body)) => match inside_json(text, start, body.root(), depth - 1) {
            Some(short) => trace::digest(&short).or(Some(short)),
            // Cutting lines or tags out of JSON would break it.
            None if body.text().len() == text.trim().len() => None,
            None => as_text(),
        },
        None => as_text(),
    };
    short.filter(|short| short.len() <= longest)
}

/// The JSON in an error such as `HTTP 500: {…}`, and where it starts.
fn json_body(text: &str) -> Option<(usize, Document)> {
    [('[', ']'), ('{', '}')]
        .into_iter()
        .filter_map(|(open, close)| {
            let start = text.find(open)?;
            Some((start, Document::parse(text.get(start..=text.rfind(close)?)?).filter(|body| !body.is_too_deep())?))
        })
        .min_by_key(|(start, _)| *start)
}

/// `text` with the traces and pages in its body's strings reduced, and all else as it was spelled.
fn inside_json(text: &str, start: usize, body: Node<'_>, depth: usize) -> Option<String> {
    let mut edits = Vec::new();
    find_edits(body, depth, &mut edits);
    edits.first()?;
    let mut short = String::new();
    let mut copied = 0;
    for (span, json) in edits {
        short.extend([&text[copied..start + span.start], &json]);
        copied = start + span.end;
    }
    Some(short + &text[copied..])
}

fn find_edits(node: Node<'_>, depth: usize, edits: &mut Vec<(Range<usize>, String)>) {
    if node.raw().len() < LEAST_SAVING {
        return;
    }
    if let Some(text) = node.as_str() {
        edits.extend(reduce(&text, depth).map(|short| (node.span(), quoted(&short))));
    } else if let Some(short) = trace_in_lines(node) {
        edits.push((node.span(), short));
    } else {
        node.values().for_each(|child| find_edits(child, depth, edits));
    }
}

/// A trace that was split into an array of strings.
fn trace_in_lines(node: Node<'_>) -> Option<String> {
    (node.kind() == Kind::Array).then_some(())?;
    let lines = node.values().map(|line| Some(line.as_str()?.trim_end().to_owned())).collect::<Option<Vec<_>>>()?;
    serde_json::to_string(&trace::digest(&lines.join("\n"))?.lines().collect::<Vec<_>>()).ok()
}
