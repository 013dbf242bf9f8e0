//! The server's input, and the requests of our own that go there.

use std::collections::HashMap;

use futures_util::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use super::lines::{LineWriter, line};
use crate::{
    Tool,
    mcp::{
        message::{self, Id, Message},
        session::Link,
    },
};

type Waiting = HashMap<Id, oneshot::Sender<Message>>;

pub(super) struct Server {
    pub(super) input: LineWriter,
    /// `None` once the server's output has ended.
    waiting: Mutex<Option<Waiting>>,
    abandoned: mpsc::Sender<Id>,
}

impl Server {
    /// The ids of the requests that we give up on are sent to `abandoned`.
    pub(super) fn new(input: LineWriter, abandoned: mpsc::Sender<Id>) -> Self {
        Self { input, waiting: Mutex::new(Some(Waiting::new())), abandoned }
    }

    /// Stops waiting for the reply to a request of our own, and returns the sender that was to deliver it.
    pub(super) fn take(&self, id: &Id) -> Option<oneshot::Sender<Message>> {
        self.waiting.lock().as_mut()?.remove(id)
    }

    pub(super) fn hang_up(&self) {
        *self.waiting.lock() = None;
    }

    pub(super) async fn cancel(&self, id: &Id) {
        _ = self.input.send(line(message::cancellation(id))).await;
    }
}

impl Link for Server {
    fn ask(&self, method: &'static str, params: String, _: Option<Tool>) -> BoxFuture<'_, Option<Message>> {
        async move {
            let asking = Asking { server: self, id: Id::own() };
            let (sender, reply) = oneshot::channel();
            self.waiting.lock().as_mut()?.insert(asking.id.clone(), sender);
            self.input.send(line(message::request(&asking.id, method, params))).await.ok()?;
            reply.await.ok()
        }
        .boxed()
    }
}

/// Cancels a request that is dropped before its reply.
struct Asking<'a> {
    server: &'a Server,
    id: Id,
}

impl Drop for Asking<'_> {
    fn drop(&mut self) {
        if self.server.take(&self.id).is_some() {
            // The queue is full only if the server has stopped reading.
            _ = self.server.abandoned.try_send(self.id.clone());
        }
    }
}
