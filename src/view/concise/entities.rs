//! Recognises a nested object that only refers to something, such as the author of an issue, and what it is known by.

use std::collections::HashMap;

use super::{
    columns::{Column, Sorter},
    meaning::Salience,
};
use crate::{json::Nodes, view::words::Words};

/// Whether the key names a part that someone or something else plays for the record.
pub(super) fn is_role(key: &Words) -> bool {
    let word = key.last();
    matches!(
        word.strip_suffix('s').unwrap_or(word),
        "user"
            | "author"
            | "owner"
            | "assignee"
            | "creator"
            | "reporter"
            | "actor"
            | "sender"
            | "committer"
            | "reviewer"
            | "requester"
            | "by"
            | "repo"
            | "repository"
            | "organization"
            | "org"
            | "project"
            | "team"
            | "milestone"
    )
}

/// What a reader wants to know even about something that is only mentioned.
fn is_telling(column: &Column<'_>) -> bool {
    let words = column.words();
    let is_prose = matches!(words.last(), "description" | "body" | "content");
    let is_handle =
        matches!(words.as_str(), "account id" | "user id" | "kind" | "version" | "path" | "code" | "symbol");
    let is_circumstance = matches!(words.last(), "date" | "timestamp" | "city" | "country" | "role" | "vote");
    let is_fact =
        column.salience() >= Salience::Substance && !is_prose || is_handle || is_circumstance || words.has(&["email"]);
    column.is_scalar() && is_fact || words.last() == "approved"
}

/// If the `objects` under `key` are references, says for each of their columns whether it is hidden.
///
/// They are if the key names a role, or if the same ids come up again and again. A field that differs between two
/// objects with the same id is about the record and not about the entity, so it stays.
pub(super) fn reduce(
    key: &Words,
    objects: &Nodes<'_>,
    columns: &[Column<'_>],
    sorter: &Sorter<'_>,
) -> Option<Vec<bool>> {
    const FEW_FIELDS: usize = 3;
    if columns.len() <= FEW_FIELDS
        || !columns.iter().any(|column| column.is_name() || column.words().as_str() == "text")
    {
        return None;
    }
    let id = columns.iter().find(|column| column.is_own_id() && column.values.len() == objects.len());
    let twins = id.filter(|_| objects.len() > 1).map(|id| twins(&id.values)).unwrap_or_default();
    let do_repeat = twins.len() >= 2 && twins.len() * 4 >= objects.len().min(SAMPLE);
    if !do_repeat && !is_role(key) {
        return None;
    }
    let mut stays: Vec<_> = columns.iter().map(is_telling).collect();
    for (first, again) in twins.into_iter().filter_map(|(first, again)| objects.get(first).zip(objects.get(again))) {
        if first.raw() != again.raw() {
            let mut values = vec![""; columns.len()];
            first.members().for_each(|(key, value)| values[sorter.position(key)] = value.raw());
            again
                .members()
                .for_each(|(key, value)| stays[sorter.position(key)] |= values[sorter.position(key)] != value.raw());
        }
    }
    Some(stays.into_iter().map(|stays| !stays).collect())
}

const SAMPLE: usize = 64;

/// Among the first values, each repeat with the position where it first stood.
pub(super) fn twins(values: &Nodes<'_>) -> Vec<(usize, usize)> {
    let mut first = HashMap::with_capacity_and_hasher(values.len().min(SAMPLE), foldhash::fast::RandomState::default());
    let pairs = values.iter().take(SAMPLE).enumerate().map(|(at, value)| (*first.entry(value.raw()).or_insert(at), at));
    pairs.filter(|(first, at)| first != at).collect()
}
