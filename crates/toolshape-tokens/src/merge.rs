//! Byte-pair merging of many short pieces at once.
//!
//! Each merge waits for two lookups in a table that is too big for the processor's nearest caches. So every piece takes
//! one step in turn, and the lookups of a round overlap:
//!
//! ```text
//! while any lane is active:
//!     for each active lane: find its pair of lowest rank; retire the lane if it has none
//!     for each active lane: merge that pair; ask for the buckets of the two new pairs
//!     for each new pair: find its entry from its bucket, and ask for that
//!     for each new pair: store its rank
//! ```

use super::{arch::Backend, key::Key, layout::Pair, vocabulary::Vocabulary};

pub(super) const MOST_LANES: usize = 64;

/// The bytes of keys that are merged at once. Longer keys get fewer lanes, which then still fit the nearest cache.
const MOST_BYTES: usize = 2048;

/// One piece as a linked list of tokens, indexed by first byte. Padding, which merges with nothing, closes both ends.
#[derive(Clone)]
#[repr(C, align(32))]
struct Lane<const N: usize> {
    /// The rank of each token with the next, above its index: the least is the leftmost best pair.
    pairs: [u32; N],
    ids: [u32; N],
    previous: [u8; N],
    next: [u8; N],
    key: Key<N>,
    tokens: usize,
    repeats: usize,
}

pub(super) struct Merger<const N: usize> {
    lanes: Box<[Lane<N>]>,
    used: usize,
}

impl<const N: usize> Merger<N> {
    const LANES: usize = if N * MOST_LANES <= MOST_BYTES { MOST_LANES } else { MOST_BYTES / N };

    /// Each index's neighbour, `step` places on around the lane.
    const fn links(step: usize) -> [u8; N] {
        let mut links = [0; N];
        let mut at = 0;
        while at < N {
            links[at] = ((at + step) % N) as u8;
            at += 1;
        }
        links
    }

    pub(super) fn new() -> Self {
        let blank = Lane {
            pairs: [u32::MAX; N],
            ids: [0; N],
            previous: [0; N],
            next: [0; N],
            key: Key::EMPTY,
            tokens: 0,
            repeats: 0,
        };
        Self { lanes: vec![blank; Self::LANES].into(), used: 0 }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.used == 0
    }

    pub(super) fn is_full(&self) -> bool {
        self.used == Self::LANES
    }

    /// Gives a piece a lane, and returns its number.
    #[inline(always)]
    pub(super) fn push(&mut self, vocabulary: &Vocabulary, key: &Key<N>) -> u8 {
        let lane = &mut self.lanes[self.used];
        lane.key = *key;
        lane.previous = const { Self::links(N - 1) };
        lane.next = const { Self::links(1) };
        for at in 0..N {
            lane.ids[at] = key.0[at].into();
        }
        lane.tokens = key.len();
        lane.repeats = 0;
        lane.pairs[N - 1] = u32::MAX;
        for at in 0..N - 1 {
            lane.pairs[at] = vocabulary.byte_rank(key.0[at], key.0[at + 1]) << 8 | at as u32;
        }
        self.used += 1;
        self.used as u8 - 1
    }

    /// Notes one occurrence of a lane's piece.
    pub(super) fn repeat(&mut self, lane: u8) {
        self.lanes[usize::from(lane)].repeats += 1;
    }

    #[inline(always)]
    pub(super) fn run(&mut self, backend: impl Backend, vocabulary: &Vocabulary) {
        let vocabulary = *vocabulary;
        let lanes = &mut self.lanes[..Self::LANES];
        let mut active: [u8; MOST_LANES] = std::array::from_fn(|lane| lane as u8);
        let mut best = [0; MOST_LANES];
        let mut places = [[0u8; 2]; MOST_LANES];
        let mut pairs = [[Pair(0); 2]; MOST_LANES];
        let mut entries = [[&[0; 8]; 2]; MOST_LANES];
        let mut len = self.used;
        while len > 0 {
            let mut kept = 0;
            for index in 0..len.min(MOST_LANES) {
                let lane = active[index];
                let least = lanes[usize::from(lane) % Self::LANES].pairs.iter().fold(u32::MAX, |a, &b| a.min(b));
                active[kept % MOST_LANES] = lane;
                best[kept % MOST_LANES] = least;
                kept += usize::from(least >> 8 < vocabulary.size);
            }
            len = kept.min(MOST_LANES);
            for index in 0..len {
                let lane = &mut lanes[usize::from(active[index]) % Self::LANES];
                let id = best[index] >> 8;
                let at = best[index] as usize % N;
                let gone = usize::from(lane.next[at]) % N;
                let before = usize::from(lane.previous[at]) % N;
                let after = usize::from(lane.next[gone]) % N;
                lane.ids[at] = id;
                lane.next[at] = after as u8;
                lane.previous[after] = at as u8;
                lane.pairs[gone] = u32::MAX;
                lane.tokens -= 1;
                places[index] = [before as u8, at as u8];
                pairs[index] = [Pair::new(lane.ids[before], id), Pair::new(id, lane.ids[after])];
                for pair in pairs[index] {
                    backend.prefetch(vocabulary.bucket(pair));
                }
            }
            for (entry, &pair) in entries[..len].as_flattened_mut().iter_mut().zip(pairs.as_flattened()) {
                *entry = vocabulary.entry(pair);
                backend.prefetch(*entry);
            }
            for index in 0..len {
                let lane = &mut lanes[usize::from(active[index]) % Self::LANES];
                for side in 0..2 {
                    let at = places[index][side];
                    let rank = Vocabulary::rank(pairs[index][side], entries[index][side]);
                    lane.pairs[usize::from(at) % N] = rank << 8 | u32::from(at);
                }
            }
        }
    }

    /// Frees the lanes, giving each one's piece, its tokens, and how often it occurred.
    #[inline(always)]
    pub(super) fn drain(&mut self) -> impl Iterator<Item = (&Key<N>, usize, usize)> {
        self.lanes[..std::mem::take(&mut self.used)].iter().map(|lane| (&lane.key, lane.tokens, lane.repeats))
    }
}
