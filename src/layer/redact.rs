//! Replaces secrets in results.
//!
//! This file uses only what the crate exports, so it is also the model for a layer of your own.

use std::{
    ops::Range,
    task::{Context, Poll},
};

use futures_util::FutureExt;
use memchr::memchr2;
use serde::de::IgnoredAny;
use tokio::runtime::Handle;
use tower::{Layer, Service};

use crate::{
    Block, Config, Redaction, Text, ToolCall, ToolResult,
    layer::{ResponseFuture, ToolService},
};

const PLACEHOLDER: &str = "[redacted]";

/// A larger result is redacted on a blocking thread.
const INLINE_BYTES: usize = 256 << 10;

/// Replaces what the configuration's [patterns](crate::ToolConfig::redact_pattern) and
/// [paths](crate::ToolConfig::redact_path) find with `[redacted]`. JSON stays valid.
///
/// It belongs next to the handler, where [`ShapeLayer`](crate::ShapeLayer) has it. Outside a layer that makes pages it
/// would come too late: the store would hold the secret, `search` would find it, and a page could end in the middle of
/// it. So a page that reaches this layer becomes an error.
///
/// ```
/// use std::convert::Infallible;
/// use serde_json::json;
/// use toolshape::{Config, ToolCall, ToolConfig, ToolResult, layer::RedactLayer};
/// use tower::{ServiceBuilder, ServiceExt};
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let secrets = ToolConfig::new().redact_pattern("sk-[0-9]+")?.redact_path("$..pin".parse()?);
/// let user = async |_: ToolCall| Ok::<_, Infallible>(ToolResult::text(r#"{"pin":1815,"note":"use sk-1843"}"#));
/// let service = ServiceBuilder::new().layer(RedactLayer::new(Config::default().defaults(secrets))).service_fn(user);
///
/// let result = service.oneshot(ToolCall::new("user", json!({}))).await?;
/// assert_eq!(result.to_text(), r#"{"pin":"[redacted]","note":"use [redacted]"}"#);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default)]
pub struct RedactLayer {
    config: Config,
}

impl RedactLayer {
    /// A layer with these settings.
    pub fn new(config: Config) -> Self {
        Self { config }
    }

    /// Whether the layer has any rule for the results of `tool`.
    pub fn applies_to(&self, tool: &str) -> bool {
        self.config.redaction_of(tool).is_some()
    }
}

impl<S> Layer<S> for RedactLayer {
    type Service = Redact<S>;

    fn layer(&self, inner: S) -> Redact<S> {
        Redact { inner, config: self.config.clone() }
    }
}

/// The service that [`RedactLayer`] makes.
#[derive(Clone, Debug)]
pub struct Redact<S> {
    inner: S,
    config: Config,
}

impl<S: ToolService> Service<ToolCall> for Redact<S> {
    type Response = ToolResult;
    type Error = S::Error;
    type Future = ResponseFuture<S::Error>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, call: ToolCall) -> Self::Future {
        let Some(rules) = self.config.redaction_of(call.name()) else { return self.inner.call(call).boxed() };
        let answer = self.inner.call(call);
        Box::pin(async move {
            let result = answer.await?;
            if result.page().is_some() {
                tracing::error!("RedactLayer must stand inside PaginationLayer and ShapeLayer, next to the handler");
                return Ok(ToolResult::error("The result is withheld: the server is set up to redact it too late."));
            }
            let bytes: usize = result.texts().chain(result.structured.as_deref()).map(str::len).sum();
            Ok(match Handle::try_current() {
                Ok(runtime) if bytes > INLINE_BYTES => {
                    let redacted = runtime.spawn_blocking(move || redact_result(&rules, &result)).await;
                    redacted.unwrap_or_else(|_| ToolResult::error("The result is withheld: it could not be redacted."))
                }
                _ => redact_result(&rules, &result),
            })
        })
    }
}

/// A new result, so that nothing of the old one can come along.
fn redact_result(rules: &Redaction, result: &ToolResult) -> ToolResult {
    let text = |text: &Text| redact(rules, text).map_or_else(|| text.clone(), Text::from);
    // A frame may have a secret in its URI. Paths are not about frames, and binary data must not be touched.
    let frame = |frame: &Text| {
        let mut edits = in_literals(frame, |text| in_plain_text(rules, text));
        edits.retain(|(span, _)| !ends_with_binary_key(&frame[..span.start]));
        edited(frame, edits).map_or_else(|| frame.clone(), Text::from)
    };
    let mut redacted = ToolResult::new(result.content.iter().map(|block| match block {
        Block::Text { text: own, frame: own_frame } => {
            Block::Text { text: text(own), frame: own_frame.as_ref().map(frame) }
        }
        Block::Resource { text: own, frame: own_frame } => Block::Resource { text: text(own), frame: frame(own_frame) },
        Block::Other { frame: own_frame } => Block::Other { frame: frame(own_frame) },
        #[allow(unreachable_patterns, reason = "outside this crate, `Block` is not exhaustive")]
        _ => Block::text(PLACEHOLDER),
    }));
    redacted.is_error = result.is_error;
    redacted.structured = result.structured.as_ref().map(|json| text(&redact_wrapped(rules, json)));
    match result.concise() {
        Some(brief) => redacted.with_concise_text(text(brief)),
        None => redacted,
    }
}

/// Whether the value that follows `json` is the base64 of an image, a sound or a file.
fn ends_with_binary_key(json: &str) -> bool {
    let Some(key) = json.trim_end().strip_suffix(':').map(str::trim_end) else { return false };
    key.ends_with(r#""data""#) || key.ends_with(r#""blob""#)
}

/// Servers wrap a result as `{"result": …}` to make it structured content. A path that is written for the text must
/// find the same value there, and in each item of a list that the text has as one block for each.
fn redact_wrapped(rules: &Redaction, json: &Text) -> Text {
    type Members<'a> = std::collections::HashMap<String, &'a serde_json::value::RawValue>;
    if !rules.has_paths() {
        return json.clone();
    }
    let members = serde_json::from_str::<Members<'_>>(json).unwrap_or_default();
    let Some(wrapped) = members.values().next().filter(|_| members.len() == 1) else { return json.clone() };
    let items = serde_json::from_str::<Vec<&serde_json::value::RawValue>>(wrapped.get()).unwrap_or_default();
    let values = items.into_iter().chain([*wrapped]).map(|value| value.get());
    edited(json, values.flat_map(|value| at_paths(rules, json, value)).collect())
        .map_or_else(|| json.clone(), Text::from)
}

/// A span of a text, and what replaces it.
type Edit = (Range<usize>, String);

/// `None` if there is nothing to redact in `text`.
fn redact(rules: &Redaction, text: &str) -> Option<String> {
    let mut edits = Vec::new();
    let mut is_all_json = false;
    for json in json_values(text) {
        is_all_json = json.len() == text.trim_start_matches('\u{feff}').trim().len();
        edits.extend(at_paths(rules, text, json));
        // A string may spell a secret with escapes, or hold JSON in its turn.
        edits.extend(in_literals(json, |inside| redact(rules, inside)).into_iter().map(|edit| moved(edit, text, json)));
    }
    let first = edited(text, edits);
    let text = first.as_deref().unwrap_or(text);
    if !is_all_json {
        return in_plain_text(rules, text).or(first);
    }
    let spans = rules.in_spelling(text).into_iter().filter(|span| !text[span.clone()].contains(PLACEHOLDER));
    edited(text, spans.map(|span| (span, PLACEHOLDER.to_owned())).collect()).or(first)
}

fn in_plain_text(rules: &Redaction, text: &str) -> Option<String> {
    edited(text, rules.in_text(text).into_iter().map(|span| (span, PLACEHOLDER.to_owned())).collect())
}

/// The edits of `text` for the paths in `json`, which lies inside it.
fn at_paths(rules: &Redaction, text: &str, json: &str) -> Vec<Edit> {
    rules.at_paths(json).into_iter().map(|span| moved((span, format!("\"{PLACEHOLDER}\"")), text, json)).collect()
}

/// An edit of `part` as one of the `text` that it lies in.
fn moved((span, replacement): Edit, text: &str, part: &str) -> Edit {
    let offset = part.as_ptr().addr() - text.as_ptr().addr();
    (span.start + offset..span.end + offset, replacement)
}

/// The objects and arrays in `text`: all of it, its lines, or what stands between its words.
fn json_values(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        loop {
            text = &text[memchr2(b'{', b'[', text.as_bytes())?..];
            let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
            match values.next()? {
                Ok(_) => {
                    let (json, rest) = text.split_at(values.byte_offset());
                    text = rest;
                    return Some(json);
                }
                // Going on from the fault, and not from the next bracket, reads each byte only once.
                Err(error) => {
                    let line_start: usize = text.split_inclusive('\n').take(error.line() - 1).map(str::len).sum();
                    text = &text[text.ceil_char_boundary((line_start + error.column()).saturating_sub(1).max(1))..];
                }
            }
        }
    })
}

/// The edits that `change` makes to the strings, keys and numbers of `json`. A number that it changes becomes a string.
fn in_literals(json: &str, change: impl Fn(&str) -> Option<String>) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut rest = json;
    while let Some(start) = rest.bytes().position(|byte| matches!(byte, b'"' | b'-' | b'0'..=b'9')) {
        let (literal, after) = rest[start..].split_at(literal_length(&rest[start..]));
        let inside = literal.trim_matches('"');
        // A lone surrogate cannot be decoded, and the string is then searched as it is spelled.
        let decoded = literal.contains('\\').then(|| serde_json::from_str::<String>(literal).ok()).flatten();
        if let Some(changed) = change(decoded.as_deref().unwrap_or(inside)) {
            edits.push(moved((0..literal.len(), serde_json::Value::String(changed).to_string()), json, literal));
        }
        rest = after;
    }
    edits
}

/// The length of the string or number that starts `json`.
fn literal_length(json: &str) -> usize {
    if !json.starts_with('"') {
        return json
            .find(|character: char| !character.is_ascii_digit() && !"+-.eE".contains(character))
            .unwrap_or(json.len());
    }
    let mut at = 1;
    while let Some(found) = json.as_bytes().get(at..).and_then(|rest| memchr2(b'"', b'\\', rest)) {
        at += found + 1;
        if json.as_bytes()[at - 1] == b'"' {
            return at;
        }
        // What follows a backslash ends no string.
        at += 1;
    }
    json.len()
}

/// `None` if there are no edits. Where two overlap, the first stands for both.
fn edited(text: &str, mut edits: Vec<Edit>) -> Option<String> {
    if edits.is_empty() {
        return None;
    }
    edits.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for (span, replacement) in edits {
        if span.start >= done {
            result.push_str(&text[done..span.start]);
            result.push_str(&replacement);
        }
        done = done.max(span.end);
    }
    result.push_str(&text[done..]);
    Some(result)
}
