//! A piece as a fixed number of bytes, which hash and compare without a branch.

use std::hint::select_unpredictable;

use super::{
    arch::Backend,
    layout::{self, PAD, WAYS},
};

/// A piece of fewer than `N` bytes, then padding. As an entry of a table, its last byte is XORed with a value other than 0.
#[derive(Clone, Copy)]
#[repr(align(16))]
pub(super) struct Key<const N: usize>(pub(super) [u8; N]);

/// Zeros, then padding: a slice of it pads any piece in a window. The step is in the middle of a cache line.
static RAMP: Aligned<[[u8; 32]; 7]> = Aligned([[0; 32], [0; 32], [0; 32], [0; 32], [0; 32], [PAD; 32], [PAD; 32]]);

/// The last zero in `RAMP`.
const LAST_ZERO: usize = 5 * 32 - 1;

/// Starts on a line of the processor's cache.
#[repr(C, align(64))]
pub(super) struct Aligned<T: ?Sized>(pub(super) T);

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

    /// The piece at `first..=first + more` of a window.
    #[inline(always)]
    pub(super) fn read(window: &[u8; 128], (first, more): (usize, usize)) -> Self {
        let bytes = &window[first..][..N];
        let padding = &RAMP.0.as_flattened()[LAST_ZERO - more..][..N];
        let mut key = Self::EMPTY;
        for at in 0..N {
            key.0[at] = bytes[at] | padding[at];
        }
        key
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.0.iter().map(|&byte| u8::from(byte != PAD)).sum::<u8>().into()
    }

    pub(super) fn piece(&self) -> &[u8] {
        &self.0[..self.len()]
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
    pub(super) fn value_in(&self, entry: &[u8; N]) -> u64 {
        let last = N / 8 - 1;
        let mut difference = 0;
        for index in 0..last {
            difference |= word(&self.0, index) ^ word(entry, index);
        }
        select_unpredictable(difference == 0, (word(&self.0, last) ^ word(entry, last)).rotate_left(8), u64::MAX)
    }

    /// The way of `set` that holds this piece, and its value, which is 0 if none does.
    #[inline(always)]
    pub(super) fn find(&self, backend: impl Backend, set: &[[u8; N]; WAYS]) -> (usize, u8) {
        let way = backend.find(set, &self.0);
        (way % WAYS, select_unpredictable(way < WAYS, set[way % WAYS][N - 1] ^ PAD, 0))
    }

    /// This key as an entry.
    #[inline(always)]
    pub(super) fn with(self, value: u8) -> [u8; N] {
        let mut entry = self.0;
        let last = entry.last_chunk_mut().expect("a key has two words or more");
        *last = (u64::from_le_bytes(*last) ^ u64::from(value) << 56).to_le_bytes();
        entry
    }
}
