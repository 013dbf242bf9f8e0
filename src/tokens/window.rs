//! Splits 64 bytes at once, with arithmetic on masks that have a bit for each byte.
//!
//! A window begins where a piece does, so it needs no state from the one before. Bit 0 is its first byte: `mask << 1`
//! reads "comes after one of", and `mask >> 1` "comes before one of".

use super::{
    arch::Backend,
    class::Class,
    split::{Grammar, contraction_len},
};

/// Bytes split at once.
pub(super) const WIDTH: usize = 64;

/// A window, and enough after it to read a whole key or character from any byte inside.
pub(super) type Window = [u8; 2 * WIDTH];

/// What a window is sure of. Every piece but the last to start is known to its end.
pub(super) struct Pieces {
    /// The first bytes of pieces. Bit 0 is always set.
    pub(super) starts: u64,
    /// ASCII digits.
    pub(super) digits: u64,
}

/// The letters among a window's bytes.
#[derive(Default)]
struct Letters {
    upper: u64,
    lower: u64,
    caseless: u64,
    /// Bytes of any character but its first.
    continuations: u64,
}

/// Splits a window whose first `len` bytes are text.
#[inline(always)]
pub(super) fn split(backend: impl Backend, grammar: Grammar, window: &Window, len: usize) -> Pieces {
    let bytes = window.first_chunk().expect("a window is wider than its masks");
    let (mut upper, mut lower) = (backend.within(bytes, b'A', b'Z'), backend.within(bytes, b'a', b'z'));
    // Rare things that are left to the scalar rules. Nothing from the first of them on is trusted.
    // The last byte is always one, so that no carry leaves the window unseen.
    let mut hard: u64 = 1 << len.min(WIDTH - 1);
    let wide = backend.within(bytes, 0x80, 0xFF);
    if wide == 0 {
        return starts(backend, grammar, window, Letters { upper, lower, ..Letters::default() }, hard);
    }

    let continuations = backend.within(bytes, 0x80, 0xBF);
    let leads = classify(window, wide & !continuations);
    let whole = |class: Class| fill(leads[class as usize], leads[class as usize] | continuations);
    upper |= whole(Class::Upper);
    lower |= whole(Class::Lower);
    let mut caseless = whole(Class::Caseless);
    hard |= leads[Class::Number as usize] | leads[Class::Blank as usize];
    if grammar == Grammar::O200k {
        let marks = whole(Class::Mark);
        caseless |= fill((upper | lower | caseless) << 1 & marks, marks);
        hard |= marks & !caseless;
    }
    starts(backend, grammar, window, Letters { upper, lower, caseless, continuations }, hard)
}

#[inline(always)]
fn starts(backend: impl Backend, grammar: Grammar, window: &Window, letters: Letters, mut hard: u64) -> Pieces {
    let bytes = window.first_chunk().expect("a window is wider than its masks");
    let o200k = grammar == Grammar::O200k;
    let Letters { upper, lower, caseless, continuations } = letters;
    let letters = upper | lower | caseless;
    let digits = backend.within(bytes, b'0', b'9');
    let spaces = backend.within(bytes, b' ', b' ');
    let white = spaces | backend.within(bytes, b'\t', b'\r');
    let newlines = backend.within(bytes, b'\n', b'\n') | backend.within(bytes, b'\r', b'\r');
    let blanks = white & !newlines;

    // Symbols take one space before them, and the line ends after them.
    let symbols = !(letters | digits | white);
    let slashes = if o200k { backend.within(bytes, b'/', b'/') } else { 0 };
    let tails = fill(symbols << 1 & newlines, newlines | slashes);
    let symbol_starts = firsts(symbols & !tails) & !(spaces << 1);

    let mut apostrophes = backend.within(bytes, b'\'', b'\'') & if o200k { letters << 1 } else { symbol_starts };
    while apostrophes != 0 {
        let at = pop(&mut apostrophes);
        hard |= u64::from(contraction_len(&window[at..]) > 0) << at;
    }

    // Numbers go in threes, found by doubling the stride.
    let by_3 = digits & digits << 1 & digits << 2 & digits << 3;
    let by_6 = by_3 & by_3 << 3;
    let mut number_starts = firsts(digits);
    number_starts |= number_starts << 3 & by_3;
    number_starts |= number_starts << 6 & by_6;
    let by_12 = by_6 & by_6 << 6;
    number_starts |= number_starts << 12 & by_12;
    hard |= by_12 & by_12 << 12;
    let known = !hard & hard.wrapping_sub(1);

    // A word takes a blank or a lone symbol before it.
    let after_lone_symbol = (symbol_starts << 1).wrapping_add(continuations) & !continuations;
    let mut word_starts = firsts(letters) & !(blanks << 1 | after_lone_symbol);
    if o200k {
        let small = if caseless == 0 { lower } else { fill(lower, lower | caseless) };
        word_starts |= upper & small << 1;
        // Capitals after a caseless letter start a word only if no other letter follows them.
        word_starts |= runs_not_before(upper & (caseless & !small) << 1, upper, letters, known);
    }

    // White space splits after its last line end, and before a last blank that something else follows.
    let free_newlines = newlines & !tails;
    let white_starts = firsts(white & !tails)
        | runs_not_before(blanks & free_newlines << 1, blanks, newlines, known)
        | blanks & (known & !white) >> 1;

    Pieces { starts: (word_starts | number_starts | symbol_starts | white_starts) & known | 1, digits }
}

/// For each class, which of the characters that start at `leads` are in it.
#[inline(always)]
fn classify(window: &Window, mut leads: u64) -> [u64; 8] {
    let mut classes = [0; 8];
    while leads != 0 {
        let at = pop(&mut leads);
        let bits = |index: usize| u32::from(window[at + index] & 0x3F);
        let code = match window[at] {
            ..0xE0 => bits(0) << 6 | bits(1),
            0xE0..0xF0 => (bits(0) & 0x0F) << 12 | bits(1) << 6 | bits(2),
            0xF0.. => (bits(0) & 0x07) << 18 | bits(1) << 12 | bits(2) << 6 | bits(3),
        };
        classes[Class::of(code) as usize] |= 1 << at;
    }
    classes
}

/// Clears the lowest bit and returns its index, which is 64 if there is none.
#[inline(always)]
pub(super) fn pop(mask: &mut u64) -> usize {
    let at = mask.trailing_zeros() as usize;
    *mask &= mask.wrapping_sub(1);
    at
}

/// The first bit of each run.
#[inline(always)]
fn firsts(runs: u64) -> u64 {
    runs & !(runs << 1)
}

/// Extends each seed, which lies inside a run, to the end of that run.
#[inline(always)]
fn fill(seeds: u64, runs: u64) -> u64 {
    (runs.wrapping_add(seeds) ^ runs) & runs | seeds
}

/// Those of `starts`, each the first bit of a run, whose run is known to end before none of `followers`.
#[inline(always)]
fn runs_not_before(mut starts: u64, runs: u64, followers: u64, known: u64) -> u64 {
    let runs = runs & known;
    starts &= runs;
    let mut refused = runs.wrapping_add(starts) & !runs & (followers | !known);
    while refused != 0 {
        let before = starts & (refused ^ (refused - 1));
        starts ^= 1 << before.ilog2();
        refused &= refused - 1;
    }
    starts
}
