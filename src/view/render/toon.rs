//! TOON, by `toon-format`. Its values hold neither duplicate keys nor the spelling of a number.

use toon_format::{
    EncodeOptions,
    types::{JsonValue, Number},
};

use super::{
    exact_text,
    table::{Content, members},
};
use crate::json::{Kind, Node};

pub(super) fn render(page: Node<'_>) -> Option<String> {
    let value = convert(Content::Value(page))?;
    let options = EncodeOptions::default();
    let text = match page.kind() {
        Kind::Object => toon_format::encode_object(value, &options),
        Kind::Array => toon_format::encode_array(value, &options),
        _ => toon_format::encode(&serde_json::Value::from(value), &options),
    };
    // An empty object is an empty document, which a model would take for no answer.
    text.ok().filter(|text| !text.is_empty())
}

fn convert(content: Content<'_>) -> Option<JsonValue> {
    let node = match content {
        Content::Table(table) => return table.records().map(object).collect::<Option<_>>().map(JsonValue::Array),
        Content::Value(node) => node,
    };
    match node.kind() {
        Kind::Null => Some(JsonValue::Null),
        Kind::Bool => Some(JsonValue::Bool(node.raw() == "true")),
        Kind::Number => number(node.raw()).map(JsonValue::Number),
        Kind::String => Some(JsonValue::String(exact_text(node)?.into())),
        Kind::Array => node.values().map(Content::Value).map(convert).collect::<Option<_>>().map(JsonValue::Array),
        Kind::Object => object(members(node)),
    }
}

fn object<'a>(members: impl Iterator<Item = (Node<'a>, Content<'a>)>) -> Option<JsonValue> {
    let members = members.map(|(key, content)| Some((exact_text(key)?.into_owned(), convert(content)?)));
    let members = members.collect::<Option<Vec<_>>>()?;
    let count = members.len();
    let object = JsonValue::Object(members.into_iter().collect());
    (object.as_object()?.len() == count).then_some(object)
}

/// `None` if TOON would spell it otherwise, as it does `1.0`, `1e3` and `-0`.
fn number(spelling: &str) -> Option<Number> {
    if spelling.contains('.') {
        return spelling.parse().ok().filter(|float: &f64| float.to_string() == spelling).map(Number::Float);
    }
    let negative = || spelling.parse().ok().filter(|&integer| integer < 0).map(Number::NegInt);
    spelling.parse().ok().map(Number::PosInt).or_else(negative)
}
