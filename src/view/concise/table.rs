//! Chooses the columns for a list of records.

use std::cmp::Reverse;

use super::{
    meaning::Salience,
    shape::{Cell, Field, Nesting, ObjectShape, Shape, Table},
};

/// Models misread wider tables.
const MOST_COLUMNS: usize = 12;

/// A header costs about as much as the keys of two records.
pub(super) const FEWEST_ROWS: usize = 3;

/// The name of the last column when it holds the remaining fields.
const REST: &str = "...";

/// A field that could be a column.
#[derive(Default)]
struct Candidate {
    /// The sorter of the fields that lead to it.
    route: Vec<usize>,
    name: String,
    /// About the tokens that a column saves: the key in each record that has it, less a `null` in each that has not.
    gain: isize,
    /// What a reader looks for comes first, then what saves most.
    rank: isize,
}

fn collect(fields: &[Field<'_>], records: usize, outer: &Candidate, found: &mut Vec<Candidate>) {
    for (position, field) in fields.iter().enumerate().filter(|(_, field)| field.is_shown()) {
        let route = [&outer.route[..], &[position]].concat();
        let mut candidate =
            Candidate { route, name: [&outer.name, field.key.unquoted()].concat(), ..Candidate::default() };
        let inner = field.inner().filter(|_| field.nesting != Nesting::Items).map_or(&[][..], Shape::fields);
        // A key with a dot in it would read like a path.
        if !inner.is_empty() && inner.iter().chain([field]).all(|field| !field.key.raw().contains(['.', '['])) {
            candidate.name += if field.nesting == Nesting::OneItem { "[0]." } else { "." };
            collect(inner, records, &candidate, found);
            continue;
        }
        let key_tokens = 2 + field.key.raw().len() / 6 + usize::from(!outer.route.is_empty());
        let cost = 2 * records.saturating_sub(field.count) + candidate.name.len() / 3 + 1;
        candidate.gain = (field.count * key_tokens) as isize - cost as isize;
        let weight: usize = match field.salience {
            Salience::Identity | Salience::Substance => 8,
            Salience::Circumstance => 6,
            Salience::Plain => 3,
            Salience::Numbered => 1,
        };
        candidate.rank = candidate.gain + (field.count * (2 * weight).saturating_sub(2 * outer.route.len())) as isize;
        found.push(candidate);
    }
}

/// Gives a table to each list that gains by one. It comes last, when the fate of every field is settled.
pub(super) fn lay_out_all(shape: &mut Shape<'_>) {
    match &mut shape.object {
        ObjectShape::Fields(fields) => fields.iter_mut().for_each(|field| lay_out_all(&mut field.shape)),
        ObjectShape::Map(values) => lay_out_all(values),
    }
    if let Some(list) = &mut shape.list {
        lay_out_all(&mut list.items);
        list.table = (list.are_objects && !list.is_single && list.count >= FEWEST_ROWS)
            .then(|| lay_out(&mut list.items, list.count))
            .flatten();
    }
}

/// Gives the fields of `records` their cells, unless the records have too little in common for a table.
fn lay_out(records: &mut Shape<'_>, count: usize) -> Option<Table> {
    // Records that hold records, as in a tree, are easier to follow with their keys.
    let holds_records = |field: &Field<'_>| {
        field.nesting == Nesting::Items && field.shape.list.as_ref().is_some_and(|list| list.cap.is_none())
    };
    if records.fields().iter().any(holds_records) {
        return None;
    }
    let mut all = Vec::new();
    collect(records.fields(), count, &Candidate::default(), &mut all);
    let is_ambiguous = |candidate: &Candidate| {
        let is_taken = |other: &Candidate| other.route.len() > 1 && other.name == candidate.name;
        candidate.route.len() == 1
            && candidate.name.contains('.')
            && (candidate.name == REST || all.iter().any(is_taken))
    };
    let mut chosen: Vec<_> = all.iter().collect();
    // A last column of leftovers costs each row about as much as two sparse columns do.
    let sparse = all.iter().filter(|candidate| candidate.gain < -(count as isize)).count();
    let has_rest = all.len() > MOST_COLUMNS || sparse > 2 || all.iter().any(is_ambiguous);
    if has_rest {
        chosen.retain(|candidate| candidate.gain > -(count as isize) / 2 && !is_ambiguous(candidate));
        chosen.sort_by_key(|candidate| Reverse(candidate.rank));
        chosen.truncate(MOST_COLUMNS - 1);
        chosen.sort_by_key(|candidate| &candidate.route);
    }
    let gain: isize = chosen.iter().map(|candidate| candidate.gain).sum();
    if chosen.len() < 2 || gain < (8 + count * usize::from(has_rest)) as isize {
        return None;
    }
    for (column, candidate) in chosen.iter().enumerate() {
        let (last, steps) = candidate.route.split_last()?;
        let mut fields = records.fields_mut();
        for &position in steps {
            fields[position].cell = Cell::Split;
            fields = fields[position].inner_mut()?.fields_mut();
        }
        fields[*last].cell = Cell::Column(column);
    }
    let names: Vec<_> =
        chosen.iter().map(|candidate| candidate.name.as_str()).chain(has_rest.then_some(REST)).collect();
    Some(Table { header: format!(r#"["{}"]"#, names.join(r#"",""#)), columns: chosen.len(), has_rest })
}
