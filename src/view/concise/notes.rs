//! Makes a note in the header of each long list, object or text that several records have, so that they only refer to it.

use std::collections::HashMap;

use super::{
    columns::Column,
    path_plan::{Field, Note, Notes},
    recurring::{HeaderRoom, MARKER_BYTES, field_bytes},
};

/// What a record refers to a note by, before its number.
pub(super) const SEE_NOTE: &str = "see note ";

/// A shorter value is easier to read in its place than to look up.
const SHORTEST_NOTE: usize = 60;

/// About what a reference costs.
const REFERENCE_BYTES: usize = 18;

pub(super) fn add(field: &mut Field<'_>, room: &mut HeaderRoom) {
    let column = &field.column;
    // Labels and assignees read better as their names, which a lookup leaves of them.
    let is_name = |field: &Field<'_>| field.is_in_mention && field.column.is_name();
    if field.inner().is_some_and(|inner| inner.fields.iter().any(is_name)) {
        return;
    }
    let shown = field_bytes(field);
    if shown < column.len() * SHORTEST_NOTE || !column.all_are_containers() && !is_prose(column) {
        return;
    }
    let share_shown = shown as f64 / column.values.bytes() as f64;
    let mut counts =
        HashMap::<_, usize, _>::with_capacity_and_hasher(column.len(), foldhash::fast::RandomState::default());
    column.values.iter().for_each(|value| *counts.entry(value.raw()).or_default() += 1);
    if counts.len() == column.len() {
        return;
    }
    let mut notes = Notes::default();
    for value in column.values.iter() {
        let Some(count) = counts.remove(value.raw()) else { continue };
        let bytes = match field.clip {
            Some(clip) if !value.is_container() => value.span().len().min(clip + MARKER_BYTES),
            _ => (value.span().len() as f64 * share_shown) as usize,
        };
        let pays = count * bytes > room.pages * bytes + count * REFERENCE_BYTES;
        if pays && (SHORTEST_NOTE..=room.bytes).contains(&bytes) {
            room.bytes -= bytes;
            room.notes += 1;
            notes.references += count;
            notes.saved_bytes += count * (bytes - REFERENCE_BYTES);
            notes.by_spelling.insert(value.raw(), Note { number: room.notes, value });
        }
    }
    field.notes = (notes.references > 0).then(|| notes.into());
}

/// A name or an id stays in its record, where a model copies it from. No text may read like a reference.
fn is_prose(column: &Column<'_>) -> bool {
    !column.is_name()
        && column.sample().all(|value| value.raw().contains(' '))
        && column.all_text(|text| !text.starts_with(SEE_NOTE))
}
