//! Calls whose result may come later, elsewhere and more than once: through a task, or on a resumed stream.

use std::{
    hash::BuildHasher,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use foldhash::quality::FixedState;
use futures_util::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use lru::LruCache;

use super::{Finish, Scope};
use crate::mcp::{limits, message::Message};

/// A [`Finish`] that runs once, and gives each repeat of its message the same page and the same cursor.
#[derive(Clone)]
pub(in crate::mcp) struct Deferred(Arc<Mutex<State>>);

struct State {
    finish: Option<Finish>,
    /// The fingerprint of the message, and its replacement.
    started: Option<(u64, Shared<BoxFuture<'static, Option<String>>>)>,
}

impl Deferred {
    pub(in crate::mcp) fn new(finish: Finish) -> Self {
        Self(Arc::new(Mutex::new(State { finish: Some(finish), started: None })))
    }

    async fn resolve(&self, message: Message) -> Option<String> {
        let fingerprint = FixedState::default().hash_one(message.root().raw());
        let (first, replacement) = {
            let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(finish) = state.finish.take() {
                state.started = Some((fingerprint, finish.run(message).shared()));
            }
            state.started.clone()?
        };
        // A server that reuses an id must not have its new result replaced by the old one.
        if first == fingerprint { replacement.await } else { None }
    }
}

type Key = (Scope, String);

/// Deferred calls by id. When their memory is used up, the one that was used longest ago goes.
pub(in crate::mcp) struct Deferrals(Mutex<Table>);

struct Table {
    calls: LruCache<Key, (Deferred, usize)>,
    bytes: usize,
}

impl Default for Deferrals {
    fn default() -> Self {
        Self(Mutex::new(Table { calls: LruCache::unbounded(), bytes: 0 }))
    }
}

impl Deferrals {
    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps a call that holds `bytes` of text. The latest stays even if it is larger than all the room.
    pub(in crate::mcp) fn insert(&self, key: Key, call: Deferred, bytes: usize) {
        let (mut table, bytes) = (self.table(), bytes + key.1.len() + limits::DEFERRED_OVERHEAD);
        table.bytes += bytes;
        table.bytes -= table.calls.put(key, (call, bytes)).map_or(0, |(_, bytes)| bytes);
        while table.bytes > limits::DEFERRED_BYTES && table.calls.len() > 1 {
            table.bytes -= table.calls.pop_lru().map_or(0, |(_, (_, bytes))| bytes);
        }
    }

    /// The replacement for `message`, if it belongs to a known call and the layers change it.
    pub(in crate::mcp) async fn resolve(&self, key: &Key, message: Message) -> Option<String> {
        let call = self.table().calls.get(key)?.0.clone();
        self.resolve_with(key, call, message).await
    }

    /// As [`resolve`](Self::resolve), for one who has held on to the call.
    pub(in crate::mcp) async fn resolve_with(&self, key: &Key, call: Deferred, message: Message) -> Option<String> {
        let replacement = call.resolve(message).await;
        self.insert(key.clone(), call, replacement.as_ref().map_or(0, String::len));
        replacement
    }
}
