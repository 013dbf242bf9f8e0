//! A piece as a fixed number of bytes, which hash and compare without a branch.

use std::hint::select_unpredictable;

use super::layout::{self, PAD};

/// A piece of fewer than `N` bytes, then padding. As an entry of a table, its last byte is XORed with a value.
#[derive(Clone, Copy)]
#[repr(align(16))]
pub(super) struct Key<const N: usize>(pub(super) [u8; N]);

/// Zeros, then padding: a slice of it pads any piece in a window.
static RAMP: [[u8; 64]; 4] = [[0; 64], [0; 64], [PAD; 64], [PAD; 64]];

#[inline(always)]
fn word(bytes: &[u8], index: usize) -> u64 {
    u64::from_le_bytes(bytes.as_chunks().0[index])
}

impl<const N: usize> Key<N> {
    pub(super) const EMPTY: Self = Self([PAD; N]);

    #[inline(always)]
    pub(super) fn new(piece: &[u8]) -> Self {
        let mut key = Self::EMPTY;
        key.0[..piece.len()].copy_from_slice(piece);
        key
    }

    /// The piece at `first..=last` of a window.
    #[inline(always)]
    pub(super) fn read(window: &[u8; 128], first: usize, last: usize) -> Self {
        let (bytes, padding) = (&window[first..][..N], &RAMP.as_flattened()[127 + first - last..][..N]);
        let mut key = Self::EMPTY;
        for at in 0..N {
            key.0[at] = bytes[at] | padding[at];
        }
        key
    }

    pub(super) fn piece(&self) -> &[u8] {
        &self.0[..self.0.partition_point(|&byte| byte != PAD)]
    }

    #[inline(always)]
    pub(super) fn hash(&self) -> u64 {
        let mut hash = 0u64;
        for index in 0..N / 16 {
            hash = layout::hash(hash.rotate_left(32), word(&self.0, 2 * index), word(&self.0, 2 * index + 1));
        }
        hash
    }

    /// The value of `entry` if it is for this piece, and otherwise something over 255.
    #[inline(always)]
    pub(super) fn value_in(&self, entry: &[u8]) -> u64 {
        let last = N / 8 - 1;
        let mut difference = 0;
        for index in 0..last {
            difference |= word(&self.0, index) ^ word(entry, index);
        }
        select_unpredictable(difference == 0, (word(&self.0, last) ^ word(entry, last)).rotate_left(8), u64::MAX)
    }

    /// This key as an entry.
    #[inline(always)]
    pub(super) fn with(mut self, value: u8) -> Self {
        self.0[N - 1] ^= value;
        self
    }
}
