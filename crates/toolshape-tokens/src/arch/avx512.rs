//! x86-64 with AVX-512 and its byte permutations, as in Ice Lake, Zen 4 and later processors.

use std::arch::x86_64::*;

use super::{Backend, GROUP, WAYS, avx2::Avx2};
use crate::{
    key::{Key, MOST_KEYS},
    layout::{PAD, SHORT},
    masks::Window,
};

/// What gains nothing from wider registers is left to the AVX2 backend inside.
#[derive(Clone, Copy)]
pub(crate) struct Avx512(Avx2);

/// Short keys in one register.
const KEYS: usize = 64 / SHORT;

/// Each byte's index in a register.
const INDEXES: [u8; 64] = {
    let mut indexes = [0; 64];
    let mut at = 0;
    while at < indexes.len() {
        indexes[at] = at as u8;
        at += 1;
    }
    indexes
};

impl Backend for Avx512 {
    #[inline]
    fn detect() -> Option<Self> {
        let supported = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512vbmi")
            && is_x86_feature_detected!("avx512vbmi2");
        Avx2::detect().filter(|_| supported).map(Self)
    }

    #[inline(always)]
    fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[inline(never)]
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2")]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: only `detect` builds `self`, after checking for these features.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn within(self, bytes: &[u8; 64], low: u8, high: u8) -> u64 {
        // SAFETY: `self` proves AVX-512, and the unaligned load reads exactly the 64 bytes.
        unsafe {
            let above_low = _mm512_sub_epi8(_mm512_loadu_si512(bytes.as_ptr().cast()), _mm512_set1_epi8(low as i8));
            _mm512_cmple_epu8_mask(above_low, _mm512_set1_epi8((high - low) as i8))
        }
    }

    /// ```text
    /// list the indexes of the first bytes, and those of the last bytes
    /// for each four keys:
    ///     give each byte of a key its place in the window: its piece's first index, plus its own index in the key
    ///     fetch the bytes whose places are not past the piece's last index, and pad the others
    /// ```
    #[inline(always)]
    fn read_keys(self, window: &Window, firsts: u64, lasts: u64, keys: &mut [Key<SHORT>; MOST_KEYS]) {
        // SAFETY: `self` proves AVX-512. Each unaligned load reads the first 64 bytes of an array that has as many, and
        // the store writes exactly four keys of 16 bytes, for which any bytes are valid.
        unsafe {
            let bytes = _mm512_loadu_si512(window.as_ptr().cast());
            let indexes = _mm512_loadu_si512(INDEXES.as_ptr().cast());
            let first_indexes = _mm512_maskz_compress_epi8(firsts, indexes);
            let last_indexes = _mm512_maskz_compress_epi8(lasts, indexes);
            let index_in_key = _mm512_and_si512(indexes, _mm512_set1_epi8(SHORT as i8 - 1));
            // Which piece each byte is for: its index divided by the 16 bytes of a key.
            let mut piece = _mm512_srli_epi16::<4>(_mm512_sub_epi8(indexes, index_in_key));
            // Few windows have more than half the pieces that they could, so the second half is seldom read.
            for half in keys.as_chunks_mut::<{ MOST_KEYS / 2 }>().0 {
                for four in half.as_chunks_mut::<KEYS>().0 {
                    let places = _mm512_add_epi8(_mm512_permutexvar_epi8(piece, first_indexes), index_in_key);
                    let inside = _mm512_cmple_epu8_mask(places, _mm512_permutexvar_epi8(piece, last_indexes));
                    let padded = _mm512_mask_permutexvar_epi8(_mm512_set1_epi8(PAD as i8), inside, places, bytes);
                    _mm512_storeu_si512(four.as_mut_ptr().cast(), padded);
                    piece = _mm512_add_epi8(piece, _mm512_set1_epi8(KEYS as i8));
                }
                if firsts.count_ones() as usize <= MOST_KEYS / 2 {
                    break;
                }
            }
        }
    }

    #[inline(always)]
    fn values<const N: usize>(self, keys: &[Key<N>; GROUP], entries: &[&[u8; N]; GROUP]) -> [u8; GROUP] {
        self.0.values(keys, entries)
    }

    #[inline(always)]
    fn find<const N: usize>(self, set: &[[u8; N]; WAYS], key: &[u8; N]) -> usize {
        self.0.find(set, key)
    }

    #[inline(always)]
    fn prefetch<T>(self, address: *const T) {
        self.0.prefetch(address);
    }
}
