//! Chooses the columns for a list of records.

use super::shape::{Cell, Fate, Field, Shape, Table};

/// Models misread wider tables.
const MOST_COLUMNS: usize = 12;

/// The name of the last column when it holds the remaining fields. No dotted name can collide with it.
const REST: &str = "...";

/// A field that could be a column.
struct Candidate {
    /// The positions of the fields that lead to it.
    route: Vec<usize>,
    name: String,
    /// About the tokens that a column saves: the key in each record that has it, less a `null` in each that has not.
    gain: isize,
    identifies: bool,
}

fn candidates(fields: &[Field<'_>], records: usize, outer: (&[usize], &str), found: &mut Vec<Candidate>) {
    for (position, field) in fields.iter().enumerate().filter(|(_, field)| shows_anything(field)) {
        let (route, name) = ([outer.0, &[position]].concat(), [outer.1, field.key.unquoted()].concat());
        let inner = field.shape.fields();
        if field.is_nested
            && !inner.is_empty()
            && inner.iter().chain([field]).all(|field| !field.key.raw().contains('.'))
        {
            candidates(inner, records, (&route, &(name + ".")), found);
        } else {
            let key_tokens = 2 + field.key.raw().len() / 6 + outer.0.len().min(1);
            let gain =
                (field.count * key_tokens) as isize - (2 * (records - field.count) + name.len() / 3 + 1) as isize;
            found.push(Candidate { route, name, gain, identifies: field.identifies });
        }
    }
}

fn shows_anything(field: &Field<'_>) -> bool {
    let inner = field.shape.fields();
    matches!(field.fate, Fate::Shown)
        && field.count > 0
        && (!field.is_nested || inner.is_empty() || inner.iter().any(shows_anything))
}

/// Gives the fields of `records` their cells, unless the records have too little in common for a table.
pub(super) fn lay_out(records: &mut Shape<'_>, count: usize) -> Option<Table> {
    let mut all = Vec::new();
    candidates(records.fields(), count, (&[], ""), &mut all);
    // A key with a dot in it may read like the path of a nested field.
    let is_ambiguous = |candidate: &Candidate| {
        candidate.route.len() == 1 && candidate.name.contains('.') && {
            candidate.name == REST || all.iter().any(|other| other.route.len() > 1 && other.name == candidate.name)
        }
    };
    let mut chosen: Vec<_> = all.iter().filter(|candidate| candidate.gain > 0 && !is_ambiguous(candidate)).collect();
    let has_rest = chosen.len() < all.len()
        && (all.len() > MOST_COLUMNS || all.len() - chosen.len() > 1 || all.iter().any(is_ambiguous))
        || all.len() > MOST_COLUMNS;
    if has_rest {
        chosen.sort_by_key(|candidate| (!candidate.identifies, -candidate.gain));
        chosen.truncate(MOST_COLUMNS - 1);
        chosen.sort_by_key(|candidate| &candidate.route);
    } else {
        chosen = all.iter().collect();
    }
    let gain: isize = chosen.iter().map(|candidate| candidate.gain).sum();
    if chosen.len() < 2 || gain < (8 + count * usize::from(has_rest)) as isize {
        return None;
    }
    for (column, candidate) in chosen.iter().enumerate() {
        let mut fields = records.fields_mut();
        for (step, &position) in candidate.route.iter().enumerate() {
            fields[position].cell = if step + 1 == candidate.route.len() { Cell::Column(column) } else { Cell::Split };
            fields = fields[position].shape.fields_mut();
        }
    }
    let names: Vec<_> =
        chosen.iter().map(|candidate| candidate.name.as_str()).chain(has_rest.then_some(REST)).collect();
    Some(Table { header: format!(r#"["{}"]"#, names.join(r#"",""#)), columns: chosen.len(), has_rest })
}
