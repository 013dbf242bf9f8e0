//! Finds the fields that can be made from another one: a copy of it, or a link that spells out an id or a name.

use std::{collections::HashMap, fmt::Write as _};

use super::{
    columns::Column,
    links::is_link,
    path_plan::{Fate, Field, Leaf, PathPlan},
};
use crate::json::{Kind, Node, Nodes, push_plainly};

/// With fewer values, a match may be chance, and stating it saves nothing.
const FEWEST_VALUES: usize = 3;

/// A shorter value costs less in its cell than it costs a reader to look it up.
const SHORTEST_COPY: usize = 5;

/// A copy must save this many bytes beyond the name that replaces it.
const LEAST_SAVED: usize = 32;

/// A link is tried against at most this many fields, so that wide records take no longer than they must.
const MOST_SOURCES: usize = 32;

/// A field's value with some text before and after it.
#[derive(Clone, Copy, Default)]
struct Template<'a> {
    before: &'a str,
    after: &'a str,
}

/// Marks the derived fields of the `objects`, whose names start with `prefix`, and adds how each is made to `json`.
pub(super) fn find(objects: &mut PathPlan<'_>, prefix: &str, json: &mut String) {
    if objects.objects.len() < FEWEST_VALUES {
        return;
    }
    let holders = objects.objects.clone();
    let (mut scalars, others): (Vec<_>, Vec<_>) = objects
        .leaves(FEWEST_VALUES)
        .into_iter()
        .partition(|leaf| matches!(leaf.field.fate, Fate::Shown) && leaf.field.column.is_scalar());
    // Of two equal fields, the one that a reader looks for stays. A long number loses digits in JavaScript.
    scalars.sort_by_key(|leaf| {
        (leaf.field.column.salience(), !leaf.field.column.all_are(Kind::String), leaf.name_bytes())
    });

    let mut first_with = HashMap::with_capacity_and_hasher(scalars.len(), foldhash::fast::RandomState::default());
    for target in 0..scalars.len() {
        let column = &scalars[target].field.column;
        let last = column.values.get(column.len() - 1).map(Node::unquoted);
        let twin = *first_with.entry((column.len(), column.values.first().map(Node::unquoted), last)).or_insert(target);
        if let Some((source, template)) = source_of(target, twin, &scalars, &holders) {
            let Template { before, after } = template;
            let mut member = String::from(if json.is_empty() { "" } else { "," });
            let _ = write!(
                member,
                r#""{prefix}{}":"{before}{{{prefix}{}}}{after}""#,
                scalars[target].name(),
                scalars[source].name()
            );
            push_plainly(json, &member);
            scalars[target].field.fate = Fate::Derived;
        }
    }
    for leaf in others.into_iter().filter(|leaf| leaf.field.inner().is_some()) {
        let prefix = [prefix, &leaf.name(), leaf.field.step_inside()].concat();
        leaf.field.inner_mut().into_iter().for_each(|inner| find(inner, &prefix, json));
    }
}

/// The leaf that the `target` is made from, and how. `twin` is the first leaf that starts and ends as it does.
fn source_of<'a>(
    target: usize,
    twin: usize,
    leaves: &[Leaf<'_, 'a>],
    holders: &Nodes<'_>,
) -> Option<(usize, Template<'a>)> {
    let field = &*leaves[target].field;
    let column = &field.column;
    let makes = |source: usize, template| {
        let source = &*leaves[source].field;
        matches!(source.fate, Fate::Shown) && follows(column, &source.column, template, holders)
    };
    if field.is_requested {
        return None;
    }
    let pays = || {
        let bytes = column.typical_bytes();
        bytes >= SHORTEST_COPY && bytes * column.len() > leaves[twin].name_bytes() + LEAST_SAVED
    };
    if twin != target && pays() && makes(twin, Template::default()) {
        return Some((twin, Template::default()));
    }
    let address = column.values.first().map(Node::unquoted).filter(|text| is_address(field, text))?;
    let may_be_inside = |source: &usize| {
        let source = &leaves[*source].field.column;
        source.len() == column.len() && (source.is_own_id() || source.is_name())
    };
    (0..leaves.len()).filter(|source| *source != target).filter(may_be_inside).take(MOST_SOURCES).find_map(|source| {
        let part = leaves[source].field.column.values.first().map(Node::unquoted).filter(|part| !part.is_empty())?;
        let starts_a_step = |at: &usize| address[..*at].ends_with(['/', '=', '-', '#', ':']);
        let mut places = address.rmatch_indices(part).map(|(at, _)| at).filter(starts_a_step);
        let template = |at: usize| Template { before: &address[..at], after: &address[at + part.len()..] };
        places.find(|at| makes(source, template(*at))).map(|at| (source, template(at)))
    })
}

/// Ids and names stay whole, since a model may copy them. Braces of its own would make a template ambiguous.
fn is_address(field: &Field<'_>, text: &str) -> bool {
    let is_uri = matches!(field.column.meaning.words.last(), "uri" | "urn");
    (is_uri || is_link(text)) && !text.contains(['{', '}', ' ']) && !text.contains(r"\u")
}

/// Whether each value of `target` is made by `template` from the value that `source` has in the same holder.
fn follows(target: &Column<'_>, source: &Column<'_>, template: Template<'_>, holders: &Nodes<'_>) -> bool {
    let pairs = || target.values.iter().zip(source.values.iter());
    let is_made = |(made, from): (Node<'_>, Node<'_>)| {
        let inside = made.unquoted().strip_prefix(template.before).and_then(|rest| rest.strip_suffix(template.after));
        inside == Some(from.unquoted())
    };
    // Holders come in the document's order, so two values lie in the same one unless another starts between them.
    let mut starts = holders.iter().map(Node::start).peekable();
    let share_holder = |(one, other): (Node<'_>, Node<'_>)| {
        while starts.next_if(|start| *start < one.start().min(other.start())).is_some() {}
        starts.peek().is_none_or(|next| *next > one.start().max(other.start()))
    };
    target.len() == source.len() && pairs().all(is_made) && (target.len() == holders.len() || pairs().all(share_holder))
}
