//! The static tables that the build script wrote.

use std::hint::select_unpredictable;

use super::{
    arch::Backend,
    key::{Aligned, Key},
    layout::{BUCKETS, ID_BITS, MERGE_SLOTS, NO_MERGE, Pair, RANK_STEP, WAYS, reduce},
};

/// Tokens and the merges that make them.
#[derive(Clone, Copy)]
pub(super) struct Vocabulary {
    /// The rank of each two bytes.
    byte_pairs: &'static [[u8; 4]; 1 << 16],
    /// A pilot and a filter for each group of pairs.
    buckets: &'static [[u8; 2]; BUCKETS],
    /// A perfect hash table from two tokens to their rank.
    merges: &'static [[u8; 8]; MERGE_SLOTS],
    /// Most tokens of under 16 bytes, by their bytes.
    words: &'static [[[u8; 16]; WAYS]],
    /// Merges of this rank and above are not made.
    pub(super) size: u32,
}

macro_rules! table {
    ($name:literal, $table:literal) => {{
        static BYTES: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".", $table)));
        &BYTES.0
    }};
}

macro_rules! vocabulary {
    ($name:literal) => {
        Vocabulary {
            byte_pairs: table!($name, "byte_pairs").as_chunks().0.first_chunk().unwrap(),
            buckets: table!($name, "buckets").as_chunks().0.first_chunk().unwrap(),
            merges: table!($name, "merges").as_chunks().0.first_chunk().unwrap(),
            words: table!($name, "words").as_chunks().0.as_chunks().0,
            size: NO_MERGE,
        }
    };
}

pub(super) static O200K: Vocabulary = vocabulary!("o200k");
pub(super) static CL100K: Vocabulary = vocabulary!("cl100k");

impl Vocabulary {
    /// The smaller vocabulary that training had reached after `size` tokens.
    pub(super) const fn first(self, size: u32) -> Self {
        Self { size, ..self }
    }

    #[inline(always)]
    pub(super) fn byte_rank(&self, left: u8, right: u8) -> u32 {
        u32::from_le_bytes(self.byte_pairs[usize::from(u16::from_le_bytes([left, right]))])
    }

    /// The first of three steps to a pair's rank. They are apart so that each step's memory can be asked for early.
    #[inline(always)]
    pub(super) fn bucket(&self, pair: Pair) -> &'static [u8; 2] {
        &self.buckets[pair.bucket()]
    }

    #[inline(always)]
    pub(super) fn entry(&self, pair: Pair) -> &'static [u8; 8] {
        let &[pilot, filter] = self.bucket(pair);
        // Most pairs that do not merge go to one slot, which stays in the nearest cache.
        &self.merges[select_unpredictable(filter & pair.filter_bit() == 0, 0, pair.slot(pilot))]
    }

    /// The rank, which is also the id, of the token that `pair` merges into, or `NO_MERGE`.
    #[inline(always)]
    pub(super) fn rank(pair: Pair, entry: &[u8; 8]) -> u32 {
        let rank = u64::from_le_bytes(*entry) ^ pair.0;
        // All ones if the entry is another pair's. The compiler would turn a comparison into a branch.
        let mismatch = (rank >> ID_BITS).wrapping_neg() >> (64 - ID_BITS);
        (rank | mismatch) as u32 & NO_MERGE
    }

    /// The words among which a key with this hash would be.
    #[inline(always)]
    pub(super) fn words(&self, hash: u64) -> &[[u8; 16]; WAYS] {
        &self.words[reduce(hash, self.words.len())]
    }

    /// Whether the piece is known to be one token. A `false` proves nothing.
    #[inline(always)]
    pub(super) fn is_word<const N: usize>(&self, backend: impl Backend, key: &Key<N>, hash: u64) -> bool {
        let Ok(short) = key.0[..].try_into() else { return false };
        u32::from(Key(short).find(backend, self.words(hash)).1).wrapping_sub(1) < self.size / RANK_STEP
    }
}
