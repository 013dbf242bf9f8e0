//! A cache with expiry whose memory is shared fairly among callers.

use std::{collections::HashMap, hash::Hash, time::Duration};

use lru::LruCache;
use tokio::time::Instant;

use crate::Caller;

#[derive(Debug)]
pub(super) struct Shelves<K: Hash + Eq, V> {
    shelves: HashMap<Caller, Shelf<K, V>>,
    bytes: usize,
    capacity: usize,
    idle: Duration,
    lifetime: Duration,
}

#[derive(Debug)]
struct Shelf<K: Hash + Eq, V> {
    items: LruCache<K, Item<V>>,
    bytes: usize,
}

#[derive(Debug)]
struct Item<V> {
    value: V,
    bytes: usize,
    stored: Instant,
    used: Instant,
}

impl<V> Item<V> {
    fn has_expired(&self, idle: Duration, lifetime: Duration) -> bool {
        self.used.elapsed() >= idle || self.stored.elapsed() >= lifetime
    }
}

impl<K: Hash + Eq, V: Clone> Shelves<K, V> {
    pub(super) fn new(capacity: usize, idle: Duration, lifetime: Duration) -> Self {
        Self { shelves: HashMap::new(), bytes: 0, capacity, idle, lifetime }
    }

    pub(super) fn get(&mut self, caller: &Caller, key: &K) -> Option<V> {
        let items = &mut self.shelves.get_mut(caller)?.items;
        items.peek(key).filter(|item| !item.has_expired(self.idle, self.lifetime))?;
        let item = items.get_mut(key)?;
        item.used = Instant::now();
        Some(item.value.clone())
    }

    pub(super) fn insert(&mut self, caller: &Caller, key: K, bytes: usize, value: V) {
        let shelf =
            self.shelves.entry(caller.clone()).or_insert_with(|| Shelf { items: LruCache::unbounded(), bytes: 0 });
        let now = Instant::now();
        let freed = shelf.items.put(key, Item { value, bytes, stored: now, used: now }).map_or(0, |old| old.bytes);
        shelf.bytes = shelf.bytes + bytes - freed;
        self.bytes = self.bytes + bytes - freed;
    }

    pub(super) fn is_short_of(&self, bytes: usize) -> bool {
        self.bytes.saturating_add(bytes) > self.capacity
    }

    fn equal_share(&self, caller: &Caller) -> usize {
        self.capacity / (self.shelves.len() + usize::from(!self.shelves.contains_key(caller)))
    }

    /// The most that `caller` can have without taking from anyone's equal share.
    pub(super) fn room_for(&self, caller: &Caller) -> usize {
        let share = self.equal_share(caller);
        let others = self.shelves.iter().filter(|(owner, _)| *owner != caller);
        self.capacity - others.map(|(_, shelf)| shelf.bytes.min(share)).sum::<usize>()
    }

    /// Evicts until all fits, sparing the `spared` items that `caller` used last.
    pub(super) fn make_room(&mut self, caller: &Caller, spared: usize) {
        while self.bytes > self.capacity {
            let share = self.equal_share(caller);
            let can_give = |(owner, shelf): &(&Caller, &Shelf<K, V>)| {
                if *owner == caller { shelf.items.len() > spared } else { shelf.bytes > share }
            };
            let largest = self.shelves.iter().filter(can_give).max_by_key(|(_, shelf)| shelf.bytes);
            let Some(owner) = largest.map(|(owner, _)| owner.clone()) else { return };
            let Some(shelf) = self.shelves.get_mut(&owner) else { return };
            self.bytes -= shelf.evict();
            if shelf.items.is_empty() {
                self.shelves.remove(&owner);
            }
        }
    }

    /// Frees what has been idle for too long.
    pub(super) fn sweep(&mut self) {
        self.shelves.retain(|_, shelf| {
            while shelf.items.peek_lru().is_some_and(|(_, item)| item.has_expired(self.idle, self.lifetime)) {
                self.bytes -= shelf.evict();
            }
            !shelf.items.is_empty()
        });
    }

    pub(super) fn purge(&mut self, caller: &Caller) {
        self.bytes -= self.shelves.remove(caller).map_or(0, |shelf| shelf.bytes);
    }
}

impl<K: Hash + Eq, V> Shelf<K, V> {
    /// Returns the bytes freed.
    fn evict(&mut self) -> usize {
        let freed = self.items.pop_lru().map_or(0, |(_, item)| item.bytes);
        self.bytes -= freed;
        freed
    }
}
