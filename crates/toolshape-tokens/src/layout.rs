//! What the build script, which writes the static tables, and the counter, which reads them, must agree on.

/// Bits in a token's id. A byte's id is its value; a longer token's id is its rank.
pub(crate) const ID_BITS: u32 = 18;

/// The rank of two tokens that do not merge.
pub(crate) const NO_MERGE: u32 = (1 << ID_BITS) - 1;

/// Fills a key after its piece. UTF-8 never has this byte, so a key needs no length.
pub(crate) const PAD: u8 = 0xFF;

/// Bytes in the smallest key, which is also that of the table of words.
pub(crate) const SHORT: usize = 16;

/// Keys in one set of a table or cache. A key's hash picks its set, and a way is its index in that set.
pub(crate) const WAYS: usize = 4;

/// Bytes in the longest token.
pub(crate) const LONGEST_TOKEN: usize = 128;

/// No vocabulary's tokens have more bytes than this between them.
pub(crate) const VOCABULARY_BYTES: usize = 1_500_000;

/// 2⁶⁴ over the golden ratio. It is odd, so no two numbers have the same product with it.
const MIX: u64 = 0x9E37_79B9_7F4A_7C15;

/// Folds 16 bytes of a key into a hash, of which the high bits are the good ones.
#[inline(always)]
pub(crate) fn hash(state: u64, low: u64, high: u64) -> u64 {
    high.wrapping_mul(MIX).wrapping_add(low ^ state).wrapping_mul(MIX)
}

/// The index below `len` that a hash picks.
#[inline(always)]
pub(crate) fn reduce(hash: u64, len: usize) -> usize {
    (((hash >> 32) * len as u64) >> 32) as usize
}

/// Slots in the table of merges.
pub(crate) const MERGE_SLOTS: usize = 1 << ID_BITS;

/// Pairs are hashed into this many buckets. Each has a pilot, which seeds the hash that gives its pairs their slots, and a
/// filter of eight bits, which rules out most pairs that do not merge.
pub(crate) const BUCKETS: usize = 1 << 16;

/// A pair's three filter bits lie just below those that pick its bucket.
const FILTER_SHIFT: u32 = 64 - BUCKETS.ilog2() - 3;

/// Two neighbouring tokens, hashed one to one. Their entry in the table of merges is this, XORed with their rank.
#[derive(Clone, Copy)]
pub(crate) struct Pair(pub(crate) u64);

impl Pair {
    #[inline(always)]
    pub(crate) fn new(left: u32, right: u32) -> Self {
        Self(((left as u64) << (2 * ID_BITS) | (right as u64) << ID_BITS).wrapping_mul(MIX))
    }

    #[inline(always)]
    pub(crate) fn bucket(self) -> usize {
        (self.0 >> (64 - BUCKETS.ilog2())) as usize
    }

    /// The bit that is set in the bucket's filter if this pair merges.
    #[inline(always)]
    pub(crate) fn filter_bit(self) -> u8 {
        1 << (self.0 >> FILTER_SHIFT & 7)
    }

    /// The build script picks each bucket's pilot so that no two pairs that merge share a slot.
    #[inline(always)]
    pub(crate) fn slot(self, pilot: u8) -> usize {
        ((self.0 ^ (pilot as u64) << ID_BITS).wrapping_mul(MIX) >> (64 - ID_BITS)) as usize
    }
}

/// The range of first bytes of kana and Chinese characters, which are written without spaces. Their pieces are long and seldom
/// recur, so they are cut further, wherever no token spans a `Joint`.
pub(crate) const JOINT_LEADS: [u8; 2] = [0xE3, 0xE9];

/// Bits in the filter of joints that some token spans. It lets about one in thirty of the others through.
pub(crate) const JOINT_BITS: usize = 1 << 18;

/// The place before a character that starts with one of `JOINT_LEADS`, known by the bytes around it.
#[derive(Clone, Copy)]
pub(crate) struct Joint(u64);

impl Joint {
    pub(crate) const BYTES_BEFORE: usize = 2;
    pub(crate) const BYTES: usize = Self::BYTES_BEFORE + 3;

    /// Reads the first `BYTES` of `around`.
    #[inline(always)]
    pub(crate) fn new(around: [u8; 8]) -> Self {
        Self(u64::from_le_bytes(around) << (8 * (8 - Self::BYTES)))
    }

    /// Its bit in the filter.
    #[inline(always)]
    pub(crate) fn bit(self) -> usize {
        (self.0.wrapping_mul(MIX) >> (64 - JOINT_BITS.ilog2())) as usize
    }
}
