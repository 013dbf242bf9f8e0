//! What the guard keeps in this process, beside the store.
//!
//! It belongs to no caller, so it still knows a page when the store is down or the caller's token has been refreshed.
//! It holds only digests and sizes.

use std::collections::VecDeque;

use parking_lot::Mutex;

use crate::view::Fingerprint;

/// How many pages, and how many refused calls, are kept. A fingerprint takes about 400 bytes.
const KEPT: usize = 1_024;

#[derive(Default)]
pub(super) struct Recent {
    pages: Mutex<VecDeque<Fingerprint>>,
    refusals: Mutex<VecDeque<String>>,
}

fn push<T>(queue: &Mutex<VecDeque<T>>, item: T) {
    let mut queue = queue.lock();
    queue.truncate(KEPT - 1);
    queue.push_front(item);
}

impl Recent {
    pub(super) fn add_page(&self, page: Fingerprint) {
        push(&self.pages, page);
    }

    pub(super) fn has_page(&self, test: impl Fn(&Fingerprint) -> bool) -> bool {
        self.pages.lock().iter().any(test)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.pages.lock().is_empty()
    }

    pub(super) fn add_refusal(&self, call_digest: String) {
        push(&self.refusals, call_digest);
    }

    pub(super) fn has_refused(&self, call_digest: &str) -> bool {
        self.refusals.lock().iter().any(|refused| refused == call_digest)
    }
}
