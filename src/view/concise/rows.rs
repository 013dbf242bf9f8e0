//! Chooses the cells of a row and their order, so that a field that many records have is named once.

use std::collections::{HashSet, VecDeque};

use super::{
    columns::Column,
    path_plan::{Cell, Fate, Field, Leaf, Nesting, ObjectForm, PathPlan, RowLayout},
    recurring::{field_bytes, shown_bytes},
};
use crate::{json::Kind, view::Size};

/// A header costs about as much as the keys of two records.
pub(super) const FEWEST_ROWS: usize = 3;

/// The name of the last cell, where it holds the fields that few records have. A row with none lacks it.
pub(in crate::view) const OTHERS: &str = "(other fields)";

/// A field has a cell if one record in this many has it. Rarer ones would fill the rows with runs of nulls.
const CELL_ONE_IN: usize = 3;

/// A row inside a row is further from its names, so it has cells only for what most of its objects have.
const NESTED_CELL_ONE_IN: usize = 2;

/// A list that is this much of its record holds the records proper, as a reservation holds machines.
const GROUP_SHARE: f64 = 0.7;

/// The names of a nested row's cells may take this much of a page.
const KEY_SHARE: f64 = 0.25;

/// So few rare fields are easier to read in cells of their own than in a cell for the others.
const FEW_RARE_FIELDS: usize = 2;

/// A usual value that is this short costs a cell no more than the cell for the others does.
const SHORT_VALUE: usize = 8;

/// A row inside a row is hard to read with more cells, unless it is in a group.
const MOST_NESTED_CELLS: usize = 8;

/// A text of this length goes to the end of its row, where it parts no values that belong together.
const LONG_TEXT: usize = 80;

/// The layout for the records of a listing. `None` if they have too little in common for a table.
pub(super) fn lay_out_records(records: &mut PathPlan<'_>) -> Option<RowLayout> {
    let count = records.objects.len();
    let choice = (count >= FEWEST_ROWS).then(|| Choice::new(records, Level::Record))?;
    choice.covers_most_values().then(|| choice.assign())
}

/// Makes rows of the lists inside the `records`, and names their cells after the list's key as JMESPath would.
pub(super) fn lay_out_nested(records: &mut PathPlan<'_>, room: Size) {
    lay_out_lists(records, shown_bytes(records), room);
}

fn lay_out_lists(objects: &mut PathPlan<'_>, record_bytes: usize, room: Size) {
    for field in objects.fields.iter_mut().filter(|field| field.nesting != Nesting::None) {
        let is_list = field.nesting == Nesting::Items;
        let is_group = is_list && field_bytes(field) as f64 >= record_bytes as f64 * GROUP_SHARE;
        let Some(inner) = field.inner_mut() else { continue };
        lay_out_lists(inner, record_bytes, room);
        if !is_list || inner.objects.len() < FEWEST_ROWS {
            continue;
        }
        let choice = Choice::new(inner, if is_group { Level::Group } else { Level::Nested });
        // Each page has the key, so it must stay short even if each of its bytes is a token.
        let key_bytes: usize = choice.cells.iter().map(|leaf| leaf.name_bytes() + leaf.field.suffix.len()).sum();
        let is_readable = choice.cells.len() <= MOST_NESTED_CELLS || is_group;
        if is_readable && key_bytes < room.scaled(KEY_SHARE).tokens && choice.covers_most_values() {
            let layout = choice.assign();
            let names: Vec<_> =
                layout.names.iter().map(String::as_str).chain(layout.has_others.then_some(OTHERS)).collect();
            let suffix =
                if let [name] = names[..] { format!("[*].{name}") } else { format!("[*].[{}]", names.join(",")) };
            inner.form = ObjectForm::Row(layout.into());
            field.suffix = suffix;
        }
    }
}

/// Where a row stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    /// Under `columns`.
    Record,
    /// In a list that is nearly all of its record.
    Group,
    /// In any other list inside a record.
    Nested,
}

impl Level {
    /// Commas part the names of a nested row, and rows within rows within rows are hard to follow.
    fn can_name(self, leaf: &Leaf<'_, '_>) -> bool {
        self == Self::Record || !leaf.name().contains(',') && (self == Self::Group || !leaf.field.suffix.ends_with(']'))
    }
}

/// The leaves of some objects, parted into those that would have a cell and the others.
struct Choice<'p, 'a> {
    /// How many objects there are.
    count: usize,
    cells: Vec<Leaf<'p, 'a>>,
    others: Vec<Leaf<'p, 'a>>,
}

impl<'p, 'a> Choice<'p, 'a> {
    fn new(objects: &'p mut PathPlan<'a>, level: Level) -> Self {
        let count = objects.objects.len();
        let leaves = objects.leaves(0);
        // A key with a dot in it may read like the path of another field.
        let has_odd_keys = leaves.iter().any(|leaf| {
            leaf.prefix.starts_with('(')
                || leaf.field.column.key.spelling().iter().any(|byte| matches!(byte, b'.' | b'(' | b'['))
        });
        let mut names = HashSet::<_, foldhash::fast::RandomState>::default();
        let mut can_be_cell = |leaf: &Leaf<'_, '_>| {
            let is_clear = !has_odd_keys || !leaf.name().starts_with('(') && names.insert(leaf.name());
            is_clear && leaf.field.column.len() > 0 && !has_long_usual_value(leaf.field) && level.can_name(leaf)
        };
        let can_be_cell: Vec<_> = leaves.iter().map(&mut can_be_cell).collect();
        let is_frequent = |leaf: &Leaf<'_, '_>| {
            let filled = leaf.field.column.len();
            let one_in = if level == Level::Nested { NESTED_CELL_ONE_IN } else { CELL_ONE_IN };
            leaf.field.is_shown() && filled * one_in >= count && filled >= FEWEST_ROWS
        };
        let rare = leaves.iter().filter(|leaf| !is_frequent(leaf)).count();
        let takes_all = rare <= FEW_RARE_FIELDS && rare * 2 <= leaves.len() && !can_be_cell.contains(&false);
        let mut choice = Self { count, cells: Vec::new(), others: Vec::new() };
        for (leaf, can_be_cell) in leaves.into_iter().zip(can_be_cell) {
            let has_cell = takes_all || can_be_cell && is_frequent(&leaf);
            if has_cell { choice.cells.push(leaf) } else { choice.others.push(leaf) }
        }
        choice
    }

    fn covers_most_values(&self) -> bool {
        let values = |leaves: &[Leaf<'_, '_>]| -> usize {
            leaves.iter().filter(|leaf| leaf.field.is_shown()).map(|leaf| leaf.field.column.len()).sum()
        };
        values(&self.cells) > values(&self.others)
    }

    /// Gives the fields their cells: first what tells which record it is, and long and rare values last.
    fn assign(mut self) -> RowLayout {
        let outermost = |test: fn(&Column<'a>) -> bool| {
            let leaves = self.cells.iter().filter(|leaf| test(&leaf.field.column) && !leaf.field.is_in_mention);
            let leaves = leaves.filter(|leaf| leaf.field.column.len() == self.count);
            leaves.min_by_key(|leaf| leaf.prefix.matches('.').count()).map(|leaf| leaf.field.column.key.slot())
        };
        let leading = [outermost(Column::is_own_id), outermost(Column::is_name)];
        self.cells.sort_by_cached_key(|leaf| {
            let column = &leaf.field.column;
            let is_long = leaf.field.inside.is_some() || column.is_scalar() && column.typical_bytes() >= LONG_TEXT;
            let lead = leading.iter().position(|slot| *slot == Some(column.key.slot()));
            let is_sparse = column.len() * 2 < self.count;
            (lead.unwrap_or(leading.len()), is_sparse, is_long)
        });
        let mut names = Vec::with_capacity(self.cells.len());
        for (cell, leaf) in with_numbers_apart(self.cells).into_iter().enumerate() {
            let name = leaf.name();
            let field = leaf.field;
            if matches!(field.fate, Fate::Usual(_)) {
                field.fate = Fate::Shown;
            }
            field.cell = Cell::Row(cell);
            let is_counted = matches!(field.fate, Fate::Counted(_) | Fate::Children);
            names.push(name + if is_counted { field.counted_suffix() } else { &field.suffix });
        }
        RowLayout { names, has_others: !self.others.is_empty() }
    }
}

fn has_long_usual_value(field: &Field<'_>) -> bool {
    matches!(field.fate, Fate::Usual(value) if value.span().len() > SHORT_VALUE || value.is_container())
}

/// Moves a text or a flag between two numbers where there is one to spare, since neighbouring numbers are easy to confuse.
fn with_numbers_apart<'p, 'a>(leaves: Vec<Leaf<'p, 'a>>) -> Vec<Leaf<'p, 'a>> {
    let mut ordered = Vec::with_capacity(leaves.len());
    let (mut numbers, mut rest): (VecDeque<_>, VecDeque<_>) =
        leaves.into_iter().enumerate().partition(|(_, leaf)| leaf.field.column.all_are(Kind::Number));
    let mut is_after_number = false;
    loop {
        is_after_number = match (numbers.front(), rest.front()) {
            // A number also comes early if too few other cells would be left to part the remaining numbers.
            (Some((number, _)), Some((other, _))) => {
                !is_after_number && (number < other || numbers.len() > rest.len() && !ordered.is_empty())
            }
            (number, _) => number.is_some(),
        };
        match if is_after_number { numbers.pop_front() } else { rest.pop_front() } {
            Some((_, leaf)) => ordered.push(leaf),
            None => return ordered,
        }
    }
}
