//! Tells whether a document can be paged as JSON at all.

use crate::{
    Tokenizer,
    json::{Kind, Node},
    view::{Mark, Role, Size, draft::role_at},
};

/// Whether every value fits into `room` with the keys and brackets around it. Strings can be split, numbers cannot.
pub(super) fn is_reachable(node: Node<'_>, marks: &[Mark], room: Size, tokenizer: &Tokenizer) -> bool {
    if !node.is_container() {
        return node.kind() == Kind::String || room.holds_text(node.raw(), tokenizer);
    }
    if room.plainly_holds(node.span().len(), tokenizer) {
        return true;
    }
    if role_at(marks, node.start()) == Some(Role::Table) {
        return is_table_reachable(node, marks, room, tokenizer);
    }
    let brackets = Size::both("{:}".len());
    node.entries().all(|entry| {
        let key = entry.key.map_or("", Node::raw);
        let value_bytes = if entry.value.kind() == Kind::String { 0 } else { entry.value.span().len() };
        if room.plainly_holds(brackets.bytes + key.len() + value_bytes, tokenizer) {
            return true;
        }
        if !room.holds(brackets) || !(room - brackets).holds_text(key, tokenizer) {
            return false;
        }
        let by_bytes = room - brackets - Size::both(key.len());
        let is_plainly_short = !entry.value.is_container() && by_bytes.holds(Size::both(entry.value.span().len()));
        is_plainly_short
            || entry.value.kind() == Kind::String
            || is_reachable(entry.value, marks, room - brackets - Size::of(key, tokenizer), tokenizer)
    })
}

/// Each page of a table has its header, and a row cannot be split.
fn is_table_reachable(table: Node<'_>, marks: &[Mark], room: Size, tokenizer: &Tokenizer) -> bool {
    let Some(list) = table.values().last() else { return true };
    let header = &table.raw()[..list.start() - table.start()];
    let around = Size::of(header, tokenizer) + Size::both("[]}".len());
    let left = room - around;
    let fits = |row: Node<'_>| left.plainly_holds(row.span().len(), tokenizer) || left.holds_text(row.raw(), tokenizer);
    room.holds(around)
        && if has_rows(list) { list.values().all(fits) } else { is_reachable(list, marks, left, tokenizer) }
}

/// Whether the list of a table holds rows, and not records with their keys.
pub(super) fn has_rows(list: Node<'_>) -> bool {
    list.values().next().is_some_and(|row| row.kind() == Kind::Array)
}
