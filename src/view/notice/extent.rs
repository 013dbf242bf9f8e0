//! Says which stretch of a view a page shows.

use std::ops::Range;

use super::{kilobytes, printable, quote};
use crate::{
    json::{Child, Kind, Node},
    view::{Mark, Omitted, Outline, Part, Position, Role, View, draft::role_at, outline::WRAPPER_MEMBERS},
};

/// A page is described by one list alone if that is most of the document, and a whole document if it is nearly all.
const MOST: f64 = 0.5;
const NEARLY_ALL: f64 = 0.75;

#[derive(Debug, Default)]
pub(super) struct Extent {
    /// Empty if the view has no text.
    pub(super) full: String,
    /// Without paths, for when room is short.
    pub(super) brief: String,
    /// What the page ends in the middle of.
    pub(super) continues: Option<&'static str>,
    /// The first line of a table, if the page does not have it.
    pub(super) header: Option<String>,
    pub(super) next_error: Option<usize>,
}

impl Extent {
    pub(super) fn new(view: &View, from: Position, end: Position, is_query: bool) -> Self {
        let parts = &view.parts;
        let Some(part) = parts.get(end.part) else {
            return Self::default();
        };
        if is_query {
            return Self::of_answer(parts, from, end);
        }
        let start = if from.part == end.part { from.offset } else { 0 };
        let mut extent = match &part.document {
            Some(document) => Self::of_json(document.root(), &part.marks, start, end.offset),
            None => Self::of_text(part, view.omitted.as_ref(), start..end.offset),
        };
        if parts.len() > 1 {
            let first = from.part + 1;
            let last = end.part + 1;
            let count = parts.len();
            let lead = if first == last {
                format!("part {last} of {count}")
            } else {
                format!("parts {first}-{last} of {count}")
            };
            let is_whole = start == 0 && end.offset == part.text.len();
            for text in [&mut extent.full, &mut extent.brief] {
                *text = match (is_whole, first == last) {
                    (true, _) => lead.clone(),
                    (false, true) => format!("{lead}: {text}"),
                    (false, false) => format!("{lead} (of part {last}, {text})"),
                };
            }
        }
        extent
    }

    /// An answer has paths, counts and line numbers of its own, which would pass for those of the result. So only its
    /// share is given, and the remark says what it holds.
    fn of_answer(parts: &[Part], from: Position, end: Position) -> Self {
        let length = |parts: &[Part]| parts.iter().map(|part| part.text.len()).sum::<usize>();
        let offset = |position: Position| length(&parts[..position.part]) + position.offset;
        let part = &parts[end.part];
        let continues = match &part.document {
            Some(document) => Self::of_json(document.root(), &part.marks, 0, end.offset).continues,
            None => Self::of_text(part, None, 0..end.offset).continues,
        };
        let full = format!("{} of the answer", share(offset(from), offset(end), length(parts)));
        Self { brief: full.clone(), full, continues, ..Self::default() }
    }

    fn of_text(part: &Part, omitted: Option<&Omitted>, Range { start, end }: Range<usize>) -> Self {
        let text = &*part.text;
        let lines = part.lines();
        let first = lines.number(text, start.min(end));
        let last = lines.number(text, end.saturating_sub(1));
        let is_renumbered = omitted.is_some_and(|omitted| omitted.folded || omitted.digested);
        let full = match lines.count() {
            count if count <= 1 || is_renumbered => share(start, end, text.len()),
            count if start == 0 && end == text.len() => format!("all {count} lines"),
            count if first == last => format!("line {first} of {count}"),
            count => format!("lines {first}-{last} of {count}"),
        };
        let ahead = lines.next_error(text, end).filter(|_| lines.count() > 1);
        let first_of_all = || omitted?.first_error.filter(|_| ahead.is_some() && ahead == lines.next_error(text, 0));
        Self {
            brief: full.clone(),
            full,
            continues: (end < text.len() && !text[..end].ends_with('\n')).then_some("line"),
            header: (start > 0).then(|| table_header(text)).flatten(),
            next_error: if is_renumbered { first_of_all() } else { ahead },
        }
    }

    fn of_json(root: Node<'_>, marks: &[Mark], start: usize, end: usize) -> Self {
        let length = root.span().end;
        let is_whole = start == 0 && end >= length;
        let main = || Outline::of(root).main_collection();
        let ends_in =
            list_at(root, end).or_else(|| main().filter(|list| list.span().end > start && list.span().end <= end));
        let starts_in = list_at(root, start).filter(|list| ends_in.is_none_or(|other| other.start() != list.start()));
        let lists: Vec<_> = starts_in
            .into_iter()
            .chain(ends_in)
            .map(|list| (path(root, list, marks), range(list, start, end)))
            .collect();

        let share_of = |list: Node| list.span().len() as f64 / length as f64;
        let percent = share(start, end.min(length), length);
        let (full, brief) = match (&lists[..], ends_in) {
            ([(name, _)], Some(list)) if is_whole && list.len() > 1 && share_of(list) >= NEARLY_ALL => {
                (format!("all {} of {name}", list.len()), format!("all {}", list.len()))
            }
            _ if is_whole => (percent.clone(), percent),
            ([(name, range)], Some(list)) if share_of(list) >= MOST => (format!("{name} {range}"), range.clone()),
            ([], _) => (percent.clone(), percent),
            _ => {
                let lists: Vec<_> = lists.iter().map(|(name, range)| format!("{name} {range}")).collect();
                (format!("{percent}: {}", lists.join(" through ")), percent)
            }
        };
        let cut = || root.steps_to(end).map(|(_, entry)| entry).filter(|entry| entry.start() < end);
        let is_in_string = cut().last().map_or(root, |entry| entry.value).kind() == Kind::String && end < length;
        let is_in_record = ends_in.is_some_and(|list| cut().any(|entry: Child| entry.start() > list.start()));
        let continues = is_in_string.then_some("string").or(is_in_record.then_some("record"));
        Self { full, brief, continues, ..Self::default() }
    }
}

/// The outermost collection of several entries that `offset` lies inside.
fn list_at(root: Node<'_>, offset: usize) -> Option<Node<'_>> {
    let mut around = [root].into_iter().chain(root.steps_to(offset).map(|(_, entry)| entry.value));
    around.find(|node| {
        let fewest = if node.kind() == Kind::Array { 1 } else { WRAPPER_MEMBERS };
        node.start() < offset && offset < node.span().end && node.entries().nth(fewest).is_some()
    })
}

/// Such as `41-80 of 500`.
fn range(list: Node<'_>, start: usize, end: usize) -> String {
    let first = list.entries_past(start).next().map_or(list.len(), |(position, _)| position + 1);
    let last = list
        .entries_past(end)
        .next()
        .map_or(list.len(), |(position, entry)| position + usize::from(entry.start() < end));
    match last.cmp(&first) {
        std::cmp::Ordering::Less => format!("none of {}", list.len()),
        std::cmp::Ordering::Equal => format!("{first} of {}", list.len()),
        std::cmp::Ordering::Greater => format!("{first}-{last} of {}", list.len()),
    }
}

/// The path that the list has in the original, where no table wraps it.
fn path(root: Node<'_>, list: Node<'_>, marks: &[Mark]) -> String {
    let around = [root].into_iter().chain(root.steps_to(list.start()).map(|(_, entry)| entry.value));
    let table = around.into_iter().find(|node| role_at(marks, node.start()) == Some(Role::Table));
    let target = table.unwrap_or(list);
    if target.start() == root.start() { "$[*]".to_owned() } else { printable(&root.path_to(target.start()), 80) }
}

/// Such as `12-24% of 310 KB`.
fn share(start: usize, end: usize, length: usize) -> String {
    match [start, end].map(|offset| offset as u64 * 100 / length.max(1) as u64) {
        _ if start == 0 && end >= length => "the whole result".to_owned(),
        _ if start >= length => "the server's continuation".to_owned(),
        [from, to] if from == to => format!("bytes {start}-{end} of {length}"),
        [from, to] => format!("{from}-{to}% of {}", kilobytes(length)),
    }
}

/// The first line, if it names the columns of the lines after it.
pub(in crate::view) fn table_header(text: &str) -> Option<String> {
    let mut lines = text[..text.floor_char_boundary(4_000)].trim_start_matches('\u{feff}').lines();
    let header = lines.next()?;
    let rows = [lines.next()?, lines.next()?];
    let is_separated = [',', '\t', ';', '|'].into_iter().any(|separator| {
        let cells = |line: &str| line.matches(separator).count();
        let is_label =
            |cell: &str| cell.len() <= 40 && !cell.trim_start().starts_with(|first: char| first.is_ascii_digit());
        cells(header) > 0 && header.split(separator).all(is_label) && rows.iter().all(|row| cells(row) >= cells(header))
    });
    let is_aligned =
        header.contains("  ") && header.starts_with(char::is_uppercase) && !header.contains(char::is_lowercase);
    let squeezed = header.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    ((is_separated || is_aligned) && !header.starts_with(['{', '['])).then(|| quote(&squeezed, 160))
}
