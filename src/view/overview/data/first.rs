//! The first records of the main collection, by their id, name and state.

use super::{
    choice::Choice,
    field::{FieldId, Label},
    worth::{Content, FieldUse},
};
use crate::{
    json::{Kind, Node},
    view::summary::spelled,
};

const RECORDS: usize = 3;
const FIELDS: usize = 3;
/// Of several ids or names, these are the ones that people use.
const PREFERRED: [&str; 7] = ["number", "key", "id", "title", "subject", "summary", "name"];
/// The fields are at most this many objects deep in a record.
const DEPTH: usize = 2;
const NAME_CHARS: usize = 44;
/// A longer id, such as a hash, costs more than it tells.
const ID_BYTES: usize = 24;

impl<'a> Choice<'a> {
    /// Such as `First (number, title): 640 "Crash when cold"; 639 "Add a valve"`.
    pub(super) fn first_records(&self, collection: FieldId) -> Option<String> {
        let records = self.fields[collection].items().filter(|id| self.fields[*id].label == Label::Elements)?;
        let first: Vec<_> = self.fields[records].values.iter().take(RECORDS).collect();
        let candidates = self.varied_fields(records);
        // This is the dearest test, so it comes last.
        let is_filled = |id: &FieldId| self.is_filled(records, *id, &first);
        let longest = |id: FieldId| {
            first.iter().map(|record| self.value(records, id, *record).map_or(usize::MAX, |it| it.span().len())).max()
        };
        let is_short = |id: &FieldId| longest(*id) <= Some(ID_BYTES);
        let with = |purpose| {
            candidates.iter().copied().filter(move |id| self.chosen[*id].worth.purpose == purpose).filter(is_filled)
        };
        let preference = |id: &FieldId| {
            let key = self.fields[*id].key().unwrap_or_default();
            let rank = PREFERRED.iter().position(|preferred| preferred.eq_ignore_ascii_case(key));
            (self.fields.upward(*id).count(), rank.unwrap_or(PREFERRED.len()))
        };
        // An id deeper down is that of something else.
        let own_ids = with(FieldUse::Id).filter(|id| self.fields[*id].parent == Some(records));
        let id = own_ids.filter(is_short).min_by_key(preference);
        let mut shown: Vec<_> = [id, with(FieldUse::Name).min_by_key(preference), with(FieldUse::State).next()]
            .into_iter()
            .flatten()
            .collect();
        if !shown.iter().any(|id| self.chosen[*id].worth.purpose == FieldUse::Name) {
            let others = candidates.iter().copied().filter(|id| !shown.contains(id)).filter(is_filled).filter(is_short);
            let others: Vec<_> = others.take(FIELDS - shown.len()).collect();
            shown.extend(others);
            shown.sort_unstable();
        }
        let names: Vec<_> = shown.iter().map(|id| self.fields.path(Some(records), *id)[1..].to_owned()).collect();
        let row = |record: &Node<'a>| {
            let cell =
                |id: &FieldId| self.value(records, *id, *record).map_or("null".into(), |it| spelled(it, NAME_CHARS));
            shown.iter().map(cell).collect::<Vec<_>>().join(" ")
        };
        let rows: Vec<_> = first.iter().map(row).collect();
        (!shown.is_empty()).then(|| format!("First ({}): {}\n", names.join(", "), rows.join("; ")))
    }

    /// The fields of the records whose values vary, the outer ones first.
    fn varied_fields(&self, records: FieldId) -> Vec<FieldId> {
        let inward = |level: &Vec<FieldId>| Some(level.iter().flat_map(|id| self.fields[*id].members()).collect());
        let levels = std::iter::successors(Some(vec![records]), inward).skip(1).take(DEPTH);
        levels.flatten().filter(|id| self.chosen[*id].worth.content == Content::Varied).collect()
    }

    /// Whether most of the `first` records have a string or a number in the field.
    fn is_filled(&self, records: FieldId, id: FieldId, first: &[Node<'a>]) -> bool {
        let is_scalar = |value: Node| matches!(value.kind(), Kind::String | Kind::Number) && !value.is_blank();
        first.iter().filter(|record| self.value(records, id, **record).is_some_and(is_scalar)).count() * 2 > first.len()
    }

    /// The value that `record`, one of the first, has in a field.
    fn value(&self, records: FieldId, id: FieldId, record: Node<'a>) -> Option<Node<'a>> {
        let value = self.fields[id].values.iter().take(RECORDS).find(|value| record.span().contains(&value.start()))?;
        // In a tree, a value inside the record may belong to one of its descendants.
        let depth = || self.fields.upward(id).take_while(|ancestor| *ancestor != records).count();
        (self.fields[records].tree.is_none() || record.steps_to(value.start()).count() == depth()).then_some(value)
    }
}
