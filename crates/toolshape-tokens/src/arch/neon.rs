//! 64-bit Arm with NEON.

use std::arch::{aarch64::*, asm, is_aarch64_feature_detected};

use super::Backend;

/// Its field is private, so that only `detect` can build it.
#[derive(Clone, Copy)]
pub(crate) struct Neon(());

impl Backend for Neon {
    #[inline]
    fn detect() -> Option<Self> {
        is_aarch64_feature_detected!("neon").then_some(Self(()))
    }

    #[inline(always)]
    fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[inline(never)]
        #[target_feature(enable = "neon")]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: only `detect` builds `self`, after checking for NEON.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn within(self, bytes: &[u8; 64], low: u8, high: u8) -> u64 {
        // SAFETY: `self` proves NEON, and the load reads exactly the 64 bytes.
        unsafe {
            // The load deals the bytes out to four vectors, so that lane `i` of each holds one of bytes `4i..4i + 4`.
            let uint8x16x4_t(a, b, c, d) = vld4q_u8(bytes.as_ptr());
            let test = |vector| vcleq_u8(vsubq_u8(vector, vdupq_n_u8(low)), vdupq_n_u8(high - low));
            // Shifting and inserting gathers the four answers in each half of a lane; narrowing keeps one half.
            let nibbles = vsriq_n_u8::<2>(vsriq_n_u8::<1>(test(d), test(c)), vsriq_n_u8::<1>(test(b), test(a)));
            let doubled = vreinterpretq_u16_u8(vsriq_n_u8::<4>(nibbles, nibbles));
            vget_lane_u64::<0>(vreinterpret_u64_u8(vshrn_n_u16::<4>(doubled)))
        }
    }

    #[inline(always)]
    fn prefetch<T>(self, address: *const T) {
        // SAFETY: the instruction is only a hint, and never faults.
        unsafe { asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags)) }
    }
}
