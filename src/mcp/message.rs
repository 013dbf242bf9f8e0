//! JSON-RPC messages, read without being respelled.

use std::{fmt, sync::Arc};

use bytes::Bytes;

use super::result::STRUCTURED;
use crate::{
    Text, ToolResult,
    json::{Document, Kind, Node, Object, quoted},
    limits::INLINE_BYTES,
    offload::offload,
};

pub(super) const INVALID_REQUEST: i32 = -32600;
pub(super) const INVALID_PARAMS: i32 = -32602;
pub(super) const INTERNAL_ERROR: i32 = -32603;

/// The keys in `_meta` that every request has since 2026-07-28.
pub(super) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub(super) const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";

/// The keys in `_meta` under which the client and the server may name themselves since 2026-07-28.
pub(super) const CLIENT_KEY: &str = "io.modelcontextprotocol/clientInfo";
pub(super) const SERVER_KEY: &str = "io.modelcontextprotocol/serverInfo";

/// A request's id as JSON, in one spelling whichever the sender chose.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Id(String);

impl Id {
    pub(super) fn read(id: Node<'_>) -> Option<Self> {
        Some(Self(match id.kind() {
            Kind::String => quoted(&id.as_str()?),
            // A server in JavaScript answers `1.0` with `1`.
            Kind::Number if id.raw().contains(['.', 'e', 'E']) => {
                id.raw().parse().ok().filter(|id: &f64| id.is_finite())?.to_string()
            }
            Kind::Number => id.raw().to_owned(),
            _ => return None,
        }))
    }

    /// An id for a request of our own, which no client will choose.
    pub(super) fn own() -> Self {
        Self(format!(r#""{}{}""#, &*own::PREFIX, own::next()))
    }

    pub(super) fn is_own(&self) -> bool {
        self.0[1..].starts_with(&*own::PREFIX)
    }
}

mod own {
    use std::sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering},
    };

    /// Random, since replicas share sessions and one proxy may stand behind another.
    pub(super) static PREFIX: LazyLock<String> =
        LazyLock::new(|| format!("toolshape-{:016x}-", getrandom::u64().unwrap_or(std::process::id().into())));

    pub(super) fn next() -> u64 {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        COUNT.fetch_add(1, Ordering::Relaxed)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// One request, notification or reply. Cloning it is cheap.
#[derive(Clone, Debug)]
pub(super) struct Message {
    document: Arc<Document>,
    /// The content of a tool's result that was made in this process. It is never written out only to be read again.
    detached_result: Option<Arc<ToolResult>>,
}

impl Message {
    fn new(document: Document) -> Self {
        Self { document: Arc::new(document), detached_result: None }
    }

    pub(super) fn parse(json: impl Into<Text>) -> Option<Self> {
        Document::parse(json).map(Self::new)
    }

    /// This reply, whose own `result` has no content, with the content of `result`.
    #[cfg(feature = "rmcp")]
    pub(super) fn with_detached_result(self, result: ToolResult) -> Self {
        Self { detached_result: Some(Arc::new(result)), ..self }
    }

    pub(super) fn detached_result(&self) -> Option<&ToolResult> {
        self.detached_result.as_deref()
    }

    pub(super) fn root(&self) -> Node<'_> {
        self.document.root()
    }

    /// The length as JSON. A detached text counts as if each of its bytes had to be escaped.
    pub(super) fn bytes(&self) -> usize {
        let texts = self.detached_result.iter().flat_map(|result| result.texts().chain(result.structured.as_deref()));
        self.document.text().len() + texts.map(|text| 2 * text.len()).sum::<usize>()
    }

    /// An estimate of the number of keys and values, which is between half of that number and all of it.
    pub(super) fn values(&self) -> usize {
        self.document.slots().div_ceil(2)
    }

    pub(super) fn get(&self, name: &str) -> Option<Node<'_>> {
        self.root().get(name)
    }

    pub(super) fn is(&self, method: &str) -> bool {
        self.get("method").is_some_and(|own| own.is_text(method))
    }

    pub(super) fn param(&self, name: &str) -> Option<Node<'_>> {
        self.get("params")?.get(name)
    }

    pub(super) fn meta(&self, key: &str) -> Option<Node<'_>> {
        self.param("_meta")?.get(key)
    }

    /// The id, if this is a request.
    pub(super) fn request_id(&self) -> Option<Id> {
        self.get("method").and(self.get("id")).and_then(Id::read)
    }

    /// The id, if this is a reply.
    pub(super) fn reply_id(&self) -> Option<Id> {
        self.get("id").filter(|_| self.get("method").is_none()).and_then(Id::read)
    }

    /// This message with one member replaced.
    pub(super) fn with(&self, name: &str, json: impl fmt::Display) -> String {
        Object::of(self.root()).with(name, json.to_string()).to_string()
    }
}

/// What one line, body or event holds: a message, or a batch of them as in 2025-03-26.
#[derive(Clone, Debug)]
pub(super) struct Packet {
    pub(super) messages: Vec<Message>,
    pub(super) is_batch: bool,
}

impl Packet {
    /// `None` unless the bytes are JSON.
    pub(super) async fn from_client(bytes: Bytes) -> Option<Self> {
        Self::parse(bytes, None).await
    }

    /// `None` unless the bytes are JSON. Structured content gets no index here, since the layers make their own.
    pub(super) async fn from_server(bytes: Bytes) -> Option<Self> {
        Self::parse(bytes, Some(STRUCTURED)).await
    }

    async fn parse(bytes: Bytes, opaque: Option<&'static str>) -> Option<Self> {
        offload(bytes.len() > INLINE_BYTES, move || {
            let message = |json: Text| Document::parse_around(json, opaque).map(Message::new);
            let whole = message(bytes.into())?;
            // A longer list is no batch that a client could await, and its members would take far more memory than it.
            if whole.root().kind() != Kind::Array || whole.root().len() > super::limits::BATCH_MESSAGES {
                return Some(Self { messages: vec![whole], is_batch: false });
            }
            let messages = whole.root().values().filter_map(|one| message(whole.document.text().share(one.raw())));
            Some(Self { messages: messages.collect(), is_batch: true })
        })
        .await
    }

    /// The packet with one edit made to each message, and `extra` ones added. Messages that stay are not respelled.
    pub(super) fn edited(&self, edits: Vec<Edit>, extra: Vec<String>) -> Edit {
        if extra.is_empty() && edits.iter().all(|edit| matches!(edit, Edit::Keep)) {
            return Edit::Keep;
        }
        let left = self.messages.iter().zip(edits).filter_map(|(message, edit)| match edit {
            Edit::Keep => Some(message.root().raw().to_owned()),
            Edit::Replace(json) => Some(json),
            Edit::Remove => None,
        });
        join(left.chain(extra).collect(), self.is_batch).map_or(Edit::Remove, Edit::Replace)
    }
}

/// What becomes of a message, or of a packet, on its way through.
#[derive(Debug)]
pub(super) enum Edit {
    Keep,
    Replace(String),
    Remove,
}

impl From<Option<String>> for Edit {
    fn from(replacement: Option<String>) -> Self {
        replacement.map_or(Self::Keep, Self::Replace)
    }
}

/// The messages as one packet, if there are any.
pub(super) fn join(mut messages: Vec<String>, is_batch: bool) -> Option<String> {
    if messages.len() > usize::from(!is_batch) { Some(format!("[{}]", messages.join(","))) } else { messages.pop() }
}

pub(super) fn request(id: &Id, method: &str, params: impl fmt::Display) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#)
}

pub(super) fn cancellation(id: &Id) -> String {
    format!(r#"{{"jsonrpc":"2.0","method":"notifications/cancelled","params":{{"requestId":{id}}}}}"#)
}

pub(super) fn success(id: &Id, result: impl fmt::Display) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#)
}

pub(super) fn failure(id: Option<&Id>, code: i32, reason: &str) -> String {
    let id = id.map_or("null", |id| &id.0);
    let reason = quoted(&format!("toolshape: {reason}"));
    format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{{"code":{code},"message":{reason}}}}}"#)
}

pub(super) fn too_long(id: Option<&Id>, what: &str, limit: usize) -> String {
    failure(id, INTERNAL_ERROR, &format!("the {what} is longer than the limit of {limit} bytes"))
}

/// The error for a reply that is not JSON, and that may not reach the client unless the layers have read it.
pub(super) fn unreadable(id: &Id) -> String {
    failure(Some(id), INTERNAL_ERROR, "the server's reply is not valid JSON, so the layers cannot check it")
}

pub(super) fn too_many(id: Option<&Id>) -> String {
    let limit = super::limits::REQUESTS_IN_FLIGHT;
    failure(id, INTERNAL_ERROR, &format!("more than {limit} requests await replies; try again when some have them"))
}
