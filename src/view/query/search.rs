//! `search` without `fields` or `count_by`. It looks everywhere, and gives what it finds in up to three parts:
//!
//! 1. the records of the main list, as an array;
//! 2. other JSON, as an object from each place's path to its value;
//! 3. the lines of text and of long strings, with their numbers.

use super::{
    Answer, AnswerLimit,
    grep::Grep,
    needle::{Attempt, Needle},
    records::select_records,
    remark,
};
use crate::{
    JsonPath,
    json::{Child, Kind, Node, quoted},
    view::{
        Draft, Outline, Part, Slot, counted,
        outline::WRAPPER_MEMBERS,
        source::{Source, Sources},
    },
};

/// A value up to this size is shown whole. A larger one is looked into, unless it is one of many records.
const SMALL: usize = 8 << 10;
/// A record that is large, and more than one part in this many of its list, is looked into as well.
const LARGE_RECORD_PART: usize = 4;
/// A longer string is searched by its lines.
const LONG_STRING: usize = 2_000;

pub(super) fn in_result(parts: &[Part], needle: &Needle, limit: AnswerLimit) -> Result<Answer, String> {
    // A model edits a file by its lines, whatever its syntax.
    let Sources { all, texts } = Sources::by(parts, |part| (!part.is_file).then(|| Source::strictly(part))?);
    let unpacked = |source: Source| {
        let source = source.with_string_read().unwrap_or(source);
        source.with_rows_named().unwrap_or(source)
    };
    let sources: Vec<_> = all.into_iter().map(unpacked).collect();
    let mut found = Found::new(needle, limit);
    found.search(|found, attempt| {
        sources.iter().try_for_each(|source| {
            let root = source.root();
            let list = Outline::of(root).main_collection().filter(|list| list.kind() == Kind::Array).map(Node::start);
            Search { found, source, attempt, list }.look(Child { key: None, value: root }, false)
        })
    })?;
    for position in texts {
        let heading = (parts.len() > 1).then(|| format!("part {}", position + 1));
        found.grep.search(&parts[position].text, 1, heading.as_deref(), parts[position].is_file)?;
    }
    Ok(found.answer(&sources))
}

pub(super) fn in_matches(
    sources: &[Source],
    path: &JsonPath,
    needle: &Needle,
    limit: AnswerLimit,
) -> Result<Answer, String> {
    let mut found = Found::new(needle, limit);
    let mut has_match = false;
    found.search(|found, attempt| {
        select_records(sources, path, limit, |source, value, is_list| {
            has_match = true;
            let mut search = Search { found, source, attempt, list: is_list.then(|| value.start()) };
            if is_list || path.is_singular() || is_long_string(value) {
                search.look(Child { key: None, value }, false)
            } else {
                search.record(value)
            }
        })
    })?;
    Ok(if has_match { found.answer(sources) } else { Answer::empty("[]", remark::no_match(sources, path)) })
}

fn is_long_string(node: Node<'_>) -> bool {
    node.kind() == Kind::String && node.span().len() > LONG_STRING
}

struct Found<'n> {
    needle: &'n Needle,
    limit: AnswerLimit,
    records: Draft,
    record_count: usize,
    /// How many records there are, and the path of the first that matched.
    searched: usize,
    first: Option<String>,
    places: Draft,
    place_count: usize,
    grep: Grep<'n>,
}

impl<'n> Found<'n> {
    fn new(needle: &'n Needle, limit: AnswerLimit) -> Self {
        let records = Draft::from("[".to_owned());
        let places = Draft::from("{".to_owned());
        let grep = Grep::new(needle, limit);
        Self { needle, limit, records, record_count: 0, searched: 0, first: None, places, place_count: 0, grep }
    }

    /// Makes attempts until one finds something.
    fn search(&mut self, mut run: impl FnMut(&mut Self, Attempt<'n>) -> Result<(), String>) -> Result<(), String> {
        for attempt in self.needle.attempts() {
            if self.record_count + self.place_count == 0 && self.grep.is_empty() {
                self.searched = 0;
                run(self, attempt)?;
            }
        }
        Ok(())
    }

    fn answer(mut self, sources: &[Source]) -> Answer {
        let mut parts = Vec::new();
        let mut remarks = Vec::new();
        let is_found = self.record_count + self.place_count > 0 || !self.grep.is_empty();
        if let Some(first) = self.first {
            self.records.text.push(']');
            parts.push(Part::json(self.records, Slot::PLAIN));
            let which = if self.record_count == 1 { "" } else { "first " };
            remarks.push(format!(
                "Found in {} of {}, {which}at {first}.",
                self.record_count,
                counted(self.searched, "record")
            ));
        }
        if self.place_count > 0 {
            self.places.text.push('}');
            parts.push(Part::json(self.places, Slot::PLAIN));
            remarks.push(format!("Found in {}, shown by path.", counted(self.place_count, "place")));
        }
        if parts.is_empty() && self.grep.is_empty() && !sources.is_empty() {
            return Answer::empty("[]", format!("No match for this literal text.{}", remark::outline(sources)));
        }
        if parts.is_empty() || !self.grep.is_empty() {
            let lines = self.grep.answer();
            parts.extend(lines.parts);
            remarks.push(lines.remark);
        }
        Answer { parts, remark: remarks.join(" "), is_found }
    }
}

/// One attempt on one source.
struct Search<'s, 'n> {
    found: &'s mut Found<'n>,
    source: &'s Source,
    attempt: Attempt<'n>,
    /// Where the main list starts.
    list: Option<usize>,
}

impl Search<'_, '_> {
    /// An entry that `is_item` belongs to a collection, and makes sense only as a whole.
    fn look(&mut self, entry: Child<'_>, is_item: bool) -> Result<(), String> {
        let node = entry.value;
        let attempt = self.attempt;
        let bytes = node.span().len();
        if self.list == Some(node.start()) {
            return self.records(node);
        }
        let holds_list = self.list.is_some_and(|list| node.span().contains(&list));
        if !holds_list && entry.key.is_some_and(|key| attempt.is_in(key)) {
            return self.place(node);
        }
        if is_long_string(node) {
            let text = attempt.may_be_in(node).then(|| node.as_str()).flatten().unwrap_or_default();
            return self.found.grep.search(&text, 1, Some(&self.source.path(node)), false);
        }
        if !node.is_container() || bytes <= SMALL && !holds_list && (is_item || attempt.reads_syntax()) {
            return if attempt.is_in(node) { self.place(node) } else { Ok(()) };
        }
        if bytes <= SMALL && !holds_list && !attempt.may_be_in(node) {
            return Ok(());
        }
        let is_collection = node.kind() == Kind::Array || node.len() > WRAPPER_MEMBERS;
        node.entries().try_for_each(|entry| self.look(entry, is_collection))
    }

    fn records(&mut self, list: Node<'_>) -> Result<(), String> {
        let largest = SMALL.max(list.span().len() / LARGE_RECORD_PART);
        list.entries().try_for_each(|entry| {
            if entry.value.span().len() <= largest {
                return self.record(entry.value);
            }
            self.found.searched += 1;
            self.look(entry, true)
        })
    }

    fn record(&mut self, record: Node<'_>) -> Result<(), String> {
        self.found.searched += 1;
        if self.attempt.is_in(record) {
            self.found.first.get_or_insert_with(|| self.source.place(record));
            self.found.record_count += 1;
            self.found.records.separate();
            self.found.records.copy(record, &self.source.marks);
        }
        self.found.limit.check(self.found.records.text.len())
    }

    fn place(&mut self, node: Node<'_>) -> Result<(), String> {
        let places = &mut self.found.places;
        places.separate();
        places.text.extend([&quoted(&self.source.path(node)), ":"]);
        places.copy(node, &self.source.marks);
        self.found.place_count += 1;
        self.found.limit.check(places.text.len())
    }
}
