//! The static tables that the build script wrote.

use std::hint::select_unpredictable;

use super::{
    arch::Backend,
    key::{ABSENT, Aligned, Key},
    layout::{BUCKETS, ID_BITS, JOINT_BITS, Joint, MERGE_SLOTS, NO_MERGE, PAD, Pair, SHORT, WAYS, reduce},
};

/// Tokens and the merges that make them.
#[derive(Clone, Copy)]
pub(super) struct Vocabulary {
    /// The rank of each two bytes.
    byte_pairs: &'static [[u8; 4]; 1 << 16],
    /// The pilot and the filter of each bucket of pairs.
    buckets: &'static [[u8; 2]; BUCKETS],
    /// A perfect hash table from two tokens to their rank.
    merges: &'static [[u8; 8]; MERGE_SLOTS],
    /// Most tokens of under 16 bytes, by their bytes.
    words: &'static [[[u8; SHORT]; WAYS]],
    /// A filter of the joints that some token spans.
    joints: &'static [[u8; 8]; JOINT_BITS / 64],
    /// Merges of this rank and above are not made.
    pub(super) size: u32,
}

/// The bytes of one file that the build script wrote.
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
            joints: table!($name, "joints").as_chunks().0.first_chunk().unwrap(),
            size: NO_MERGE,
        }
    };
}

pub(super) static O200K: Vocabulary = vocabulary!("o200k");
pub(super) static CL100K: Vocabulary = vocabulary!("cl100k");

impl Vocabulary {
    /// The smaller vocabulary that training had reached after `size` tokens. It has no table of words.
    pub(super) const fn truncated(self, size: u32) -> Self {
        Self { size, words: &[[[PAD; SHORT]; WAYS]], ..self }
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

    /// Whether the pair passes its bucket's filter, which most pairs that do not merge fail.
    #[inline(always)]
    pub(super) fn may_merge(&self, pair: Pair) -> bool {
        let &[_, filter] = self.bucket(pair);
        filter & pair.filter_bit() != 0
    }

    /// Where the pair's entry would be. All that fail the filter get one slot, which stays in the nearest cache.
    #[inline(always)]
    pub(super) fn slot(&self, pair: Pair) -> usize {
        let &[pilot, _] = self.bucket(pair);
        select_unpredictable(self.may_merge(pair), pair.slot(pilot), 0)
    }

    #[inline(always)]
    pub(super) fn entry(&self, slot: usize) -> &'static [u8; 8] {
        &self.merges[slot % MERGE_SLOTS]
    }

    /// The rank, which is also the id, of the token that `pair` merges into, or `NO_MERGE`.
    #[inline(always)]
    pub(super) fn rank(pair: Pair, entry: &[u8; 8]) -> u32 {
        let rank = u64::from_le_bytes(*entry) ^ pair.0;
        // All ones if the entry is another pair's. The compiler would turn a comparison into a branch.
        let mismatch = (rank >> ID_BITS).wrapping_neg() >> (64 - ID_BITS);
        (rank | mismatch) as u32 & NO_MERGE
    }

    /// Whether a token may span the joint. If not, the two sides merge as they would alone.
    #[inline(always)]
    pub(super) fn may_join(&self, joint: Joint) -> bool {
        u64::from_le_bytes(self.joints[joint.bit() / 64]) >> (joint.bit() % 64) & 1 != 0
    }

    /// The words among which a key with this hash would be.
    #[inline(always)]
    pub(super) fn words(&self, hash: u64) -> &[[u8; SHORT]; WAYS] {
        &self.words[reduce(hash, self.words.len())]
    }

    /// 1 if the piece is in the table of words, and otherwise `ABSENT`. It may be one token all the same.
    #[inline(always)]
    pub(super) fn word_count<const N: usize>(&self, backend: impl Backend, key: &Key<N>, hash: u64) -> u8 {
        let Ok(short) = key.0[..].try_into() else { return ABSENT };
        Key(short).find(backend, self.words(hash)).1
    }
}
