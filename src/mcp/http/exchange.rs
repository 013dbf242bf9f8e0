//! One HTTP request, on its way to the endpoint.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::{join_all, poll_immediate};
use http::{HeaderValue, Method, Request, Response, StatusCode, header, request::Parts};
use parking_lot::Mutex;
use tower::ServiceExt;

use super::{
    HttpLayer, SESSION,
    body::{self, Body, Unread},
    endpoint::{Endpoint, Inner},
    mirror,
    replies::Replies,
};
use crate::mcp::{
    message::{self, Edit, INVALID_REQUEST, Message, Packet},
    peer::Step,
};

const HEADER_MISMATCH: i32 = -32020;

pub(super) async fn serve<S: Inner>(
    layer: HttpLayer,
    inner: S,
    request: Request<Body>,
) -> Result<Response<Body>, S::Error> {
    let (mut head, body) = request.into_parts();
    let accepts_events = |accept: &HeaderValue| accept.to_str().is_ok_and(|accept| accept.contains(body::EVENTS));
    if head.method == Method::GET && head.headers.get_all(header::ACCEPT).iter().any(accepts_events) {
        let replies = expect_replies(layer, &inner, &mut head);
        return Ok(replies.relay(inner.oneshot(Request::from_parts(head, body)).await?).await);
    }
    // Some servers take a body without a type for JSON.
    let is_json = body::is(&head.headers, body::JSON) || !head.headers.contains_key(header::CONTENT_TYPE);
    if head.method != Method::POST || !is_json {
        return inner.oneshot(Request::from_parts(head, body)).await;
    }
    let bytes = match body.whole(layer.max_request_bytes).await {
        Ok(bytes) => bytes,
        Err(Unread::TooLong) => {
            let refusal = message::too_long(None, "request", layer.max_request_bytes);
            return Ok(body::response(StatusCode::PAYLOAD_TOO_LARGE, refusal));
        }
        Err(Unread::Broken(_)) => {
            let refusal = message::failure(None, INVALID_REQUEST, "the request broke off");
            return Ok(body::response(StatusCode::BAD_REQUEST, refusal));
        }
    };
    match Packet::parse(bytes.clone()).await {
        Some(packet) => post(layer, inner, head, bytes, packet).await,
        None => inner.oneshot(Request::from_parts(head, bytes.into())).await,
    }
}

fn expect_replies<S: Inner>(layer: HttpLayer, inner: &S, head: &mut Parts) -> Replies {
    if let Some(codings) = head.headers.get_mut(header::ACCEPT_ENCODING) {
        *codings = HeaderValue::from_static("identity");
    }
    let scope = layer.scope(head);
    let (client, session) = (layer.client(&scope), head.headers.contains_key(SESSION).then_some(scope));
    let endpoint =
        Endpoint { service: Mutex::new(inner.clone()), head: head.clone(), max_reply_bytes: layer.max_reply_bytes };
    Replies::new(layer, client, session, Arc::new(endpoint))
}

async fn post<S: Inner>(
    layer: HttpLayer,
    mut inner: S,
    mut head: Parts,
    bytes: Bytes,
    packet: Packet,
) -> Result<Response<Body>, S::Error> {
    let mut replies = expect_replies(layer, &inner, &mut head);
    replies.is_batch = packet.is_batch;
    let ids: Vec<_> = packet.messages.iter().map(Message::request_id).collect();
    if !replies.admit(ids.iter().flatten().count()) {
        let refusal = message::too_many(ids[0].as_ref().filter(|_| !packet.is_batch));
        return Ok(body::response(StatusCode::TOO_MANY_REQUESTS, refusal));
    }
    let (peer, link) = (&replies.client.peer, &replies.link);
    let begun = packet
        .messages
        .iter()
        .zip(&ids)
        .map(|(request, id)| async move { Some(peer.begin(id.as_ref()?, request, link).await) });
    let mut begun = join_all(begun.collect::<Vec<_>>());
    let steps = match poll_immediate(&mut begun).await {
        Some(steps) => steps,
        None => {
            // A request of our own may need what the instance that was polled has reserved.
            inner = inner.clone();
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
                    return Ok(body::response(StatusCode::BAD_REQUEST, refusal));
                }
                replies.ours.push(answer);
                Edit::Remove
            }
            Some((id, Step::Forward { replacement, finish })) => {
                if let Some(new) = replacement.clone().and_then(Message::parse) {
                    mirror::follow(&mut head.headers, request, &new, replies.client.peer.called_tool(&new).as_ref());
                }
                replies.expect(id, finish, request.bytes());
                replacement.into()
            }
        });
    }
    let body = match packet.edited(edits, Vec::new()) {
        Edit::Keep => bytes.into(),
        Edit::Replace(json) => body::replace(&mut head.headers, json),
        Edit::Remove => return Ok(replies.only_ours()),
    };
    Ok(replies.relay(inner.oneshot(Request::from_parts(head, body)).await?).await)
}
