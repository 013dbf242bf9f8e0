//! What the server has told us so far, which decides the headers of later requests.

use std::collections::HashMap;

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, Request, header};

use crate::{
    Tool,
    json::Node,
    mcp::{
        http::{
            SESSION, body,
            mirror::{self, METHOD, VERSION},
        },
        message::{Message, VERSION_KEY},
    },
};

#[derive(Default)]
pub(super) struct RemoteSession {
    pub(super) id: Option<HeaderValue>,
    /// The client's `initialize`, with which another session can be started.
    pub(super) handshake: Option<Message>,
    version: Option<HeaderValue>,
    /// The tools that repeat some arguments in headers.
    mirrored_tools: HashMap<String, Tool>,
}

fn header_value(text: Option<Node<'_>>) -> Option<HeaderValue> {
    HeaderValue::try_from(&*text?.as_str()?).ok()
}

impl RemoteSession {
    /// A request without a body, in this session.
    pub(super) fn request(&self, method: Method) -> Request<Bytes> {
        let mut request = Request::new(Bytes::new());
        *request.method_mut() = method;
        let headers = request.headers_mut();
        headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        headers.extend(self.id.clone().map(|id| (SESSION, id)));
        headers.extend(self.version.clone().map(|version| (VERSION, version)));
        request
    }

    /// The request that sends `json`, which holds `message` unless it is a batch.
    pub(super) fn post(&self, message: Option<&Message>, json: Bytes) -> Request<Bytes> {
        let mut request = self.request(Method::POST).map(|_| json);
        let headers = request.headers_mut();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(body::JSON));
        let Some(message) = message else { return request };
        if message.is("initialize") {
            headers.remove(SESSION);
            headers.remove(VERSION);
        } else if let Some(version) = header_value(message.meta(VERSION_KEY)) {
            headers.insert(VERSION, version);
            headers.extend(header_value(message.get("method")).map(|method| (METHOD, method)));
            let tool = message.param("name").filter(|_| message.is("tools/call")).and_then(Node::as_str);
            mirror::write(headers, message, tool.and_then(|tool| self.mirrored_tools.get(&*tool)));
        }
        request
    }

    /// Takes note of the server's `reply` to `request`, which came with these `headers`.
    pub(super) fn learn(&mut self, request: &Message, reply: &Message, headers: &HeaderMap) {
        let Some(result) = reply.get("result") else { return };
        if request.is("initialize") {
            self.id = headers.get(SESSION).cloned();
            self.version = header_value(result.get("protocolVersion"));
            self.handshake = Some(request.clone());
        } else if request.is("tools/list") {
            let definitions = result.get("tools").into_iter().flat_map(Node::values);
            for tool in definitions.filter_map(|definition| Tool::from_json(definition.raw()).ok()) {
                if tool.json().contains("x-mcp-header") {
                    self.mirrored_tools.insert(tool.name().to_owned(), tool);
                } else {
                    self.mirrored_tools.remove(tool.name());
                }
            }
        }
    }
}
