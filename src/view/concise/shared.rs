//! Finds the values that all records have, or nearly all, so that the header states them once.

use super::path_plan::{Fate, Field, PathPlan};
use crate::json::{Kind, Node};

/// Stating once what records share makes them harder to read, so it must save this many bytes.
const LEAST_SAVED: usize = 200;

/// With fewer objects inside the records, the way to them in the header costs more than it saves.
const FEWEST_NESTED: usize = 3;

/// A value is the usual one if at most one record in this many has another.
const EXCEPTIONS_ONE_IN: usize = 20;

/// The entries of a tree that is mostly names may have this many fields: a name, a kind and the children.
const MOST_FIELDS_OF_NAME_TREE: usize = 3;

pub(super) fn state_once(records: &mut PathPlan<'_>) {
    share_all_but_one(records);
    if saved_bytes(records) < LEAST_SAVED {
        take_back(records);
    }
}

/// Each object keeps a field of its own, so that no list is left as `[{},{},{}]`.
fn share_all_but_one(objects: &mut PathPlan<'_>) {
    share(objects);
    if !objects.always_shows_something() {
        take_back_one(objects);
    }
}

fn share(objects: &mut PathPlan<'_>) {
    let count = objects.objects.len();
    // Without its kind, such an entry is a bare name, which is worth far more exceptions.
    let is_name_tree = objects.children().is_some()
        && objects.fields.iter().filter(|field| field.is_shown()).count() <= MOST_FIELDS_OF_NAME_TREE;
    let most_exceptions = if is_name_tree { (count - 1) / 2 } else { count / EXCEPTIONS_ONE_IN };
    for field in objects.fields.iter_mut().filter(|field| matches!(field.fate, Fate::Shown)) {
        let is_flattened = field.flattened().is_some();
        if field.is_in_all && !is_flattened {
            // A reader could not tell whether a record's own object replaces the usual one or adds to it.
            let can_be_usual = |value: &Node<'_>| most_exceptions > 0 && value.kind() != Kind::Object;
            let usual = || field.column.usual(most_exceptions).filter(can_be_usual).map(Fate::Usual);
            field.fate = field.column.constant().map(Fate::Common).or_else(usual).unwrap_or(Fate::Shown);
        }
        let is_part_of_all = field.is_in_all && is_flattened;
        match field.inner_mut() {
            Some(inner) if is_part_of_all => share(inner),
            Some(inner) if inner.objects.len() >= FEWEST_NESTED => share_all_but_one(inner),
            _ => {}
        }
    }
}

fn is_shared(field: &Field<'_>) -> bool {
    matches!(field.fate, Fate::Common(_) | Fate::Usual(_))
}

/// Gives the objects back the shared field that says most about them. Returns false if there is none.
fn take_back_one(objects: &mut PathPlan<'_>) -> bool {
    let shared = objects.fields.iter_mut().filter(|field| is_shared(field));
    let rank = |field: &&mut Field<'_>| {
        (matches!(field.fate, Fate::Common(_)), field.column.salience(), !field.column.all_are(Kind::String))
    };
    if let Some(field) = shared.min_by_key(rank) {
        field.fate = Fate::Shown;
        return true;
    }
    let flattened = objects.fields.iter_mut().filter(|field| field.is_in_all && field.flattened().is_some());
    flattened.filter_map(Field::inner_mut).any(take_back_one)
}

fn take_back(objects: &mut PathPlan<'_>) {
    for field in &mut objects.fields {
        if is_shared(field) {
            field.fate = Fate::Shown;
        } else if let Some(inner) = field.inner_mut() {
            take_back(inner);
        }
    }
}

fn saved_bytes(objects: &PathPlan<'_>) -> usize {
    let saved = |field: &Field<'_>| match field.fate {
        Fate::Common(value) | Fate::Usual(value) => {
            (field.column.len() - 1) * (field.column.key.span().len() + value.span().len())
        }
        _ => field.inner().map_or(0, saved_bytes),
    };
    objects.fields.iter().map(saved).sum()
}
