//! Reads `{"columns": […], "rows": [[…]]}` as a list of records.
//!
//! Nothing here depends on who wrote the table. Each name and cell is shown, so one from the tool is as safe as ours.

use crate::{
    json::{Kind, Node},
    view::concise::OTHERS,
};

/// The value of a member.
#[derive(Clone, Copy)]
pub(super) enum Content<'a> {
    Value(Node<'a>),
    Table(Table<'a>),
}

/// At least one name, and at least one row, each with a cell for every name. Only the concise view's cell for the other fields
/// may be missing.
#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    pub(super) columns: Node<'a>,
    pub(super) rows: Node<'a>,
}

impl<'a> Table<'a> {
    fn of(object: Node<'a>) -> Option<Self> {
        let array = |name| object.get(name).filter(|node| node.kind() == Kind::Array && !node.is_blank());
        let columns = array("columns")?;
        let rows = array("rows")?;
        let width = columns.len();
        let shortest = width - usize::from(columns.values().last()?.is_text(OTHERS));
        let is_table = columns.values().all(|name| name.kind() == Kind::String)
            && rows.values().all(|row| row.kind() == Kind::Array && (shortest..=width).contains(&row.len()));
        is_table.then_some(Self { columns, rows })
    }

    /// The names and cells of each row.
    pub(super) fn records(self) -> impl Iterator<Item = impl Iterator<Item = (Node<'a>, Content<'a>)>> {
        self.rows.values().map(move |row| self.columns.values().zip(row.values().map(Content::Value)))
    }
}

/// The members of `object`. If it is a table, `rows` stands for the columns too.
pub(super) fn members(object: Node<'_>) -> impl Iterator<Item = (Node<'_>, Content<'_>)> {
    let table = Table::of(object);
    object.members().filter_map(move |(key, value)| match table {
        Some(table) if table.columns.start() == value.start() => None,
        Some(table) if table.rows.start() == value.start() => Some((key, Content::Table(table))),
        _ => Some((key, Content::Value(value))),
    })
}
