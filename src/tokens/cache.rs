//! Counts pieces of one size, in batches: from a cache if it can, then from the table of words, then by merging.
//!
//! Each stage is a short loop over a whole batch, and asks for the memory that the next will read.

use std::{hint::select_unpredictable, mem::take};

use super::{
    arch::Backend,
    key::Key,
    layout::{PAD, WAYS},
    merge::{MOST_LANES, Merger},
    model::Model,
};

/// An entry's value is a count below this, or this plus the lane in which its piece is being merged.
const MERGING: u8 = (256 - MOST_LANES) as u8;

/// The most pieces that a window adds at once.
const BURST: usize = 32;

/// Arrivals that make a batch.
const BATCH: usize = 128;

/// Misses that make a batch.
const MISSES: usize = 256;

/// The counts of up to `SLOTS` pieces of fewer than `N` bytes. Entries are matched by their bytes, not by a hash.
///
/// A piece has a home slot, and only that is tried at first; found elsewhere in the same set, it moves home.
pub(super) struct Cache<const N: usize, const SLOTS: usize> {
    slots: Vec<Key<N>>,
    arrivals: Box<[Key<N>; BATCH + BURST]>,
    arrived: usize,
    /// Pieces that were not at home.
    misses: Vec<Key<N>>,
    merger: Merger<N>,
}

impl<const N: usize, const SLOTS: usize> Cache<N, SLOTS> {
    pub(super) fn new() -> Self {
        Self {
            slots: vec![Key::EMPTY; SLOTS + WAYS],
            arrivals: Box::new([Key::EMPTY; _]),
            arrived: 0,
            misses: Vec::with_capacity(MISSES + BATCH + BURST),
            merger: Merger::new(),
        }
    }

    /// Room for new pieces, which `commit` then adds.
    #[inline(always)]
    pub(super) fn room(&mut self) -> &mut [Key<N>; BURST] {
        self.arrivals[self.arrived % BATCH..].first_chunk_mut().expect("a burst fits after a batch")
    }

    /// Queues `len` pieces from `room`. Returns the count of whichever pieces, these or earlier, that makes it count.
    #[inline(always)]
    pub(super) fn commit(&mut self, backend: impl Backend, model: &Model, len: usize) -> usize {
        self.arrived += len;
        if self.arrived < BATCH { 0 } else { self.advance(backend, model, MISSES) }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, backend: impl Backend, model: &Model, key: Key<N>) -> usize {
        self.room()[0] = key;
        self.commit(backend, model, 1)
    }

    /// Counts all the pieces still queued.
    #[inline(always)]
    pub(super) fn flush(&mut self, backend: impl Backend, model: &Model) -> usize {
        if self.arrived + self.misses.len() == 0 { 0 } else { self.advance(backend, model, 1) }
    }

    /// Counts the arrivals that are at home, and the misses if there are `enough`.
    #[inline(always)]
    fn advance(&mut self, backend: impl Backend, model: &Model, enough: usize) -> usize {
        let total = backend.run(
            #[inline(always)]
            || self.count_arrivals(backend, model),
        );
        if self.misses.len() < enough {
            return total;
        }
        total
            + backend.run(
                #[inline(always)]
                || self.count_misses(backend, model),
            )
    }

    /// The slots, from the first that starts a line of the processor's cache.
    #[inline(always)]
    fn aligned(slots: &mut [Key<N>]) -> &mut [Key<N>; SLOTS] {
        let skipped = slots.as_ptr().addr().wrapping_neg() % 64 / N;
        slots[skipped..].first_chunk_mut().expect("there are spare slots")
    }

    /// The tag gives one piece a different set under each model, so an entry need not say whose it is.
    #[inline(always)]
    fn home(hash: u64, model: &Model) -> usize {
        ((hash >> (64 - SLOTS.ilog2())) as usize ^ (usize::from(model.tag) * WAYS)) % SLOTS
    }

    #[inline(always)]
    fn count_arrivals(&mut self, backend: impl Backend, model: &Model) -> usize {
        let slots = &*Self::aligned(&mut self.slots);
        let arrivals = &self.arrivals[..take(&mut self.arrived)];
        let mut homes = [&slots[0]; BATCH + BURST];
        for (key, home) in arrivals.iter().zip(&mut homes) {
            *home = &slots[Self::home(key.hash(), model)];
            backend.prefetch(*home);
        }
        let mut total = 0;
        for (keys, homes) in arrivals.chunks(64).zip(homes.chunks(64)) {
            let mut missed = 0u64;
            for (key, home) in keys.iter().zip(homes).rev() {
                let count = key.value_in(&home.0);
                total += select_unpredictable(count < 256, count as usize, 0);
                missed = missed << 1 | u64::from(count >= 256);
            }
            while missed != 0 {
                self.misses.push(keys[missed.trailing_zeros() as usize]);
                missed &= missed - 1;
            }
        }
        total
    }

    #[inline(always)]
    fn count_misses(&mut self, backend: impl Backend, model: &Model) -> usize {
        let slots = Self::aligned(&mut self.slots);
        if N == 16 {
            for key in &self.misses {
                backend.prefetch(model.vocabulary.words(key.hash()));
            }
        }
        let mut total = 0;
        for (turn, key) in self.misses.iter().enumerate() {
            let hash = key.hash();
            let home = Self::home(hash, model);
            if let Some((slot, value)) = find(slots, home, key) {
                slots.swap(slot, home);
                match value.checked_sub(MERGING) {
                    Some(lane) => self.merger.repeat(lane),
                    None => total += usize::from(value),
                }
            } else if model.vocabulary.is_word(key, hash) {
                let count = model.price(1, key);
                insert(slots, home, key.with(count as u8), turn);
                total += count;
            } else {
                insert(slots, home, key.with(MERGING + self.merger.push(&model.vocabulary, key)), turn);
                if self.merger.is_full() {
                    total += Self::merge(backend, model, &mut self.merger, slots);
                }
            }
        }
        self.misses.clear();
        total + Self::merge(backend, model, &mut self.merger, slots)
    }

    /// Runs the merger, and gives each `MERGING` entry its count.
    #[inline(always)]
    fn merge(backend: impl Backend, model: &Model, merger: &mut Merger<N>, slots: &mut [Key<N>; SLOTS]) -> usize {
        backend.run(
            #[inline(always)]
            || merger.run(backend, &model.vocabulary),
        );
        let mut total = 0;
        for (key, tokens, repeats) in merger.drain() {
            let count = model.price(tokens, key);
            if let Some((slot, _)) = find(slots, Self::home(key.hash(), model), key) {
                slots[slot] = key.with(count as u8);
            }
            total += count * repeats;
        }
        total
    }
}

/// The slot in the set of `home` that holds `key`, and its value.
#[inline(always)]
fn find<const N: usize, const SLOTS: usize>(slots: &[Key<N>; SLOTS], home: usize, key: &Key<N>) -> Option<(usize, u8)> {
    let (mut slot, mut value) = (home, u64::MAX);
    for way in 0..WAYS {
        let candidate = key.value_in(&slots[home ^ way].0);
        (slot, value) = select_unpredictable(candidate < 256, (home ^ way, candidate), (slot, value));
    }
    u8::try_from(value).ok().map(|value| (slot % SLOTS, value))
}

/// Puts `entry` at home. What was there moves to a free slot of the set, or to the one that `turn` picks.
#[inline(always)]
fn insert<const N: usize, const SLOTS: usize>(slots: &mut [Key<N>; SLOTS], home: usize, entry: Key<N>, turn: usize) {
    let mut spare = turn % WAYS;
    for way in (0..WAYS).rev() {
        spare = select_unpredictable(slots[home ^ way].0[0] == PAD, way, spare);
    }
    slots[(home ^ spare) % SLOTS] = slots[home];
    slots[home] = entry;
}
