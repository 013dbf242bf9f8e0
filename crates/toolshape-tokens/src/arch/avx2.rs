//! x86-64 with AVX2 and the bit instructions that came with it.

use std::arch::x86_64::*;

use super::{Backend, GROUP, WAYS, portable};
use crate::{key::Key, layout::SHORT};

// The loads below read whole keys, groups and sets of these sizes.
const _: () = assert!(SHORT == 16 && GROUP == 4 && WAYS == 4);

/// Its field is private, so that only `detect` can build it.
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

    /// ```text
    /// XOR each entry with its key, whose last byte is all ones: a match leaves 15 zeros and the value's complement
    /// keep that last byte where the others are zero, gather the four, and complement them
    /// ```
    #[inline(always)]
    fn values<const N: usize>(self, keys: &[Key<N>; GROUP], entries: &[&[u8; N]; GROUP]) -> [u8; GROUP] {
        if N != SHORT {
            return portable::values(keys, entries);
        }
        // SAFETY: `self` proves AVX2. With `N` at 16, each unaligned load reads exactly one entry or two keys.
        let complements = unsafe {
            let mut differences = [_mm256_setzero_si256(); 2];
            for (two, first) in differences.iter_mut().zip([0, 2]) {
                let entries = _mm256_loadu2_m128i(entries[first + 1].as_ptr().cast(), entries[first].as_ptr().cast());
                *two = _mm256_xor_si256(entries, _mm256_loadu_si256(keys[first..first + 2].as_ptr().cast()));
            }
            // These have one half of each difference, in the order 0, 2, 1, 3.
            let low = _mm256_unpacklo_epi64(differences[0], differences[1]);
            let high = _mm256_unpackhi_epi64(differences[0], differences[1]);
            let matches =
                _mm256_cmpeq_epi64(_mm256_or_si256(low, _mm256_slli_epi64::<8>(high)), _mm256_setzero_si256());
            let last_bytes = _mm256_srli_epi64::<56>(_mm256_and_si256(high, matches));
            let placed = _mm256_sllv_epi64(last_bytes, _mm256_setr_epi64x(0, 16, 8, 24));
            let halved = _mm_or_si128(_mm256_castsi256_si128(placed), _mm256_extracti128_si256::<1>(placed));
            _mm_cvtsi128_si32(_mm_or_si128(halved, _mm_unpackhi_epi64(halved, halved)))
        };
        (!complements).to_le_bytes()
    }

    #[inline(always)]
    fn find<const N: usize>(self, set: &[[u8; N]; WAYS], key: &[u8; N]) -> usize {
        if N != SHORT {
            return portable::find(set, key);
        }
        // SAFETY: `self` proves AVX2. With `N` at 16, the unaligned loads read exactly the key and the set's 64 bytes.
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
        // SAFETY: every x86-64 has the instruction, and it is only a hint, which never faults at any address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }
}
