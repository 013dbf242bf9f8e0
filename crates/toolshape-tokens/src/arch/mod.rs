//! The few operations that differ between processors, and the choice among them. All of the crate's `unsafe` is here.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod neon;
mod portable;

// The backends in the order in which they are tried, before `Portable`. Where there are fewer, both names stand for one.
#[cfg(target_arch = "x86_64")]
pub(super) use self::{avx2::Avx2 as SecondChoice, avx512::Avx512 as FirstChoice};
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
pub(super) use neon::{Neon as SecondChoice, Neon as FirstChoice};
pub(super) use portable::Portable;
#[cfg(not(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little"))))]
pub(super) use portable::{Portable as SecondChoice, Portable as FirstChoice};

use super::{
    key::{Key, MOST_KEYS, Span},
    layout::{SHORT, WAYS},
    masks::Window,
};

/// Keys are read and compared this many at a time, with no branch between them.
pub(super) const GROUP: usize = 4;

/// An instruction set. Holding a value proves that the processor has it.
pub(super) trait Backend: Copy {
    /// `None` if this processor lacks the instruction set.
    fn detect() -> Option<Self>;

    /// Calls `work` in a function of its own that may use the instruction set. Only code inlined into it gains.
    fn run<T>(self, work: impl FnOnce() -> T) -> T;

    /// A bit for each byte in `low..=high`. The range lies on one side of 0x80.
    fn within(self, bytes: &[u8; 64], low: u8, high: u8) -> u64;

    /// A bit for each byte that is `byte`.
    #[inline(always)]
    fn equal(self, bytes: &[u8; 64], byte: u8) -> u64 {
        self.within(bytes, byte, byte)
    }

    /// Reads the pieces that start at `firsts` and end at `lasts` into the first of `keys`. It may overwrite the others.
    #[inline(always)]
    fn read_keys(self, window: &Window, mut firsts: u64, mut lasts: u64, keys: &mut [Key<SHORT>; MOST_KEYS]) {
        // Whole groups are written, wanted or not, since a loop that ends at random costs more than a few spare keys.
        for group in keys.as_chunks_mut::<GROUP>().0 {
            for key in group {
                *key = Key::read(window, Span::pop(&mut firsts, &mut lasts));
            }
            if firsts == 0 {
                break;
            }
        }
    }

    /// The value of each entry if it is for its key, and otherwise `ABSENT`.
    #[inline(always)]
    fn values<const N: usize>(self, keys: &[Key<N>; GROUP], entries: &[&[u8; N]; GROUP]) -> [u8; GROUP] {
        portable::values(keys, entries)
    }

    /// The first entry of `set` that equals `key` in all but its last byte, or `WAYS`.
    #[inline(always)]
    fn find<const N: usize>(self, set: &[[u8; N]; WAYS], key: &[u8; N]) -> usize {
        portable::find(set, key)
    }

    /// Hints that `address`, which need not be valid, will soon be read.
    #[inline(always)]
    fn prefetch<T>(self, _address: *const T) {}
}
