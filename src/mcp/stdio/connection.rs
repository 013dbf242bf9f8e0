//! What happens to each line, in either direction.
//!
//! The ledger is updated as a line is read, so in the order of the lines. The rest is a [`Job`], which may have to wait.

use std::{io, mem, sync::Arc};

use bytes::Bytes;
use futures_util::{
    FutureExt,
    future::{BoxFuture, join_all},
};

use super::{
    ledger::{Claim, Ledger, Sent},
    lines::{Line, Outlet, Outline, line},
    server::Server,
};
use crate::mcp::{
    message::{self, Edit, INTERNAL_ERROR, Id, Message, Packet},
    peer::{Link, Peer, Step},
};

/// Works out what to write for one line.
pub(super) type Job = BoxFuture<'static, Output>;

#[derive(Default)]
pub(super) struct Output {
    to_server: Option<Bytes>,
    to_client: Option<Bytes>,
    /// Requests that count as open until the client takes their replies.
    answered: Vec<Id>,
}

pub(super) struct Connection {
    pub(super) peer: Arc<Peer>,
    pub(super) ledger: Ledger,
    pub(super) client: Outlet,
    pub(super) server: Arc<Server>,
    /// The same server.
    pub(super) link: Arc<dyn Link>,
    pub(super) max_message_bytes: usize,
}

fn ready(output: Output) -> Job {
    std::future::ready(output).boxed()
}

fn edited(original: Bytes, edit: Edit) -> Option<Bytes> {
    match edit {
        Edit::Keep => Some(original),
        Edit::Replace(json) => Some(line(json)),
        Edit::Remove => None,
    }
}

impl Connection {
    /// Fails only if the client is gone. That the server is gone shows when its output ends.
    pub(super) async fn write(&self, Output { to_server, to_client, answered }: Output) -> io::Result<()> {
        if let Some(line) = to_server {
            _ = self.server.input.send(line).await;
        }
        let Some(line) = to_client else { return Ok(()) };
        let turn = self.client.turn().await;
        // Before the write, since the client may use an id again as soon as it has read the reply.
        let cancelled = answered.iter().filter(|id| self.ledger.close(id).is_none()).count();
        if answered.len() == 1 && cancelled == 1 && !line.starts_with(b"[") {
            return Ok(());
        }
        turn.send(line).await
    }

    pub(super) async fn client_wrote(self: &Arc<Self>, read: Line) -> Job {
        match read {
            Line::Whole(bytes) | Line::Unfinished(bytes) => match Packet::from_client(bytes.clone()).await {
                Some(packet) => self.requests(packet, bytes),
                None => ready(Output { to_server: Some(bytes), ..Output::default() }),
            },
            Line::TooLong(ends) => {
                let outline = Outline::of(&ends);
                let refusal = Some(self.too_long(outline.as_ref(), "client's message"));
                ready(match outline {
                    Some(Outline { is_request: false, .. }) => Output { to_server: refusal, ..Output::default() },
                    _ => Output { to_client: refusal, ..Output::default() },
                })
            }
        }
    }

    fn too_long(&self, outline: Option<&Outline>, what: &str) -> Bytes {
        tracing::warn!("a {what} of over {} bytes was dropped", self.max_message_bytes);
        line(message::too_long(outline.map(|outline| &outline.id), what, self.max_message_bytes))
    }

    fn requests(self: &Arc<Self>, packet: Packet, bytes: Bytes) -> Job {
        let mut answers = Vec::new();
        let mut begin = |message: &Message| {
            if message.is("notifications/cancelled") {
                let id = message.param("requestId").and_then(Id::read);
                answers.extend(id.and_then(|id| self.ledger.close(&id)).unwrap_or_default());
            }
            let opened = message.request_id().map(|id| {
                self.ledger.open(&id, message.is("subscriptions/listen"))?;
                let (peer, link, request, own) = (self.peer.clone(), self.link.clone(), message.clone(), id.clone());
                let step = async move { peer.begin(&own, &request, &link).await };
                Ok((self.ledger.during(&id, step.boxed()), id))
            });
            async move {
                Some(match opened? {
                    Ok((step, id)) => Ok((step.await.ok(), id)),
                    Err(refusal) => Err(refusal),
                })
            }
        };
        let steps = join_all(packet.messages.iter().map(&mut begin).collect::<Vec<_>>());
        let connection = self.clone();
        Box::pin(async move {
            let (mut edits, mut answered, mut forwarded) = (Vec::new(), Vec::new(), Vec::new());
            for step in steps.await {
                edits.push(if step.is_none() { Edit::Keep } else { Edit::Remove });
                match step {
                    Some(Ok((Some(Step::Forward { replacement, finish }), id))) => {
                        forwarded.push((edits.len() - 1, id, replacement, finish));
                    }
                    Some(Ok((Some(Step::Answer(answer)), id))) => {
                        answers.push(answer);
                        answered.push(id);
                    }
                    Some(Err(refusal)) => answers.push(refusal),
                    Some(Ok((None, _))) | None => {}
                }
            }
            for (place, id, replacement, finish) in forwarded {
                match connection.ledger.send(&id, Sent { finish, riders: mem::take(&mut answers) }) {
                    Ok(()) => {
                        edits[place] = replacement.into();
                        answered.drain(..).for_each(|id| _ = connection.ledger.close(&id));
                    }
                    Err(unsent) => answers = unsent.riders,
                }
            }
            let to_client = message::join(answers, packet.is_batch).map(line);
            Output { to_server: edited(bytes, packet.edited(edits, Vec::new())), to_client, answered }
        })
    }

    pub(super) async fn server_wrote(self: &Arc<Self>, read: Line) -> Job {
        let (Line::Whole(bytes) | Line::Unfinished(bytes) | Line::TooLong(bytes)) = &read;
        if !matches!(read, Line::TooLong(_))
            && let Some(packet) = Packet::from_server(bytes.clone()).await
        {
            return self.replies(packet, bytes.clone());
        }
        let outline = Outline::of(bytes);
        ready(match (read, outline) {
            (Line::Unfinished(_), _) => {
                tracing::warn!("the server's output ended in the middle of a message");
                Output::default()
            }
            // What we cannot parse, such as Python's NaN, the client may well read.
            (Line::Whole(reply), Some(Outline { id, is_request: false })) => self.unread_reply(id, reply),
            (Line::Whole(noise), _) => Output { to_client: Some(noise), ..Output::default() },
            (Line::TooLong(_), outline) => {
                let failure = self.too_long(outline.as_ref(), "server's message");
                match outline {
                    Some(Outline { id, is_request: false }) => self.unread_reply(id, failure),
                    Some(_) => Output { to_server: Some(failure), ..Output::default() },
                    None => Output::default(),
                }
            }
        })
    }

    fn unread_reply(&self, id: Id, reply: Bytes) -> Output {
        if id.is_own() {
            drop(self.server.take(&id));
            return Output::default();
        }
        match self.ledger.claim(&id) {
            Claim::Cancelled => Output::default(),
            Claim::Unknown => Output { to_client: Some(reply), ..Output::default() },
            Claim::Sent(Sent { riders, .. }) => {
                let riders = message::join(riders, true).map(line).unwrap_or_default();
                Output { to_server: None, to_client: Some([riders, reply].concat().into()), answered: vec![id] }
            }
        }
    }

    fn replies(self: &Arc<Self>, packet: Packet, bytes: Bytes) -> Job {
        let (mut answered, mut riders) = (Vec::new(), Vec::new());
        let mut edit = |message: &Message| -> BoxFuture<'static, Edit> {
            let now = |edit| std::future::ready(edit).boxed();
            let Some(id) = message.reply_id() else {
                let finish = self.peer.observe(message, &self.link);
                return finish.map_or(now(Edit::Keep), |finish| finish.run(message.clone()).map(Edit::from).boxed());
            };
            if id.is_own() {
                _ = self.server.take(&id).map(|waiting| waiting.send(message.clone()));
                return now(Edit::Remove);
            }
            match self.ledger.claim(&id) {
                Claim::Unknown => now(Edit::Keep),
                Claim::Cancelled => now(Edit::Remove),
                Claim::Sent(sent) => {
                    riders.extend(sent.riders);
                    let work = sent.finish.map(|finish| self.ledger.during(&id, finish.run(message.clone())));
                    answered.push(id);
                    work.map_or(now(Edit::Keep), |work| work.map(|done| done.map_or(Edit::Remove, Edit::from)).boxed())
                }
            }
        };
        let edits = join_all(packet.messages.iter().map(&mut edit).collect::<Vec<_>>());
        Box::pin(async move {
            Output { to_server: None, to_client: edited(bytes, packet.edited(edits.await, riders)), answered }
        })
    }

    /// Tells the client that no reply will come to the requests that are still open.
    pub(super) async fn fail_open_requests(&self) -> io::Result<()> {
        for id in self.ledger.ids() {
            let mut answers = self.ledger.close(&id).unwrap_or_default();
            answers.push(message::failure(Some(&id), INTERNAL_ERROR, "the server stopped before it replied"));
            self.write(Output { to_client: message::join(answers, false).map(line), ..Output::default() }).await?;
        }
        Ok(())
    }
}
