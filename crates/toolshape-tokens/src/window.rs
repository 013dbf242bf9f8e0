//! Finds the pieces in windows of 64 bytes, with arithmetic on their masks. `bits` explains the notation.
//!
//! A window begins where a piece does, so it needs no state from the one before.

use std::hint::select_unpredictable;

use super::{
    bits::{before_first, fill, fill_back, firsts},
    masks::{Masks, Row, WIDTH, WINDOWS},
    model::Model,
    split::Grammar,
};

/// The pieces of several windows. In each window, every piece but the last to start is whole: its end is known.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct Pieces {
    /// The first bytes of pieces. Bit 0 is always set.
    pub(super) starts: Row,
    /// The first bytes of the whole pieces that are one token in any case.
    pub(super) single: Row,
    /// The first bytes of the other whole pieces of under 16 bytes.
    pub(super) short: Row,
    /// The first bytes of the remaining whole pieces.
    pub(super) longer: Row,
}

impl Pieces {
    /// Splits the first `windows` windows. The loop has no branch, so the compiler makes it work on several at once.
    #[inline(always)]
    pub(super) fn split(&mut self, model: &Model, masks: &Masks, windows: usize) {
        let if_o200k = if model.grammar == Grammar::O200k { u64::MAX } else { 0 };
        let if_exact = if model.is_estimate { 0 } else { u64::MAX };
        for index in 0..windows.min(WINDOWS) {
            let starts = starts(masks, index, if_o200k);
            let lasts = starts >> 1;
            let single = lasts | masks.digits[index] | common_tokens(masks, index, starts) & if_exact;
            // A piece is too long for a short key if none of the 15 bytes from its start is a last byte.
            let mut longer = !lasts;
            for stride in [1, 2, 4, 7] {
                longer &= longer >> stride;
            }
            self.starts[index] = starts;
            self.single[index] = starts & single;
            self.short[index] = starts & !single & !longer;
            self.longer[index] = starts & !single & longer;
        }
    }

    /// The bytes in a window's pieces that are known to their ends.
    #[inline(always)]
    pub(super) fn len(&self, index: usize) -> usize {
        WIDTH - (self.starts[index] >> 1).leading_zeros() as usize
    }
}

/// Finds the bytes at which pieces start, by the rules of `split.rs`, for all 64 bytes at once.
///
/// ```text
/// a run of symbols starts a piece, unless a space before it does; the line ends after it belong to it
/// a run of digits starts a piece, and so does every third digit from there
/// a run of letters starts a piece, unless a blank or a lone symbol before it does
///     for o200k, so does a capital after a small letter
///     a letter that no token joins to the one before counts as a start too
/// a run of white space starts a piece, and so do the blanks after its last line end, and its last blank
/// drop every start from the first byte that is left to the scalar rules
///
/// text     {"id": 58321,"userName":
/// symbols  ##..##......##........##
/// digits   .......#####............
/// letters  ..##..........########..
/// starts   #.#.#.##..#.#.#...#...#.      {"  id  ":  ␣  583  21  ,"  user  Name  ":
/// ```
#[inline(always)]
fn starts(masks: &Masks, index: usize, if_o200k: u64) -> u64 {
    let upper = masks.upper[index];
    let lower = masks.lower[index];
    let caseless = masks.caseless[index];
    let letters = upper | lower | caseless;
    let continuations = masks.continuations[index];
    let digits = masks.digits[index];
    let spaces = masks.spaces[index];
    let white = spaces | masks.controls[index];
    let newlines = masks.line_feeds[index] | masks.returns[index];
    let blanks = white & !newlines;
    let known = before_first(masks.scalar[index]);

    // Symbols take one space before them, and the line ends after them.
    let symbols = !(letters | digits | white);
    let tails = fill(symbols << 1 & newlines, newlines | masks.slashes[index] & if_o200k);
    let symbol_starts = firsts(symbols & !tails) & !(spaces << 1);

    // Numbers go in threes. A start can move by the stride onto each digit of `reachable`, which has as many digits before it.
    let mut number_starts = firsts(digits);
    let mut reachable = digits & digits << 1 & digits << 2 & digits << 3;
    for stride in [3, 6, 12, 24, 48] {
        number_starts |= number_starts << stride & reachable;
        reachable &= reachable << stride;
    }

    // Two rules ask what follows a run. These are the runs of capitals that a letter may follow, and the runs of blanks
    // that a line end may follow.
    let last_of_continued = upper & (letters & !upper | !known) >> 1 | blanks & (newlines | !known) >> 1;
    let continued = fill_back(last_of_continued, upper & upper >> 1 | blanks & blanks >> 1);

    // A word takes a blank or a lone symbol before it. The addition carries a bit past the rest of a wide symbol.
    let after_lone_symbol = (symbol_starts << 1).wrapping_add(continuations) & !continuations;
    let word_starts = firsts(letters) & !(blanks << 1 | after_lone_symbol);
    // Caseless letters after a small letter pass for small ones. Capitals after any other caseless letter start a word
    // only if no letter follows them.
    let small = fill(lower, lower | caseless) & if_o200k;
    let capital_starts = upper & (small << 1 | caseless << 1 & !continued) & if_o200k;
    // The next window may begin at any start, and would not know that a small letter came before.
    let unjoined_starts = masks.unjoined[index] & !small;

    // White space splits after its last line end, and before a last blank that something else follows.
    let after_last_newline = blanks & (newlines & !tails) << 1 & !continued;
    let last_blanks = blanks & (known & !white) >> 1;
    let white_starts = firsts(white & !tails) | after_last_newline | last_blanks;

    (symbol_starts | number_starts | word_starts | capital_starts | unjoined_starts | white_starts) & known | 1
}

/// A piece that starts at one of these bytes is one token in both exact vocabularies. The estimate may price it higher.
#[inline(always)]
fn common_tokens(masks: &Masks, index: usize, starts: u64) -> u64 {
    let spaces = masks.spaces[index];
    let quotes = masks.quotes[index];
    // `",` and `":` and ` "` are tokens, and so are the first two with a quote or a line feed after them.
    let closers = quotes & (masks.commas[index] | masks.colons[index]) >> 1;
    let two_bytes = (closers | spaces & quotes >> 1) & starts >> 2;
    let three_bytes = closers & (quotes | masks.line_feeds[index]) >> 2 & starts >> 3;
    // So is a run of spaces, if no other white space follows a space in this window.
    let only_spaces = select_unpredictable(masks.controls[index] & spaces << 1 == 0, spaces & spaces >> 1, 0);
    two_bytes | three_bytes | only_spaces
}
