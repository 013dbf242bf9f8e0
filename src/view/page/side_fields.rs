//! The values that leave their place in the order of pages.

use std::ops::Range;

use super::{envelope, reach::is_reachable};
use crate::{
    Tokenizer,
    json::{Document, Kind, Node},
    view::{Mark, Outline, Role, Size, TokenBudget, draft::role_at},
};

/// A field is small if it is spelled in at most this many bytes.
const SMALL: usize = 1_000;

/// The shares of a page that the server's continuation, and the small fields beside a collection, may take.
const LAST_PAGE_SHARE: f64 = 0.9;
const FIRST_PAGE_SHARE: f64 = 1.0 / 3.0;

/// The smallest piece of a string may be two quotes and an escaped surrogate pair.
const SMALLEST_STRING: &str = r#""\udbff\udfff""#;

/// Members outside all arrays that go on the first or the last page, wherever they stand.
#[derive(Clone, Debug, Default)]
pub(crate) struct SideFields(pub(crate) Vec<Side>);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Side {
    /// Where the value starts.
    pub(crate) at: usize,
    pub(crate) is_last: bool,
    /// With the keys and braces that lead to it.
    pub(crate) size: Size,
}

impl Side {
    fn new(lead: &str, value: Node<'_>, is_last: bool, tokenizer: &Tokenizer) -> Self {
        Self { at: value.start(), is_last, size: Size::of(&[lead, &value.minified()].concat(), tokenizer) }
    }
}

impl SideFields {
    /// `None` if the document cannot be paged as JSON, because some value cannot be reached within a page.
    pub(crate) fn plan(document: &Document, marks: &[Mark], budget: &TokenBudget) -> Option<Self> {
        let root = document.root();
        let tokenizer = &budget.tokenizer;
        if budget.is_unlimited() {
            return Some(Self::default());
        }
        let room = budget.room() - envelope::overhead(tokenizer);
        let path_room = room - Size::of(SMALLEST_STRING, tokenizer).max(Size::both(SMALLEST_STRING.len()));
        let has_tables = marks.iter().any(|mark| mark.role == Role::Table);
        let is_shallow = !has_tables && path_room.plainly_holds(document.longest_path(), tokenizer);
        (is_shallow || is_reachable(root, marks, path_room, tokenizer))
            .then(|| Self::choose(root, marks, room, tokenizer))
    }

    fn choose(root: Node<'_>, marks: &[Mark], room: Size, tokenizer: &Tokenizer) -> Self {
        let outline = Outline::of(root);
        let mut sides = Self::default();
        let mut left = room.scaled(LAST_PAGE_SHARE);
        for (_, value) in &outline.continuations {
            if let Some(lead) = lead_to(root, *value) {
                sides.add(Side::new(&lead, *value, true, tokenizer), &mut left);
            }
        }

        let main = outline.collection.map_or(0, Node::start);
        let is_table = |node: Node<'_>| role_at(marks, node.start()) == Some(Role::Table);
        let is_big_list = |node: Node<'_>| node.span().len() > SMALL && (node.kind() == Kind::Array || is_table(node));
        let mut left = room.scaled(FIRST_PAGE_SHARE);
        for &wrapper in outline.wrappers.iter().filter(|wrapper| !is_table(**wrapper)) {
            let holds_last = sides.within(wrapper.span()).iter().any(|side| side.is_last);
            let is_beside_much = holds_last || wrapper.span().contains(&main) || wrapper.values().any(is_big_list);
            let is_open = is_beside_much && !sides.covers(root, wrapper);
            let Some(outer) = is_open.then(|| lead_to(root, wrapper)).flatten() else { continue };
            for (key, value) in wrapper.members() {
                let is_small = value.span().len() <= SMALL && !value.span().contains(&main);
                if is_small && left.tokens > 0 && sides.within(value.span()).is_empty() && is_only(key, wrapper) {
                    sides.add(Side::new(&(outer.clone() + &step(key)), value, false, tokenizer), &mut left);
                }
            }
        }
        sides
    }

    fn add(&mut self, side: Side, left: &mut Size) {
        if left.holds(side.size) {
            *left = *left - side.size;
            self.0.insert(self.0.partition_point(|other| other.at < side.at), side);
        }
    }

    /// Whether `value` lies inside a side.
    fn covers(&self, root: Node<'_>, value: Node<'_>) -> bool {
        root.steps_to(value.start()).any(|(_, entry)| self.of(entry.value).is_some())
    }

    pub(super) fn within(&self, span: Range<usize>) -> &[Side] {
        &self.0[self.0.partition_point(|side| side.at < span.start)..self.0.partition_point(|side| side.at < span.end)]
    }

    pub(super) fn of(&self, value: Node<'_>) -> Option<Side> {
        self.within(value.start()..value.start() + 1).first().copied()
    }

    pub(super) fn all(&self) -> &[Side] {
        &self.0
    }
}

/// The most that the keys and braces on the way to `value` take. `None` if one of those keys occurs twice.
fn lead_to(root: Node<'_>, value: Node<'_>) -> Option<String> {
    let mut object = root;
    let steps = root.steps_to(value.start()).map(|(_, entry)| {
        let holder = std::mem::replace(&mut object, entry.value);
        entry.key.filter(|key| is_only(*key, holder)).map(step)
    });
    steps.collect()
}

fn step(key: Node<'_>) -> String {
    [",", key.raw(), ":{}"].concat()
}

/// Among equal keys, order is all that tells the values apart.
fn is_only(key: Node<'_>, object: Node<'_>) -> bool {
    let spelling = key.raw();
    object.members().filter(|(other, _)| other.is_literal(spelling)).count() == 1
}
