//! A piece as a fixed number of bytes, which hash and compare without a branch.

use std::hint::select_unpredictable;

use super::{
    arch::Backend,
    bits::pop,
    layout::{self, PAD, WAYS},
    masks::{WIDTH, Window},
};

/// Where a piece lies in a window.
#[derive(Clone, Copy)]
pub(super) struct Span {
    first: usize,
    last: usize,
}

impl Span {
    /// Takes the first piece out of the masks of first and last bytes. With none left, it is the byte after the window.
    #[inline(always)]
    pub(super) fn pop(firsts: &mut u64, lasts: &mut u64) -> Self {
        Self { first: pop(firsts), last: pop(lasts) }
    }

    #[inline(always)]
    pub(super) fn len(self) -> usize {
        self.last + 1 - self.first
    }
}

/// A piece of fewer than `N` bytes, then padding. As an entry of a table, its last byte is replaced by a value.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub(super) struct Key<const N: usize>(pub(super) [u8; N]);

/// The most keys that a window gives. A piece of one byte needs none.
pub(super) const MOST_KEYS: usize = WIDTH / 2;

/// The value of an empty entry, and of a piece that a table does not have.
pub(super) const ABSENT: u8 = PAD;

/// Zeros, then padding. ORed with a piece's bytes, the slice that has as many zeros as the piece has bytes makes its key.
/// The zeros end in the middle of a cache line, so the slice for a short key lies within one line.
static PADDING: Aligned<[[u8; 32]; 7]> =
    Aligned([[0; 32], [0; 32], [0; 32], [PAD; 32], [PAD; 32], [PAD; 32], [PAD; 32]]);

/// The last zero in `PADDING`.
const LAST_ZERO: usize = 3 * 32 - 1;

/// A value that starts where a line of the processor's cache does.
#[repr(C, align(64))]
pub(super) struct Aligned<T: ?Sized>(pub(super) T);

/// The eight bytes at `8 * index`.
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

    #[inline(always)]
    pub(super) fn read(window: &Window, span: Span) -> Self {
        let bytes = &window[span.first..][..N];
        let padding = &PADDING.0.as_flattened()[LAST_ZERO + span.first - span.last..][..N];
        let mut key = Self::EMPTY;
        for (index, part) in key.0.as_chunks_mut().0.iter_mut().enumerate() {
            *part = (word(bytes, index) | word(padding, index)).to_le_bytes();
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

    /// The value of `entry` if it is for this piece, and otherwise `ABSENT`.
    #[inline(always)]
    pub(super) fn value_in(&self, entry: &[u8; N]) -> u8 {
        // The last word compared overlaps the one before, so that it leaves out the value.
        let mut difference = word(&self.0[N - 9..], 0) ^ word(&entry[N - 9..], 0);
        for index in 0..N / 8 - 1 {
            difference |= word(&self.0, index) ^ word(entry, index);
        }
        entry[N - 1] | u8::from(difference != 0).wrapping_neg()
    }

    /// The way of `set` that holds this piece, and its value, which is `ABSENT` if none does.
    #[inline(always)]
    pub(super) fn find(&self, backend: impl Backend, set: &[[u8; N]; WAYS]) -> (usize, u8) {
        let way = backend.find(set, &self.0);
        (way % WAYS, select_unpredictable(way < WAYS, set[way % WAYS][N - 1], ABSENT))
    }

    /// This key as an entry that has `value`.
    #[inline(always)]
    pub(super) fn to_entry(self, value: u8) -> [u8; N] {
        let mut entry = self.0;
        let last = entry.last_chunk_mut().expect("a key has two words or more");
        *last = (u64::from_le_bytes(*last) ^ u64::from(PAD ^ value) << 56).to_le_bytes();
        entry
    }
}
