//! The requests that await replies.

use std::{self, collections::HashMap, future::Future, num::NonZeroUsize};

use futures_util::future::{AbortHandle, Abortable};
use lru::LruCache;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::mcp::{
    limits::REQUESTS_IN_FLIGHT,
    message::{self, INVALID_REQUEST, Id},
    peer::Finish,
};

/// The client's open requests. The server's own requests have ids of their own, and are not followed.
pub(super) struct Ledger {
    books: Mutex<Books>,
    settled: Notify,
}

struct Books {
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
    is_standing: bool,
}

impl Books {
    fn is_settled(&self) -> bool {
        self.open.values().all(|open| open.is_standing)
    }
}

#[derive(Default)]
pub(super) struct Sent {
    pub(super) finish: Option<Finish>,
    /// Our answers to others of the same batch, which go out with this one's.
    pub(super) riders: Vec<String>,
}

/// Whose a reply is.
pub(super) enum Claim {
    Sent(Sent),
    Cancelled,
    Unknown,
}

impl Ledger {
    pub(super) fn new() -> Self {
        let cancelled = LruCache::new(const { NonZeroUsize::new(REQUESTS_IN_FLIGHT).unwrap() });
        Self { books: Mutex::new(Books { open: HashMap::new(), cancelled }), settled: Notify::new() }
    }

    /// Enters a request, or returns its refusal.
    pub(super) fn open(&self, id: &Id, is_standing: bool) -> Result<(), String> {
        let mut books = self.books.lock();
        if books.open.contains_key(id) {
            return Err(message::failure(Some(id), INVALID_REQUEST, "another request with this id awaits its reply"));
        }
        if books.open.len() >= REQUESTS_IN_FLIGHT {
            return Err(message::too_many(Some(id)));
        }
        books.cancelled.pop(id);
        books.open.insert(id.clone(), Open { is_standing, ..Open::default() });
        Ok(())
    }

    /// Makes `work` stop, with an error, when the request is cancelled.
    pub(super) fn during<F: Future>(&self, id: &Id, work: F) -> Abortable<F> {
        let (handle, registration) = AbortHandle::new_pair();
        match self.books.lock().open.get_mut(id) {
            Some(open) => open.work = Some(handle),
            None => handle.abort(),
        }
        Abortable::new(work, registration)
    }

    /// Notes that the request goes to the server. Gives `sent` back if it has been cancelled.
    pub(super) fn send(&self, id: &Id, sent: Sent) -> Result<(), Sent> {
        let mut books = self.books.lock();
        let Some(open) = books.open.get_mut(id) else { return Err(sent) };
        open.sent = Some(sent);
        Ok(())
    }

    pub(super) fn claim(&self, id: &Id) -> Claim {
        let mut books = self.books.lock();
        match books.open.get_mut(id).and_then(|open| open.sent.take()) {
            Some(sent) => Claim::Sent(sent),
            None => books.cancelled.pop(id).map_or(Claim::Unknown, |()| Claim::Cancelled),
        }
    }

    /// Strikes a request off, and returns the answers that waited for it. `None` if it was not open.
    pub(super) fn close(&self, id: &Id) -> Option<Vec<String>> {
        let mut books = self.books.lock();
        let open = books.open.remove(id)?;
        if books.is_settled() {
            self.settled.notify_waiters();
        }
        open.work.inspect(AbortHandle::abort);
        if open.sent.is_some() {
            books.cancelled.put(id.clone(), ());
        }
        Some(open.sent.unwrap_or_default().riders)
    }

    pub(super) fn ids(&self) -> Vec<Id> {
        self.books.lock().open.keys().cloned().collect()
    }

    /// Waits until no reply is due.
    pub(super) async fn until_settled(&self) {
        let settled = self.settled.notified();
        if !self.books.lock().is_settled() {
            settled.await;
        }
    }
}
