//! Sends one message to the server, and passes on all that comes back for it.

use std::{collections::HashMap, time::Duration};

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode};
use parking_lot::Mutex;
use tokio::{sync::mpsc, time::{sleep, timeout}};
use tower::ServiceExt;

use super::{Endpoint, session::Session};
use crate::mcp::{
    http::{
        Body, SESSION,
        body::{self, Unread},
        events::Events,
    },
    limits::MESSAGE_BYTES,
    message::{self, INTERNAL_ERROR, Id, Message, Packet},
};

/// The wait before a stream is opened again, unless the server names another, and the bounds of that wait.
const RETRY: Duration = Duration::from_secs(1);
const SHORTEST_RETRY: Duration = Duration::from_millis(50);
const LONGEST_RETRY: Duration = Duration::from_secs(60);

/// A call fails once this many attempts in a row to resume its stream have failed.
const RESUME_ATTEMPTS: u32 = 3;

/// How long a stream has to end after its last reply. Its connection can be used again only if it does.
const STREAM_END: Duration = Duration::from_millis(100);

/// The most that is read of the body of a failure.
const FAILURE_BYTES: usize = 1 << 20;

const INITIALIZED: &[u8] = br#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;

pub(super) struct Client {
    endpoint: Endpoint,
    output: mpsc::Sender<Bytes>,
    session: Mutex<Session>,
    /// Held while an expired session is replaced, so that the requests that notice it together start only one.
    renewal: tokio::sync::Mutex<()>,
}

/// The state of one stream, which outlives the HTTP responses that carry it.
#[derive(Default)]
struct Stream {
    /// The requests that still await their replies.
    unanswered: HashMap<Id, Message>,
    last_event: Option<HeaderValue>,
    retry: Option<Duration>,
}

/// Why a request has no reply.
enum Failure {
    /// The server's JSON-RPC error, on which a client may act: it tells the revisions apart by it.
    Error(Message),
    Other(String),
}

impl From<Unread> for Failure {
    fn from(cause: Unread) -> Self {
        Self::Other(match cause {
            Unread::TooLong => format!("the server's message is longer than the limit of {MESSAGE_BYTES} bytes"),
            Unread::Broken(error) => format!("the server's reply broke off: {error}"),
        })
    }
}

impl Failure {
    async fn of(response: Response<Body>) -> Self {
        let status = response.status();
        if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            return Self::Other(format!(
                "the server answered {status}. Retrying will not help: the user must check the credentials that are \
                 configured for it, or connect to it directly if it needs a sign-in"
            ));
        }
        let body = response.into_body().whole(FAILURE_BYTES).await.ok().and_then(Message::parse);
        let is_error = |body: &Message| body.get("error").is_some_and(|error| error.get("code").is_some());
        body.filter(is_error).map_or_else(|| Self::Other(format!("the server answered {status}")), Self::Error)
    }

    fn reply(&self, id: &Id) -> String {
        match self {
            // An error about the whole HTTP request has no id, or one that the server made up.
            Self::Error(body) => {
                let error = body.get("error").map_or("null", |error| error.raw());
                format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#)
            }
            Self::Other(reason) => message::failure(Some(id), INTERNAL_ERROR, reason),
        }
    }
}

impl Stream {
    fn awaiting(messages: &[Message]) -> Self {
        let requests = messages.iter().filter_map(|message| Some((message.request_id()?, message.clone())));
        Self { unanswered: requests.collect(), ..Self::default() }
    }

    /// Waits twice as long after each failure.
    async fn pause(&self, failures: u32) {
        let retry = self.retry.filter(|_| failures == 0).unwrap_or(RETRY);
        sleep(retry.saturating_mul(2u32.saturating_pow(failures)).clamp(SHORTEST_RETRY, LONGEST_RETRY)).await;
    }
}

impl Client {
    pub(super) fn new(endpoint: Endpoint, output: mpsc::Sender<Bytes>) -> Self {
        Self { endpoint, output, session: Mutex::default(), renewal: Default::default() }
    }

    /// Sends `packet`, spelled as `json`. Each request in it gets one reply.
    pub(super) async fn deliver(&self, packet: &Packet, json: Bytes) {
        let mut stream = Stream::awaiting(&packet.messages);
        let Err(failure) = self.exchange(packet, json, &mut stream).await else { return };
        let replies = stream.unanswered.keys().map(|id| failure.reply(id)).collect();
        match message::join(replies, packet.is_batch) {
            Some(replies) => _ = self.output.send(replies.into()).await,
            None => tracing::warn!("the server did not accept a notification or a reply"),
        }
    }

    async fn exchange(&self, packet: &Packet, json: Bytes, stream: &mut Stream) -> Result<(), Failure> {
        let message = packet.messages.first().filter(|_| !packet.is_batch);
        let post = || self.session.lock().post(message, json.clone());
        let request = post();
        let session = request.headers().get(SESSION).cloned();
        let mut response = self.send(request).await?;
        // The server has not acted on a request for a session that it does not know, so it is safe to send again.
        if response.status() == StatusCode::NOT_FOUND && session.is_some() && !stream.unanswered.is_empty() {
            self.renew(session).await?;
            response = self.send(post()).await?;
        }
        if !response.status().is_success() {
            return Err(Failure::of(response).await);
        }
        if stream.unanswered.is_empty() {
            return Ok(());
        }
        let mut outcome = self.read(response, stream).await;
        let mut failures = 0;
        while !stream.unanswered.is_empty() && stream.last_event.is_some() && failures < RESUME_ATTEMPTS {
            stream.pause(failures).await;
            match self.open(stream).await {
                Ok(response) if is_stream(&response) => {
                    outcome = self.read(response, stream).await;
                    failures = if outcome.is_ok() { 0 } else { failures + 1 };
                }
                Ok(response) if !response.status().is_server_error() => break,
                _ => failures += 1,
            }
        }
        if stream.unanswered.is_empty() {
            return Ok(());
        }
        outcome.and(Err(Failure::Other("the server's response held no reply".to_owned())))
    }

    async fn send(&self, request: Request<Bytes>) -> Result<Response<Body>, Failure> {
        self.endpoint.clone().oneshot(request).await.map_err(|error| Failure::Other(error.to_string()))
    }

    /// Asks for the server's own messages, or for the rest of a stream that has had events with ids.
    async fn open(&self, stream: &Stream) -> Result<Response<Body>, Failure> {
        let mut request = self.session.lock().request(Method::GET);
        if let Some(id) = &stream.last_event {
            request.headers_mut().insert("last-event-id", id.clone());
        }
        self.send(request).await
    }

    /// Passes on the messages of a response, until it ends or has given the last reply that was awaited.
    async fn read(&self, response: Response<Body>, stream: &mut Stream) -> Result<(), Failure> {
        let (head, body) = response.into_parts();
        if !body::is(&head.headers, body::EVENTS) {
            self.pass_on(body.whole(MESSAGE_BYTES).await?, &head.headers, stream).await;
            return Ok(());
        }
        let is_for_replies = !stream.unanswered.is_empty();
        let mut events = Events::new(body, MESSAGE_BYTES);
        while let Some(event) = events.next().await? {
            if let Some(id) = event.values("id").last() {
                stream.last_event = HeaderValue::from_bytes(id).ok().filter(|id| !id.is_empty());
            }
            let milliseconds = event.values("retry").last().and_then(|text| str::from_utf8(text).ok()?.parse().ok());
            stream.retry = milliseconds.map(Duration::from_millis).or(stream.retry);
            if let Some(data) = event.data() {
                self.pass_on(data, &head.headers, stream).await;
            }
            if is_for_replies && stream.unanswered.is_empty() {
                _ = timeout(STREAM_END, async { while let Ok(Some(_)) = events.next().await {} }).await;
                break;
            }
        }
        Ok(())
    }

    async fn pass_on(&self, json: Bytes, headers: &HeaderMap, stream: &mut Stream) {
        let Some(packet) = Packet::from_server(json.clone()).await else { return };
        let is_message = |message: &Message| message.get("id").or(message.get("method")).is_some();
        let mut is_for_client = packet.messages.iter().any(is_message);
        for reply in &packet.messages {
            let Some(request) = reply.reply_id().and_then(|id| stream.unanswered.remove(&id)) else { continue };
            self.session.lock().learn(&request, reply, headers);
            let is_renewal = request.is("initialize") && request.request_id().is_some_and(|id| id.is_own());
            is_for_client &= !is_renewal;
        }
        if is_for_client {
            _ = self.output.send(json).await;
        }
    }

    /// Repeats the client's handshake, of which it hears nothing, unless another request has just done so.
    async fn renew(&self, expired: Option<HeaderValue>) -> Result<(), Failure> {
        let _alone = self.renewal.lock().await;
        let handshake = {
            let session = self.session.lock();
            session.handshake.clone().filter(|_| session.id == expired)
        };
        let Some(handshake) = handshake else { return Ok(()) };
        let json = Bytes::from(handshake.with("id", Id::own()));
        let Some(handshake) = Message::parse(json.clone()) else { return Ok(()) };
        let request = self.session.lock().post(Some(&handshake), json);
        let response = self.send(request).await?;
        if !response.status().is_success() {
            return Err(Failure::of(response).await);
        }
        self.read(response, &mut Stream::awaiting(&[handshake])).await?;
        let request = self.session.lock().post(None, Bytes::from_static(INITIALIZED));
        self.send(request).await.map(drop)
    }

    /// Passes on the requests and notifications that the server sends outside any call, if it offers a stream of them.
    pub(super) async fn listen(&self) {
        let mut stream = Stream::default();
        let mut session = None;
        let mut failures = 0;
        loop {
            // The ids of events mean nothing in another session.
            let current = self.session.lock().id.clone();
            if current != session {
                session = current;
                stream = Stream::default();
            }
            match self.open(&stream).await {
                Ok(response) if is_stream(&response) => {
                    _ = self.read(response, &mut stream).await;
                    failures = 0;
                }
                Ok(response) if !may_offer_stream_later(response.status(), session.is_some()) => return,
                _ => failures += 1,
            }
            stream.pause(failures).await;
        }
    }

    pub(super) async fn end_session(&self) {
        let request = self.session.lock().request(Method::DELETE);
        if request.headers().contains_key(SESSION) {
            _ = self.send(request).await;
        }
    }
}

fn is_stream(response: &Response<Body>) -> bool {
    response.status().is_success() && body::is(response.headers(), body::EVENTS)
}

/// A server may be down for a while, still hold our last stream, or have ended a session that the next call renews.
fn may_offer_stream_later(status: StatusCode, has_session: bool) -> bool {
    status.is_server_error() && status != StatusCode::NOT_IMPLEMENTED
        || status == StatusCode::CONFLICT
        || status == StatusCode::NOT_FOUND && has_session
}
