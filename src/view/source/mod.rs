//! Finds the records in a result, in whatever syntax they came. The overview and every query read them from here, so
//! what the overview shows is what a query finds.

mod delimited;
mod json_lines;
mod packed;

use std::sync::Arc;

pub(super) use self::packed::{ColumnNames, is_base64, main_string};
use super::{Draft, Mark, Part, Slot, notice::printable};
use crate::json::{Document, Kind, Node};

/// This many objects are a list of records, even if they start with different keys.
const SURELY_A_LIST: usize = 4;
/// A heading before JSON may have this many brackets of its own, as in `[info] Found 3: [...]`.
const BRACKETS_IN_A_HEADING: usize = 3;
const PATH_CHARS: usize = 60;

/// How the records were spelled in the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Syntax {
    Json,
    /// It holds the number of lines that are not JSON.
    JsonLines(usize),
    /// One JSON object in each block.
    Blocks,
    /// It holds the name of the format, such as `CSV`.
    Delimited(&'static str),
}

/// One JSON document: what `.` in jq and `$` in JSONPath stand for.
#[derive(Clone)]
pub(super) struct Source {
    document: Arc<Document>,
    pub(super) marks: Arc<[Mark]>,
    pub(super) syntax: Syntax,
    /// Its number, from 1, if the result has several parts and it is one of them.
    pub(super) part: Option<usize>,
    /// The text that stood before and after the JSON in its part.
    pub(super) other_text: String,
    /// The names of the columns, if the records are rows.
    pub(super) header: Option<ColumnNames>,
}

impl Source {
    fn of_json(part: &Part, syntax: Syntax) -> Option<Self> {
        let document = part.document.clone()?;
        let header = ColumnNames::beside_rows(document.root());
        Some(Self { document, marks: part.marks.clone(), syntax, part: None, other_text: String::new(), header })
    }

    fn of_draft(json: Draft, syntax: Syntax) -> Option<Self> {
        Self::of_json(&Part::json(json, Slot::PLAIN), syntax)
    }

    /// The part, if all of it is JSON or JSON Lines.
    pub(super) fn strictly(part: &Part) -> Option<Self> {
        Self::of_json(part, Syntax::Json).or_else(|| Self::json_lines(&part.text))
    }

    /// The records of a part, in any syntax.
    pub(super) fn of(part: &Part) -> Option<Self> {
        Self::strictly(&part.clone().parsed()).or_else(|| Self::delimited(&part.text)).or_else(|| Self::in_text(part))
    }

    /// One document that is most of a text, as in `Found 3 issues: [...]` or in a fenced block.
    fn in_text(part: &Part) -> Option<Self> {
        let text = &part.text;
        let half = text.len().saturating_sub(1) / 2;
        let end = half + memchr::memrchr2(b'}', b']', &text.as_bytes()[half..])? + 1;
        let opener = if text[..end].ends_with('}') { b'{' } else { b'[' };
        let before = &text.as_bytes()[..end / 2];
        let starts = memchr::memchr_iter(opener, before);
        let is_most = |start: &usize| (end - start) * 2 >= text.len();
        let on_its_own_line = memchr::memmem::find(before, &[b'\n', opener]).map(|line_end| line_end + 1);
        starts.take(BRACKETS_IN_A_HEADING + 1).chain(on_its_own_line).filter(is_most).find_map(|start| {
            let source = Self::of_json(&Part::detect(text.share(&text[start..end]), Slot::PLAIN), Syntax::Json)?;
            let around = [&text[..start], &text[end..]].map(|words| words.replace("```json", "").replace("```", ""));
            Some(Self { other_text: around.map(|words| words.trim().to_owned()).join(" "), ..source })
        })
    }

    pub(super) fn root(&self) -> Node<'_> {
        self.document.root()
    }

    pub(super) fn document(&self) -> &Arc<Document> {
        &self.document
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.document, &other.document)
    }

    pub(super) fn bytes(&self) -> usize {
        self.document.text().len()
    }

    /// The path that `select` takes to `node`.
    pub(super) fn path(&self, node: Node<'_>) -> String {
        self.root().path_to(node.start())
    }

    /// Where `node` is, for a remark.
    pub(super) fn place(&self, node: Node<'_>) -> String {
        let part = self.part.map(|number| format!(" of part {number}"));
        printable(&self.path(node), PATH_CHARS) + part.as_deref().unwrap_or_default()
    }
}

/// The parts of a result, divided into records and text.
#[derive(Clone)]
pub(super) struct Sources {
    pub(super) all: Vec<Source>,
    /// The positions of the parts that hold no records.
    pub(super) texts: Vec<usize>,
}

impl Sources {
    pub(super) fn of(parts: &[Part]) -> Self {
        Self::by(parts, Source::of)
    }

    /// Takes those parts for records that `read` makes a source of.
    pub(super) fn by(parts: &[Part], read: impl Fn(&Part) -> Option<Source>) -> Self {
        let mut all = Vec::new();
        let mut texts = Vec::new();
        for (position, part) in parts.iter().enumerate() {
            match read(part) {
                Some(source) => all.push(Source { part: (parts.len() > 1).then_some(position + 1), ..source }),
                None => texts.push(position),
            }
        }
        Self { all: one_for_each_record(&all).map_or(all, |list| vec![list]), texts }
    }
}

/// Python servers send a list as one block for each item.
fn one_for_each_record(sources: &[Source]) -> Option<Source> {
    let first_key = |source: &Source| source.root().members().next().map(|(key, _)| key.raw().to_owned());
    let [first, _, ..] = sources else { return None };
    let is_list = sources.iter().all(|source| source.root().kind() == Kind::Object)
        && (sources.len() >= SURELY_A_LIST || sources.iter().all(|source| first_key(source) == first_key(first)));
    if !is_list {
        return None;
    }
    let mut list = Draft::from("[".to_owned());
    for source in sources {
        list.separate();
        list.copy(source.root(), &source.marks);
    }
    list.text.push(']');
    let other_text = sources.iter().map(|source| &*source.other_text).collect();
    Some(Source { other_text, ..Source::of_draft(list, Syntax::Blocks)? })
}
