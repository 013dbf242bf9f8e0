//! Arithmetic on masks that have a bit for each of 64 bytes.
//!
//! Bit 0 is the first byte: `mask << 1` reads "comes after one of", and `mask >> 1` "comes before one of". A run is a
//! row of set bits.

/// Clears the lowest bit and returns its index, which is 64 if there is none.
#[inline(always)]
pub(super) fn pop(mask: &mut u64) -> usize {
    let at = mask.trailing_zeros() as usize;
    *mask &= mask.wrapping_sub(1);
    at
}

/// The bits below the lowest, or all if there is none.
#[inline(always)]
pub(super) fn before_first(mask: u64) -> u64 {
    !mask & mask.wrapping_sub(1)
}

/// The first bit of each run.
#[inline(always)]
pub(super) fn firsts(runs: u64) -> u64 {
    runs & !(runs << 1)
}

/// Extends each seed, which lies inside a run, to the end of that run. Adding the seed sends a carry through the run,
/// which flips just those bits.
#[inline(always)]
pub(super) fn fill(seeds: u64, runs: u64) -> u64 {
    (runs.wrapping_add(seeds) ^ runs) & runs | seeds
}

/// Extends each seed backwards, over the run of `steps` just before it. No carry goes that way, so this takes strides
/// that double.
#[inline(always)]
pub(super) fn fill_back(mut seeds: u64, mut steps: u64) -> u64 {
    for stride in [1, 2, 4, 8, 16, 32] {
        seeds |= steps & seeds >> stride;
        steps &= steps >> stride;
    }
    seeds
}
