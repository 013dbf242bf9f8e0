//! The fields that a call asked for, which the concise view never hides.

use std::sync::Arc;

use serde_json::Value;

use super::meaning::Meaning;
use crate::{Tool, ToolCall, json::Node, view::words::Words};

/// Arguments with more words than this hold a document, and not a list of fields.
const MOST_WORDS: usize = 1_024;

/// A longer string is not the name of a field.
const LONGEST_NAME: usize = 128;

/// The names of the fields that a call and its server's tools speak of.
///
/// It holds only short digests of them, so that a store never sees the call's arguments. Cloning it is cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Requested {
    /// The words inside the call's arguments, such as the columns of a query. They are sorted.
    pub(crate) named: Arc<[u32]>,
    /// The names of the call's own arguments, and of the ids that the server's tools take. They are sorted.
    pub(crate) taken: Arc<[u32]>,
}

impl Requested {
    /// This reads every definition in the call's catalog, so it is not for results that pass unchanged.
    pub(crate) fn of(call: &ToolCall) -> Self {
        let mut named = Vec::new();
        let mut taken = Vec::new();
        for (name, value) in call.arguments().as_object().into_iter().flatten() {
            add_endings(&Words::of(name), &mut taken);
            add_words(value, &mut named);
        }
        for tool in call.catalog().iter().flat_map(|catalog| catalog.tools()) {
            add_ids(&tool, &mut taken);
        }
        Self { named: sorted(named), taken: sorted(taken) }
    }

    /// The memory that it takes.
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.named) + size_of_val(&*self.taken)
    }

    /// Whether the call's arguments spell out this key.
    pub(super) fn names(&self, key: &Meaning) -> bool {
        self.named.binary_search(&key.digest).is_ok()
    }

    /// Whether the value under this key may be what a tool takes.
    pub(super) fn takes(&self, key: &Meaning) -> bool {
        self.taken.binary_search(&key.digest).is_ok()
    }
}

fn sorted(mut digests: Vec<u32>) -> Arc<[u32]> {
    digests.sort_unstable();
    digests.dedup();
    digests.into()
}

/// FNV-1a of a name's letters and digits, so that `nodeId` is `node_id`. It is the same in every process.
pub(super) fn digest(name: &str) -> u32 {
    const START: u32 = 0x811c_9dc5;
    const PRIME: u32 = 0x0100_0193;
    let letters = name.bytes().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
    letters.fold(START, |hash, byte| (hash ^ u32::from(byte.to_ascii_lowercase())).wrapping_mul(PRIME))
}

/// Adds each word of the strings and keys in an argument's value.
fn add_words(value: &Value, digests: &mut Vec<u32>) {
    match value {
        Value::String(text) => add_text(text, digests),
        Value::Array(items) => items.iter().for_each(|item| add_words(item, digests)),
        Value::Object(members) => {
            for (key, value) in members {
                add_text(key, digests);
                add_words(value, digests);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// A name may hold spaces or dashes, as in `"Due date"` or `content-md5`, so the text is split in three ways.
fn add_text(text: &str, digests: &mut Vec<u32>) {
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    let words = text.split(|character| !is_in_word(character));
    let dashed = text.split(|character| !is_in_word(character) && character != '-');
    let phrases = text.split([',', '"', '\'', '`', '[', ']']);
    let names = words.chain(dashed.chain(phrases).filter(|name| !name.chars().all(is_in_word)));
    let room = MOST_WORDS.saturating_sub(digests.len());
    digests.extend(names.filter(|name| (1..=LONGEST_NAME).contains(&name.len())).take(room).map(digest));
}

/// Adds the arguments that a tool requires, and the optional ones that are named as ids.
fn add_ids(tool: &Tool, digests: &mut Vec<u32>) {
    let required = tool.root().get("inputSchema").and_then(|schema| schema.get("required"));
    digests.extend(required.into_iter().flat_map(Node::values).map(|name| digest(name.unquoted())));
    for (name, _) in tool.arguments() {
        let words = Words::of(name.unquoted());
        let last = words.last().strip_suffix('s').unwrap_or(words.last());
        if matches!(last, "id" | "uid" | "uuid" | "guid" | "arn" | "urn" | "uri" | "sha" | "hash" | "etag" | "version")
        {
            add_endings(&words, digests);
        }
    }
}

/// An argument `chart_uuids` takes the field `chart_uuid` or `uuid`.
fn add_endings(argument: &Words, digests: &mut Vec<u32>) {
    let name = argument.as_str();
    for start in [0].into_iter().chain(name.match_indices(' ').map(|(at, _)| at + 1)) {
        let ending = &name[start..];
        digests.extend([ending].into_iter().chain(ending.strip_suffix('s')).map(digest));
    }
}
