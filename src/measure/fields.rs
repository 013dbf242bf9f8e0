//! Where the tokens of JSON results go.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::{
    Tokenizer, ToolResult,
    json::{Child, Kind, Node},
    lazy_regex::regex,
    view::split,
};

/// Values that lie deeper, or past so many different paths, are counted with the field that holds them.
const DEPTH: usize = 8;
const PATHS: usize = 2_000;

/// An object with more members is keyed by data.
const RECORD_MEMBERS: usize = 200;
/// So is one with this many values that are objects of one kind. Two may still be an author and a committer.
const ALIKE_MEMBERS: usize = 3;

/// Adds up the tokens of each field over the JSON results of one tool.
///
/// The figures are estimates for minified JSON, since a token can span the punctuation between two fields. Keys that
/// look like data, such as addresses, dates and ids, share the path `[*]`.
///
/// ```
/// use toolshape::{Tokenizer, ToolResult, measure::FieldCosts};
///
/// let mut fields = FieldCosts::new(Tokenizer::o200k());
/// fields.add(&ToolResult::text(r#"[{"id":1,"avatar":"https://example.com/u/1?v=4"},{"id":2,"avatar":null}]"#));
/// assert_eq!(fields.ranked()[0].path, "$[*].avatar");
/// ```
#[derive(Clone, Debug)]
pub struct FieldCosts {
    tokenizer: Tokenizer,
    /// A tree, whose root comes first.
    fields: Vec<Field>,
}

#[derive(Clone, Debug, Default)]
struct Field {
    path: String,
    /// What its key and punctuation cost each time.
    label_tokens: usize,
    /// With those of its children.
    tokens: usize,
    members: HashMap<String, usize>,
    /// The elements of an array, or the values of an object that is keyed by data.
    each: Option<usize>,
}

/// One field and its cost.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FieldCost {
    /// A JSONPath, as `concise.hide` takes it.
    pub path: String,
    /// The tokens of its keys and values.
    pub tokens: usize,
    /// Its share of the tokens of all the JSON, from 0 to 1.
    pub share: f64,
    /// Whether it is or holds a collection that is not itself inside a record: the rows of a result, not their tags.
    pub holds_records: bool,
}

impl FieldCosts {
    /// Nothing counted yet.
    pub fn new(tokenizer: Tokenizer) -> Self {
        Self { tokenizer, fields: vec![Field { path: "$".to_owned(), ..Field::default() }] }
    }

    /// Counts the JSON in a result. Other text, embedded files and a structured copy of the text are left out.
    pub fn add(&mut self, result: &ToolResult) {
        for document in split(result, false).into_iter().filter_map(|part| part.document) {
            self.count(0, document.root(), 0);
        }
    }

    /// The fields, costliest first. None lies inside another: one that holds most of the result gives way to its parts.
    pub fn ranked(&self) -> Vec<FieldCost> {
        let total = self.fields[0].tokens;
        let mut ranked = Vec::new();
        let mut open = vec![(0, false)];
        while let Some((index, is_member)) = open.pop() {
            let Field { path, tokens, members, each, .. } = &self.fields[index];
            if !is_member || 2 * tokens > total && self.has_members(index) {
                open.extend(members.values().map(|member| (*member, true)).chain(each.map(|each| (each, false))));
            } else {
                ranked.push(FieldCost {
                    path: path.clone(),
                    tokens: *tokens,
                    share: *tokens as f64 / total as f64,
                    holds_records: !path.contains("[*]") && self.holds_collection(index),
                });
            }
        }
        ranked.sort_by(|a, b| (Reverse(a.tokens), &a.path).cmp(&(Reverse(b.tokens), &b.path)));
        ranked
    }

    fn has_members(&self, index: usize) -> bool {
        let Field { members, each, .. } = &self.fields[index];
        !members.is_empty() || each.is_some_and(|each| self.has_members(each))
    }

    fn holds_collection(&self, index: usize) -> bool {
        let Field { members, each, .. } = &self.fields[index];
        each.is_some() || members.values().any(|member| self.holds_collection(*member))
    }

    /// Adds one value to a field, and returns its tokens.
    fn count(&mut self, index: usize, value: Node<'_>, depth: usize) -> usize {
        let content = if !value.is_container() {
            self.tokenizer.count(value.unquoted())
        } else if depth == DEPTH {
            self.whole(value)
        } else {
            let is_map = value.kind() == Kind::Object && is_keyed_by_data(value);
            value.entries().map(|entry| self.count_entry(index, value, entry, is_map, depth + 1)).sum()
        };
        let field = &mut self.fields[index];
        field.tokens += field.label_tokens + content;
        field.label_tokens + content
    }

    fn count_entry(&mut self, parent: usize, holder: Node<'_>, entry: Child<'_>, is_map: bool, depth: usize) -> usize {
        let field_name = entry.key.filter(|key| !is_map && is_field_name(key.unquoted()));
        let child = self.child(parent, holder, field_name);
        // A named field has its key in its label.
        let key = entry.key.filter(|_| field_name.is_none() || child.is_none());
        let key_tokens = key.map_or(0, |key| self.tokenizer.count(key.unquoted()) + 1);
        match child {
            Some(child) => key_tokens + self.count(child, entry.value, depth),
            None => key_tokens + self.whole(entry.value),
        }
    }

    fn whole(&self, value: Node<'_>) -> usize {
        self.tokenizer.count(&value.minified())
    }

    /// The field for the member `key` of `holder`, or for every element. `None` if there is no room for another.
    fn child(&mut self, parent: usize, holder: Node<'_>, key: Option<Node<'_>>) -> Option<usize> {
        let name = key.and_then(Node::as_str);
        let index = self.fields.len();
        let parent = &mut self.fields[parent];
        let known = name.as_deref().map_or(parent.each, |name| parent.members.get(name).copied());
        if known.is_some() || index == PATHS {
            return known;
        }
        // A colon and a comma each merge with the quotes and brackets around them into about one token.
        let (segment, label_tokens) = match name.zip(key) {
            Some((name, key)) => {
                parent.members.insert(name.to_string(), index);
                (holder.path_to(key.start()).split_off(1), self.tokenizer.count(&name) + 2)
            }
            None => {
                parent.each = Some(index);
                ("[*]".to_owned(), 1)
            }
        };
        let path = format!("{}{segment}", parent.path);
        self.fields.push(Field { path, label_tokens, ..Field::default() });
        Some(index)
    }
}

/// Whether a key is spelled as programmers name fields: words, with a few digits at most. Paths, addresses, dates, ids
/// and sentences are not.
fn is_field_name(key: &str) -> bool {
    const MOST_BYTES: usize = 64;
    const MOST_DIGITS: usize = 3;
    key.len() <= MOST_BYTES
        && key.bytes().filter(u8::is_ascii_digit).count() <= MOST_DIGITS
        && regex!(r"^[$@#_]?[\p{L}_][\p{L}0-9_:-]*$").is_match(key)
}

/// Whether the keys are ids or names of records rather than of fields: there are very many, most do not look like
/// fields, or the values are all alike.
fn is_keyed_by_data(object: Node<'_>) -> bool {
    fn first_key(value: Node<'_>) -> Option<&str> {
        value.members().next().map(|(key, _)| key.raw())
    }
    let members = object.len();
    let first = object.values().next().and_then(first_key);
    let are_alike = || first.is_some() && object.values().all(|value| first_key(value) == first);
    let field_names = || object.members().filter(|(key, _)| is_field_name(key.unquoted())).count();
    members > RECORD_MEMBERS || members >= ALIKE_MEMBERS && are_alike() || 2 * field_names() <= members
}
