//! Any processor: eight bytes at a time in an integer.

use super::Backend;

#[derive(Clone, Copy)]
pub(in crate::tokens) struct Portable;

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
