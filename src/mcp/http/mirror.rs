//! The headers that repeat parts of the body, since 2026-07-28.

use std::borrow::Cow;

use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderMap, HeaderName, HeaderValue};

use crate::{
    Tool,
    json::{Kind, Node},
    mcp::message::{Message, VERSION_KEY},
};

pub(super) const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
pub(super) const METHOD: HeaderName = HeaderName::from_static("mcp-method");
const NAME: HeaderName = HeaderName::from_static("mcp-name");
const PARAMETER: &str = "mcp-param-";

/// The code of the error for a header that is missing, or that differs from the body.
pub(super) const HEADER_MISMATCH: i32 = -32020;

/// What stands before and after a value in base64.
const WRAPPER: (&str, &str) = ("=?base64?", "?=");

fn encoded(text: &str) -> HeaderValue {
    let is_plain =
        text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && text.trim() == text && !text.starts_with(WRAPPER.0);
    let text = if is_plain { text.to_owned() } else { [WRAPPER.0, &BASE64_STANDARD.encode(text), WRAPPER.1].concat() };
    HeaderValue::try_from(text).expect("printable ASCII is a valid value")
}

fn says(headers: &HeaderMap, name: &HeaderName, text: &str) -> bool {
    let decoded = |value: &HeaderValue| {
        let wrapped = value.to_str().ok().and_then(|value| value.strip_prefix(WRAPPER.0)?.strip_suffix(WRAPPER.1));
        wrapped.map_or(Ok(value.as_bytes().to_vec()), |wrapped| BASE64_STANDARD.decode(wrapped))
    };
    headers.contains_key(name)
        && headers.get_all(name).iter().all(|value| decoded(value).is_ok_and(|own| own == text.as_bytes()))
}

/// The headers that `request` calls for, where `tool` defines the tool that it calls.
fn due<'a>(request: &'a Message, tool: Option<&Tool>) -> Vec<(HeaderName, Cow<'a, str>)> {
    let name = ["name", "uri", "taskId"].into_iter().find_map(|param| request.param(param));
    let fixed = [(METHOD, request.get("method")), (NAME, name)];
    let mut due: Vec<_> = fixed.into_iter().filter_map(|(name, value)| Some((name, value?.as_str()?))).collect();
    if let Some((schema, arguments)) =
        tool.and_then(|tool| tool.root().get("inputSchema")).zip(request.param("arguments"))
    {
        add_parameters(schema, arguments, &mut due);
    }
    due
}

fn add_parameters<'a>(schema: Node<'_>, arguments: Node<'a>, due: &mut Vec<(HeaderName, Cow<'a, str>)>) {
    for (key, property) in schema.get("properties").into_iter().flat_map(Node::members) {
        let Some(value) = key.as_str().and_then(|key| arguments.get(&key)) else { continue };
        let name = property.get("x-mcp-header").and_then(Node::as_str);
        let name = name.and_then(|name| HeaderName::try_from([PARAMETER, &name].concat()).ok());
        due.extend(name.zip(value.as_id().or((value.kind() == Kind::Bool).then(|| value.raw().into()))));
        add_parameters(property, value, due);
    }
}

/// Gives a request of our own its headers, in place of those of the client's request.
pub(super) fn write(headers: &mut HeaderMap, request: &Message, tool: Option<&Tool>) {
    let is_mirrored = headers.contains_key(METHOD);
    let stale: Vec<_> = headers.keys().filter(|name| name.as_str().starts_with(PARAMETER)).cloned().collect();
    stale.into_iter().chain([NAME]).for_each(|name| _ = headers.remove(name));
    if is_mirrored {
        due(request, tool).into_iter().for_each(|(name, text)| _ = headers.insert(name, encoded(&text)));
    }
}

/// Makes the headers follow a change to the body. One that disagreed with the old body stays, for the server to refuse.
pub(super) fn follow(headers: &mut HeaderMap, old: &Message, new: &Message, tool: Option<&Tool>) {
    let before = due(old, tool);
    for (name, text) in due(new, tool) {
        if before.iter().any(|(same, was)| *same == name && *was != text && says(headers, &name, was)) {
            headers.insert(name, encoded(&text));
        }
    }
}

/// A header that disagrees with a request which we answer ourselves, or that its revision requires and it lacks.
pub(super) fn mismatch(headers: &HeaderMap, request: &Message) -> Option<HeaderName> {
    let version = request.meta(VERSION_KEY).and_then(Node::as_str);
    let is_required = version.is_some();
    let due = due(request, None).into_iter().chain(version.map(|version| (VERSION, version)));
    let mut wrong =
        due.filter(|(name, text)| (is_required || headers.contains_key(name)) && !says(headers, name, text));
    wrong.next().map(|(name, _)| name)
}
