//! The default store.

use std::{future::ready, sync::Arc, time::Duration};

use futures_util::FutureExt;
use parking_lot::{Mutex, MutexGuard};
use tokio::time::Instant;
use tower::BoxError;

use super::{Entry, EntryId, Store, StoreFuture, fair_cache::FairCache, too_large};
use crate::{Caller, StoreConfig, limits};

/// How often the entries of callers who have gone quiet are checked for expiry.
const SWEEP_INTERVAL: Duration = Duration::from_secs(60);

/// About the memory that a note takes beside its key and value.
const NOTE_OVERHEAD: usize = 160;

/// Keeps results in this process, within a bound on memory that callers share fairly.
///
/// When it is full, whoever holds most beyond a fair share gives up the entry that they used longest ago. If nobody
/// holds that much, the caller who has been quiet longest does.
#[derive(Debug)]
pub struct MemoryStore {
    config: StoreConfig,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    entries: FairCache<EntryId, Arc<Entry>>,
    notes: FairCache<String, String>,
    swept: Instant,
}

impl MemoryStore {
    /// An empty store with these bounds.
    pub fn new(config: &StoreConfig) -> Self {
        let entries = FairCache::new(config.max_bytes, config.idle);
        let notes = FairCache::new(limits::NOTE_BYTES, limits::NOTE_LIFETIME);
        Self { config: config.clone(), state: Mutex::new(State { entries, notes, swept: Instant::now() }) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        if state.swept.elapsed() >= SWEEP_INTERVAL {
            state.swept = Instant::now();
            state.entries.sweep();
            state.notes.sweep();
        }
        state
    }

    /// Keeps an entry for at most `lifetime`, which for a copy is what the original has left.
    pub(super) fn put_for(
        &self,
        lifetime: Duration,
        caller: &Caller,
        id: EntryId,
        entry: Arc<Entry>,
    ) -> Result<(), BoxError> {
        let bytes = entry.memory_bytes();
        let entries = &mut self.state().entries;
        if entries.is_short_of(bytes) {
            entries.sweep();
        }
        // Only the text must fit, or the index would shut out results that are within the stated limit.
        if entry.text_bytes() > entries.room_for(caller) {
            return Err(too_large(entry.text_bytes(), self.config.max_bytes));
        }
        // A view is of little use without the result that it came from, so that is the last to go, and never for it.
        let has_origin = entry.origin.is_some_and(|origin| entries.get(caller, &origin).is_some());
        entries.insert(caller, id, entry, bytes, lifetime);
        entries.make_room(caller, 1 + usize::from(has_origin));
        Ok(())
    }
}

impl Default for MemoryStore {
    fn default() -> Self {
        Self::new(&StoreConfig::default())
    }
}

impl Store for MemoryStore {
    fn put<'a>(&'a self, caller: &'a Caller, id: EntryId, entry: Arc<Entry>) -> StoreFuture<'a, ()> {
        ready(self.put_for(self.config.lifetime, caller, id, entry)).boxed()
    }

    fn get<'a>(&'a self, caller: &'a Caller, id: EntryId) -> StoreFuture<'a, Option<Arc<Entry>>> {
        ready(Ok(self.state().entries.get(caller, &id))).boxed()
    }

    fn remember<'a>(&'a self, caller: &'a Caller, notes: Vec<(String, String)>) -> StoreFuture<'a, ()> {
        let cache = &mut self.state().notes;
        let count = notes.len();
        for (key, value) in notes {
            let bytes = key.len() + value.len() + NOTE_OVERHEAD;
            cache.insert(caller, key, value, bytes, limits::NOTE_LIFETIME);
        }
        cache.make_room(caller, count);
        ready(Ok(())).boxed()
    }

    fn recall<'a>(&'a self, caller: &'a Caller, keys: &'a [String]) -> StoreFuture<'a, Vec<Option<String>>> {
        let notes = &mut self.state().notes;
        ready(Ok(keys.iter().map(|key| notes.get(caller, key)).collect())).boxed()
    }

    fn purge<'a>(&'a self, caller: &'a Caller) -> StoreFuture<'a, ()> {
        let mut state = self.state();
        state.entries.purge(caller);
        state.notes.purge(caller);
        ready(Ok(())).boxed()
    }
}
