//! The endpoint's response, on its way to the client.

use std::{mem, pin::pin, sync::Arc};

use bytes::Bytes;
use futures_util::stream;
use http::{HeaderValue, Response, StatusCode, request::Parts};
use http_body::Frame;
use http_body_util::StreamBody;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tower::BoxError;

use super::{
    HttpLayer, HttpSession, SESSION,
    body::{self, Body, Unread},
    events::{Event, Events},
    resumption::Call,
};
use crate::mcp::{
    message::{self, Edit, INTERNAL_ERROR, Id, Message, Packet},
    session::{EarlyAnswer, Finish, Link, Session, SessionKey},
};

/// What one response is expected to bring.
pub(super) struct Replies {
    layer: HttpLayer,
    pub(super) session: Arc<Session>,
    in_flight: Arc<Semaphore>,
    pub(super) link: Arc<dyn Link>,
    /// Present if the request has a session id. Only then does an id tell which request a reply on another stream answers.
    resumption_key: Option<SessionKey>,
    /// The request, if it is `initialize`. Its response may start a session.
    pub(super) initialize: Option<Box<(Parts, Message)>>,
    pub(super) early_answer: Option<EarlyAnswer>,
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
    /// The reply must not reach the client unless the layers have read it.
    is_required: bool,
}

enum Handling {
    None,
    Here(Finish),
    /// Another stream may bring the reply instead, or again. The `Finish` is for this stream alone.
    Anywhere(Call, Option<Finish>),
}

impl Replies {
    pub(super) fn new(
        layer: HttpLayer,
        HttpSession { session, in_flight }: HttpSession,
        resumption_key: Option<SessionKey>,
        link: Arc<dyn Link>,
    ) -> Self {
        Self {
            layer,
            session,
            in_flight,
            link,
            resumption_key,
            initialize: None,
            early_answer: None,
            awaited: Vec::new(),
            ours: Vec::new(),
            is_batch: false,
            is_resumable: false,
            _admission: None,
        }
    }

    /// Whether the client may have this many more requests in flight.
    pub(super) fn admit(&mut self, requests: usize) -> bool {
        let requests = requests.try_into().unwrap_or(u32::MAX);
        self._admission = self.in_flight.clone().try_acquire_many_owned(requests).ok();
        self._admission.is_some()
    }

    pub(super) fn expect(&mut self, id: Id, finish: Option<Finish>, request_bytes: usize) {
        let is_required = finish.as_ref().is_some_and(Finish::is_required);
        let handling = finish.map_or(Handling::None, Handling::Here);
        self.awaited.push(Awaited { id, handling, request_bytes, is_required });
    }

    /// Waits for the endpoint's `work`, unless the layers answer the request first. Their answer is then the error.
    pub(super) async fn unless_answered<T>(&mut self, work: impl Future<Output = T>) -> Result<T, String> {
        let mut work = pin!(work);
        if let Some(early_answer) = &mut self.early_answer {
            let answer = tokio::select! {
                biased;
                done = &mut work => return Ok(done),
                answer = early_answer => answer,
            };
            self.early_answer = None;
            if let Some(answer) = answer {
                return Err(answer);
            }
        }
        Ok(work.await)
    }

    /// Has the names in `initialize` and its reply go to the session that the server starts with this id.
    fn start_session(&mut self, session_id: &HeaderValue) {
        if let Some((head, request)) = self.initialize.take().as_deref()
            && let Some(awaited) = self.awaited.iter_mut().find(|one| request.request_id().as_ref() == Some(&one.id))
        {
            let started = self.layer.session(&self.layer.key(head, Some(session_id)));
            awaited.handling = Handling::Here(started.session.watch_introduction(request));
        }
    }

    pub(super) fn only_ours(self) -> Response<Body> {
        body::response(StatusCode::OK, message::join(self.ours, self.is_batch).unwrap_or_default())
    }

    pub(super) async fn relay(mut self, response: Response<Body>) -> Response<Body> {
        let (mut head, body) = response.into_parts();
        if let Some(session_id) = head.headers.get(SESSION) {
            self.start_session(session_id);
        }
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
        let is_json = body::is(&head.headers, body::JSON);
        if head.status == StatusCode::OK
            && !is_json
            && let Some(errors) = self.refuse_unread()
        {
            return body::response(StatusCode::OK, errors);
        }
        if !may_change || !has_work || !is_json {
            return Response::from_parts(head, body);
        }
        let json = match self.unless_answered(body.whole(self.layer.max_reply_bytes)).await {
            Ok(Ok(bytes)) => match self.shaped(bytes.clone(), true).await {
                Edit::Replace(json) => json,
                Edit::Keep | Edit::Remove => return Response::from_parts(head, bytes.into()),
            },
            Ok(Err(unread)) => self.failures(&unread).unwrap_or_default(),
            Err(answer) => answer,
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

    /// The errors to send in place of a reply that we cannot read, if the layers had to.
    ///
    /// Otherwise it passes, since the client may well read what we cannot, such as Python's NaN.
    fn refuse_unread(&mut self) -> Option<String> {
        let required = self.awaited.extract_if(.., |one| one.is_required);
        message::join(required.map(|one| message::unreadable(&one.id)).collect(), self.is_batch)
    }

    async fn shaped(&mut self, json: Bytes, is_all: bool) -> Edit {
        let Some(packet) = Packet::from_server(json.clone()).await else {
            let may_be_reply = memchr::memmem::find(&json, br#""result""#).is_some();
            return if may_be_reply { self.refuse_unread().into() } else { Edit::Keep };
        };
        let mut edits = Vec::with_capacity(packet.messages.len());
        for message in &packet.messages {
            edits.push(self.replacement(message.clone()).await.into());
        }
        packet.edited(edits, if is_all { mem::take(&mut self.ours) } else { Vec::new() })
    }

    async fn replacement(&mut self, message: Message) -> Option<String> {
        let Some(id) = message.reply_id() else {
            return self.session.observe(&message, &self.link)?.run(message).await;
        };
        let resumable = &self.layer.state.resumable;
        let place = self.awaited.iter().position(|awaited| awaited.id == id);
        let call = match place.map(|place| self.awaited.swap_remove(place).handling) {
            Some(Handling::None) => return None,
            Some(Handling::Here(finish)) => return finish.run(message).await,
            Some(Handling::Anywhere(call, here)) => {
                here.into_iter().for_each(|finish| call.prefer(finish));
                call
            }
            None => match self.resumption_key.clone().and_then(|key| resumable.get(&(key, id.clone()))) {
                Some(call) => call,
                None => return self.session.watch_unknown_reply(&message, &self.link)?.run(message).await,
            },
        };
        resumable.finish((self.resumption_key.clone()?, id), call, message).await
    }

    fn become_resumable(&mut self) {
        self.is_resumable = true;
        let Some(key) = &self.resumption_key else { return };
        for Awaited { id, handling, request_bytes, .. } in &mut self.awaited {
            if let Handling::Here(mut finish) = mem::replace(handling, Handling::None) {
                let keep = |finish| self.layer.state.resumable.begin((key.clone(), id.clone()), finish, *request_bytes);
                *handling = match finish.take_restarted() {
                    Some(restarted) => Handling::Anywhere(keep(restarted), Some(finish)),
                    None => Handling::Anywhere(keep(finish), None),
                };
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
        let event = match self.unless_answered(events.next()).await {
            Ok(Ok(Some(event))) => event,
            Ok(Ok(None)) => return Ok(None),
            Err(answer) => {
                *source = None;
                return Ok(Some(Event::of(&answer)));
            }
            Ok(Err(unread)) => {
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
