//! Finds where a run of white space, or of plain characters in a string, ends.
//!
//! Those two are most of a response. A loop over their bytes would end at random, which a processor cannot foresee. So
//! a window of the text is first classified with vector instructions, into a bit for each byte, and the end of a run is
//! then the next bit that is set.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

const BLOCK_BYTES: usize = 64;

/// So much text is classified at a time. It stays in the fastest cache until it is scanned.
const WINDOW_BYTES: usize = 4096;

/// The bits for a window, and for one block more, so that eight bytes of them can be read from anywhere in it.
type Bits = [[u8; BLOCK_BYTES / 8]; WINDOW_BYTES / BLOCK_BYTES + 1];

/// Eight bytes of bits hold at least this many from any bit of their first on.
const BITS_A_READ: usize = 56;

/// The offsets that it is asked about must never fall, nor lie beyond the text's end. That end stops every run.
pub(super) struct Stops<'a> {
    text: &'a [u8],
    window_start: usize,
    /// The quotes, backslashes and control characters.
    special: Bits,
    /// All but JSON's white space.
    visible: Bits,
}

/// The special bytes in a short stretch of the text. Asking this is faster than asking [`Stops`] again.
#[derive(Clone, Copy)]
pub(super) struct Specials {
    start: usize,
    bits: u64,
}

impl Specials {
    pub(super) const NONE: Self = Self { start: 0, bits: 0 };

    /// The first from `at` on, if it lies in the stretch.
    #[inline(always)]
    pub(super) fn next(self, at: usize) -> Option<usize> {
        let ahead = self.bits.unbounded_shr((at - self.start) as u32);
        (ahead != 0).then(|| at + ahead.trailing_zeros() as usize)
    }
}

impl<'a> Stops<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        let none = [Default::default(); _];
        let mut stops = Self { text, window_start: 0, special: none, visible: none };
        stops.move_window(0);
        stops
    }

    /// The first quote, backslash or control character from `at` on.
    #[inline(always)]
    pub(super) fn next_special(&mut self, at: usize) -> usize {
        self.next(at, |stops| &stops.special)
    }

    #[inline(always)]
    pub(super) fn specials_from(&self, start: usize) -> Specials {
        Specials { start, bits: self.read(&self.special, start).unwrap_or(0) }
    }

    /// The first byte from `at` on that is not white space.
    #[inline(always)]
    pub(super) fn next_visible(&mut self, at: usize) -> usize {
        self.next(at, |stops| &stops.visible)
    }

    /// Whether so many bytes from `at` on are white space. It may deny that of a long run.
    #[inline(always)]
    pub(super) fn are_spaces(&self, at: usize, count: usize) -> bool {
        count <= BITS_A_READ
            && self.read(&self.visible, at).is_some_and(|ahead| ahead.trailing_zeros() as usize >= count)
    }

    #[inline(always)]
    fn next(&mut self, mut at: usize, bits: impl Fn(&Self) -> &Bits) -> usize {
        loop {
            match self.read(bits(self), at) {
                None => self.move_window(at),
                Some(0) => at += BITS_A_READ,
                Some(ahead) => return at + ahead.trailing_zeros() as usize,
            }
        }
    }

    /// The bits from `at` on, the first in the lowest place. `None` if they lie beyond the window.
    #[inline(always)]
    fn read(&self, bits: &Bits, at: usize) -> Option<u64> {
        let place = at - self.window_start;
        Some(u64::from_le_bytes(*bits.as_flattened().get(place / 8..)?.first_chunk()?) >> (place % 8))
    }

    #[cold]
    fn move_window(&mut self, start: usize) {
        self.window_start = start;
        dispatch!(Level::new(), simd => self.classify(simd));
    }

    #[inline(always)]
    fn classify<S: Simd>(&mut self, simd: S) {
        let (blocks, rest) = self.text[self.window_start..].as_chunks();
        for ((block, special), visible) in blocks.iter().zip(&mut self.special).zip(&mut self.visible) {
            (*special, *visible) = classify_block(simd, block);
        }
        if blocks.len() < self.special.len() {
            // A zero is both special and visible, so no search reaches the stale bits after this block.
            let mut last = [0; BLOCK_BYTES];
            last[..rest.len()].copy_from_slice(rest);
            (self.special[blocks.len()], self.visible[blocks.len()]) = classify_block(simd, &last);
        }
    }
}

/// The bits of the special bytes, and those of the visible ones.
#[inline(always)]
fn classify_block<S: Simd>(simd: S, block: &[u8; BLOCK_BYTES]) -> ([u8; 8], [u8; 8]) {
    let bytes = u8x64::from_slice(simd, block);
    let special = bytes.simd_eq(b'"') | bytes.simd_eq(b'\\') | bytes.simd_lt(b' ');
    let space = bytes.simd_eq(b' ') | bytes.simd_eq(b'\n') | bytes.simd_eq(b'\r') | bytes.simd_eq(b'\t');
    (special.to_bitmask().to_le_bytes(), (!space.to_bitmask()).to_le_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_of_any_length_end_where_a_plain_search_says() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut text = Vec::new();
            for _ in 0..random.usize(..40) {
                let longest = [3, 130, 2 * WINDOW_BYTES][random.usize(..3)];
                let byte = random.choice(*b" \n\r\t\"\\\x00\x1f!a\x7f\xe2").unwrap();
                text.extend(std::iter::repeat_n(byte, random.usize(..longest)));
            }
            let mut stops = Stops::new(&text);
            let mut at = 0;
            while at <= text.len() {
                let plainly =
                    |is_stop: fn(&u8) -> bool| text[at..].iter().position(is_stop).map_or(text.len(), |run| at + run);
                let (found, expected) = if random.bool() {
                    (stops.next_special(at), plainly(|byte| matches!(byte, b'"' | b'\\' | ..b' ')))
                } else {
                    (stops.next_visible(at), plainly(|byte| !b" \n\r\t".contains(byte)))
                };
                assert_eq!(found, expected);
                at = found + random.usize(..100);
            }
        }
    }
}
