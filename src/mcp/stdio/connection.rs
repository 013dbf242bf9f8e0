//! What happens to each line, in either direction.
//!
//! The open requests are updated as a line is read, so in the order of the lines. The rest is a [`Job`], which may have
//! to wait.

use std::{io, mem, sync::Arc};

use bytes::Bytes;
use futures_util::{
    FutureExt,
    future::{Abortable, BoxFuture, join_all},
};

use super::{
    lines::{Envelope, Line, LineWriter, line},
    open_requests::{Claim, OpenRequests, Sent},
    server::Server,
};
use crate::mcp::{
    message::{self, Edit, INTERNAL_ERROR, Id, Message, Packet},
    session::{EarlyAnswer, Finish, Link, Request, Session, Step},
};

/// Works out what to write for one line.
pub(super) type Job = BoxFuture<'static, Output>;

#[derive(Default)]
pub(super) struct Output {
    to_server: Option<Bytes>,
    to_client: Option<Bytes>,
    /// Requests that count as open until the client takes their replies.
    answered: Vec<Id>,
    /// What is left to do once this is written.
    next: Option<Job>,
}

impl Output {
    fn to_server(line: Bytes) -> Self {
        Self { to_server: Some(line), ..Self::default() }
    }

    fn to_client(line: Bytes) -> Self {
        Self { to_client: Some(line), ..Self::default() }
    }

    fn into_job(self) -> Job {
        std::future::ready(self).boxed()
    }
}

pub(super) struct Connection {
    pub(super) session: Arc<Session>,
    pub(super) open: OpenRequests,
    pub(super) client: LineWriter,
    pub(super) server: Arc<Server>,
    /// The same server.
    pub(super) link: Arc<dyn Link>,
    pub(super) max_message_bytes: usize,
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
    pub(super) async fn write(&self, output: Output) -> io::Result<Option<Job>> {
        let Output { to_server, to_client, answered, next } = output;
        if let Some(line) = to_server {
            _ = self.server.input.send(line).await;
        }
        let Some(line) = to_client else { return Ok(next) };
        let turn = self.client.turn().await;
        // They are closed before the write, since the client may use an id again as soon as it has read the reply.
        let cancelled = answered.iter().filter(|id| self.open.close(id).is_none()).count();
        let is_unwanted = answered.len() == 1 && cancelled == 1 && !line.starts_with(b"[");
        if !is_unwanted {
            turn.send(line).await?;
        }
        Ok(next)
    }

    pub(super) async fn client_wrote(self: &Arc<Self>, read: Line) -> Job {
        match read {
            Line::Whole(bytes) | Line::Unfinished(bytes) => match Packet::from_client(bytes.clone()).await {
                Some(packet) => self.requests(packet, bytes),
                None => Output::to_server(bytes).into_job(),
            },
            Line::TooLong(ends) => {
                let envelope = Envelope::of(&ends);
                let refusal = self.too_long(envelope.as_ref(), "client's message");
                let is_reply = envelope.is_some_and(|envelope| !envelope.is_request);
                if is_reply { Output::to_server(refusal) } else { Output::to_client(refusal) }.into_job()
            }
        }
    }

    fn too_long(&self, envelope: Option<&Envelope>, what: &str) -> Bytes {
        tracing::warn!("a {what} of over {} bytes was dropped", self.max_message_bytes);
        line(message::too_long(envelope.map(|envelope| &envelope.id), what, self.max_message_bytes))
    }

    /// Opens a request and gives it to the session, or returns its refusal.
    fn begin(
        &self,
        id: &Id,
        message: &Message,
        is_batched: bool,
    ) -> Result<Abortable<BoxFuture<'static, Step>>, String> {
        self.open.open(id, message.is("subscriptions/listen"))?;
        let session = self.session.clone();
        let request = Request { id: id.clone(), message: message.clone(), link: self.link.clone(), is_batched };
        Ok(self.open.during(id, async move { session.begin(request).await }.boxed()))
    }

    fn requests(self: &Arc<Self>, packet: Packet, bytes: Bytes) -> Job {
        let mut answers = Vec::new();
        let mut edits = Vec::with_capacity(packet.messages.len());
        let mut begun = Vec::new();
        for (place, message) in packet.messages.iter().enumerate() {
            if message.is("notifications/cancelled") {
                let id = message.param("requestId").and_then(Id::read);
                answers.extend(id.and_then(|id| self.open.close(&id)).unwrap_or_default());
            }
            let Some(id) = message.request_id() else {
                edits.push(Edit::Keep);
                continue;
            };
            // A request is left out unless it is sent on below.
            edits.push(Edit::Remove);
            match self.begin(&id, message, packet.is_batch) {
                Ok(step) => begun.push(step.map(move |step| Some((place, id, step.ok()?)))),
                Err(refusal) => answers.push(refusal),
            }
        }
        let connection = self.clone();
        Box::pin(async move {
            let mut output = Output::default();
            let mut steps = join_all(begun).await;
            // Our own answers come first, so that they can go out with the reply to one that is sent on.
            steps.sort_by_key(|step| matches!(step, Some((.., Step::Forward { .. }))));
            for (place, id, step) in steps.into_iter().flatten() {
                let (replacement, finish, early_answer) = match step {
                    Step::Forward { replacement, finish, early_answer } => (replacement, finish, early_answer),
                    Step::Answer(answer) => {
                        answers.push(answer);
                        output.answered.push(id);
                        continue;
                    }
                };
                if let Err(unsent) = connection.open.send(&id, Sent { finish, batch_answers: mem::take(&mut answers) })
                {
                    answers = unsent.batch_answers;
                    continue;
                }
                edits[place] = replacement.into();
                output.answered.drain(..).for_each(|id| _ = connection.open.close(&id));
                output.next = early_answer.map(|answer| connection.clone().answer_early(id, answer).boxed());
            }
            output.to_server = edited(bytes, packet.edited(edits, Vec::new()));
            output.to_client = message::join(answers, packet.is_batch).map(line);
            output
        })
    }

    /// Sends the layers' answer if it comes before the server's, and then cancels the request.
    async fn answer_early(self: Arc<Self>, id: Id, answer: EarlyAnswer) -> Output {
        let Some(answer) = answer.await else { return Output::default() };
        if !self.open.abandon(&id) {
            return Output::default();
        }
        // The client's line goes first, since a server that is late may not be reading either.
        let cancellation = Output::to_server(line(message::cancellation(&id)));
        Output { answered: vec![id], next: Some(cancellation.into_job()), ..Output::to_client(line(answer)) }
    }

    pub(super) async fn server_wrote(self: &Arc<Self>, read: Line) -> Job {
        let (Line::Whole(bytes) | Line::Unfinished(bytes) | Line::TooLong(bytes)) = &read;
        if !matches!(read, Line::TooLong(_))
            && let Some(packet) = Packet::from_server(bytes.clone()).await
        {
            return self.replies(packet, bytes.clone());
        }
        let envelope = Envelope::of(bytes);
        let output = match (read, envelope) {
            (Line::Unfinished(_), _) => {
                tracing::warn!("the server's output ended in the middle of a message");
                Output::default()
            }
            // What we cannot parse, such as Python's NaN, the client may well read.
            (Line::Whole(reply), Some(Envelope { id, is_request: false })) => {
                self.unread_reply(id, |id, is_required| if is_required { line(message::unreadable(id)) } else { reply })
            }
            (Line::Whole(noise), _) => Output::to_client(noise),
            (Line::TooLong(_), envelope) => {
                let failure = self.too_long(envelope.as_ref(), "server's message");
                match envelope {
                    Some(Envelope { id, is_request: false }) => self.unread_reply(id, |_, _| failure),
                    Some(_) => Output::to_server(failure),
                    None => Output::default(),
                }
            }
        };
        output.into_job()
    }

    /// Handles a reply that the session cannot read. `line_for` is told whether the layers had to see it.
    fn unread_reply(&self, id: Id, line_for: impl FnOnce(&Id, bool) -> Bytes) -> Output {
        if id.is_own() {
            drop(self.server.take(&id));
            return Output::default();
        }
        match self.open.claim(&id) {
            Claim::Cancelled => Output::default(),
            Claim::Unknown => Output::to_client(line_for(&id, false)),
            Claim::Sent(Sent { finish, batch_answers }) => {
                let reply = line_for(&id, finish.as_ref().is_some_and(Finish::is_required));
                let batch_answers = message::join(batch_answers, true).map(line).unwrap_or_default();
                Output { answered: vec![id], ..Output::to_client([batch_answers, reply].concat().into()) }
            }
        }
    }

    fn replies(self: &Arc<Self>, packet: Packet, bytes: Bytes) -> Job {
        let mut answered = Vec::new();
        let mut batch_answers = Vec::new();
        let mut edit = |message: &Message| -> BoxFuture<'static, Edit> {
            let now = |edit| std::future::ready(edit).boxed();
            let Some(id) = message.reply_id() else {
                let finish = self.session.observe(message, &self.link);
                return finish.map_or(now(Edit::Keep), |finish| finish.run(message.clone()).map(Edit::from).boxed());
            };
            if id.is_own() {
                _ = self.server.take(&id).map(|waiting| waiting.send(message.clone()));
                return now(Edit::Remove);
            }
            match self.open.claim(&id) {
                Claim::Unknown => now(Edit::Keep),
                Claim::Cancelled => now(Edit::Remove),
                Claim::Sent(sent) => {
                    batch_answers.extend(sent.batch_answers);
                    let work = sent.finish.map(|finish| self.open.during(&id, finish.run(message.clone())));
                    answered.push(id);
                    work.map_or(now(Edit::Keep), |work| work.map(|done| done.map_or(Edit::Remove, Edit::from)).boxed())
                }
            }
        };
        let edits = join_all(packet.messages.iter().map(&mut edit).collect::<Vec<_>>());
        Box::pin(async move {
            let to_client = edited(bytes, packet.edited(edits.await, batch_answers));
            Output { to_client, answered, ..Output::default() }
        })
    }

    /// Tells the client that no reply will come to the requests that are still open.
    pub(super) async fn fail_open_requests(&self) -> io::Result<()> {
        for id in self.open.ids() {
            let mut answers = self.open.close(&id).unwrap_or_default();
            answers.push(message::failure(Some(&id), INTERNAL_ERROR, "the server stopped before it replied"));
            self.write(Output { to_client: message::join(answers, false).map(line), ..Output::default() }).await?;
        }
        Ok(())
    }
}
