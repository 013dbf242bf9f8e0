//! The default store.

use std::{future::ready, sync::Arc, time::Duration};

use futures_util::FutureExt;
use parking_lot::{Mutex, MutexGuard};
use tokio::time::Instant;

use super::{Entry, EntryId, Store, StoreFuture, shelves::Shelves};
use crate::{Caller, StoreConfig, limits};

/// How often the entries of callers who have gone quiet are checked for expiry.
const SWEEP: Duration = Duration::from_secs(60);

/// Keeps results in this process, within a bound on memory that callers share fairly.
///
/// When it is full, the caller who holds most gives up the entry that they used longest ago. Nobody loses an entry to
/// another caller while they hold less than an equal share.
#[derive(Debug)]
pub struct MemoryStore {
    config: StoreConfig,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    entries: Shelves<EntryId, Arc<Entry>>,
    notes: Shelves<String, String>,
    swept: Instant,
}

impl MemoryStore {
    /// An empty store with these bounds.
    pub fn new(config: &StoreConfig) -> Self {
        let entries = Shelves::new(config.max_bytes, config.idle, config.lifetime);
        let notes = Shelves::new(limits::NOTE_BYTES, limits::NOTE_LIFETIME, limits::NOTE_LIFETIME);
        Self { config: config.clone(), state: Mutex::new(State { entries, notes, swept: Instant::now() }) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        if state.swept.elapsed() >= SWEEP {
            state.swept = Instant::now();
            state.entries.sweep();
            state.notes.sweep();
        }
        state
    }
}

impl Default for MemoryStore {
    fn default() -> Self {
        Self::new(&StoreConfig::default())
    }
}

impl Store for MemoryStore {
    fn put<'a>(&'a self, caller: &'a Caller, id: EntryId, entry: Arc<Entry>) -> StoreFuture<'a, ()> {
        let entries = &mut self.state().entries;
        if entries.is_short_of(entry.memory_bytes()) {
            entries.sweep();
        }
        // Only the text must fit, or the index would shut out results that are within the stated limit.
        if entry.text_bytes() > entries.room_for(caller) {
            let error =
                format!("a result of {} bytes exceeds its share of {}", entry.text_bytes(), self.config.max_bytes);
            return ready(Err(error.into())).boxed();
        }
        // A view is of little use without the result that it came from, so that is the last to go, and never for it.
        let spared = 1 + usize::from(entry.origin.is_some_and(|origin| entries.get(caller, &origin).is_some()));
        entries.insert(caller, id, entry.memory_bytes(), entry);
        entries.make_room(caller, spared);
        ready(Ok(())).boxed()
    }

    fn get<'a>(&'a self, caller: &'a Caller, id: EntryId) -> StoreFuture<'a, Option<Arc<Entry>>> {
        ready(Ok(self.state().entries.get(caller, &id))).boxed()
    }

    fn remember<'a>(&'a self, caller: &'a Caller, notes: Vec<(String, String)>) -> StoreFuture<'a, ()> {
        const OVERHEAD: usize = 160;
        let (shelves, count) = (&mut self.state().notes, notes.len());
        for (key, value) in notes {
            let bytes = key.len() + value.len() + OVERHEAD;
            shelves.insert(caller, key, bytes, value);
        }
        shelves.make_room(caller, count);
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
