//! The sentences of a lesson. What the model sent is always quoted and clipped.

use serde_json::Value;

use super::secrets::{holds_secret, names_secret};
use crate::{
    json::quoted,
    nearest::nearest,
    view::{counted, quote},
};

/// A value or a name is clipped to this many characters, and a list to this many items.
const VALUE_CHARACTERS: usize = 60;
const ITEMS_LISTED: usize = 12;

/// A plain name is shown whole up to the length that MCP allows a tool's.
const NAME_BYTES: usize = 128;

/// An argument's name, or the way to a value inside one.
pub(super) fn name(key: &str) -> String {
    let is_plain =
        key.len() <= NAME_BYTES && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.$@/".contains(&byte));
    if is_plain && !key.is_empty() { key.to_owned() } else { quote(key, VALUE_CHARACTERS) }
}

pub(super) fn value(value: &Value) -> String {
    match value {
        Value::String(text) if text.chars().take(VALUE_CHARACTERS + 1).count() <= VALUE_CHARACTERS => {
            // Spaces at its ends may be the very fault, so they are kept where that is safe.
            if text.is_ascii() { quoted(text) } else { quote(text, VALUE_CHARACTERS) }
        }
        Value::String(text) => quote(text, VALUE_CHARACTERS),
        _ => match value.to_string() {
            json if json.len() <= VALUE_CHARACTERS && json.is_ascii() => json,
            _ if value.is_array() => kind("array"),
            _ if value.is_object() => kind("object"),
            _ => kind("number"),
        },
    }
}

/// A JSON Schema type, with its article.
pub(super) fn kind(name: &str) -> String {
    match name {
        "null" => name.to_owned(),
        "boolean" => "true or false".to_owned(),
        "array" | "integer" | "object" => format!("an {name}"),
        _ => format!("a {name}"),
    }
}

/// `a`, `a or b`, `a, b or c`.
pub(super) fn either(items: impl IntoIterator<Item = String, IntoIter: ExactSizeIterator>) -> String {
    let items = items.into_iter();
    let others = items.len().saturating_sub(ITEMS_LISTED);
    let mut listed: Vec<_> = items.take(ITEMS_LISTED).collect();
    listed.extend((others > 0).then(|| counted(others, "other")));
    match listed.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} or {last}", rest.join(", ")),
        None => "absent".to_owned(),
    }
}

/// Says what `argument` must do or be. What was `sent` is repeated unless it may be secret.
pub(super) fn must(argument: &str, rule: &str, sent: Option<&Value>) -> String {
    match sent.filter(|sent| !names_secret(argument) && !holds_secret(sent)) {
        Some(sent) => format!("`{argument}` must {rule}, not {}.", value(sent)),
        None => format!("`{argument}` must {rule}."),
    }
}

/// The choice that `sent` probably meant: the same in another type, or a string spelled much like it.
pub(super) fn meant<'a>(sent: &Value, choices: &'a [Value]) -> Option<&'a Value> {
    let spelling = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
    let given = spelling(sent);
    choices.iter().find(|choice| spelling(choice) == given).or_else(|| {
        let nearest = nearest(sent.as_str()?, choices.iter().filter_map(Value::as_str))?;
        choices.iter().find(|choice| *choice == nearest)
    })
}

/// The choices, with `first` at their head if the list is too long to show whole.
pub(super) fn choices(choices: &[Value], first: Option<&Value>) -> String {
    let mut choices: Vec<_> = choices.iter().collect();
    if choices.len() > ITEMS_LISTED {
        choices.sort_by_key(|choice| Some(*choice) != first);
    }
    either(choices.into_iter().map(value))
}
