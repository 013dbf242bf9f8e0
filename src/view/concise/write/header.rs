//! Writes what a listing states once for all its records.

use std::fmt::Write as _;

use super::Writer;
use crate::{
    json::Node,
    view::concise::path_plan::{Cell, Fate, Field, Header, Nesting, ObjectForm, PathPlan},
};

/// Picks the value that a part of the header states for a field.
type Stated = for<'a> fn(Fate<'a>) -> Option<Node<'a>>;

impl Writer<'_> {
    /// Writes the members that come before the columns. There may be none.
    pub(super) fn header(&mut self, records: &PathPlan<'_>, header: &Header) {
        let common: Stated = |fate| if let Fate::Common(value) = fate { Some(value) } else { None };
        let usual: Stated = |fate| if let Fate::Usual(value) = fate { Some(value) } else { None };
        self.omitted.common |= self.section("common", |writer| writer.shared(records, common));
        self.section("unless a record says otherwise", |writer| writer.shared(records, usual));
        self.section("derived", |writer| writer.out.text.push_str(&header.derived));
        self.lookups(records, "");
        self.section("notes", |writer| writer.notes(records));
        if let ObjectForm::Bare(name) = records.form {
            self.out.separate();
            let _ = write!(
                self.out.text,
                r#""an entry that is a string is its":{}"#,
                records.fields[name].column.key.raw()
            );
        }
    }

    /// Writes a member that is an object, unless it would be empty. Returns whether it did.
    fn section(&mut self, key: &str, members: impl FnOnce(&mut Self)) -> bool {
        let before = self.out.text.len();
        self.out.separate();
        self.out.text.extend(["\"", key, "\":{"]);
        let start = self.out.text.len();
        members(self);
        let is_filled = self.out.text.len() > start;
        if is_filled {
            self.out.text.push('}')
        } else {
            self.out.rewind(before)
        }
        is_filled
    }

    fn shared(&mut self, objects: &PathPlan<'_>, stated: Stated) {
        for field in &objects.fields {
            if let Some(value) = stated(field.fate) {
                self.key(field, "");
                self.field_value(value, field);
            } else if let Some(inner) = field.inner().filter(|inner| states_any(inner, stated)) {
                let key = [field.column.key.unquoted(), scope_of(field)].concat();
                self.section(&key, |writer| writer.shared(inner, stated));
            }
        }
    }

    /// Writes a table such as `"by author.login"` for each kind of entity that recurs.
    fn lookups(&mut self, objects: &PathPlan<'_>, prefix: &str) {
        for (number, lookup) in objects.lookups.iter().enumerate() {
            let mut fields = Vec::new();
            find_cells(objects, Cell::Lookup(number), "", &mut fields);
            self.section(&format!("by {prefix}{}", lookup.key_name), |writer| {
                writer.columns([&*lookup.key_name].into_iter().chain(fields.iter().map(|(name, _)| &**name)));
                writer.out.text.push_str(r#","rows":["#);
                for (key, record) in lookup.keys.iter().zip(lookup.records.iter()) {
                    writer.out.separate();
                    writer.out.text.push('[');
                    writer.scalar(key, None);
                    for (_, field) in &fields {
                        writer.out.separate();
                        writer.cell(field.column.value_in(record).map(|value| (value, *field)));
                    }
                    writer.out.text.push(']');
                }
                writer.out.text.push(']');
            });
        }
        for field in &objects.fields {
            let Some(inner) = field.inner().filter(|inner| has_lookups(inner)) else { continue };
            self.lookups(inner, &[prefix, field.column.key.unquoted(), field.step_inside()].concat());
        }
    }

    /// A note repeats the key of its field, which names the cells of any rows in it.
    fn notes(&mut self, objects: &PathPlan<'_>) {
        for field in &objects.fields {
            let mut notes: Vec<_> = field.notes.iter().flat_map(|notes| notes.by_spelling.values()).collect();
            notes.sort_by_key(|note| note.number);
            for note in notes {
                self.out.separate();
                let _ = write!(self.out.text, "\"{}\":{{", note.number);
                self.key(field, &field.suffix);
                self.spelled_out(note.value, field);
                self.out.text.push('}');
            }
            field.inner().into_iter().for_each(|inner| self.notes(inner));
        }
    }
}

fn states_any(objects: &PathPlan<'_>, stated: Stated) -> bool {
    let is_stated = |field: &Field<'_>| {
        stated(field.fate).is_some() || field.inner().is_some_and(|inner| states_any(inner, stated))
    };
    objects.fields.iter().any(is_stated)
}

fn has_lookups(objects: &PathPlan<'_>) -> bool {
    !objects.lookups.is_empty() || objects.fields.iter().filter_map(Field::inner).any(has_lookups)
}

/// Adds the leaves of the `objects` that have this `cell`, each with its dotted name.
fn find_cells<'p, 'a>(objects: &'p PathPlan<'a>, cell: Cell, prefix: &str, found: &mut Vec<(String, &'p Field<'a>)>) {
    for field in &objects.fields {
        let key = field.column.key.unquoted();
        if field.cell == cell {
            found.push(([prefix, key, &field.suffix].concat(), field));
        } else if let Some(inner) = field.flattened() {
            find_cells(inner, cell, &[prefix, key, field.step_inside()].concat(), found);
        }
    }
}

/// What follows a key in the header to say which objects its members speak for.
fn scope_of(field: &Field<'_>) -> &'static str {
    match field.nesting {
        Nesting::FlattenedItem if field.is_in_all => "[0]",
        Nesting::Items | Nesting::FlattenedItem => "[*]",
        _ if field.is_in_all => "",
        _ => " (if present)",
    }
}
