//! Any processor: eight bytes at a time in an integer.

use std::hint::select_unpredictable;

use super::{Backend, GROUP, WAYS};
use crate::key::Key;

#[derive(Clone, Copy)]
pub(crate) struct Portable;

/// The lowest bit of each byte, and the top bit of each.
const ONES: u64 = u64::from_le_bytes([1; 8]);
const TOPS: u64 = ONES << 7;

impl Backend for Portable {
    fn detect() -> Option<Self> {
        Some(Self)
    }

    #[inline(never)]
    fn run<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }

    #[inline(always)]
    fn within(self, bytes: &[u8; 64], low: u8, high: u8) -> u64 {
        let mut mask = 0;
        for (index, &word) in bytes.as_chunks().0.iter().enumerate() {
            let word = u64::from_le_bytes(word) ^ (ONES * u64::from(low & 0x80));
            // A sum carries into a byte's top bit when its other seven have reached the bound.
            let reached = |bound: u8| (word & !TOPS) + ONES * u64::from(0x80 - bound);
            let tops = reached(low & 0x7F) & !reached((high & 0x7F) + 1) & !word & TOPS;
            // The product gathers the top bits in its highest byte.
            mask |= (tops.wrapping_mul(0x0002_0408_1020_4081) >> 56) << (8 * index);
        }
        mask
    }
}

/// [`Backend::find`], for any processor and any size of key.
#[inline(always)]
pub(super) fn find<const N: usize>(set: &[[u8; N]; WAYS], key: &[u8; N]) -> usize {
    let mut found = WAYS;
    for way in (0..WAYS).rev() {
        let mut difference = 0;
        for (index, (&ours, &theirs)) in key.as_chunks().0.iter().zip(set[way].as_chunks().0).enumerate() {
            let compared = if index + 1 < N / 8 { u64::MAX } else { u64::MAX >> 8 };
            difference |= (u64::from_le_bytes(ours) ^ u64::from_le_bytes(theirs)) & compared;
        }
        found = select_unpredictable(difference == 0, way, found);
    }
    found
}

/// [`Backend::values`], for any processor and any size of key.
#[inline(always)]
pub(super) fn values<const N: usize>(keys: &[Key<N>; GROUP], entries: &[&[u8; N]; GROUP]) -> [u8; GROUP] {
    let mut values = [0; GROUP];
    for index in 0..GROUP {
        values[index] = keys[index].value_in(entries[index]);
    }
    values
}
