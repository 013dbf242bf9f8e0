//! The queries of `read_result`.
//!
//! Combined, they apply in the order `lines`, `select`, `search`, then `fields` or `count_by`. The one exception is
//! `lines` of a string that `select` picks from JSON. `jq` stands alone.

mod arguments;
mod count;
mod coverage;
mod dotted;
mod fields;
mod grep;
mod needle;
mod program;
mod range;
mod records;
mod remark;
mod search;

pub(crate) use self::range::LineRange;
use self::{needle::Needle, records::Records};
use super::{
    Draft, Part, Slot, TokenBudget,
    source::{ColumnNames, Source, Sources, Syntax},
};
use crate::JsonPath;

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
const NO_RECORDS: &str = "`jq`, `select`, `fields` and `count_by` need JSON, JSON Lines, CSV or TSV, and this result is \
                          other text. Use `search` to find lines, or `lines` for a range such as \"120-180\".";

/// What `jq`, `select`, `fields`, `count_by`, `search` and `lines` ask for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Query {
    pub(crate) select: Option<String>,
    pub(crate) fields: Vec<String>,
    pub(crate) count_by: Option<String>,
    pub(crate) search: Option<String>,
    pub(crate) lines: Option<LineRange>,
    pub(crate) jq: Option<String>,
}

pub(super) struct Answer {
    pub(super) parts: Vec<Part>,
    /// A sentence or two for the notice: how much matched, or what does exist if nothing did.
    pub(super) remark: String,
    is_found: bool,
}

impl Answer {
    fn json(draft: Draft, remark: String) -> Self {
        Self { parts: vec![Part::json(draft, Slot::PLAIN)], remark, is_found: true }
    }

    /// An empty list, or whatever `brackets` enclose.
    fn empty(brackets: &str, remark: String) -> Self {
        Self { is_found: false, ..Self::json(brackets.to_owned().into(), remark) }
    }

    /// Puts sentences before the remark, where they outlast it when room is short.
    fn after(self, mut sentences: Vec<String>) -> Self {
        sentences.push(self.remark);
        Self { remark: sentences.join(" "), ..self }
    }
}

/// The most bytes that an answer may have.
#[derive(Clone, Copy)]
struct AnswerLimit(usize);

impl AnswerLimit {
    fn for_result_of(bytes: usize) -> Self {
        Self(bytes * ANSWER_GROWTH + ANSWER_BYTES)
    }

    fn check(self, bytes: usize) -> Result<(), String> {
        if bytes <= self.0 { Ok(()) } else { Err(TOO_LARGE.into()) }
    }
}

impl Query {
    /// Whether the query names the values that it wants, which the concise view must then leave whole.
    pub(super) fn names_values(&self) -> bool {
        self.jq.is_some() || self.select.is_some() || self.needs_records()
    }

    fn needs_records(&self) -> bool {
        !self.fields.is_empty() || self.count_by.is_some()
    }

    fn dotted_names(&self) -> impl Iterator<Item = &str> {
        self.count_by.iter().chain(&self.fields).map(String::as_str)
    }

    /// Runs over the original parts, where each that is JSON has its document.
    pub(super) fn run(&self, parts: &[Part], budget: &TokenBudget) -> Result<Answer, String> {
        let limit = AnswerLimit::for_result_of(parts.iter().map(|part| part.text.len()).sum());
        let path = self.select.as_deref().map(str::parse::<JsonPath>).transpose().map_err(records::unusable)?;
        let needle = self.search.as_deref().map(Needle::new).transpose()?;
        let run = Compiled { query: self, path: path.as_ref(), needle: needle.as_ref(), budget };
        let Some(range) = self.lines else {
            return match &needle {
                Some(needle) if !self.names_values() => search::in_result(parts, needle, limit),
                _ => run.over_records(parts, &Sources::of(parts)),
            };
        };
        let text = range.text(parts, path.as_ref().filter(|_| !self.needs_records()))?;
        let excerpt = range.cut(&text)?;
        if self.names_values() && !text.is_selected {
            let sources = Sources { all: vec![excerpt.records()?], texts: Vec::new() };
            return Ok(run.over_records(&[], &sources)?.after(vec![excerpt.coverage()]));
        }
        needle.map_or_else(|| Ok(excerpt.verbatim()), |needle| excerpt.search(&needle, limit))
    }

    /// Whether the query has the name of a column in it.
    fn mentions(&self, header: &ColumnNames) -> bool {
        let mut texts = self.dotted_names().chain(self.select.as_deref()).chain(self.jq.as_deref());
        texts.any(|text| header.names.iter().any(|name| has_word(text, name)))
    }
}

fn has_word(text: &str, word: &str) -> bool {
    let is_letter = |character: char| character.is_alphanumeric() || character == '_';
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(is_letter) && !text[at + word.len()..].starts_with(is_letter))
}

/// A query whose arguments have been compiled.
struct Compiled<'a> {
    query: &'a Query,
    path: Option<&'a JsonPath>,
    needle: Option<&'a Needle>,
    budget: &'a TokenBudget,
}

impl Compiled<'_> {
    /// Runs over the records as the overview shows them. A query that finds nothing there may have been written for
    /// the JSON as it came, with `fromjson` or by the position of a cell, so it is tried on that too.
    fn over_records(&self, parts: &[Part], sources: &Sources) -> Result<Answer, String> {
        if sources.all.is_empty() {
            return Err(NO_RECORDS.into());
        }
        let unpacked: Vec<_> = sources.all.iter().map(|source| self.unpacked(source)).collect();
        let is_found = |answer: &Result<Answer, String>| answer.as_ref().is_ok_and(|answer| answer.is_found);
        let mut answer = self.answer(&unpacked);
        if !is_found(&answer) && unpacked.iter().zip(&sources.all).any(|(one, other)| !one.is_same(other)) {
            answer = Some(self.answer(&sources.all)).filter(is_found).unwrap_or(answer);
        }
        Ok(answer?.after(coverage::gaps(parts, sources, &unpacked)))
    }

    /// The source with its string read and its rows named. Rows of JSON stay as they came unless a column is named.
    fn unpacked(&self, source: &Source) -> Source {
        let source = source.with_string_read().unwrap_or_else(|| source.clone());
        let is_wanted = |header: &ColumnNames| {
            header.syntax != Syntax::Json || self.query.mentions(header) || self.query.needs_records()
        };
        source
            .header
            .as_ref()
            .filter(|header| is_wanted(header))
            .and_then(|_| source.with_rows_named())
            .unwrap_or(source)
    }

    fn answer(&self, sources: &[Source]) -> Result<Answer, String> {
        let limit = AnswerLimit::for_result_of(sources.iter().map(Source::bytes).sum());
        if let Some(program) = &self.query.jq {
            return program::run(sources, program, limit, self.budget.sure_bytes());
        }
        let names: Vec<_> = self.query.dotted_names().collect();
        if let Some(path) = self.path.filter(|_| names.is_empty()) {
            return match self.needle {
                Some(needle) => search::in_matches(sources, path, needle, limit),
                None => records::matches(sources, path, limit),
            };
        }
        let records = Records::new(sources, self.path, &names, self.needle, limit);
        match &self.query.count_by {
            Some(name) => count::count_by(&records, name),
            None => fields::keep(&records, &names),
        }
    }
}
