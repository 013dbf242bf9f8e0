//! Byte-pair merging of many short pieces at once.
//!
//! Each merge waits for lookups in a table that is too big for the processor's nearest caches. So every piece has a
//! lane, the lanes take one step in turn, and the lookups of a round overlap:
//!
//! ```text
//! for each lane: start with a token for each byte, and rank each pair of them
//! while any lane is active:
//!     for each active lane: find its pair of lowest rank; retire the lane if it has none
//!     for each active lane: merge that pair; list the pairs that the new token is in, and ask for their buckets
//!     for each listed pair: drop it if its bucket's filter rules it out, and otherwise ask for its entry
//!     for each pair left: store its rank
//! ```
//!
//! A list is filled without a branch: every item is written, and the length grows only if the item is wanted. Indexes
//! are taken modulo a power of two that they never reach, which spares the check of their bounds.

use super::{
    arch::Backend,
    key::Key,
    layout::{NO_MERGE, PAD, Pair},
    vocabulary::Vocabulary,
};

/// A cache entry's one byte holds a count of up to 128, `ABSENT`, or a lane. That leaves this many values for lanes.
pub(super) const MOST_LANES: usize = 126;

/// The bytes of all keys that are merged at once, each a place where a token may start. Longer keys get fewer lanes, which then still fit the nearest cache.
const PLACES: usize = 2048;

/// The length of a list of lanes, and that of a list of their new pairs.
const LANE_LIST: usize = MOST_LANES.next_power_of_two();
const PAIR_LIST: usize = 2 * LANE_LIST;

/// A pair is its rank above its place, in so many bits. The least in a lane is then the leftmost of the best.
const PLACE_BITS: u32 = PLACES.ilog2();

/// Stands for a pair that does not merge.
const NO_PAIR: u32 = u32::MAX;

/// The pieces as linked lists of tokens. A token's place is that of its first byte, with the lanes' keys laid end to end.
/// Padding, which merges with nothing, closes both ends of a list.
#[repr(C, align(64))]
struct Tokens {
    /// Each token with the next.
    pairs: [u32; PLACES],
    ids: [u32; PLACES],
    previous: [u16; PLACES],
    next: [u16; PLACES],
}

/// A new pair whose rank is not yet known.
#[derive(Clone, Copy)]
struct Lookup {
    pair: Pair,
    place: u32,
    /// In the table of merges, once the bucket has told it.
    slot: u32,
}

/// Pieces of fewer than `N` bytes that wait to be merged.
pub(super) struct Merger<const N: usize> {
    keys: Box<[Key<N>]>,
    /// The number of tokens in each lane.
    lens: [u8; LANE_LIST],
    used: usize,
    tokens: Box<Tokens>,
    lookups: Box<[Lookup; PAIR_LIST]>,
}

impl<const N: usize> Merger<N> {
    const LANES: usize = if N * MOST_LANES <= PLACES { MOST_LANES } else { PLACES / N };

    pub(super) fn new() -> Self {
        Self {
            keys: vec![Key::EMPTY; Self::LANES].into(),
            lens: [0; LANE_LIST],
            used: 0,
            tokens: Box::new(Tokens { pairs: [0; PLACES], ids: [0; PLACES], previous: [0; PLACES], next: [0; PLACES] }),
            lookups: Box::new([Lookup { pair: Pair(0), place: 0, slot: 0 }; PAIR_LIST]),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.used == 0
    }

    pub(super) fn free_lanes(&self) -> usize {
        Self::LANES - self.used
    }

    /// Whether three quarters of the lanes are taken. Filling the rest would take ever shorter batches.
    pub(super) fn is_nearly_full(&self) -> bool {
        self.free_lanes() < Self::LANES / 4
    }

    /// The number of the next free lane, which goes to `key` if it is `wanted`.
    #[inline(always)]
    pub(super) fn offer(&mut self, key: &Key<N>, wanted: bool) -> u8 {
        let lane = self.used;
        self.keys[lane] = *key;
        self.used += usize::from(wanted);
        lane as u8
    }

    /// Merges every lane to its end.
    #[inline(always)]
    pub(super) fn run(&mut self, backend: impl Backend, vocabulary: &Vocabulary) {
        // A copy, which the compiler can keep in registers.
        let vocabulary = *vocabulary;
        let tokens = &mut *self.tokens;
        let lookups = &mut *self.lookups;
        // The best pair of each active lane. At first, any place in the lane will do.
        let mut best = [0; LANE_LIST];
        for (lane, key) in self.keys[..self.used].iter().enumerate() {
            tokens.start(&vocabulary, lane, key);
            self.lens[lane] = key.len() as u8;
            best[lane] = (lane * N) as u32;
        }
        let mut active = self.used;
        while active > 0 {
            active = tokens.find_best::<N>(&vocabulary, &mut best, active);

            let mut listed = 0;
            for &pair in &best[..active] {
                let id = pair >> PLACE_BITS;
                let at = pair as usize % PLACES;
                let [before, after] = tokens.merge(at, id);
                self.lens[at / N] -= 1;
                let mut list = |place: usize, pair: Pair, neighbour: u32| {
                    backend.prefetch(vocabulary.bucket(pair));
                    lookups[listed % PAIR_LIST].pair = pair;
                    lookups[listed % PAIR_LIST].place = place as u32;
                    listed += usize::from(neighbour != PAD.into());
                };
                list(before, Pair::new(tokens.ids[before], id), tokens.ids[before]);
                list(at, Pair::new(id, tokens.ids[after]), tokens.ids[after]);
            }

            let mut passed = 0;
            for index in 0..listed.min(PAIR_LIST) {
                let lookup = lookups[index];
                let slot = vocabulary.slot(lookup.pair);
                backend.prefetch(vocabulary.entry(slot));
                lookups[passed % PAIR_LIST] = Lookup { slot: slot as u32, ..lookup };
                passed += usize::from(vocabulary.may_merge(lookup.pair));
            }

            for lookup in &lookups[..passed.min(PAIR_LIST)] {
                let rank = Vocabulary::rank(lookup.pair, vocabulary.entry(lookup.slot as usize));
                tokens.pairs[lookup.place as usize % PLACES] = rank << PLACE_BITS | lookup.place;
            }
        }
    }

    /// Frees the lanes, giving each one's piece and its number of tokens.
    #[inline(always)]
    pub(super) fn drain(&mut self) -> impl Iterator<Item = (&Key<N>, usize)> {
        self.keys[..std::mem::take(&mut self.used)].iter().zip(self.lens.iter().map(|&len| len.into()))
    }
}

impl Tokens {
    /// Fills a lane with a token for each byte of `key`.
    #[inline(always)]
    fn start<const N: usize>(&mut self, vocabulary: &Vocabulary, lane: usize, key: &Key<N>) {
        let first = lane * N % PLACES;
        let mut ranks = [NO_MERGE; N];
        for (rank, two) in ranks.iter_mut().zip(key.0.windows(2)) {
            *rank = vocabulary.byte_rank(two[0], two[1]);
        }
        for (at, rank) in ranks.iter().enumerate() {
            self.pairs[first + at] = rank << PLACE_BITS | (first + at) as u32;
            self.ids[first + at] = key.0[at].into();
            self.previous[first + at] = (first + (at + N - 1) % N) as u16;
            self.next[first + at] = (first + (at + 1) % N) as u16;
        }
    }

    /// Replaces each of the first `active` pairs by the best in its lane, and drops those that do not merge. Returns how
    /// many are left.
    #[inline(always)]
    fn find_best<const N: usize>(&self, vocabulary: &Vocabulary, best: &mut [u32; LANE_LIST], active: usize) -> usize {
        let mut kept = 0;
        for index in 0..active.min(LANE_LIST) {
            let lane: &[u32; N] = &self.pairs.as_chunks().0[best[index] as usize % PLACES / N];
            let least = lane.iter().fold(NO_PAIR, |least, &pair| least.min(pair));
            best[kept % LANE_LIST] = least;
            kept += usize::from(least >> PLACE_BITS < vocabulary.size);
        }
        kept.min(LANE_LIST)
    }

    /// Makes the token at `at` and the next into the token `id`. Returns the places of its neighbours, whose pairs with
    /// it are left unranked.
    #[inline(always)]
    fn merge(&mut self, at: usize, id: u32) -> [usize; 2] {
        let gone = usize::from(self.next[at]) % PLACES;
        let before = usize::from(self.previous[at]) % PLACES;
        let after = usize::from(self.next[gone]) % PLACES;
        self.ids[at] = id;
        self.next[at] = after as u16;
        self.previous[after] = at as u16;
        for place in [before, at, gone] {
            self.pairs[place] = NO_PAIR;
        }
        [before, after]
    }
}
