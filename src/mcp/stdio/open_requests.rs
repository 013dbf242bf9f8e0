//! The requests that await replies.

use std::{collections::HashMap, future::Future, num::NonZeroUsize};

use futures_util::future::{AbortHandle, Abortable};
use lru::LruCache;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::mcp::{
    limits::REQUESTS_IN_FLIGHT,
    message::{self, INVALID_REQUEST, Id},
    session::Finish,
};

/// The client's open requests. The server's own requests have ids of their own, and are not followed.
pub(super) struct OpenRequests {
    table: Mutex<Table>,
    settled: Notify,
}

struct Table {
    open: HashMap<Id, Open>,
    /// A reply to one of these may still come, and is no longer wanted.
    cancelled: LruCache<Id, ()>,
}

#[derive(Default)]
struct Open {
    /// Stops what is being done for the request.
    work: Option<AbortHandle>,
    /// Present while the server has the request.
    sent: Option<Sent>,
    /// A subscription gets no reply while the client stays.
    is_subscription: bool,
}

impl Table {
    fn is_settled(&self) -> bool {
        self.open.values().all(|open| open.is_subscription)
    }
}

#[derive(Default)]
pub(super) struct Sent {
    pub(super) finish: Option<Finish>,
    /// Our answers to others of the same batch, which go out with this one's.
    pub(super) batch_answers: Vec<String>,
}

/// What is known of the request that a reply answers.
pub(super) enum Claim {
    Sent(Sent),
    Cancelled,
    Unknown,
}

impl OpenRequests {
    pub(super) fn new() -> Self {
        let cancelled = LruCache::new(const { NonZeroUsize::new(REQUESTS_IN_FLIGHT).unwrap() });
        Self { table: Mutex::new(Table { open: HashMap::new(), cancelled }), settled: Notify::new() }
    }

    /// Adds a request, or returns its refusal.
    pub(super) fn open(&self, id: &Id, is_subscription: bool) -> Result<(), String> {
        let mut table = self.table.lock();
        if table.open.contains_key(id) {
            return Err(message::failure(Some(id), INVALID_REQUEST, "another request with this id awaits its reply"));
        }
        if table.open.len() >= REQUESTS_IN_FLIGHT {
            return Err(message::too_many(Some(id)));
        }
        table.cancelled.pop(id);
        table.open.insert(id.clone(), Open { is_subscription, ..Open::default() });
        Ok(())
    }

    /// Makes `work` stop, with an error, when the request is cancelled.
    pub(super) fn during<F: Future>(&self, id: &Id, work: F) -> Abortable<F> {
        let (handle, registration) = AbortHandle::new_pair();
        match self.table.lock().open.get_mut(id) {
            Some(open) => open.work = Some(handle),
            None => handle.abort(),
        }
        Abortable::new(work, registration)
    }

    /// Notes that the request goes to the server. Gives `sent` back if it has been cancelled.
    pub(super) fn send(&self, id: &Id, sent: Sent) -> Result<(), Sent> {
        let mut table = self.table.lock();
        let Some(open) = table.open.get_mut(id) else { return Err(sent) };
        open.sent = Some(sent);
        Ok(())
    }

    pub(super) fn claim(&self, id: &Id) -> Claim {
        let mut table = self.table.lock();
        match table.open.get_mut(id).and_then(|open| open.sent.take()) {
            Some(sent) => Claim::Sent(sent),
            None => table.cancelled.pop(id).map_or(Claim::Unknown, |()| Claim::Cancelled),
        }
    }

    /// Stops waiting for the server's reply, which is dropped if it comes. False if it has come already.
    pub(super) fn abandon(&self, id: &Id) -> bool {
        let mut table = self.table.lock();
        let Some(sent) = table.open.get_mut(id).and_then(|open| open.sent.take()) else { return false };
        table.cancelled.put(id.clone(), ());
        drop(table);
        drop(sent);
        true
    }

    /// Removes a request, and returns the answers that waited for it. `None` if it was not open.
    pub(super) fn close(&self, id: &Id) -> Option<Vec<String>> {
        let mut table = self.table.lock();
        let open = table.open.remove(id)?;
        if table.is_settled() {
            self.settled.notify_waiters();
        }
        open.work.inspect(AbortHandle::abort);
        if open.sent.is_some() {
            table.cancelled.put(id.clone(), ());
        }
        // A user's layer may do anything as it is dropped, so the lock goes first.
        drop(table);
        Some(open.sent.unwrap_or_default().batch_answers)
    }

    /// Drops the work that waits for a reply from the server, whose output has ended.
    pub(super) fn stop_waiting(&self) {
        let mut table = self.table.lock();
        let waiting: Vec<_> = table.open.values_mut().filter_map(|open| open.sent.as_mut()?.finish.take()).collect();
        drop(table);
        drop(waiting);
    }

    pub(super) fn ids(&self) -> Vec<Id> {
        self.table.lock().open.keys().cloned().collect()
    }

    /// Waits until no reply is due.
    pub(super) async fn until_settled(&self) {
        let settled = self.settled.notified();
        if !self.table.lock().is_settled() {
            settled.await;
        }
    }
}
