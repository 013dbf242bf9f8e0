//! What a tool's own schema and result say about asking it for less, or for more.

use serde_json::Value;

use super::{printable, quote};
use crate::{
    Tool,
    json::Node,
    view::{Outline, Part, words::Words},
};

const PATH_CHARS: usize = 80;

/// It is worked out with the first page and stored, so that later pages need neither the definition nor the arguments.
#[derive(Clone, Debug, Default)]
pub(crate) struct Advice {
    /// The tool's name as the model knows it.
    pub(crate) tool: String,
    pub(crate) hint: Option<String>,
    /// Whether calling the tool again is harmless, as far as can be told.
    pub(crate) may_repeat: bool,
    /// The arguments that would narrow the call, as a phrase.
    pub(crate) narrowing: Option<String>,
    /// Ways to spell the call for the server's next page, from the fullest to the shortest.
    pub(crate) upstream_calls: Vec<String>,
    /// What shows that the server has more, such as `has_more is true`.
    pub(crate) upstream_field: Option<String>,
}

impl Advice {
    pub(crate) fn new(name: &str, tool: Option<&Tool>, arguments: &Value, hint: Option<&str>, parts: &[Part]) -> Self {
        let parameters: Vec<_> = tool.into_iter().flat_map(Tool::arguments).map(Parameter::new).collect();
        let may_repeat = tool.is_some_and(|tool| {
            tool.is_read_only() || !writes(tool) && parameters.iter().any(Parameter::plainly_reads)
        });
        let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
        let tool = if is_name { name.to_owned() } else { quote(name, 128) };
        let mut advice = Self { tool, hint: hint.map(String::from), may_repeat, ..Self::default() };
        let parameters = if may_repeat { &parameters[..] } else { &[] };
        advice.narrowing = narrowing(parameters, arguments);
        let mut roots = parts.iter().filter_map(|part| Some(part.document.as_ref()?.root()));
        if let Some(upstream) = roots.find_map(|root| Upstream::find(root, parameters, arguments)) {
            advice.upstream_calls = upstream.calls(&advice.tool, arguments);
            advice.upstream_field = Some(upstream.sign);
        }
        advice
    }

    pub(super) fn server_has_more(&self) -> bool {
        self.upstream_field.is_some()
    }

    /// The arguments that get the server's next page of a listing, if it has one.
    pub(crate) fn next_arguments(root: Node<'_>, tool: &Tool, arguments: &Value) -> Option<Value> {
        let parameters: Vec<_> = tool.arguments().map(Parameter::new).collect();
        Upstream::find(root, &parameters, arguments)?.arguments(arguments)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.upstream_calls.iter().chain(&self.hint).map(String::len).sum()
    }
}

fn writes(tool: &Tool) -> bool {
    let annotation = |name| tool.root().get("annotations").and_then(|all| all.get(name)).map(Node::raw);
    let verbs = [
        "add", "apply", "archive", "cancel", "clear", "create", "delete", "deploy", "drop", "edit", "exec", "execute",
        "insert", "merge", "move", "purge", "push", "remove", "send", "set", "update", "upload", "write",
    ];
    annotation("readOnlyHint") == Some("false")
        || annotation("destructiveHint") == Some("true")
        || Words::of(tool.name()).has(&verbs)
}

/// One argument that a tool takes.
struct Parameter<'a> {
    name: String,
    words: Words,
    schema: Node<'a>,
}

impl<'a> Parameter<'a> {
    fn new((key, schema): (Node<'a>, Node<'a>)) -> Self {
        Self { name: key.as_str().unwrap_or_default().into(), words: Words::of(key.unquoted()), schema }
    }

    fn is_limit(&self) -> bool {
        let is_maximum =
            self.words.first() == "max" && self.words.has(&["results", "count", "items", "rows", "lines", "length"]);
        is_maximum
            || matches!(self.words.as_str(), "limit" | "per page" | "page size" | "pagelen" | "top" | "head" | "tail")
    }

    fn is_cursor(&self) -> bool {
        let is_token = self.words.last() == "token" && self.words.has(&["page", "next", "continuation", "pagination"]);
        is_token || matches!(self.words.last(), "cursor" | "continue" | "marker") || self.words.as_str() == "after"
    }

    fn is_page(&self) -> bool {
        matches!(self.words.as_str(), "page" | "page number")
    }

    fn is_offset(&self) -> bool {
        matches!(self.words.as_str(), "offset" | "skip" | "start at" | "start index")
    }

    /// Tools that write take `state` and `labels` too, but not these.
    fn plainly_reads(&self) -> bool {
        self.is_limit()
            || self.is_cursor()
            || self.is_page()
            || self.is_offset()
            || self.words.has(&["filter", "since"])
    }

    fn filters(&self) -> bool {
        let filters = [
            "filter", "query", "q", "search", "pattern", "patterns", "since", "until", "before", "state", "status",
            "type", "label", "labels", "tag", "tags", "author", "assignee", "fields", "include", "exclude", "level",
            "depth", "oldest", "latest", "date",
        ];
        let is_choice = self.schema.get("enum").is_some()
            && !self.words.has(&["sort", "order", "direction", "format", "method", "action"]);
        !self.is_cursor() && (self.words.has(&filters) || is_choice)
    }
}

/// Such as "`limit`, `state` or `since`": the limits, then the filters that the call has not used.
fn narrowing(parameters: &[Parameter<'_>], arguments: &Value) -> Option<String> {
    let unused =
        |parameter: &&Parameter| parameter.filters() && arguments.get(&parameter.name).is_none_or(Value::is_null);
    let useful =
        parameters.iter().filter(|parameter| parameter.is_limit()).take(2).chain(parameters.iter().filter(unused));
    let mut names: Vec<_> = useful.take(3).map(|parameter| format!("`{}`", quote(&parameter.name, 40))).collect();
    let last = names.pop()?;
    Some(if names.is_empty() { last } else { format!("{} or {last}", names.join(", ")) })
}

/// Evidence that the server has another page.
struct Upstream {
    /// The path of the field that shows it, and that field in words.
    field: String,
    sign: String,
    /// The argument that asks for it.
    next: Option<(String, Value)>,
}

impl Upstream {
    fn find(root: Node<'_>, parameters: &[Parameter<'_>], arguments: &Value) -> Option<Self> {
        let outline = Outline::of(root);
        let given = |test: fn(&Parameter<'_>) -> bool| {
            let parameter = parameters.iter().find(|parameter| test(parameter))?;
            let value = arguments
                .get(&parameter.name)
                .and_then(|value| value.as_u64().or_else(|| value.as_str()?.parse().ok()));
            Some((parameter.name.clone(), value))
        };
        let page = given(|it| it.is_page());
        let offset = given(|it| it.is_offset());
        let records = outline.collection.map_or(0, Node::len) as u64;
        let size = given(|it| it.is_limit()).and_then(|(_, size)| size).unwrap_or(records);
        let passed = match (&page, &offset) {
            (Some((_, Some(page))), _) => page.saturating_sub(1).saturating_mul(size),
            (_, Some((_, Some(offset)))) => *offset,
            _ => 0,
        };
        let sign = outline.sign_of_more(passed)?;

        let continuation = outline.continuation();
        let token = continuation.filter(|value| {
            value.as_id().is_some_and(|token| !token.contains("://") && !token.starts_with(['/', '?']))
        });
        let cursor = parameters.iter().find(|parameter| parameter.is_cursor()).zip(token);
        let next = (cursor.map(|(parameter, token)| (parameter.name.clone(), token.to_value())))
            .or(page.map(|(name, page)| (name, page.unwrap_or(1).saturating_add(1).into())))
            .or(offset.filter(|_| records > 0).map(|(name, _)| (name, passed.saturating_add(records).into())));
        Some(Self {
            field: printable(&root.path_to(sign.start()), PATH_CHARS),
            sign: outline.describe_sign(sign),
            next,
        })
    }

    fn arguments(&self, before: &Value) -> Option<Value> {
        let (name, value) = self.next.clone()?;
        let mut arguments = before.as_object().cloned().unwrap_or_default();
        arguments.insert(name, value);
        Some(arguments.into())
    }

    fn calls(&self, tool: &str, before: &Value) -> Vec<String> {
        let Some(((name, value), arguments)) = self.next.as_ref().zip(self.arguments(before)) else {
            return Vec::new();
        };
        let name = quote(name, 40);
        let mut calls = vec![format!("{tool} {arguments}"), format!("{tool} again with `{name}` {value}")];
        calls.extend(value.is_string().then(|| format!("{tool} again with `{name}` from {}", self.field)));
        // A call that had to be clipped or cleaned would not work.
        calls.retain(|call| printable(call, crate::limits::NOTICE_BYTES) == *call);
        calls
    }
}
