//! The overview of records: their fields and values, true of all of them.
//!
//! ```text
//! Overview of 343 KB of JSON.
//! Top level: total_count = 9000, incomplete_results = true
//! .items[] has 100 records: number 1..640, title e.g. "Crash when the…", state "open"×60|"closed"×40,
//!   locked always false, user {login e.g. "ada" (41 values), id, +12 URLs}, assignee? {keys like user}
//! First (number, title, state): 640 "Crash when the pump is cold" "open"; 639 "Add a valve" "closed"
//! ```

mod choice;
mod columns;
mod field;
mod first;
mod values;
mod worth;
mod write;

use std::{cmp::Reverse, fmt::Write as _};

pub(in crate::view) use self::field::spelled_key;
use self::{
    choice::Choice,
    field::{FieldId, Label},
    write::Writer,
};
use super::{OverviewPage, text::TextMap};
use crate::view::{
    Part, counted,
    notice::{kilobytes, literal, printable},
    source::{Source, Sources, Syntax, is_base64, main_string},
};

/// What the overview may take, and what it may take more for the map of a long text inside the data.
const TOKENS: usize = 750;
const TEXT_TOKENS: usize = 290;
/// In an overview with a smaller allowance, the first records give way to the fields.
const ALLOWANCE_FOR_FIRST_RECORDS: f64 = 250.0;
/// At most this many documents are described, and this many texts beside them quoted.
const DOCUMENTS: usize = 4;
const TEXTS: usize = 3;
const TEXT_CHARS: usize = 240;
/// Few overviews are longer, so their text seldom has to move.
const USUAL_BYTES: usize = 4_096;
/// The example query gives a record of up to this many bytes whole, and of a longer one its keys.
const SHORT_RECORD: usize = 8_000;

/// The overview, and a jq program that gives one record. `None` if not even the barest overview fits.
pub(super) fn overview(parts: &[Part], sources: Sources, room: &OverviewPage<'_>) -> Option<(String, String)> {
    let Sources { all: mut documents, texts } = sources;
    let mut head = head(parts, &documents, &texts);
    if documents.len() > DOCUMENTS {
        let _ = writeln!(head, "The {DOCUMENTS} largest of its {} documents:", documents.len());
        documents.sort_by_key(|source| Reverse(source.bytes()));
        documents.truncate(DOCUMENTS);
    }
    let documents: Vec<_> = documents.into_iter().map(|source| source.with_string_read().unwrap_or(source)).collect();
    let largest = (0..documents.len()).max_by_key(|position| documents[*position].bytes())?;

    let mut choice = Choice::new(&documents);
    let root = choice.roots[largest];
    let string = main_string(documents[largest].root());
    let text = string.filter(|string| !is_base64(*string)).and_then(|string| string.as_str());
    let map = text.as_deref().map(TextMap::new);
    let tokens = TOKENS + if map.is_some() { TEXT_TOKENS } else { 0 };
    let overview = room.fill(tokens, |allowance| {
        // A long text gets what the few fields beside it leave.
        let for_fields = if map.is_some() { allowance / 3.0 } else { allowance };
        choice.extend_to(for_fields);
        let mut out = String::with_capacity(USUAL_BYTES) + &head;
        for (source, &root) in documents.iter().zip(&choice.roots) {
            if let Some(part) = source.part.filter(|_| documents.len() > 1) {
                let _ = writeln!(out, "Part {part}:");
            }
            Writer::document(&choice, root, for_fields, &mut out);
        }
        let main = choice.main_collection(root).filter(|_| for_fields >= ALLOWANCE_FOR_FIRST_RECORDS);
        out.extend(main.and_then(|main| choice.first_records(main)));
        if let Some(map) = &map {
            out.push_str("`search` and `lines` read the long string.\n");
            map.write(allowance - for_fields, &mut out);
        }
        out
    })?;

    Some((overview, example(&choice, root, &documents[largest])))
}

/// A jq program that shows the way to the records, and whose answer is short.
fn example(choice: &Choice<'_>, root: FieldId, source: &Source) -> String {
    let fields = &choice.fields;
    let Some((main, items)) = choice.main_collection(root).and_then(|main| Some((main, fields[main].items()?))) else {
        return if source.root().is_container() { "keys" } else { "length" }.to_owned();
    };
    let path = fields.path(None, main);
    let first_column = source.header.as_ref().and_then(|header| header.names.first());
    match (fields[items].values.iter().next(), first_column) {
        _ if fields[items].label == Label::MapValues => format!("{path} | keys[:9]"),
        (_, Some(column)) => format!("{path}[0].{}", spelled_key(column)),
        (Some(first), _) if first.is_container() && first.span().len() > SHORT_RECORD => format!("{path}[0] | keys"),
        _ => format!("{path}[0]"),
    }
}

/// What the result is, and the words that stand beside its records.
fn head(parts: &[Part], documents: &[Source], texts: &[usize]) -> String {
    let bytes = parts.iter().map(|part| part.text.len()).sum();
    let syntax = documents.iter().max_by_key(|source| source.bytes()).map_or(Syntax::Json, |source| source.syntax);
    let what = match syntax {
        Syntax::Json => "JSON".to_owned(),
        Syntax::Blocks => "JSON objects, read as one array".to_owned(),
        Syntax::JsonLines(0) => "JSON Lines, read as one array".to_owned(),
        Syntax::JsonLines(others) => format!("JSON Lines, read as one array with {}", counted(others, "plain string")),
        Syntax::Delimited(name) => format!("{name}, read as an array of objects"),
    };
    let mut head = format!("Overview of {} of {what}.\n", kilobytes(bytes));
    let around = documents.iter().map(|source| source.other_text.trim()).filter(|text| !text.is_empty());
    for text in around.take(TEXTS) {
        let _ = writeln!(head, "Beside the data: {}", literal(&printable(text, TEXT_CHARS), TEXT_CHARS + 1));
    }
    for &position in texts.iter().take(TEXTS) {
        let text = parts[position].text.trim();
        let size = if text.len() > TEXT_CHARS { format!(" ({})", kilobytes(text.len())) } else { String::new() };
        let _ = writeln!(head, "Part {} is text{size}: {}", position + 1, literal(text, TEXT_CHARS));
    }
    if texts.len() > TEXTS {
        let _ = writeln!(head, "There are {}.", counted(texts.len() - TEXTS, "more text part"));
    }
    head
}
