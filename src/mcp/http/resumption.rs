//! Calls whose reply may arrive on a resumed stream, and more than once, as it may before 2026-07-28.

use std::{hash::BuildHasher, sync::Arc};

use foldhash::quality::FixedState;
use futures_util::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use lru::LruCache;
use parking_lot::Mutex;

use crate::mcp::{
    limits::http::{RESUMABLE_BYTES, RESUMABLE_OVERHEAD},
    message::{Id, Message},
    session::{Finish, SessionKey},
};

/// A [`Finish`] that runs once, and gives each repeat of its reply the same page and the same cursor.
#[derive(Clone)]
pub(super) struct Call(Arc<Mutex<Progress>>);

struct Progress {
    finish: Option<Finish>,
    /// The fingerprint of the reply, and its replacement.
    started: Option<(u64, Shared<BoxFuture<'static, Option<String>>>)>,
}

impl Call {
    /// Has the reply handled by `finish` instead, unless it has come already.
    pub(super) fn prefer(&self, finish: Finish) {
        if let Some(own) = &mut self.0.lock().finish {
            *own = finish;
        }
    }

    async fn replacement(&self, reply: Message) -> Option<String> {
        let fingerprint = FixedState::default().hash_one(reply.root().raw());
        let (first, replacement) = {
            let mut progress = self.0.lock();
            if let Some(finish) = progress.finish.take() {
                progress.started = Some((fingerprint, finish.run(reply).shared()));
            }
            progress.started.clone()?
        };
        // A client that uses an id again must not get the old result for the new one.
        if first == fingerprint { replacement.await } else { None }
    }
}

type Key = (SessionKey, Id);

/// When their memory is used up, the oldest finished call goes, and only then one that still awaits its reply.
pub(super) struct Resumable(Mutex<Table>);

struct Table {
    waiting: LruCache<Key, (Call, usize)>,
    finished: LruCache<Key, (Call, usize)>,
    bytes: usize,
}

impl Default for Resumable {
    fn default() -> Self {
        Self(Mutex::new(Table { waiting: LruCache::unbounded(), finished: LruCache::unbounded(), bytes: 0 }))
    }
}

impl Resumable {
    pub(super) fn begin(&self, key: Key, finish: Finish, request_bytes: usize) -> Call {
        let call = Call(Arc::new(Mutex::new(Progress { finish: Some(finish), started: None })));
        self.0.lock().put(key, &call, Some(request_bytes), |table| &mut table.waiting);
        call
    }

    pub(super) fn get(&self, key: &Key) -> Option<Call> {
        let table = self.0.lock();
        table.waiting.peek(key).or(table.finished.peek(key)).map(|(call, _)| call.clone())
    }

    /// The replacement for the reply, which is kept if there is one.
    pub(super) async fn finish(&self, key: Key, call: Call, reply: Message) -> Option<String> {
        let replacement = call.replacement(reply).await;
        self.0.lock().put(key, &call, replacement.as_ref().map(String::len), |table| &mut table.finished);
        replacement
    }
}

impl Table {
    /// Forgets what `key` had. Then keeps `call` in `list`, if it has any `text_bytes` and there is room for them.
    fn put(
        &mut self,
        key: Key,
        call: &Call,
        text_bytes: Option<usize>,
        list: fn(&mut Self) -> &mut LruCache<Key, (Call, usize)>,
    ) {
        self.bytes -= self.waiting.pop(&key).or_else(|| self.finished.pop(&key)).map_or(0, |(_, bytes)| bytes);
        let bytes = text_bytes.map(|bytes| bytes + RESUMABLE_OVERHEAD);
        let Some(bytes) = bytes.filter(|bytes| *bytes <= RESUMABLE_BYTES) else { return };
        list(self).put(key, (call.clone(), bytes));
        self.bytes += bytes;
        while self.bytes > RESUMABLE_BYTES
            && let Some((_, (_, bytes))) = self.finished.pop_lru().or_else(|| self.waiting.pop_lru())
        {
            self.bytes -= bytes;
        }
    }
}
