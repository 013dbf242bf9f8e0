//! x86-64 with AVX2 and the bit instructions that came with it.

use std::arch::x86_64::*;

use super::{Backend, WAYS, portable};

#[derive(Clone, Copy)]
pub(crate) struct Avx2(());

impl Backend for Avx2 {
    #[inline]
    fn detect() -> Option<Self> {
        let supported = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt");
        supported.then_some(Self(()))
    }

    #[inline(always)]
    fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[inline(never)]
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: only `detect` builds `self`, after checking for these features.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn within(self, bytes: &[u8; 64], low: u8, high: u8) -> u64 {
        let mut mask = 0;
        for half in [0, 32] {
            // SAFETY: `self` proves AVX2, and the unaligned load reads 32 of the 64 bytes.
            let bits = unsafe {
                let vector = _mm256_loadu_si256(bytes.as_ptr().add(half).cast());
                _mm256_movemask_epi8(if low == high {
                    _mm256_cmpeq_epi8(vector, _mm256_set1_epi8(low as i8))
                } else {
                    // Comparisons are signed, so the range is moved to the top of the signed bytes.
                    let moved = _mm256_add_epi8(vector, _mm256_set1_epi8(0x7F_u8.wrapping_sub(high) as i8));
                    _mm256_cmpgt_epi8(moved, _mm256_set1_epi8(0x7E - (high - low) as i8))
                })
            };
            mask |= u64::from(bits as u32) << half;
        }
        mask
    }

    #[inline(always)]
    fn find<const N: usize>(self, set: &[[u8; N]; WAYS], key: &[u8; N]) -> usize {
        if N * WAYS != 64 {
            return portable::find(set, key);
        }
        // SAFETY: `self` proves AVX2. The unaligned loads read the key's 16 bytes and the set's 64.
        let [low, high] = unsafe {
            let keys = _mm256_broadcastsi128_si256(_mm_loadu_si128(key.as_ptr().cast()));
            let set = set.as_ptr().cast::<__m256i>();
            [
                _mm256_movemask_epi8(_mm256_cmpeq_epi8(keys, _mm256_loadu_si256(set))),
                _mm256_movemask_epi8(_mm256_cmpeq_epi8(keys, _mm256_loadu_si256(set.add(1)))),
            ]
        };
        // Adding one to an entry's 16 bits carries into the last exactly when the other 15 are set.
        const FIRSTS: u64 = 0x0001_0001_0001_0001;
        let equal = (u64::from(high as u32) << 32 | u64::from(low as u32)) & !(FIRSTS << 15);
        ((equal + FIRSTS) & FIRSTS << 15).trailing_zeros() as usize / 16
    }

    #[inline(always)]
    fn prefetch<T>(self, address: *const T) {
        // SAFETY: every x86-64 has the instruction, and it never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }
}
