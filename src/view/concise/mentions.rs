//! Recognises a nested object that only refers to something else, such as the author of an issue.

use std::collections::HashMap;

use super::{columns::Column, sorter::Sorter};
use crate::{
    json::{Node, Nodes},
    view::words::Words,
};

/// Ids that repeat in one of this many objects show that the objects are not parts of their records.
const REPEATS_ONE_IN: usize = 4;

/// Objects that refer to other things.
pub(super) struct Mentions {
    /// For each column, whether it differs between two objects with the same id. Then it is about the record.
    pub(super) varies: Vec<bool>,
}

impl Mentions {
    /// The `objects` are mentions if they have a name, and `key` names a role or the same ids come up again and again.
    pub(super) fn of(key: &Words, objects: &Nodes<'_>, columns: &[Column<'_>], sorter: &Sorter<'_>) -> Option<Self> {
        let name = columns.iter().find(|column| column.is_name())?;
        let is_in_all = |column: &&Column<'_>| column.len() == objects.len();
        let id = columns.iter().filter(is_in_all).find(|column| column.is_own_id());
        let has_role = is_role(key);
        if id.is_none() && !has_role {
            return None;
        }
        let mut mentions = Self { varies: vec![false; columns.len()] };
        let mut firsts = HashMap::<_, _, foldhash::fast::RandomState>::default();
        let ids = id.or(Some(name).filter(is_in_all)).into_iter().flat_map(|id| id.values.iter());
        let mut repeats = 0;
        for (id, object) in ids.zip(objects.iter()) {
            let first = *firsts.entry(id.spelling()).or_insert(object);
            if first.start() != object.start() {
                repeats += 1;
                mentions.compare(first, object, sorter);
            }
        }
        (has_role || repeats >= 2 && repeats * REPEATS_ONE_IN >= objects.len()).then_some(mentions)
    }

    fn compare(&mut self, first: Node<'_>, again: Node<'_>, sorter: &Sorter<'_>) {
        if first.spelling() == again.spelling() {
            return;
        }
        let mut values = vec![None; self.varies.len()];
        for (key, value) in first.members() {
            values[sorter.position(key)] = Some(value.spelling());
        }
        for (key, value) in again.members() {
            let position = sorter.position(key);
            self.varies[position] |= values[position] != Some(value.spelling());
        }
    }
}

/// Whether the key names a part that someone or something else plays for the record.
fn is_role(key: &Words) -> bool {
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
