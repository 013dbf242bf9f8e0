//! The endpoint's response, on its way to the client.

use std::{mem, sync::Arc};

use bytes::Bytes;
use futures_util::stream;
use http::{Response, StatusCode};
use http_body::Frame;
use http_body_util::StreamBody;
use tokio::sync::OwnedSemaphorePermit;
use tower::BoxError;

use super::{
    Client, HttpLayer,
    body::{self, Body, Unread},
    events::{Event, Events},
    resumption::Call,
};
use crate::mcp::{
    message::{self, Edit, INTERNAL_ERROR, Id, Message, Packet},
    peer::{Finish, Link, Scope},
};

/// What one response is expected to bring.
pub(super) struct Replies {
    layer: HttpLayer,
    pub(super) client: Client,
    pub(super) link: Arc<dyn Link>,
    /// Only within a session does an id tell which request a reply on another stream answers.
    session: Option<Scope>,
    awaited: Vec<Awaited>,
    /// Our own answers to some of the requests.
    pub(super) ours: Vec<String>,
    pub(super) is_batch: bool,
    /// An event had an id, so the client may come back for the rest.
    is_resumable: bool,
    _admission: Option<OwnedSemaphorePermit>,
}

struct Awaited {
    id: Id,
    handling: Handling,
    request_bytes: usize,
}

enum Handling {
    None,
    Here(Finish),
    /// Another stream may bring the reply instead, or again.
    Anywhere(Call),
}

impl Replies {
    pub(super) fn new(layer: HttpLayer, client: Client, session: Option<Scope>, link: Arc<dyn Link>) -> Self {
        let (awaited, ours) = (Vec::new(), Vec::new());
        Self { layer, client, link, session, awaited, ours, is_batch: false, is_resumable: false, _admission: None }
    }

    /// Whether the client may have this many more requests in flight.
    pub(super) fn admit(&mut self, requests: usize) -> bool {
        let requests = requests.try_into().unwrap_or(u32::MAX);
        self._admission = self.client.in_flight.clone().try_acquire_many_owned(requests).ok();
        self._admission.is_some()
    }

    pub(super) fn expect(&mut self, id: Id, finish: Option<Finish>, request_bytes: usize) {
        self.awaited.push(Awaited { id, handling: finish.map_or(Handling::None, Handling::Here), request_bytes });
    }

    pub(super) fn only_ours(self) -> Response<Body> {
        body::response(StatusCode::OK, message::join(self.ours, self.is_batch).unwrap_or_default())
    }

    pub(super) async fn relay(mut self, response: Response<Body>) -> Response<Body> {
        let (mut head, body) = response.into_parts();
        if head.status == StatusCode::ACCEPTED && !self.ours.is_empty() {
            return self.only_ours();
        }
        if head.status.is_success() && body::is(&head.headers, body::EVENTS) {
            body::forget(&mut head.headers);
            return Response::from_parts(head, self.streamed(body));
        }
        // Since 2026, a complaint about arguments may come with status 400. Clients act on the other failures.
        let may_change = head.status.is_success() || head.status == StatusCode::BAD_REQUEST && !self.is_batch;
        let has_work = !self.ours.is_empty() || self.awaited.iter().any(|one| !matches!(one.handling, Handling::None));
        if !may_change || !has_work || !body::is(&head.headers, body::JSON) {
            return Response::from_parts(head, body);
        }
        let json = match body.whole(self.layer.max_reply_bytes).await {
            Ok(bytes) => match self.shaped(bytes.clone(), true).await {
                Edit::Replace(json) => json,
                Edit::Keep | Edit::Remove => return Response::from_parts(head, bytes.into()),
            },
            Err(unread) => self.failures(&unread).unwrap_or_default(),
        };
        head.status = StatusCode::OK;
        let body = body::replace(&mut head.headers, json);
        Response::from_parts(head, body)
    }

    /// Errors for the requests whose replies cannot come.
    fn failures(&mut self, unread: &Unread) -> Option<String> {
        let failure = |Awaited { id, .. }| match unread {
            Unread::TooLong => message::too_long(Some(&id), "server's message", self.layer.max_reply_bytes),
            Unread::Broken(_) => message::failure(Some(&id), INTERNAL_ERROR, "the server's reply broke off"),
        };
        message::join(self.ours.drain(..).chain(self.awaited.drain(..).map(failure)).collect(), self.is_batch)
    }

    async fn shaped(&mut self, json: Bytes, is_all: bool) -> Edit {
        let Some(packet) = Packet::from_server(json).await else { return Edit::Keep };
        let mut edits = Vec::with_capacity(packet.messages.len());
        for message in &packet.messages {
            edits.push(self.replacement(message.clone()).await.into());
        }
        packet.edited(edits, if is_all { mem::take(&mut self.ours) } else { Vec::new() })
    }

    async fn replacement(&mut self, message: Message) -> Option<String> {
        let Some(id) = message.reply_id() else {
            return self.client.peer.observe(&message, &self.link)?.run(message).await;
        };
        let resumable = &self.layer.state.resumable;
        let place = self.awaited.iter().position(|awaited| awaited.id == id);
        let call = match place.map(|place| self.awaited.swap_remove(place).handling) {
            Some(Handling::None) => return None,
            Some(Handling::Here(finish)) => return finish.run(message).await,
            Some(Handling::Anywhere(call)) => call,
            None => resumable.get(&(self.session.clone()?, id.clone()))?,
        };
        resumable.finish((self.session.clone()?, id), call, message).await
    }

    fn become_resumable(&mut self) {
        self.is_resumable = true;
        let Some(session) = &self.session else { return };
        for Awaited { id, handling, request_bytes } in &mut self.awaited {
            if let Handling::Here(finish) = mem::replace(handling, Handling::None) {
                let call = self.layer.state.resumable.begin((session.clone(), id.clone()), finish, *request_bytes);
                *handling = Handling::Anywhere(call);
            }
        }
    }

    fn streamed(self, body: Body) -> Body {
        let events = Events::new(body, self.layer.max_reply_bytes);
        let frames = stream::unfold((self, Some(events)), async |(mut replies, mut events)| {
            let next = replies.next_event(&mut events).await.transpose()?;
            Some((next.map(Frame::data), (replies, events)))
        });
        Body::new(StreamBody::new(frames))
    }

    /// `source` is taken when it fails.
    async fn next_event(&mut self, source: &mut Option<Events>) -> Result<Option<Bytes>, BoxError> {
        if let Some(ours) = message::join(mem::take(&mut self.ours), self.is_batch) {
            return Ok(Some(Event::of(&ours)));
        }
        let Some(events) = source else { return Ok(None) };
        let event = match events.next().await {
            Ok(Some(event)) => event,
            Ok(None) => return Ok(None),
            Err(unread) => {
                *source = None;
                return match unread {
                    // The call may still be running, and the client knows how to get its result.
                    Unread::Broken(error) if self.is_resumable || self.awaited.is_empty() => Err(error),
                    // Clients would otherwise wait until they time out.
                    _ => Ok(self.failures(&unread).as_deref().map(Event::of)),
                };
            }
        };
        if !self.is_resumable && event.has_id() {
            self.become_resumable();
        }
        let Some(data) = event.data() else { return Ok(Some(event.0)) };
        Ok(Some(match self.shaped(data, false).await {
            Edit::Replace(json) => event.with_data(&json),
            Edit::Keep | Edit::Remove => event.0,
        }))
    }
}
