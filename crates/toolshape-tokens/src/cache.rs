//! Counts pieces of one size, in batches: from a cache if it can, then from the table of words, then by merging.
//!
//! Each stage is a short loop over a whole batch, and asks for the memory that the next will read.

use std::{hint::select_unpredictable, mem::take};

use super::{
    arch::Backend,
    key::Key,
    layout::{PAD, WAYS, reduce},
    merge::{MOST_LANES, Merger},
    model::Model,
    window::pop,
};

/// An entry's value is a count below this, or this plus the lane in which its piece waits to be merged.
const MERGING: u8 = (256 - MOST_LANES) as u8;

/// The most pieces that a window adds at once.
const BURST: usize = 32;

/// Bytes of keys that make a batch.
const BATCH_BYTES: usize = 2048;

/// Entries in sets of `WAYS`, aligned to the lines of the processor's cache.
struct Slots<const N: usize, const SLOTS: usize>(Box<[u8]>);

impl<const N: usize, const SLOTS: usize> Slots<N, SLOTS> {
    const LINE: usize = 64;

    fn new() -> Self {
        Self(vec![PAD; SLOTS * N + Self::LINE].into())
    }

    #[inline(always)]
    fn all(&mut self) -> &mut [[u8; N]; SLOTS] {
        let skipped = self.0.as_ptr().addr().wrapping_neg() % Self::LINE;
        self.0[skipped..].as_chunks_mut().0.first_chunk_mut().expect("there is a line to spare")
    }

    /// The tag gives one piece a different set under each model, so an entry need not say whose it is.
    #[inline(always)]
    fn home(hash: u64, model: &Model) -> usize {
        reduce(hash, SLOTS) ^ (usize::from(model.tag) * WAYS)
    }

    /// The set for a hash, and the way of its home.
    #[inline(always)]
    fn set(&mut self, hash: u64, model: &Model) -> (&mut [[u8; N]; WAYS], usize) {
        let home = Self::home(hash, model);
        (&mut self.all().as_chunks_mut().0[home / WAYS], home % WAYS)
    }
}

/// The counts of up to `SLOTS` pieces of fewer than `N` bytes. Entries are matched by their bytes.
///
/// A piece has a home slot, and only that is tried at first. Found elsewhere in the same set, it moves home.
pub(super) struct Cache<const N: usize, const SLOTS: usize> {
    slots: Slots<N, SLOTS>,
    arrivals: Box<[Key<N>]>,
    arrived: usize,
    /// Pieces whose count was not in the cache.
    misses: Vec<Key<N>>,
    merger: Merger<N>,
}

impl<const N: usize, const SLOTS: usize> Cache<N, SLOTS> {
    const BATCH: usize = BATCH_BYTES / N;

    pub(super) fn new() -> Self {
        Self {
            slots: Slots::new(),
            arrivals: vec![Key::EMPTY; Self::BATCH + BURST].into(),
            arrived: 0,
            misses: Vec::with_capacity(Self::BATCH + BURST),
            merger: Merger::new(),
        }
    }

    /// Room for new pieces, which `commit` then adds.
    #[inline(always)]
    pub(super) fn room(&mut self) -> &mut [Key<N>; BURST] {
        self.arrivals[self.arrived..].first_chunk_mut().expect("a burst fits after a batch")
    }

    /// Queues `len` pieces from `room`. Returns the tokens in whichever pieces, these or earlier ones, it counts now.
    #[inline(always)]
    pub(super) fn commit(&mut self, backend: impl Backend, model: &Model, len: usize) -> usize {
        self.arrived += len;
        if self.arrived < Self::BATCH { 0 } else { self.advance(backend, model) }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, backend: impl Backend, model: &Model, key: Key<N>) -> usize {
        self.room()[0] = key;
        self.commit(backend, model, 1)
    }

    /// Counts all the pieces still queued.
    #[inline(always)]
    pub(super) fn flush(&mut self, backend: impl Backend, model: &Model) -> usize {
        let mut total = if self.arrived == 0 { 0 } else { self.advance(backend, model) };
        total += self.resolve(backend, model);
        if self.merger.is_empty() { total } else { total + self.merge(backend, model) }
    }

    /// Moves the arrivals on by one stage, and the misses before them, whose words have come from memory by now.
    #[inline(always)]
    fn advance(&mut self, backend: impl Backend, model: &Model) -> usize {
        self.resolve(backend, model)
            + backend.run(
                #[inline(always)]
                || self.count_arrivals(backend, model),
            )
    }

    #[inline(always)]
    fn resolve(&mut self, backend: impl Backend, model: &Model) -> usize {
        if self.misses.is_empty() {
            0
        } else {
            backend.run(
                #[inline(always)]
                || self.count_misses(backend, model),
            )
        }
    }

    #[inline(always)]
    fn count_arrivals(&mut self, backend: impl Backend, model: &Model) -> usize {
        let slots = &*self.slots.all();
        let arrivals = &self.arrivals[..take(&mut self.arrived)];
        let mut homes = [&slots[0]; BATCH_BYTES / 16 + BURST];
        for (key, home) in arrivals.iter().zip(&mut homes) {
            *home = &slots[Slots::<N, SLOTS>::home(key.hash(), model)];
            backend.prefetch(*home);
        }
        let mut total = 0;
        for (keys, homes) in arrivals.chunks(64).zip(homes.chunks(64)) {
            let mut missed = 0u64;
            for (key, &home) in keys.iter().zip(homes).rev() {
                let value = key.value_in(home);
                total += select_unpredictable(value < MERGING.into(), value as usize, 0);
                missed = missed << 1 | u64::from(value >= MERGING.into());
            }
            while missed != 0 {
                let key = &keys[pop(&mut missed)];
                if N == 16 {
                    backend.prefetch(model.vocabulary.words(key.hash()));
                }
                self.misses.push(*key);
            }
        }
        total
    }

    #[inline(always)]
    fn count_misses(&mut self, backend: impl Backend, model: &Model) -> usize {
        let mut total = 0;
        for index in 0..self.misses.len() {
            let key = &self.misses[index];
            let hash = key.hash();
            let (set, home) = self.slots.set(hash, model);
            let (mut way, mut value) = key.find(backend, set);
            if value == 0 {
                value = if model.vocabulary.is_word(backend, key, hash) {
                    model.price(1, key) as u8
                } else {
                    MERGING + self.merger.push(&model.vocabulary, key)
                };
                // What is at home moves to a free way, or else takes the place of one of the others.
                let free = backend.find(set, &Key::EMPTY.0);
                way = select_unpredictable(free < WAYS, free, home ^ (1 + index % (WAYS - 1))) % WAYS;
            }
            set[way] = set[home];
            set[home] = key.with(value);
            if value < MERGING {
                total += usize::from(value);
            } else {
                self.merger.repeat(value - MERGING);
                if self.merger.is_full() {
                    total += self.merge(backend, model);
                }
            }
        }
        self.misses.clear();
        total
    }

    /// Runs the merger, and gives each waiting entry its count.
    #[inline(always)]
    fn merge(&mut self, backend: impl Backend, model: &Model) -> usize {
        backend.run(
            #[inline(always)]
            || {
                self.merger.run(backend, &model.vocabulary);
                let mut total = 0;
                for (key, tokens, repeats) in self.merger.drain() {
                    let count = model.price(tokens, key);
                    let (set, _) = self.slots.set(key.hash(), model);
                    if let (way, MERGING..) = key.find(backend, set) {
                        set[way][N - 1] = PAD ^ count as u8;
                    }
                    total += count * repeats;
                }
                total
            },
        )
    }
}
