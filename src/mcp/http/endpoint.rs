//! Requests of our own to the endpoint, made with the headers of the client's request.

use futures_util::{FutureExt, future::BoxFuture};
use http::{HeaderValue, Method, Request, Response, header, request::Parts};
use parking_lot::Mutex;
use tower::{Service, ServiceExt};

use super::{
    body::{self, Body},
    events::Events,
    mirror,
};
use crate::{
    Tool, ToolCall,
    mcp::{
        message::{self, Id, Message, Packet},
        session::Link,
    },
};

/// The service inside the layer.
pub(super) trait Inner:
    Service<Request<Body>, Response = Response<Body>, Error: Send, Future: Send> + Clone + Send + 'static
{
}

impl<S> Inner for S where
    S: Service<Request<Body>, Response = Response<Body>, Error: Send, Future: Send> + Clone + Send + 'static
{
}

pub(super) struct Endpoint<S> {
    /// The lock only makes up for a service that is not `Sync`.
    pub(super) service: Mutex<S>,
    pub(super) head: Parts,
    pub(super) max_reply_bytes: usize,
}

impl<S: Inner> Endpoint<S> {
    async fn post(&self, id: Id, json: String, tool: Option<Tool>) -> Option<Message> {
        let mut head = self.head.clone();
        head.method = Method::POST;
        head.headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        for name in ["last-event-id", "idempotency-key"] {
            head.headers.remove(name);
        }
        mirror::write(&mut head.headers, &Message::parse(json.clone())?, tool.as_ref());
        let body = body::replace(&mut head.headers, json);
        let service = self.service.lock().clone();
        let (head, body) = service.oneshot(Request::from_parts(head, body)).await.ok()?.into_parts();

        let reply =
            |packet: Packet| packet.messages.into_iter().find(|message| message.reply_id().as_ref() == Some(&id));
        if !body::is(&head.headers, body::EVENTS) {
            return reply(Packet::from_server(body.whole(self.max_reply_bytes).await.ok()?).await?);
        }
        let mut events = Events::new(body, self.max_reply_bytes);
        loop {
            if let Some(data) = events.next().await.ok()??.data()
                && let Some(reply) = Packet::from_server(data).await.and_then(reply)
            {
                return Some(reply);
            }
        }
    }
}

impl<S: Inner> Link for Endpoint<S> {
    fn ask(&self, method: &'static str, params: String, tool: Option<Tool>) -> BoxFuture<'_, Option<Message>> {
        let id = Id::own();
        let request = message::request(&id, method, params);
        self.post(id, request, tool).boxed()
    }

    fn describe(&self, call: &mut ToolCall) {
        call.extensions_mut().insert(self.head.clone());
    }
}
