//! The corrections that cannot change what a call means. A guess is never one: `undelete` is not `delete`.

use serde_json::Value;

/// In a shorter word, letter case may be the meaning: `M` is a month and `m` a minute.
const SHORTEST_CASELESS: usize = 3;

/// Swapping two letters of a shorter name may give another, as `from` gives `form`.
const SHORTEST_SWAPPED: usize = 5;

/// A number with this many digits may have lost some on its way through a float.
const INEXACT_DIGITS: usize = 16;

/// The one choice that is `sent` in another type, letter case or way of joining words.
pub(super) fn choice<'a>(sent: &Value, choices: &'a [Value]) -> Option<&'a Value> {
    let spelling = |value: &Value| value.as_str().map_or_else(|| value.to_string(), plain);
    let given = spelling(sent);
    let mut same = choices.iter().filter(|choice| spelling(choice) == given);
    same.next().filter(|first| same.all(|other| other == *first))
}

/// Whether `sent` is the name `meant` in another style, or with two neighbouring letters swapped.
pub(super) fn is_name(sent: &str, meant: &str) -> bool {
    let sent = plain(sent).into_bytes();
    let meant = plain(meant).into_bytes();
    let Some(at) = sent.iter().zip(&meant).position(|(one, other)| one != other) else { return sent == meant };
    let mut swapped = sent;
    let are_letters = swapped.get(at..at + 2).is_some_and(|pair| pair.iter().all(u8::is_ascii_alphabetic));
    if are_letters && swapped.len() >= SHORTEST_SWAPPED {
        swapped.swap(at, at + 1);
    }
    swapped == meant
}

/// The text in lower case, without what joins one word to the next. A sign, as in `-date`, stays.
fn plain(text: &str) -> String {
    let characters: Vec<_> = text.trim().chars().collect();
    if characters.len() < SHORTEST_CASELESS {
        return text.to_owned();
    }
    let is_letter = |at: Option<usize>| at.and_then(|at| characters.get(at)).is_some_and(|next| next.is_alphabetic());
    let joins_words =
        |at: usize| "_- ".contains(characters[at]) && is_letter(at.checked_sub(1)) && is_letter(Some(at + 1));
    (0..characters.len()).filter(|at| !joins_words(*at)).flat_map(|at| characters[at].to_lowercase()).collect()
}

/// The same value as the JSON Schema type `kind`.
pub(super) fn converted(sent: &Value, kind: &str) -> Option<Value> {
    let is_of_kind = |value: &Value| match kind {
        "integer" => value.is_i64() || value.is_u64(),
        "number" => value.is_number(),
        "boolean" => value.is_boolean(),
        "object" => value.is_object(),
        "array" => value.is_array(),
        "string" => value.is_string(),
        _ => false,
    };
    let unwrapped = match sent {
        Value::String(text) if kind == "boolean" => text.to_lowercase().parse().ok(),
        Value::String(text) => text.parse().ok().filter(|parsed| is_exact(text, parsed)),
        // The version `3.10` has arrived as the number 3.1.
        Value::Number(number) if !number.is_i64() && !number.is_u64() => None,
        Value::Number(_) | Value::Bool(_) => Some(sent.to_string().into()),
        Value::Array(items) if items.len() == 1 => items.first().cloned(),
        _ => None,
    };
    unwrapped.filter(is_of_kind).or_else(|| (kind == "array" && is_one_item(sent)).then(|| vec![sent.clone()].into()))
}

/// Whether parsing `text` kept every digit.
fn is_exact(text: &str, parsed: &Value) -> bool {
    let mut numbers = text.split(|character: char| !character.is_ascii_digit() && character != '.');
    parsed.is_i64() || parsed.is_u64() || numbers.all(|number| number.len() < INEXACT_DIGITS)
}

/// `"a,b"` and `"ls -l"` may be one item or two.
fn is_one_item(sent: &Value) -> bool {
    let may_part_items = |character: char| character.is_whitespace() || ",;|[".contains(character);
    !sent.is_null() && sent.as_str().is_none_or(|text| !text.is_empty() && !text.contains(may_part_items))
}
