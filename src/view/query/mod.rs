//! The queries of `read_result`.
//!
//! Combined, they apply in the order `lines`, `select`, `search`, then `fields` or `count_by`. The one exception is
//! `lines` of a string that `select` picks from JSON.

mod arguments;
mod count;
mod dotted;
mod fields;
mod grep;
mod needle;
mod range;
mod records;
mod remark;
mod search;
mod source;

use serde::{Deserialize, Serialize};

use self::{needle::Needle, range::LineRange, records::Records, source::Source};
use super::{Draft, Part, Slot};
use crate::{JsonPath, view::counted};

/// The most bytes of `search`, `count_by` or one name in `fields`.
const LONGEST_ARGUMENT: usize = 500;
const MOST_FIELDS: usize = 64;
/// An answer may be this many times as large as the result, and some more.
const ANSWER_GROWTH: usize = 2;
const ANSWER_BYTES: usize = 1 << 20;
/// The matches of `select` can repeat and hold each other. In all, they may be this many times the answer's limit.
const OVERLAP: usize = 8;

const TOO_LARGE: &str = "The answer would be far larger than the result itself. Narrow the query: in `select`, name \
                         the keys that lead to the values, as in $.items[*].id, and not `..*`; in `search`, give more \
                         text.";

/// What `select`, `fields`, `count_by`, `search` and `lines` ask for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Query {
    select: Option<String>,
    fields: Vec<String>,
    count_by: Option<String>,
    search: Option<String>,
    lines: Option<LineRange>,
}

pub(super) struct Answer {
    pub(super) parts: Vec<Part>,
    /// A sentence or two for the notice: how much matched, or what does exist if nothing did.
    pub(super) remark: Option<String>,
}

impl Answer {
    fn json(draft: Draft, remark: impl Into<Option<String>>) -> Self {
        Self { parts: vec![Part::json(draft, Slot::PLAIN)], remark: remark.into() }
    }

    /// An empty list, or whatever `brackets` enclose.
    fn empty(brackets: &str, remark: String) -> Self {
        Self::json(brackets.to_owned().into(), remark)
    }
}

/// The most bytes that an answer may have.
#[derive(Clone, Copy)]
struct Room(usize);

impl Room {
    fn check(self, bytes: usize) -> Result<(), String> {
        if bytes <= self.0 { Ok(()) } else { Err(TOO_LARGE.into()) }
    }
}

impl Query {
    /// Whether the query names the values that it wants, which the concise view must then leave whole.
    pub(super) fn names_values(&self) -> bool {
        self.select.is_some() || self.needs_records()
    }

    fn needs_records(&self) -> bool {
        !self.fields.is_empty() || self.count_by.is_some()
    }

    /// Runs over the original parts, where each that is JSON has its document.
    pub(super) fn run(&self, parts: &[Part]) -> Result<Answer, String> {
        let room = Room(parts.iter().map(|part| part.text.len()).sum::<usize>() * ANSWER_GROWTH + ANSWER_BYTES);
        let path = self.select.as_deref().map(str::parse::<JsonPath>).transpose().map_err(records::unusable)?;
        let needle = self.search.as_deref().map(Needle::new).transpose()?;
        let Some(range) = self.lines else {
            return match &needle {
                Some(needle) if !self.names_values() => search::in_result(parts, needle, room),
                _ => self.over_json(&source::all(parts)?, path.as_ref(), needle.as_ref(), room),
            };
        };
        let text = range.text(parts, path.as_ref().filter(|_| !self.needs_records()))?;
        let excerpt = range.cut(&text)?;
        if self.names_values() && !text.is_selected {
            return self.over_json(&[excerpt.records()?], path.as_ref(), needle.as_ref(), room);
        }
        needle.map_or_else(|| Ok(excerpt.verbatim()), |needle| excerpt.search(&needle, room))
    }

    fn over_json(
        &self,
        sources: &[Source],
        path: Option<&JsonPath>,
        needle: Option<&Needle>,
        room: Room,
    ) -> Result<Answer, String> {
        let mut answer = self.answer_from(sources, path, needle, room)?;
        let others = sources.iter().map(|source| source.other_lines).sum();
        if others > 0 {
            let warning = format!("Read as strings, not being JSON: {}.", counted(others, "line"));
            answer.remark = Some([warning].into_iter().chain(answer.remark).collect::<Vec<_>>().join(" "));
        }
        Ok(answer)
    }

    fn answer_from(
        &self,
        sources: &[Source],
        path: Option<&JsonPath>,
        needle: Option<&Needle>,
        room: Room,
    ) -> Result<Answer, String> {
        let names: Vec<_> = self.count_by.iter().chain(&self.fields).map(String::as_str).collect();
        if let Some(path) = path.filter(|_| names.is_empty()) {
            return match needle {
                Some(needle) => search::in_matches(sources, path, needle, room),
                None => records::matches(sources, path, room),
            };
        }
        let records = Records::new(sources, path, &names, needle, room);
        match &self.count_by {
            Some(name) => count::count_by(&records, name),
            None => fields::keep(&records, &names),
        }
    }
}
