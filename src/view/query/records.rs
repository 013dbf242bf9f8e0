//! `select`, and the records that `fields` and `count_by` work on.

use std::{cmp::Reverse, ops::ControlFlow};

use super::{Answer, AnswerLimit, OVERLAP, dotted, needle::Needle, remark};
use crate::{
    JsonPath, PathError,
    json::{Child, Kind, Node},
    view::{Draft, Outline, counted, source::Source},
};

/// This many records tell which keys a list has.
pub(super) const SAMPLE: usize = 200;

pub(super) fn unusable(error: PathError) -> String {
    format!("`select` cannot be used: {error}.")
}

/// Visits the matches in each source in turn.
pub(super) fn select<'a>(
    sources: &'a [Source],
    path: &JsonPath,
    mut visit: impl FnMut(&'a Source, Node<'a>) -> Result<(), String>,
) -> Result<(), String> {
    sources.iter().try_for_each(|source| {
        let mut outcome = Ok(());
        let bounded = path.visit_bounded(source.root(), |node| {
            outcome = visit(source, node);
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        bounded.map_err(unusable).and(outcome)
    })
}

/// Visits matches that will be read through, and says of each whether it is a list of records.
pub(super) fn select_records<'a>(
    sources: &'a [Source],
    path: &JsonPath,
    limit: AnswerLimit,
    mut visit: impl FnMut(&'a Source, Node<'a>, bool) -> Result<(), String>,
) -> Result<(), String> {
    let mut bytes = 0;
    select(sources, path, |source, node| {
        bytes += node.span().len();
        limit.check(bytes / OVERLAP)?;
        // Among several matches, an array of anything but objects is one record: a row.
        let has_records =
            || path.is_singular() || node.values().next().is_none_or(|first| first.kind() == Kind::Object);
        visit(source, node, node.kind() == Kind::Array && has_records())
    })
}

/// The answer to `select` alone.
pub(super) fn matches(sources: &[Source], path: &JsonPath, limit: AnswerLimit) -> Result<Answer, String> {
    let mut list = Draft::from("[".to_owned());
    let mut count = 0;
    select(sources, path, |source, node| {
        count += 1;
        list.separate();
        list.copy(node, &source.marks);
        limit.check(list.text.len())
    })?;
    list.text.push(']');
    Ok(match count {
        0 => Answer::empty("[]", remark::no_match(sources, path)),
        _ => Answer::json(list, format!("`select` matched {}.", counted(count, "value"))),
    })
}

/// A collection of records, or one record.
#[derive(Clone, Copy)]
struct Holder<'a> {
    source: &'a Source,
    node: Node<'a>,
    is_collection: bool,
}

impl<'a> Holder<'a> {
    fn records(self) -> impl Iterator<Item = Child<'a>> {
        let itself = (!self.is_collection).then_some(Child { key: None, value: self.node });
        itself.into_iter().chain(self.node.entries().take_while(move |_| self.is_collection))
    }

    /// How many of `names` its records have.
    fn score(self, names: &[&str]) -> usize {
        let has = |name| self.records().take(SAMPLE).any(|record| dotted::starts_in(record.value, name));
        names.iter().filter(|name| has(name)).count()
    }

    /// What `names` most likely refer to in `node`: its main collection, itself, or an object that it wraps.
    fn within(source: &'a Source, node: Node<'a>, names: &[&str], is_selected: bool) -> Self {
        let holder = |node, is_collection| Self { source, node, is_collection };
        if node.kind() == Kind::Array {
            return holder(node, true);
        }
        let outline = Outline::of(node);
        let main = outline.main_collection().filter(|_| !is_selected);
        let is_map = |node: &Node| node.values().all(|value| value.kind() == Kind::Object);
        let wrappers = outline.wrappers.iter().copied();
        let candidates = (main.map(|list| holder(list, true)).into_iter())
            .chain([holder(node, false)])
            .chain(outline.collection.map(|list| holder(list, true)))
            .chain(wrappers.clone().filter(|map| map.len() > 1).filter(is_map).map(|map| holder(map, true)))
            .chain(wrappers.map(|wrapper| holder(wrapper, false)));
        candidates.min_by_key(|holder| Reverse(holder.score(names))).unwrap_or(holder(node, false))
    }
}

/// The matches of `select`, or else the main collection, less the records that `search` rules out.
pub(super) struct Records<'a> {
    sources: &'a [Source],
    path: Option<&'a JsonPath>,
    /// Empty if the path has to be walked.
    holders: Vec<Holder<'a>>,
    needle: Option<&'a Needle>,
    pub(super) limit: AnswerLimit,
}

/// What a pass over the records saw.
pub(super) struct Pass<'a> {
    pub(super) visited: usize,
    /// Such as `12 of 400 records at $.items`.
    pub(super) extent: String,
    /// The first records, whether or not `search` ruled them out.
    pub(super) sample: Vec<Node<'a>>,
}

impl<'a> Records<'a> {
    /// `names` help to tell which collection is meant.
    pub(super) fn new(
        sources: &'a [Source],
        path: Option<&'a JsonPath>,
        names: &[&str],
        needle: Option<&'a Needle>,
        limit: AnswerLimit,
    ) -> Self {
        let mut holders = Vec::new();
        for source in sources {
            match path {
                None => holders.push(Holder::within(source, source.root(), names, false)),
                Some(path) if path.is_singular() => {
                    holders.extend(
                        path.find(source.root()).iter().last().map(|node| Holder::within(source, node, names, true)),
                    );
                }
                Some(_) => {}
            }
        }
        // Among several parts, a summary's keys do not make it a record.
        let rank = |holder: &Holder| (holder.score(names) > 0, holder.is_collection);
        if let Some(best) = holders.iter().map(rank).max() {
            holders.retain(|holder| rank(holder) == best);
        }
        Self { sources, path, holders, needle, limit }
    }

    /// Whether the records are the members of one object, whose keys belong in an answer.
    pub(super) fn are_keyed(&self) -> bool {
        matches!(self.holders[..], [only] if only.is_collection && only.node.kind() == Kind::Object)
    }

    pub(super) fn visit(
        &self,
        mut visit: impl FnMut(&'a Source, Child<'a>) -> Result<(), String>,
    ) -> Result<Pass<'a>, String> {
        let mut all = 0;
        let mut visited = 0;
        let mut sample = Vec::new();
        for needle in self.needle.map_or(vec![None], |needle| needle.attempts().map(Some).to_vec()) {
            all = 0;
            self.visit_all(|source, record| {
                all += 1;
                sample.extend((sample.len() < SAMPLE).then_some(record.value));
                if needle.is_some_and(|needle| !needle.is_in_entry(record)) {
                    return Ok(());
                }
                visited += 1;
                visit(source, record)
            })?;
            if visited > 0 {
                break;
            }
        }
        let share = if self.needle.is_some() { format!("{visited} of ") } else { String::new() };
        let place = match self.holders[..] {
            [] => " that `select` matched".to_owned(),
            [only] if only.node.start() != only.source.root().start() || self.sources.len() > 1 => {
                format!(" at {}", only.source.place(only.node))
            }
            [_] => String::new(),
            _ => format!(" in {} of {} documents", self.holders.len(), self.sources.len()),
        };
        Ok(Pass { visited, extent: format!("{share}{}{place}", counted(all, "record")), sample })
    }

    fn visit_all(&self, mut visit: impl FnMut(&'a Source, Child<'a>) -> Result<(), String>) -> Result<(), String> {
        let mut visit_holder =
            |holder: Holder<'a>| holder.records().try_for_each(|record| visit(holder.source, record));
        let Some(path) = self.path.filter(|_| self.holders.is_empty()) else {
            return self.holders.iter().copied().try_for_each(visit_holder);
        };
        select_records(self.sources, path, self.limit, |source, node, is_collection| {
            visit_holder(Holder { source, node, is_collection })
        })
    }

    /// The remark for a pass that visited nothing.
    pub(super) fn why_none(&self, pass: &Pass<'_>) -> String {
        match self.path {
            Some(path) if pass.sample.is_empty() && self.holders.is_empty() => remark::no_match(self.sources, path),
            _ if pass.sample.is_empty() => format!("There are {}.", pass.extent),
            _ => format!("The text is in {}.{}", pass.extent, remark::record_keys(&pass.sample)),
        }
    }
}
