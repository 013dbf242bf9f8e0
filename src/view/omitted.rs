//! What a view leaves out.

use std::collections::HashMap;

use super::{counted, quote};
use crate::json::{Node, unescaped};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Omitted {
    /// The names of the hidden fields, the one that a reader might want most first. Only the first few are kept.
    pub(crate) fields: Vec<String>,
    /// How many such names there are in all.
    pub(crate) field_count: usize,
    /// How many more hidden fields are links to an API or a picture, which are only counted.
    pub(crate) links: usize,
    /// Elements of arrays that a rule hid.
    pub(crate) items: usize,
    pub(crate) blanks: bool,
    /// Long strings or lists end in a marker.
    pub(crate) clipped: bool,
    /// What all records share stands once, under `common`.
    pub(crate) common: bool,
    /// Colour codes, redraws or repeated lines were folded.
    pub(crate) folded: bool,
    /// The line of the first error before folding, which renumbers the lines.
    pub(crate) first_error: Option<usize>,
    /// An error was reduced to its cause.
    pub(crate) digested: bool,
    /// The handler gave a short form of its own, so what that lacks is not known.
    pub(crate) given: bool,
}

impl Omitted {
    const NAMED: usize = 8;

    /// What the handler's own concise form leaves out.
    pub(super) fn given() -> Self {
        Self { given: true, ..Self::default() }
    }

    pub(super) fn with_fields(self, hidden: Hidden<'_>) -> Self {
        /// So few links take no more words to name than to count.
        const FEW_LINKS: usize = 2;
        let links = hidden.0.values().filter(|rank| **rank == Rank::Link).count();
        let links = if links > FEW_LINKS { links } else { 0 };
        let mut fields: Vec<_> = hidden.0.into_iter().filter(|(_, rank)| links == 0 || *rank != Rank::Link).collect();
        // A record's own fields come before those of its parts.
        fields.sort_unstable_by_key(|(name, rank)| (*rank == Rank::Link, name.holder.is_some(), *rank, *name));
        let names = fields.iter().take(Self::NAMED).map(|(name, _)| name.dotted()).collect();
        Self { fields: names, field_count: fields.len(), links, ..self }
    }

    /// What the notice says is left out, with at most `named` of the hidden fields by name.
    pub(super) fn describe(&self, named: usize) -> Option<String> {
        const LONGEST_NAME: usize = 32;
        let mut hidden: Vec<_> = self.fields.iter().take(named).map(|name| quote(name, LONGEST_NAME)).collect();
        let more = self.field_count - hidden.len();
        hidden.extend((more > 0).then(|| counted(more, if hidden.is_empty() { "field" } else { "more field" })));
        hidden.extend((self.links > 0).then(|| counted(self.links, "API or picture link")));
        hidden.extend((self.items > 0).then(|| counted(self.items, "list item")));
        hidden.extend(self.blanks.then(|| "nulls and empties".to_owned()));
        let clauses = [
            (!hidden.is_empty()).then(|| format!("hid {}", hidden.join(", "))),
            self.clipped.then(|| "clipped long values".to_owned()),
            (self.common && named > 0).then(|| "`common` applies to every record".to_owned()),
            self.folded.then(|| "folded colour codes, redraws and repeated lines".to_owned()),
            self.given.then(|| "the tool's own short form".to_owned()),
            self.digested.then(|| "reduced to its cause".to_owned()),
        ];
        let clauses: Vec<_> = clauses.into_iter().flatten().collect();
        (!clauses.is_empty()).then(|| clauses.join("; "))
    }

    /// False if the view only lays the values out differently.
    pub(super) fn is_lossy(&self) -> bool {
        *self != Self { common: self.common, ..Self::default() }
    }

    /// Adds what another part of the same result leaves out.
    pub(super) fn absorb(&mut self, other: Self) {
        let known = other.fields.iter().filter(|name| self.fields.contains(name)).count();
        let new: Vec<_> = other.fields.into_iter().filter(|name| !self.fields.contains(name)).collect();
        self.fields.extend(new);
        self.fields.truncate(Self::NAMED);
        self.field_count = (self.fields.len()).max(self.field_count.max(other.field_count - known));
        self.links = self.links.max(other.links);
        self.items += other.items;
        self.blanks |= other.blanks;
        self.clipped |= other.clipped;
        self.common |= other.common;
        self.folded |= other.folded;
        self.first_error = self.first_error.or(other.first_error);
        self.digested |= other.digested;
        self.given |= other.given;
    }
}

/// The fields that a view hides.
#[derive(Debug, Default)]
pub(super) struct Hidden<'a>(HashMap<Name<'a>, Rank, foldhash::fast::RandomState>);

/// A field's key, and the key of the object that holds it, as they are spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Name<'a> {
    holder: Option<&'a str>,
    key: &'a str,
}

/// How soon the notice names a hidden field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// The lower the number, the sooner.
    Named(usize),
    /// Last, and among many links it is only counted.
    Link,
}

impl<'a> Hidden<'a> {
    pub(super) fn add(&mut self, holder: Option<Node<'a>>, key: Node<'a>, rank: Rank) {
        let known = self.0.entry(Name { holder: holder.map(Node::raw), key: key.raw() }).or_insert(rank);
        *known = rank.min(*known);
    }
}

impl Name<'_> {
    fn dotted(&self) -> String {
        self.holder.into_iter().chain([self.key]).map(unescaped).collect::<Vec<_>>().join(".")
    }
}
