//! Records that JSON holds in a packed form: inside a string, or as rows beside the names of their columns.

use std::{collections::HashSet, ops::Range};

use super::{Source, Syntax};
use crate::{
    json::{Kind, Node, quoted},
    lazy_regex::regex,
    view::{Draft, Mark, Outline, Part, Slot, words::Words},
};

/// Naming each cell may make rows this many times as large, and some more. Past that they stay arrays.
const NAMED_GROWTH: usize = 32;
const NAMED_BYTES: usize = 16 << 20;

/// The names of the cells in an array of arrays.
#[derive(Clone, Debug)]
pub(in crate::view) struct ColumnNames {
    /// Where the array of rows starts.
    pub(in crate::view) rows: usize,
    /// Whether the rows came as JSON or as a table of text.
    pub(in crate::view) syntax: Syntax,
    /// No two are the same, and none is empty.
    pub(in crate::view) names: Vec<String>,
}

impl ColumnNames {
    pub(super) fn new<S: AsRef<str>>(rows: Node<'_>, syntax: Syntax, names: impl Iterator<Item = S>) -> Self {
        let mut taken = HashSet::new();
        let distinct = |(position, name): (usize, S)| {
            let mut name = name.as_ref().trim().to_owned();
            if name.is_empty() {
                name = format!("column_{}", position + 1);
            }
            while !taken.insert(name.clone()) {
                name = format!("{name}_{}", position + 1);
            }
            name
        };
        Self { rows: rows.start(), syntax, names: names.enumerate().map(distinct).collect() }
    }

    /// The header of a document such as `{"columns": ["a", "b"], "rows": [[1, 2], [3, 4]]}`.
    pub(super) fn beside_rows(root: Node<'_>) -> Option<Self> {
        let outline = Outline::of(root);
        let rows = outline.collection.filter(|rows| rows.kind() == Kind::Array)?;
        let width = rows.values().next().filter(|row| row.kind() == Kind::Array)?.len();
        let (_, columns) = outline
            .around_collection()
            .find(|(words, columns)| names_columns(words) && columns.kind() == Kind::Array && columns.len() == width)?;
        let names: Option<Vec<_>> =
            columns.values().map(|column| column.get("name").unwrap_or(column).as_str()).collect();
        let is_regular = || rows.values().all(|row| row.kind() == Kind::Array && row.len() == width);
        names.filter(|_| is_regular()).map(|names| Self::new(rows, Syntax::Json, names.into_iter()))
    }
}

fn names_columns(key: &Words) -> bool {
    matches!(key.as_str(), "columns" | "column names" | "cols" | "fields" | "header" | "headers" | "meta" | "schema")
}

/// The string outside all arrays that is most of a document, as the output of a command is in `{"stdout": "..."}`.
pub(in crate::view) fn main_string(root: Node<'_>) -> Option<Node<'_>> {
    let is_most = |value: &Node| value.span().len() * 2 >= root.span().len();
    let inward = std::iter::successors(Some(root), |node| node.members().map(|(_, value)| value).find(is_most));
    inward.last().filter(|value| value.kind() == Kind::String)
}

/// Whether a value is a string that starts as base64 does, with or without line breaks.
pub(in crate::view) fn is_base64(value: Node<'_>) -> bool {
    regex!(r#"^"(?:(?:[A-Za-z0-9+/]|\\/){56,76}(?:\\r)?(?:\\n)?){4}"#).is_match(value.raw())
}

impl Source {
    /// This source with the records that its main string spells, in that string's place.
    pub(in crate::view) fn with_string_read(&self) -> Option<Self> {
        let string = main_string(self.root()).filter(|string| !is_base64(*string))?;
        let inner =
            Self::of(&Part::text(&*string.as_str()?, Slot::PLAIN)).filter(|inner| inner.root().is_container())?;
        let outer = self.with_replaced(string.span(), |json| json.text.push_str(inner.root().raw()))?;
        let moved =
            |header: ColumnNames| ColumnNames { rows: header.rows - inner.root().start() + string.start(), ..header };
        let header = inner.header.clone().map(moved);
        Some(Self { header, other_text: outer.other_text.clone() + &inner.other_text, ..outer })
    }

    /// This source with an object for each row.
    pub(in crate::view) fn with_rows_named(&self) -> Option<Self> {
        let header = self.header.as_ref()?;
        let inward = self.root().steps_to(header.rows).map(|(_, child)| child.value);
        let rows = inward.last().unwrap_or(self.root());
        let keys: Vec<_> = header.names.iter().map(|name| quoted(name) + ":").collect();
        let added = keys.iter().map(String::len).sum::<usize>().saturating_mul(rows.len());
        if added > self.bytes() * NAMED_GROWTH + NAMED_BYTES {
            return None;
        }
        self.with_replaced(rows.span(), |json| {
            json.text.reserve(self.bytes() + added);
            json.text.push('[');
            for row in rows.values() {
                json.separate();
                json.text.push('{');
                for (key, cell) in keys.iter().zip(row.values()) {
                    json.separate();
                    json.text.push_str(key);
                    json.copy(cell, &self.marks);
                }
                json.text.push('}');
            }
            json.text.push(']');
        })
    }

    /// This source with what `write` writes in the place of `span`.
    fn with_replaced(&self, span: Range<usize>, write: impl FnOnce(&mut Draft)) -> Option<Self> {
        let text = self.document.text();
        let mut json = Draft::from(text[..span.start].to_owned());
        json.marks.extend(self.marks.iter().filter(|mark| mark.at < span.start));
        write(&mut json);
        let end = json.text.len();
        let later = self.marks.iter().filter(|mark| mark.at >= span.end);
        json.marks.extend(later.map(|mark| Mark { at: mark.at - span.end + end, ..*mark }));
        json.text.push_str(&text[span.end..]);
        let Self { document, marks, .. } = Self::of_draft(json, Syntax::Json)?;
        Some(Self { document, marks, header: None, ..self.clone() })
    }
}
