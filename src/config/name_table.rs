//! Reads a table of ids and names from a JSON or CSV file.

use std::{fs::File, path::Path};

use super::{Records, load::decode::read_text};
use crate::{
    JsonPath,
    json::{Document, Kind, quoted},
};

type Table = Vec<(String, String)>;

/// `id` and `name` are JSONPaths from a record, or the names of columns.
pub(super) fn read(
    path: &Path,
    records: Option<JsonPath>,
    id: Option<&str>,
    name: Option<&str>,
) -> Result<Table, String> {
    let failure = |cause: String| format!("{}: {cause}", path.display());
    let text = &File::open(path).and_then(read_text).map_err(|error| failure(error.to_string()))?;
    let id = id.unwrap_or("id");
    let name = name.unwrap_or("name");
    let has_extension = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    let is_json = has_extension || text.trim_start().starts_with(['[', '{']);
    let table = if is_json { from_json(text, records, id, name) } else { from_csv(text, id, name) }.map_err(failure)?;
    if table.is_empty() { Err(failure(format!("no record has both `{id}` and `{name}`"))) } else { Ok(table) }
}

/// A JSONPath, or a bare field name.
pub(super) fn field_path(field: &str) -> Result<JsonPath, String> {
    let path = if field.starts_with('$') { field.to_owned() } else { format!("$[{}]", quoted(field)) };
    path.parse().map_err(|error| format!("{error}"))
}

fn from_json(text: &str, records: Option<JsonPath>, id: &str, name: &str) -> Result<Table, String> {
    let Some(document) = Document::parse(text) else {
        let error = serde_json::from_str::<serde::de::IgnoredAny>(text).err();
        return Err(error.map_or("not JSON".to_owned(), |error| format!("not JSON: {error}")));
    };
    let root = document.root();
    if records.is_none() && root.kind() == Kind::Object && root.values().all(|value| !value.is_container()) {
        return Ok(root.members().filter_map(|(id, name)| Some((id.as_id()?.into(), name.as_id()?.into()))).collect());
    }
    let records = records.map_or_else(|| field_path("$[*]"), Ok)?;
    Ok(Records { records, id: field_path(id)?, name: field_path(name)? }.read(root).collect())
}

/// The header is the first row that has both columns, under whichever separator gives one.
fn from_csv(text: &str, id: &str, name: &str) -> Result<Table, String> {
    let [id, name] = [id, name].map(|column| column.trim_start_matches("$."));
    for separator in *b",;\t|" {
        let mut reader = csv::ReaderBuilder::new();
        reader.delimiter(separator).has_headers(false).flexible(true);
        let mut rows = reader.from_reader(text.as_bytes()).into_records().map_while(Result::ok);
        let columns = rows.find_map(|row| {
            let column = |wanted: &str| row.iter().position(|cell| cell.trim().to_lowercase() == wanted.to_lowercase());
            column(id).zip(column(name))
        });
        let Some((id, name)) = columns else { continue };
        let mut table = Table::new();
        for row in rows {
            check_quotes(&row, text)?;
            let cell = |column| row.get(column).map(str::trim).filter(|cell| !cell.is_empty()).map(String::from);
            table.extend(cell(id).zip(cell(name)));
        }
        return Ok(table);
    }
    Err(format!("no header row has the columns `{id}` and `{name}`; set `id` and `name` to the columns to use"))
}

/// The CSV reader takes the rows after an unclosed quote for part of its cell. So a cell of several lines counts only
/// if the text has it between two quotes.
fn check_quotes(row: &csv::StringRecord, text: &str) -> Result<(), String> {
    let start = row.position().map_or(0, |position| position.byte() as usize);
    let is_quoted = |cell: &str| text[start..].contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
    if row.iter().filter(|cell| cell.contains(['\n', '\r'])).all(is_quoted) {
        return Ok(());
    }
    let quote = start + text[start..].find('"').unwrap_or_default();
    let line = text[..=quote].lines().count();
    Err(format!("line {line} opens a quote that it does not close; close it, or write a quote inside a cell twice"))
}
