//! Finds the ids on a page, and writes their names and short aliases in.

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashMap, HashSet},
    ops::Range,
};

use regex::Match;

use super::{Draft, Mark, Role, draft::role_at, notice::printable};
use crate::{
    Names,
    json::{Document, Kind, Node, quoted},
    lazy_regex::regex,
    limits,
};

/// Names are untrusted text, and longer ones are clipped.
const NAME_CHARS: usize = 80;

/// Marks the ids that each kind's paths lead to.
pub(super) fn mark_ids<'a>(root: Node<'_>, kinds: impl Iterator<Item = &'a Names>) -> Vec<Mark> {
    let mut marks = Vec::new();
    for (kind, names) in (0..).zip(kinds) {
        let found = names.at.iter().flat_map(|path| path.find(root));
        let values = found.flat_map(|node| node.values().take_while(move |_| node.kind() == Kind::Array).chain([node]));
        let keys = names.keys_at.iter().flat_map(|path| path.find(root)).flat_map(Node::members).map(|(key, _)| key);
        let ids = values.chain(keys).filter(|id| matches!(id.kind(), Kind::String | Kind::Number) && !id.is_blank());
        marks.extend(ids.map(|id| Mark { at: id.start(), role: Role::Id(kind) }));
    }
    marks.sort_by_key(|mark| mark.at);
    marks.dedup_by_key(|mark| mark.at);
    marks
}

/// Each match of a kind's pattern in `text`, and the id in it.
pub(crate) fn ids_in_text<'a>(names: &'a Names, text: &'a str) -> impl Iterator<Item = (Match<'a>, &'a str)> {
    let patterns = names.in_text.iter().filter(|pattern| pattern.is_match(text));
    patterns.flat_map(|pattern| pattern.captures_iter(text)).filter_map(|found| {
        let whole = found.get(0)?;
        let id = found.iter().skip(1).flatten().next().unwrap_or(whole);
        Some((whole, id.as_str()))
    })
}

/// What a page needs looked up.
#[derive(Debug, Default)]
pub(crate) struct Wanted {
    /// For each kind, in the order of the page.
    pub(crate) ids: Vec<Vec<String>>,
    pub(crate) uuids: BTreeSet<String>,
}

/// What is known about the ids of one page.
#[derive(Debug, Default)]
pub(crate) struct Legend {
    /// Each kind of id, with the names found so far.
    pub(crate) kinds: Vec<(Names, HashMap<String, String>)>,
    /// The alias of each UUID, if short ids are on.
    pub(crate) aliases: Option<HashMap<String, String>>,
}

impl Legend {
    /// Each id that has a name, with that name as a page shows it.
    pub(crate) fn shown_names(&self) -> impl Iterator<Item = (&str, String)> {
        self.kinds.iter().flat_map(|(_, found)| found).map(|(id, name)| (id.as_str(), printable(name, NAME_CHARS)))
    }

    pub(super) fn wanted<'a>(&self, pieces: impl Iterator<Item = (&'a Draft, bool)>) -> Wanted {
        let mut wanted = Wanted { ids: vec![Vec::new(); self.kinds.len()], ..Wanted::default() };
        let mut seen = HashSet::new();
        for (draft, is_json) in pieces {
            self.with_names(draft, is_json, &mut |kind, id| {
                let ids = wanted.ids.get_mut(kind).filter(|ids| ids.len() < limits::IDS_A_PAGE)?;
                ids.extend(seen.insert((kind, id.to_owned())).then(|| id.to_owned()));
                None
            });
            if self.aliases.is_some() {
                wanted.uuids.extend(bare_uuids(&draft.text).map(|span| draft.text[span].to_owned()));
            }
        }
        wanted
    }

    /// `None` if nothing in the piece has a name or an alias.
    pub(super) fn explain(&self, draft: &Draft, is_json: bool) -> Option<String> {
        let name = &mut |kind: usize, id: &str| {
            Some(printable(self.kinds.get(kind)?.1.get(id)?, NAME_CHARS)).filter(|name| !name.is_empty())
        };
        let named = self.with_names(draft, is_json, name);
        let text = named.as_deref().unwrap_or(&draft.text);
        let aliases = self.aliases.iter().filter(|aliases| !aliases.is_empty());
        let edits = aliases.flat_map(|aliases| {
            bare_uuids(text).filter_map(|span| Some((span.clone(), aliases.get(&text[span])?.clone())))
        });
        edited(text, edits.collect()).or(named)
    }

    fn with_names(&self, draft: &Draft, is_json: bool, name: &mut Lookup<'_>) -> Option<String> {
        let has_patterns = self.kinds.iter().any(|(names, _)| names.in_text.is_some());
        if !is_json {
            return self.in_text(&draft.text, name);
        }
        let page = (has_patterns || !draft.marks.is_empty()).then(|| Document::parse(draft.text.as_str()))??;
        let mut edits = Vec::new();
        self.in_value(page.root(), &draft.marks, name, &mut edits);
        edited(&draft.text, edits)
    }

    fn in_value(&self, node: Node<'_>, marks: &[Mark], name: &mut Lookup<'_>, edits: &mut Edits) {
        let marked = |node: Node<'_>| match role_at(marks, node.start()) {
            Some(Role::Id(kind)) => Some(kind as usize),
            _ => None,
        };
        for entry in node.entries() {
            if let Some((key, kind)) = entry.key.and_then(|key| Some((key, marked(key)?))) {
                let id = key.as_str().unwrap_or_default();
                let phrase = name(kind, &id).map(|name| self.kinds[kind].0.phrase(&id, &id, &name));
                edits.extend(phrase.map(|phrase| (key.span(), quoted(&phrase))));
            }
            self.in_value(entry.value, marks, name, edits);
        }
        let replacement = match marked(node) {
            Some(kind) => node
                .as_id()
                .and_then(|id| name(kind, &id))
                .map(|name| format!(r#"{{"id":{},"name":{}}}"#, node.raw(), quoted(&name))),
            None => node.as_str().and_then(|text| self.in_text(&text, name)).map(|text| quoted(&text)),
        };
        edits.extend(replacement.map(|json| (node.span(), json)));
    }

    /// All patterns run over the original text, so a name is never taken for an id.
    fn in_text(&self, text: &str, name: &mut Lookup<'_>) -> Option<String> {
        let mut edits = Edits::new();
        for (kind, (names, _)) in self.kinds.iter().enumerate() {
            edits.extend(
                ids_in_text(names, text).filter_map(|(whole, id)| {
                    Some((whole.range(), names.phrase(whole.as_str(), id, &name(kind, id)?)))
                }),
            );
        }
        edits.sort_by_key(|(span, _)| span.start);
        edited(text, edits)
    }
}

/// Gives the name of an id of the nth kind.
type Lookup<'a> = dyn FnMut(usize, &str) -> Option<String> + 'a;

/// Replacements, in the order of the text.
type Edits = Vec<(Range<usize>, String)>;

fn edited(text: &str, edits: Edits) -> Option<String> {
    let mut pieces = Vec::<Cow<str>>::new();
    let mut done = 0;
    for (span, replacement) in edits {
        if let Some(before) = text.get(done..span.start) {
            pieces.extend([before.into(), replacement.into()]);
            done = span.end;
        }
    }
    (!pieces.is_empty()).then(|| pieces.concat() + &text[done..])
}

/// The UUIDs that stand alone. One in a path or an address is left, since people follow those.
fn bare_uuids(text: &str) -> impl Iterator<Item = Range<usize>> {
    let spans =
        regex!(r"(?i-u)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b").find_iter(text).map(|found| found.range());
    spans.filter(|span| {
        !text[..span.start].ends_with(['/', '\\', '=', '-', '#']) && !text[span.end..].starts_with(['/', '-', '@'])
    })
}
