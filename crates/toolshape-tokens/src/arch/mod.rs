//! The few operations that differ between processors, and the choice among them. All of the crate's `unsafe` is here.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod neon;
mod portable;

#[cfg(target_arch = "x86_64")]
pub(super) use avx2::Avx2 as Vector;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
pub(super) use neon::Neon as Vector;
pub(super) use portable::Portable;
#[cfg(not(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little"))))]
pub(super) use portable::Portable as Vector;

use super::layout::WAYS;

/// An instruction set. Holding a value proves that the processor has it.
pub(super) trait Backend: Copy {
    fn detect() -> Option<Self>;

    /// Calls `work` in a function of its own that may use the instruction set. Only code inlined into it gains.
    fn run<T>(self, work: impl FnOnce() -> T) -> T;

    /// A bit for each byte in `low..=high`. The range lies on one side of 0x80.
    fn within(self, bytes: &[u8; 64], low: u8, high: u8) -> u64;

    /// The first entry of `set` that equals `key` in all but its last byte, or `WAYS`.
    #[inline(always)]
    fn find<const N: usize>(self, set: &[[u8; N]; WAYS], key: &[u8; N]) -> usize {
        portable::find(set, key)
    }

    /// Hints that `address`, which need not be valid, will soon be read.
    #[inline(always)]
    fn prefetch<T>(self, _address: *const T) {}
}
