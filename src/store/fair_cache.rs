//! A cache with expiry whose space is shared fairly among callers.
//!
//! A caller's *allowance* is an equal share of the space, but at least an eighth. If its two latest items take more, it
//! is their size, up to a half. When the space is full, whoever holds most beyond an allowance gives up an item. If
//! nobody does, the caller who has been quiet longest gives one up. `redis/fair_cache.lua` follows the same rules.

use std::{collections::HashSet, hash::Hash, time::Duration};

use lru::LruCache;
use tokio::time::Instant;

use crate::Caller;

/// A share stops shrinking at this many callers. Each new token is a caller, so most of a crowd will never be back.
const MOST_SHARES: usize = 8;

/// A result and a view of it, which are what a caller's next call reads.
const LATEST_ITEMS: usize = 2;

#[derive(Debug)]
pub(super) struct FairCache<K: Hash + Eq, V> {
    /// In the order of each caller's last use.
    holdings: LruCache<Caller, Holding<K, V>>,
    /// The few callers who hold more than the smallest share. No other can be over its allowance.
    large_holders: HashSet<Caller>,
    bytes: usize,
    capacity: usize,
    idle: Duration,
}

/// All that one caller has.
#[derive(Debug)]
struct Holding<K: Hash + Eq, V> {
    items: LruCache<K, Item<V>>,
    bytes: usize,
}

#[derive(Debug)]
struct Item<V> {
    value: V,
    bytes: usize,
    lifetime: Duration,
    stored: Instant,
    used: Instant,
}

impl<V> Item<V> {
    fn has_expired(&self, now: Instant, idle: Duration) -> bool {
        now - self.used >= idle || now - self.stored >= self.lifetime
    }
}

impl<K: Hash + Eq, V: Clone> FairCache<K, V> {
    pub(super) fn new(capacity: usize, idle: Duration) -> Self {
        Self { holdings: LruCache::unbounded(), large_holders: HashSet::new(), bytes: 0, capacity, idle }
    }

    pub(super) fn get(&mut self, caller: &Caller, key: &K) -> Option<V> {
        let now = Instant::now();
        self.holdings.peek(caller)?.items.peek(key).filter(|item| !item.has_expired(now, self.idle))?;
        let item = self.holdings.get_mut(caller)?.items.get_mut(key)?;
        item.used = now;
        Some(item.value.clone())
    }

    /// Adds an item even if the cache is full. [`make_room`](Self::make_room) then restores the bound.
    pub(super) fn insert(&mut self, caller: &Caller, key: K, value: V, bytes: usize, lifetime: Duration) {
        let now = Instant::now();
        let empty = || Holding { items: LruCache::unbounded(), bytes: 0 };
        let holding = self.holdings.get_or_insert_mut(caller.clone(), empty);
        let replaced = holding.items.put(key, Item { value, bytes, lifetime, stored: now, used: now });
        let freed = replaced.map_or(0, |item| item.bytes);
        holding.bytes = holding.bytes + bytes - freed;
        self.bytes = self.bytes + bytes - freed;
        if holding.bytes > self.capacity / MOST_SHARES {
            self.large_holders.insert(caller.clone());
        }
    }

    pub(super) fn is_short_of(&self, bytes: usize) -> bool {
        self.bytes.saturating_add(bytes) > self.capacity
    }

    /// The largest item that `caller` may add: half of the space, or else all that the others' allowances leave.
    pub(super) fn room_for(&self, caller: &Caller) -> usize {
        let others = self.large_holders.iter().filter(|holder| *holder != caller);
        let excess: usize = others.map(|holder| self.excess(holder, caller)).sum();
        let allowed_to_others = self.bytes - self.held_by(caller) - excess;
        self.capacity.saturating_sub(allowed_to_others).max(self.capacity / 2)
    }

    /// Evicts until all fits, sparing the `spared` items that `caller` used last. Returns the keys of what it evicted.
    pub(super) fn make_room(&mut self, caller: &Caller, spared: usize) -> Vec<K> {
        let mut evicted = Vec::new();
        while self.bytes > self.capacity
            && let Some(giver) = self.next_giver(caller, spared)
        {
            evicted.extend(self.evict_oldest(&giver));
        }
        evicted
    }

    fn next_giver(&self, caller: &Caller, spared: usize) -> Option<Caller> {
        let has_spare_items = self.holdings.peek(caller).is_some_and(|holding| holding.items.len() > spared);
        let can_give = |holder: &&Caller| (*holder != caller || has_spare_items) && self.excess(holder, caller) > 0;
        if let Some(largest) = self.large_holders.iter().filter(can_give).max_by_key(|holder| self.held_by(holder)) {
            return Some(largest.clone());
        }
        // Quiet callers make room only for what is within the caller's allowance.
        if self.bytes - self.excess(caller, caller) <= self.capacity {
            return None;
        }
        self.holdings.iter().rev().map(|(holder, _)| holder).find(|holder| *holder != caller).cloned()
    }

    fn held_by(&self, holder: &Caller) -> usize {
        self.holdings.peek(holder).map_or(0, |holding| holding.bytes)
    }

    /// What `holder` has beyond its allowance, when `caller` wants a share too.
    fn excess(&self, holder: &Caller, caller: &Caller) -> usize {
        let Some(holding) = self.holdings.peek(holder) else { return 0 };
        let callers = self.holdings.len() + usize::from(!self.holdings.contains(caller));
        let share = self.capacity / callers.min(MOST_SHARES);
        let latest: usize = holding.items.iter().take(LATEST_ITEMS).map(|(_, item)| item.bytes).sum();
        holding.bytes.saturating_sub(share.max(latest.min(self.capacity / 2)))
    }

    fn evict_oldest(&mut self, holder: &Caller) -> Option<K> {
        let holding = self.holdings.peek_mut(holder)?;
        let (key, item) = holding.items.pop_lru()?;
        holding.bytes -= item.bytes;
        self.bytes -= item.bytes;
        if holding.bytes <= self.capacity / MOST_SHARES {
            self.large_holders.remove(holder);
        }
        if holding.items.is_empty() {
            self.holdings.pop(holder);
        }
        Some(key)
    }

    /// Frees what has been idle for too long.
    pub(super) fn sweep(&mut self) {
        let now = Instant::now();
        let mut expired = Vec::new();
        for (holder, holding) in &self.holdings {
            let oldest_first = holding.items.iter().rev();
            let count = oldest_first.take_while(|(_, item)| item.has_expired(now, self.idle)).count();
            expired.extend((0..count).map(|_| holder.clone()));
        }
        for holder in expired {
            self.evict_oldest(&holder);
        }
    }

    pub(super) fn purge(&mut self, caller: &Caller) {
        self.bytes -= self.holdings.pop(caller).map_or(0, |holding| holding.bytes);
        self.large_holders.remove(caller);
    }
}
