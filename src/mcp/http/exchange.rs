//! One HTTP request, on its way to the endpoint.

use std::sync::Arc;

use futures_util::future::{join_all, poll_immediate};
use http::{HeaderValue, Method, Request, Response, StatusCode, header, request::Parts};
use parking_lot::Mutex;
use tower::ServiceExt;

use super::{
    HttpLayer, SESSION,
    body::{self, Body, Unread},
    endpoint::{Endpoint, Inner},
    mirror::{self, HEADER_MISMATCH},
    replies::Replies,
};
use crate::mcp::{
    message::{self, Edit, INVALID_REQUEST, Id, Message, Packet},
    session::{self, Step},
};

pub(super) async fn serve<S: Inner>(
    layer: HttpLayer,
    mut inner: S,
    request: Request<Body>,
) -> Result<Response<Body>, S::Error> {
    let (mut head, body) = request.into_parts();
    let (body, replies) = match inward(layer, &mut inner, &mut head, body).await {
        Ok(inward) => inward,
        Err(answer) => return Ok(*answer),
    };
    let response = inner.oneshot(Request::from_parts(head, body));
    let Some(mut replies) = replies else { return response.await };
    Ok(match replies.unless_answered(response).await {
        Ok(response) => replies.relay(response?).await,
        Err(answer) => body::response(StatusCode::OK, answer),
    })
}

/// A response of our own. The endpoint never sees the request.
type Answer = Box<Response<Body>>;

/// The body to send to the endpoint, and what its response is expected to bring unless that is none of our business.
async fn inward<S: Inner>(
    layer: HttpLayer,
    inner: &mut S,
    head: &mut Parts,
    body: Body,
) -> Result<(Body, Option<Replies>), Answer> {
    let accepts_events = |accept: &HeaderValue| accept.to_str().is_ok_and(|accept| accept.contains(body::EVENTS));
    if head.method == Method::GET && head.headers.get_all(header::ACCEPT).iter().any(accepts_events) {
        return Ok((body, Some(expect_replies(layer, inner, head))));
    }
    // Some servers take a body without a type for JSON.
    let is_json = body::is(&head.headers, body::JSON) || !head.headers.contains_key(header::CONTENT_TYPE);
    if head.method != Method::POST || !is_json {
        return Ok((body, None));
    }
    let limit = layer.max_request_bytes;
    let bytes = body.whole(limit).await.map_err(|unread| match unread {
        Unread::TooLong => body::response(StatusCode::PAYLOAD_TOO_LARGE, message::too_long(None, "request", limit)),
        Unread::Broken(_) => {
            body::response(StatusCode::BAD_REQUEST, message::failure(None, INVALID_REQUEST, "the request broke off"))
        }
    })?;
    let Some(packet) = Packet::from_client(bytes.clone()).await else { return Ok((bytes.into(), None)) };
    let mut replies = expect_replies(layer, inner, head);
    let body = match edit(&packet, inner, head, &mut replies).await? {
        Edit::Keep => bytes.into(),
        Edit::Replace(json) => body::replace(&mut head.headers, json),
        Edit::Remove => return Err(replies.only_ours().into()),
    };
    Ok((body, Some(replies)))
}

fn expect_replies<S: Inner>(layer: HttpLayer, inner: &S, head: &mut Parts) -> Replies {
    if let Some(codings) = head.headers.get_mut(header::ACCEPT_ENCODING) {
        *codings = HeaderValue::from_static("identity");
    }
    let session_id = head.headers.get(SESSION);
    let key = layer.key(head, session_id);
    let session = layer.session(&key);
    let endpoint =
        Endpoint { service: Mutex::new(inner.clone()), head: head.clone(), max_reply_bytes: layer.max_reply_bytes };
    Replies::new(layer, session, session_id.map(|_| key), Arc::new(endpoint))
}

/// Takes each request of `packet` inward, and tells `replies` what to expect of it.
async fn edit<S: Inner>(
    packet: &Packet,
    inner: &mut S,
    head: &mut Parts,
    replies: &mut Replies,
) -> Result<Edit, Answer> {
    replies.is_batch = packet.is_batch;
    let ids: Vec<_> = packet.messages.iter().map(Message::request_id).collect();
    if !replies.admit(ids.iter().flatten().count()) {
        let refusal = message::too_many(ids[0].as_ref().filter(|_| !packet.is_batch));
        return Err(body::response(StatusCode::TOO_MANY_REQUESTS, refusal).into());
    }
    let session = replies.session.clone();
    let begin = async |message: &Message, id: &Option<Id>, link| {
        let request = session::Request { id: id.clone()?, message: message.clone(), link, is_batched: packet.is_batch };
        Some(session.begin(request).await)
    };
    let begun = packet.messages.iter().zip(&ids).map(|(message, id)| begin(message, id, replies.link.clone()));
    let mut begun = join_all(begun.collect::<Vec<_>>());
    let steps = match poll_immediate(&mut begun).await {
        Some(steps) => steps,
        None => {
            // A request of our own may need what the instance that was polled has reserved.
            *inner = inner.clone();
            (&mut begun).await
        }
    };
    drop(begun);

    let mut edits = Vec::with_capacity(steps.len());
    for ((request, id), step) in packet.messages.iter().zip(ids).zip(steps) {
        edits.push(match id.zip(step) {
            None => Edit::Keep,
            Some((id, Step::Answer(answer))) => {
                if let Some(name) = mirror::mismatch(&head.headers, request).filter(|_| !packet.is_batch) {
                    let reason = format!("the header {name} is missing, or differs from the body");
                    let refusal = message::failure(Some(&id), HEADER_MISMATCH, &reason);
                    return Err(body::response(StatusCode::BAD_REQUEST, refusal).into());
                }
                replies.ours.push(answer);
                Edit::Remove
            }
            Some((id, Step::Forward { replacement, finish, early_answer })) => {
                if let Some(new) = replacement.clone().and_then(Message::parse) {
                    mirror::follow(&mut head.headers, request, &new, session.called_tool(&new).as_ref());
                }
                if request.is("initialize") {
                    replies.initialize = Some(Box::new((head.clone(), request.clone())));
                }
                replies.early_answer = early_answer;
                replies.expect(id, finish, request.bytes());
                replacement.into()
            }
        });
    }
    Ok(packet.edited(edits, Vec::new()))
}
