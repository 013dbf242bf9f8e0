//! The static tables that the build script wrote.

use super::{
    arch::Backend,
    key::Key,
    layout::{NO_MERGE, RANK_STEP, WAYS, pair_bucket, pair_key, pair_slot, word_set},
};

/// Tokens and the merges that make them.
#[derive(Clone, Copy)]
pub(super) struct Vocabulary {
    /// The rank of each two bytes.
    byte_pairs: &'static [[u8; 4]; 1 << 16],
    pilots: &'static [u8],
    /// A perfect hash table from two tokens to their rank.
    merges: &'static [[u8; 8]],
    /// Most tokens of under 16 bytes, by their bytes.
    words: &'static [[[u8; 16]; WAYS]],
    /// Merges of this rank and above are not made.
    pub(super) size: u32,
}

#[repr(C, align(64))]
struct CacheAligned<T: ?Sized>(T);

macro_rules! table {
    ($name:literal, $table:literal) => {{
        static BYTES: &CacheAligned<[u8]> =
            &CacheAligned(*include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".", $table)));
        &BYTES.0
    }};
}

macro_rules! vocabulary {
    ($name:literal) => {
        Vocabulary {
            byte_pairs: table!($name, "byte_pairs").as_chunks().0.first_chunk().unwrap(),
            pilots: table!($name, "pilots"),
            merges: table!($name, "merges").as_chunks().0,
            words: table!($name, "words").as_chunks().0.as_chunks().0,
            size: NO_MERGE,
        }
    };
}

pub(super) static O200K: Vocabulary = vocabulary!("o200k");
pub(super) static CL100K: Vocabulary = vocabulary!("cl100k");

/// A lookup in the table of merges, split in two so that memory can answer while other work goes on.
#[derive(Clone, Copy, Default)]
pub(super) struct Pair {
    key: u64,
    slot: usize,
}

impl Vocabulary {
    /// The smaller vocabulary that training had reached after `size` tokens.
    pub(super) const fn first(self, size: u32) -> Self {
        Self { size, ..self }
    }

    #[inline(always)]
    pub(super) fn byte_rank(&self, left: u8, right: u8) -> u32 {
        u32::from_le_bytes(self.byte_pairs[usize::from(u16::from_le_bytes([left, right]))])
    }

    #[inline(always)]
    pub(super) fn pair(&self, backend: impl Backend, left: u32, right: u32) -> Pair {
        let key = pair_key(left, right);
        let pilot = self.pilots[pair_bucket(key, self.pilots.len().trailing_zeros())];
        let slot = pair_slot(key, pilot, self.merges.len().trailing_zeros());
        backend.prefetch(self.merges.as_ptr().wrapping_add(slot));
        Pair { key, slot }
    }

    /// The rank, which is also the id, of the token that `pair` merges into, or `NO_MERGE`.
    #[inline(always)]
    pub(super) fn rank(&self, pair: Pair) -> u32 {
        (u64::from_le_bytes(self.merges[pair.slot]) ^ pair.key).min(NO_MERGE.into()) as u32
    }

    /// The words among which a key with this hash would be.
    #[inline(always)]
    pub(super) fn words(&self, hash: u64) -> &[[u8; 16]; WAYS] {
        &self.words[word_set(hash, self.words.len())]
    }

    /// Whether the piece is known to be one token. A `false` proves nothing.
    #[inline(always)]
    pub(super) fn is_word<const N: usize>(&self, key: &Key<N>, hash: u64) -> bool {
        if N != 16 {
            return false;
        }
        let mut step = u64::MAX;
        for word in self.words(hash) {
            step = step.min(key.value_in(word));
        }
        step < (self.size / RANK_STEP).into()
    }
}
