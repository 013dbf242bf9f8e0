//! Builtins on strings, and conversions from and to them.

use jaq_core::{
    ValT,
    native::{bome, unary},
};
use memchr::memmem::Finder;

use super::{Builtin, builtin};
use crate::{
    json::Document,
    view::jq::{
        meter,
        value::{Buffer, Number, Result, Source, Value},
    },
};

/// A document and its index take at most this many times the bytes of its text.
const PARSED_BYTES_PER_BYTE: usize = 5;

pub(super) fn all() -> Vec<Builtin> {
    vec![
        builtin("tostring", 0, |(_, input)| bome(Ok(input.into_string()))),
        builtin("tojson", 0, |(_, input)| bome(Ok(input.to_json()))),
        builtin("fromjson", 0, |(_, input)| bome(from_json(&input))),
        builtin("tonumber", 0, |(_, input)| bome(to_number(input))),
        builtin("ascii_downcase", 0, |(_, input)| bome(recased(&input, str::to_ascii_lowercase))),
        builtin("ascii_upcase", 0, |(_, input)| bome(recased(&input, str::to_ascii_uppercase))),
        builtin("ltrimstr", 1, |call| unary(call, |input, start| Ok(trimmed(input, &start, |a, b| a.strip_prefix(b))))),
        builtin("rtrimstr", 1, |call| unary(call, |input, end| Ok(trimmed(input, &end, |a, b| a.strip_suffix(b))))),
        builtin("split", 1, |call| {
            unary(call, |input, separator| {
                input.string().and(separator.string())?;
                input / separator
            })
        }),
        builtin("join", 1, |call| unary(call, |input, separator| join(&input, &separator))),
        builtin("indices", 1, |call| unary(call, indices)),
    ]
}

fn from_json(input: &Value) -> Result {
    let text = input.string()?.read();
    meter::check_stack();
    meter::make_room(text.len() * PARSED_BYTES_PER_BYTE)
        .then(|| Document::parse(text))
        .flatten()
        .filter(|document| !document.is_too_deep())
        .map(Source::parsed)
        .ok_or_else(|| input.error("cannot be parsed as JSON"))
}

fn to_number(input: Value) -> Result {
    let number = match &input {
        Value::Number(number) => Some(number.clone()),
        Value::String(text) => Number::parse(text),
        _ => None,
    };
    number.map(Value::Number).ok_or_else(|| input.error("cannot be parsed as a number"))
}

fn recased(input: &Value, recase: fn(&str) -> String) -> Result {
    let text = input.string()?;
    Ok(Buffer::from(recase(text.as_str())).with_origin(text.origin()).into())
}

/// As in jq 1.7, anything but a string passes unchanged.
fn trimmed(input: Value, unwanted: &Value, strip: for<'t> fn(&'t str, &str) -> Option<&'t str>) -> Value {
    if let (Value::String(text), Value::String(unwanted)) = (&input, unwanted)
        && let Some(rest) = strip(text.as_str(), unwanted.read())
    {
        return text.share(rest).into();
    }
    input
}

fn join(input: &Value, separator: &Value) -> Result {
    let mut joined = Buffer::default();
    for (position, value) in input.children()?.enumerate() {
        if position > 0 && !matches!(separator, Value::Null) {
            joined.push(separator.string()?.as_str());
        }
        match value {
            Value::Null => {}
            Value::Array(_) | Value::Object(_) => return Err(value.error("cannot be joined; only scalars can")),
            scalar => joined.push(scalar.into_string().string()?.as_str()),
        }
    }
    Ok(joined.into())
}

fn indices(input: Value, part: Value) -> Result {
    match (&input, &part) {
        (Value::String(text), Value::String(part)) => Ok(occurrences(text.read(), part.read())),
        (Value::Array(_), Value::Array(_)) => input.at(&part),
        (Value::Array(_), _) => input.at(&Value::from_iter([part])),
        _ => input.at(&part),
    }
}

/// The positions, in characters, at which `part` starts. They may overlap.
fn occurrences(text: &str, part: &str) -> Value {
    let finder = Finder::new(part);
    let mut offset = 0;
    let mut characters = 0;
    let positions = std::iter::from_fn(|| {
        let first_width = part.chars().next()?.len_utf8();
        let skipped = finder.find(&text.as_bytes()[offset..]).filter(|_| meter::spend_on_bytes(part.len()))?;
        characters += text[offset..offset + skipped].chars().count() + 1;
        offset += skipped + first_width;
        Some(Value::from(characters - 1))
    });
    positions.collect()
}
