//! What the build script, which writes the static tables, and the counter, which reads them, must agree on.

/// Bits in a token's id. A byte's id is its value; a longer token's id is its rank.
pub(crate) const ID_BITS: u32 = 18;

/// The rank of two tokens that do not merge.
pub(crate) const NO_MERGE: u32 = (1 << ID_BITS) - 1;

/// Fills a key after its piece. UTF-8 never has this byte, so a key needs no length.
pub(crate) const PAD: u8 = 0xFF;

/// Keys in one set of a table or cache.
pub(crate) const WAYS: usize = 4;

/// In the table of words, a key's last byte is XORed with the word's rank divided by this.
pub(crate) const RANK_STEP: u32 = 1 << 10;

/// Bytes in the longest token.
pub(crate) const LONGEST_TOKEN: usize = 128;

/// No vocabulary's tokens have more bytes than this between them.
pub(crate) const VOCABULARY_BYTES: usize = 1_500_000;

/// Characters in one block of the table of classes.
pub(crate) const CLASS_BLOCK: usize = 256;

const MIX: u64 = 0x9E37_79B9_7F4A_7C15;

/// Folds 16 bytes of a key into a hash, of which the high bits are the good ones.
#[inline(always)]
pub(crate) fn hash(state: u64, low: u64, high: u64) -> u64 {
    high.wrapping_mul(MIX).rotate_left(32).wrapping_add(low ^ state).wrapping_mul(MIX)
}

/// Which of `sets` sets of the table of words holds a key with this hash.
#[inline(always)]
pub(crate) fn word_set(hash: u64, sets: usize) -> usize {
    (((hash >> 32) * sets as u64) >> 32) as usize
}

/// A pair's entry in the table of merges, less the merged token's id in the low bits.
#[inline(always)]
pub(crate) fn pair_key(left: u32, right: u32) -> u64 {
    (left as u64) << (2 * ID_BITS) | (right as u64) << ID_BITS
}

/// Which of `2^bits` pilots places a pair.
#[inline(always)]
pub(crate) fn pair_bucket(key: u64, bits: u32) -> usize {
    (mix(key) >> (64 - bits)) as usize
}

/// Which of `2^bits` slots holds a pair. The build script picks pilots so that no two pairs share one.
#[inline(always)]
pub(crate) fn pair_slot(key: u64, pilot: u8, bits: u32) -> usize {
    ((mix(key) ^ pilot as u64).wrapping_mul(0xD6E8_FEB8_6659_FD93) >> (64 - bits)) as usize
}

#[inline(always)]
fn mix(key: u64) -> u64 {
    (key >> ID_BITS).wrapping_mul(MIX)
}
