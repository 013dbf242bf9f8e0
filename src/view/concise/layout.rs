//! Gives each list of records its header and its rows. Nothing is lost here.

use super::{
    derived,
    path_plan::{Collection, Fate, Field, Header, ObjectForm, PathPlan},
    recurring, rows, shared,
};
use crate::{json::Kind, view::Size};

/// Lays out all listings at and below a path, for pages that hold `room`.
pub(super) fn lay_out(plan: &mut PathPlan<'_>, room: Size) {
    for inside in plan.fields.iter_mut().filter_map(|field| field.inside.as_deref_mut()) {
        lay_out(inside, room);
    }
    for collection in plan.map.iter_mut().chain(&mut plan.list) {
        if collection.has_records && collection.items.objects.len() > collection.instances {
            lay_out_listing(collection, room);
        } else {
            lay_out(&mut collection.items, room);
        }
    }
}

fn lay_out_listing(listing: &mut Collection<'_>, room: Size) {
    let records = &mut listing.items;
    let mut header = Header::default();
    // What holds for the records of several lists together would be stated again for each.
    if listing.instances == 1 {
        shared::state_once(records);
        derived::find(records, "", &mut header.derived);
        recurring::state_once(records, room);
        if let Some(name) = only_name_in_tree(records) {
            records.form = ObjectForm::Bare(name);
        }
    }
    rows::lay_out_nested(records, room);
    if !matches!(records.form, ObjectForm::Bare(_)) {
        header.rows = rows::lay_out_records(records);
    }
    lay_out_beyond_header(records, room);
    listing.header = Some(header);
}

/// Finds the listings in values that the header cannot speak for, such as maps and values of several kinds.
fn lay_out_beyond_header(objects: &mut PathPlan<'_>, room: Size) {
    for field in &mut objects.fields {
        if let Some(inner) = field.inner_mut() {
            lay_out_beyond_header(inner, room);
        } else if let Some(inside) = &mut field.inside {
            lay_out(inside, room);
        }
    }
}

/// The position of the one text that is all that most entries of a tree have left to show.
fn only_name_in_tree(entries: &PathPlan<'_>) -> Option<usize> {
    entries.children()?;
    let is_in_most = |field: &Field<'_>| field.column.len() * 2 > entries.objects.len();
    let is_shown = |field: &Field<'_>| matches!(field.fate, Fate::Shown) && is_in_most(field);
    let mut shown = entries.fields.iter().enumerate().filter(|(_, field)| is_shown(field));
    let (position, name) = shown.next()?;
    (shown.next().is_none() && name.column.all_are(Kind::String)).then_some(position)
}
