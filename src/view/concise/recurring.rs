//! Moves what comes up again and again into the header, where it stands once: [`lookups`] and [`notes`].
//!
//! Every page repeats the header, so an entry must save more than it costs on all pages together.

use super::{
    lookups, notes,
    path_plan::{Cell, Fate, Field, PathPlan},
};
use crate::view::Size;

/// JSON of names, ids and numbers takes about this many bytes for a token.
const BYTES_A_TOKEN: usize = 3;

/// The entries may take one part in this many of a page.
const PAGE_PARTS: usize = 5;

/// About what a clip marker adds to a string.
pub(super) const MARKER_BYTES: usize = 32;

/// What a listing's header can still take.
pub(super) struct HeaderRoom {
    /// About how many pages repeat it.
    pub(super) pages: usize,
    pub(super) bytes: usize,
    /// How many notes it has.
    pub(super) notes: usize,
}

pub(super) fn state_once(records: &mut PathPlan<'_>, page: Size) {
    let page_bytes = page.bytes.min(page.tokens.saturating_mul(BYTES_A_TOKEN)).max(1);
    let pages = shown_bytes(records).div_ceil(page_bytes).max(1);
    visit(records, &mut HeaderRoom { pages, bytes: page_bytes / PAGE_PARTS, notes: 0 });
}

fn visit(objects: &mut PathPlan<'_>, room: &mut HeaderRoom) {
    // A value must come up more often than the header does.
    let fewest = room.pages + 1;
    if objects.objects.len() < fewest {
        return;
    }
    let records = objects.objects.clone();
    let mut leaves = objects.leaves(fewest);
    leaves.retain(|leaf| matches!(leaf.field.fate, Fate::Shown));
    leaves.iter_mut().for_each(|leaf| notes::add(leaf.field, room));
    let lookups = lookups::find(&mut leaves, &records, room);
    for field in leaves.into_iter().map(|leaf| leaf.field).filter(|field| field.cell == Cell::None) {
        let are_most_noted = field.notes.as_ref().is_some_and(|notes| notes.references * 2 > field.column.len());
        if let Some(inner) = field.inner_mut().filter(|_| !are_most_noted) {
            visit(inner, room);
        }
    }
    objects.lookups = lookups;
}

/// About the bytes that the values of all the objects take in the view.
pub(super) fn shown_bytes(objects: &PathPlan<'_>) -> usize {
    objects.fields.iter().map(field_bytes).sum()
}

pub(super) fn field_bytes(field: &Field<'_>) -> usize {
    let bytes = match (field.fate, field.inner()) {
        (Fate::Shown, Some(inner)) => shown_bytes(inner),
        (Fate::Shown, None) => {
            let most = field.clip.filter(|_| field.inside.is_none()).map_or(usize::MAX, |clip| clip + MARKER_BYTES);
            field.column.len() * (field.column.typical_bytes().min(most) + ",".len())
        }
        _ => 0,
    };
    bytes.saturating_sub(field.notes.as_ref().map_or(0, |notes| notes.saved_bytes))
}
