//! Writes the chosen statements about a document: a line for its top level, and one for each large collection.

use std::fmt::Write as _;

use super::{
    choice::Choice,
    field::{Field, FieldId, InArrays, InObjects, Label, spelled_key},
    worth::Content,
};
use crate::{
    json::Kind,
    view::{counted, summary::spelled},
};

/// A top-level collection gets a line of its own if it takes at least this share of the document.
const OWN_LINE_SHARE: f64 = 0.05;
/// So few names cost little more than saying how many are left out.
const NAMED_ANYWAY: usize = 3;
const MAP_KEY_CHARS: usize = 48;

pub(super) struct Writer<'w, 'a> {
    choice: &'w Choice<'a>,
    allowance: f64,
    /// The collections that have a line of their own.
    collections: Vec<FieldId>,
    /// The field whose members the current line lists.
    subject: FieldId,
    out: &'w mut String,
}

impl Choice<'_> {
    /// The field that takes most of its parent's text.
    fn largest_member(&self, id: FieldId) -> Option<FieldId> {
        let bytes = |id: &FieldId| self.chosen[*id].worth.bytes;
        self.fields[id]
            .members()
            .max_by_key(bytes)
            .filter(|member| bytes(member) * 2 >= bytes(&id) && bytes(member) > 0)
    }

    /// The collection that the document's largest members lead to.
    pub(super) fn main_collection(&self, root: FieldId) -> Option<FieldId> {
        let inward = std::iter::successors(Some(root), |id| self.largest_member(*id));
        inward.last().filter(|id| self.fields[*id].items().is_some())
    }
}

impl<'w, 'a> Writer<'w, 'a> {
    pub(super) fn document(choice: &'w Choice<'a>, root: FieldId, allowance: f64, out: &'w mut String) {
        let fields = &choice.fields;
        let mut writer = Self { choice, allowance, collections: Vec::new(), subject: root, out };
        // Objects that only wrap another object are written as a path.
        let only_member = |id: &FieldId| {
            let members = fields[*id].members();
            (members.len() == 1 && !fields[members.start].members().is_empty()).then_some(members.start)
        };
        let top = std::iter::successors(Some(root), only_member).last().unwrap_or(root);
        let least_bytes = OWN_LINE_SHARE * choice.chosen[root].worth.bytes as f64;
        let is_large =
            |id: &FieldId| fields[*id].items().is_some() && choice.chosen[*id].worth.bytes as f64 >= least_bytes;
        let mut collections: Vec<_> = fields[top].members().filter(is_large).collect();
        collections.extend(choice.main_collection(root).filter(|main| !collections.contains(main)));
        collections.retain(|id| writer.is_named(*id));
        writer.collections = collections.clone();

        if !collections.contains(&top) && !fields[top].members().all(|member| collections.contains(&member)) {
            writer.subject = top;
            let place = if top == root { "Top level".to_owned() } else { fields.path(None, top) };
            let _ = write!(writer.out, "{place}: ");
            writer.members(top);
            writer.out.push('\n');
        } else if collections.is_empty() {
            writer.out.push('.');
            writer.values(top);
            writer.out.push('\n');
        }
        collections.into_iter().for_each(|collection| writer.collection_line(collection));
    }

    fn field(&self, id: FieldId) -> &'w Field<'a> {
        &self.choice.fields[id]
    }

    fn is_named(&self, id: FieldId) -> bool {
        self.choice.chosen[id].is_named(self.allowance)
    }

    fn collection_line(&mut self, id: FieldId) {
        let Some(items) = self.field(id).items() else { return };
        let summary = self.field(items).summary();
        let are_records = summary.objects == summary.total && !self.field(items).members().is_empty();
        self.subject = items;
        if self.field(items).label == Label::MapValues {
            let _ = write!(self.out, "{} is an object with ", self.choice.fields.path(None, id));
            self.map_keys(id);
            self.out.push_str(". Its values:");
        } else {
            let _ = write!(self.out, "{} has ", self.choice.fields.path(None, items));
            self.count(items, if are_records { "record" } else { "item" });
            self.out.push(':');
        }
        if are_records {
            self.out.push(' ');
            self.members(items);
        } else {
            self.values(items);
        }
        self.out.push('\n');
    }

    fn count(&mut self, items: FieldId, noun: &str) {
        let total = self.field(items).summary().total;
        let _ = match &self.field(items).tree {
            None => write!(self.out, "{}", counted(total, noun)),
            Some(tree) => write!(
                self.out,
                "{}, which nest {} deep in {}[]. All {total} together",
                counted(tree.top_records, noun),
                tree.depth,
                spelled_key(&tree.key)
            ),
        };
    }

    /// The fields of an object, without its braces.
    fn members(&mut self, id: FieldId) {
        let like = self.choice.chosen[id].like;
        let members = self.field(id).members();
        // Of an object like another, only values are news.
        let is_shown = |writer: &Self, member| writer.is_named(member) && (like.is_none() || writer.has_values(member));
        let mut hidden: Vec<_> =
            members.clone().filter(|member| !is_shown(self, *member) && self.is_listed(id, *member)).collect();
        if like.is_none() && hidden.len() <= NAMED_ANYWAY {
            hidden.clear();
        }
        let mut shown = 0;
        for member in members {
            if hidden.binary_search(&member).is_err() && self.is_listed(id, member) {
                self.out.push_str(if shown > 0 { ", " } else { "" });
                self.member(member);
                shown += 1;
            }
        }
        if hidden.is_empty() {
            return;
        }
        self.out.push_str(if shown == 0 { "" } else { ", " });
        let _ = match like {
            Some(other) if shown == 0 => write!(self.out, "keys like {}", self.reference(other)),
            Some(other) => write!(self.out, "other keys like {}", self.reference(other)),
            None if shown == 0 => write!(self.out, "{}", counted(hidden.len(), "key")),
            None => write!(self.out, "{}", self.left_out(&hidden)),
        };
    }

    /// Whether a member of `object` is written or counted among the others.
    fn is_listed(&self, object: FieldId, member: FieldId) -> bool {
        let is_elsewhere = object == self.subject && self.collections.contains(&member);
        // GraphQL clients add this to every object.
        let is_noise = self.field(member).key() == Some("__typename") && !self.has_values(member);
        !is_elsewhere && !is_noise
    }

    fn has_values(&self, id: FieldId) -> bool {
        let field = self.field(id);
        self.choice.chosen[id].values(self.allowance).is_some()
            || field.members().chain(field.items()).any(|inner| self.is_named(inner) && self.has_values(inner))
    }

    /// The path of another field, from the current line's records if it is one of theirs.
    fn reference(&self, other: FieldId) -> String {
        let fields = &self.choice.fields;
        if fields.upward(other).skip(1).any(|ancestor| ancestor == self.subject) {
            fields.path(Some(self.subject), other)[1..].to_owned()
        } else {
            fields.path(None, other)
        }
    }

    /// Such as `+12 URLs, +3 more`.
    fn left_out(&self, hidden: &[FieldId]) -> String {
        let mut phrases = Vec::new();
        let mut others = hidden.len();
        for (content, name) in [(Content::Links, "URLs"), (Content::Empty, "empty")] {
            let count = hidden.iter().filter(|id| self.choice.chosen[**id].worth.content == content).count();
            if count > NAMED_ANYWAY {
                phrases.push(format!("+{count} {name}"));
                others -= count;
            }
        }
        phrases.extend((others > 0).then(|| format!("+{others} more")));
        phrases.join(", ")
    }

    fn member(&mut self, id: FieldId) {
        match &self.field(id).label {
            Label::Position(position) => _ = write!(self.out, "[{position}]"),
            _ => self.out.push_str(&spelled_key(self.field(id).key().unwrap_or_default())),
        }
        if self.collections.contains(&id) {
            self.out.push_str(" (below)");
        } else if self.is_named(id) {
            self.values(id);
        } else {
            self.unopened(id);
        }
    }

    /// The little that is known of a field without opening it, so that its bare name does not pass for a value.
    fn unopened(&mut self, id: FieldId) {
        let field = self.field(id);
        let is_all = |kind| field.values.iter().all(|value| value.kind() == kind || value.kind() == Kind::Null);
        let is_empty = self.choice.chosen[id].worth.content == Content::Empty;
        self.out.push_str(if !is_empty && is_all(Kind::Array) { "[]" } else { "" });
        self.out.push_str(if field.is_optional() { "?" } else { "" });
        if is_empty {
            self.out.push_str(" empty");
        } else if is_all(Kind::Object) {
            self.out.push_str(" {…}");
        }
    }

    /// All that follows a field's name: `[]` for each level of arrays, `?` if it may be absent, and then what it holds.
    fn values(&mut self, id: FieldId) {
        let fields = &self.choice.fields;
        let only_elements = |id: &FieldId| match (&fields[*id].in_arrays, fields[*id].summary()) {
            (InArrays::Elements(elements), summary) if summary.arrays + summary.nulls == summary.total => {
                Some(*elements)
            }
            _ => None,
        };
        let levels = std::iter::successors(Some(id), only_elements);
        let mut innermost = id;
        for level in levels.clone().skip(1) {
            self.out.push_str("[]");
            innermost = level;
        }
        if levels.clone().any(|level| fields[level].is_optional()) {
            self.out.push('?');
        }
        if let Some(elements) = only_elements(&id).filter(|it| fields[id].is_single || fields[*it].tree.is_some()) {
            self.out.push_str(" (");
            self.count(elements, "item");
            self.out.push(')');
        }
        self.alternatives(innermost);
    }

    /// The scalars, the objects and the arrays among a field's values, each after a space or a bar.
    fn alternatives(&mut self, id: FieldId) {
        let field = self.field(id);
        let has_containers = field.summary().objects + field.summary().arrays > 0;
        let wording = self.choice.chosen[id].values(self.allowance);
        let scalars = wording.or((has_containers && field.summary().scalars() > 0).then_some("a scalar"));
        let mut separator = " ";
        if let Some(scalars) = scalars {
            self.out.extend([std::mem::replace(&mut separator, " | "), scalars]);
        }
        if field.summary().objects > 0 {
            self.out.extend([std::mem::replace(&mut separator, " | "), "{"]);
            self.object(id);
            self.out.push('}');
        }
        match &field.in_arrays {
            InArrays::Nothing if field.summary().arrays == 0 || wording.is_some() && field.summary().scalars() == 0 => {
            }
            InArrays::Nothing => self.out.extend([separator, "[]"]),
            InArrays::Few if wording.is_some() => {}
            InArrays::Few => self.out.push_str("[]"),
            InArrays::Subtrees => self.out.extend([separator, "[more of these records]"]),
            InArrays::Elements(elements) => {
                self.out.extend([separator, "[]"]);
                self.values(*elements);
            }
            InArrays::Positions(positions) => {
                self.out.extend([separator, "{"]);
                for (index, position) in positions.clone().enumerate() {
                    let _ = write!(self.out, "{}[{index}]", if index > 0 { ", " } else { "" });
                    self.values(position);
                }
                self.out.push('}');
            }
        }
    }

    fn object(&mut self, id: FieldId) {
        let InObjects::Map { values, .. } = self.field(id).in_objects else { return self.members(id) };
        self.map_keys(id);
        let before = self.out.len();
        self.out.push_str("; each");
        let bare = self.out.len();
        self.values(values);
        if self.out.len() == bare {
            self.out.truncate(before);
        }
    }

    fn map_keys(&mut self, id: FieldId) {
        let field = self.field(id);
        let InObjects::Map { key_count, keys, .. } = &field.in_objects else { return };
        let count = self.choice.chosen[id].keys(self.allowance).min(keys.len());
        // One map is best shown by keys from all over it, and several by those that they share most.
        let spread = if field.summary().objects == 1 { keys.len() } else { count };
        let shown: Vec<_> = (0..count).map(|index| spelled(keys[index * spread / count], MAP_KEY_CHARS)).collect();
        let lead = match count {
            0 => "",
            _ if count == *key_count => ": ",
            _ => " such as ",
        };
        let noun = if field.summary().objects == 1 { "key" } else { "different key" };
        let _ = write!(self.out, "{}{lead}{}", counted(*key_count, noun), shown.join(", "));
    }
}
