//! Sends one message to the server, and passes on all that comes back for it.

use std::{collections::HashMap, time::Duration};

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode};
use parking_lot::Mutex;
use tokio::{
    sync::mpsc,
    time::{sleep, timeout},
};
use tower::ServiceExt;

use super::{
    HttpService,
    failure::{Failure, accepted},
    session::RemoteSession,
};
use crate::json::{Object, quoted};
use crate::mcp::{
    http::{Body, SESSION, body, events::Events},
    limits::{LIST_PAGES, MESSAGE_BYTES},
    message::{self, Id, Message, Packet},
};

/// The wait before a stream is opened again, unless the server names another, and the bounds of that wait.
const RETRY: Duration = Duration::from_secs(1);
const SHORTEST_RETRY: Duration = Duration::from_millis(50);
const LONGEST_RETRY: Duration = Duration::from_secs(60);

/// A call fails once this many attempts in a row to resume its stream have failed.
const RESUME_ATTEMPTS: u32 = 3;

/// How long a stream has to end after its last reply. Its connection can be used again only if it does.
const STREAM_END: Duration = Duration::from_millis(100);

const INITIALIZED: &[u8] = br#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;

pub(super) struct HttpClient {
    endpoint: HttpService,
    output: mpsc::Sender<Bytes>,
    session: Mutex<RemoteSession>,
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
    asker: Asker,
}

#[derive(Default)]
enum Asker {
    #[default]
    Client,
    /// The request is our own, and its reply is kept here.
    Us(Option<Message>),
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

impl HttpClient {
    pub(super) fn new(endpoint: HttpService, output: mpsc::Sender<Bytes>) -> Self {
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
            // A call may come before any list, and only its tool's definition says which headers it needs.
            let failure = Failure::of(response).await;
            let call = message.filter(|message| message.is("tools/call") && failure.is_about_headers());
            self.list_tools(call.ok_or(failure)?).await?;
            response = accepted(self.send(post()).await?).await?;
        }
        self.await_replies(response, stream).await
    }

    async fn await_replies(&self, response: Response<Body>, stream: &mut Stream) -> Result<(), Failure> {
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
            if let Asker::Us(kept) = &mut stream.asker {
                *kept = Some(reply.clone());
                is_for_client = false;
            }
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
        self.ask(handshake.with("id", Id::own())).await?;
        let request = self.session.lock().post(None, Bytes::from_static(INITIALIZED));
        self.send(request).await.map(drop)
    }

    /// Lets the session learn every tool, in the name of the client that made `call`.
    async fn list_tools(&self, call: &Message) -> Result<(), Failure> {
        let meta = Object::of(call.param("_meta")).without("progressToken");
        let mut params = Object::default().with("_meta", meta);
        for _ in 0..LIST_PAGES {
            let page = self.ask(message::request(&Id::own(), "tools/list", &params)).await?;
            let cursor = page.as_ref().and_then(|page| page.get("result")?.get("nextCursor")?.as_str());
            let Some(cursor) = cursor else { break };
            params = params.with("cursor", quoted(&cursor));
        }
        Ok(())
    }

    /// Sends a request of our own, and gives its reply.
    async fn ask(&self, json: String) -> Result<Option<Message>, Failure> {
        let json = Bytes::from(json);
        let message = Message::parse(json.clone());
        let mut stream = Stream { asker: Asker::Us(None), ..Stream::awaiting(message.as_slice()) };
        let request = self.session.lock().post(message.as_ref(), json);
        self.await_replies(accepted(self.send(request).await?).await?, &mut stream).await?;
        Ok(match stream.asker {
            Asker::Us(reply) => reply,
            Asker::Client => None,
        })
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
