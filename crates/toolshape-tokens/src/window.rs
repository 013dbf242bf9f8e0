//! Splits 64 bytes at once, with arithmetic on masks that have a bit for each byte.
//!
//! A window begins where a piece does, so it needs no state from the one before. Bit 0 is its first byte: `mask << 1`
//! reads "comes after one of", and `mask >> 1` "comes before one of".

use std::hint::select_unpredictable;

use super::{
    arch::Backend,
    class::{self, Class},
    split::{Grammar, contraction_len},
};

/// Bytes split at once.
pub(super) const WIDTH: usize = 64;

/// A window, and enough after it to read a whole key or character from any byte inside.
pub(super) type Window = [u8; 2 * WIDTH];

/// What a window is sure of. Every piece but the last to start is known to its end.
#[derive(Clone, Copy)]
pub(super) struct Pieces {
    /// The first bytes of pieces. Bit 0 is always set.
    pub(super) starts: u64,
    /// A piece that starts at one of these bytes is one token: it is one byte long, or ASCII digits.
    pub(super) single: u64,
    /// The same, for both real vocabularies though not for the estimate: spaces, and the punctuation between JSON strings.
    pub(super) common: u64,
}

impl Pieces {
    pub(super) const NONE: Self = Self { starts: 1, single: 0, common: 0 };

    /// The bytes in the pieces that are known to their ends.
    #[inline(always)]
    pub(super) fn len(self) -> usize {
        WIDTH - (self.starts >> 1).leading_zeros() as usize
    }
}

/// The letters among a window's bytes.
struct Letters {
    upper: u64,
    lower: u64,
    caseless: u64,
    /// Bytes of any character but its first.
    continuations: u64,
}

impl Letters {
    #[inline(always)]
    fn ascii(backend: impl Backend, bytes: &[u8; WIDTH]) -> Self {
        let upper = backend.within(bytes, b'A', b'Z');
        let lower = backend.within(bytes, b'a', b'z');
        Self { upper, lower, caseless: 0, continuations: 0 }
    }
}

/// Splits a window whose first `len` bytes are text.
#[inline(always)]
pub(super) fn split(backend: impl Backend, grammar: Grammar, window: &Window, len: usize) -> Pieces {
    let bytes = window.first_chunk().expect("a window is wider than its masks");
    // A hard byte is something rare that is left to the scalar rules. Nothing from the first of them on is trusted.
    // The last byte is always hard, so that no carry leaves the window unseen.
    let hard = 1 << len.min(WIDTH - 1);
    if backend.within(bytes, 0x80, 0xFF) == 0 {
        starts(backend, grammar, window, Letters::ascii(backend, bytes), hard)
    } else {
        // Out of line, so that the common case keeps its registers.
        match grammar {
            Grammar::O200k => backend.run(
                #[inline(always)]
                move || split_unicode(backend, Grammar::O200k, window, hard),
            ),
            Grammar::Cl100k => backend.run(
                #[inline(always)]
                move || split_unicode(backend, Grammar::Cl100k, window, hard),
            ),
        }
    }
}

/// Widens the masks of letters to every byte of the letters beyond ASCII. Digits and spaces beyond ASCII are hard, and so
/// is a combining mark that follows no letter.
#[inline(always)]
fn split_unicode(backend: impl Backend, grammar: Grammar, window: &Window, mut hard: u64) -> Pieces {
    let bytes = window.first_chunk().expect("a window is wider than its masks");
    let Letters { mut upper, mut lower, .. } = Letters::ascii(backend, bytes);
    let continuations = backend.within(bytes, 0x80, 0xBF);
    let classes = classify(backend, window);
    upper |= whole(backend, &classes, Class::Upper, continuations);
    lower |= whole(backend, &classes, Class::Lower, continuations);
    let mut caseless = whole(backend, &classes, Class::Caseless, continuations);
    hard |= backend.within(&classes, Class::Number as u8, Class::Blank as u8);
    if grammar == Grammar::O200k {
        let marks = whole(backend, &classes, Class::Mark, continuations);
        caseless |= fill((upper | lower | caseless) << 1 & marks, marks);
        hard |= marks & !caseless;
    }
    starts(backend, grammar, window, Letters { upper, lower, caseless, continuations }, hard)
}

/// Finds the bytes at which pieces start, by the rules of `split.rs`, for all 64 bytes at once.
///
/// ```text
/// make a mask for each class of byte: letters, digits, spaces, line ends, other blanks, symbols
/// a run of symbols starts a piece, unless a space before it does; the line ends after it belong to it
/// a run of digits starts a piece, and so does every third digit from there
/// a run of letters starts a piece, unless a blank or a lone symbol before it does
///     for o200k, so does a capital after a small letter
/// a run of white space starts a piece, and so do the blanks after its last line end, and its last blank
/// drop every start from the first hard byte on: a contraction, a 25th digit, or one that the caller marked
/// mark the pieces that are one token in any case
///
/// text     {"id": 58321,"userName":
/// symbols  ##..##......##........##
/// digits   .......#####............
/// letters  ..##..........########..
/// starts   #.#.#.##..#.#.#...#...#.      {"  id  ":  ␣  583  21  ,"  user  Name  ":
/// ```
#[inline(always)]
fn starts(backend: impl Backend, grammar: Grammar, window: &Window, letters: Letters, mut hard: u64) -> Pieces {
    let bytes = window.first_chunk().expect("a window is wider than its masks");
    let o200k = grammar == Grammar::O200k;
    let Letters { upper, lower, caseless, continuations } = letters;
    let letters = upper | lower | caseless;
    let digits = backend.within(bytes, b'0', b'9');
    let spaces = backend.within(bytes, b' ', b' ');
    let white = spaces | backend.within(bytes, b'\t', b'\r');
    let line_feeds = backend.within(bytes, b'\n', b'\n');
    let newlines = line_feeds | backend.within(bytes, b'\r', b'\r');
    let blanks = white & !newlines;

    // Symbols take one space before them, and the line ends after them.
    let symbols = !(letters | digits | white);
    let slashes = if o200k { backend.within(bytes, b'/', b'/') } else { 0 };
    let tails = fill(symbols << 1 & newlines, newlines | slashes);
    let symbol_starts = firsts(symbols & !tails) & !(spaces << 1);

    // Contractions are left to the scalar rules.
    let mut apostrophes = backend.within(bytes, b'\'', b'\'') & if o200k { letters << 1 } else { symbol_starts };
    while apostrophes != 0 {
        let at = pop(&mut apostrophes);
        hard |= u64::from(contraction_len(&window[at..]) > 0) << at;
    }

    // Numbers go in threes. `by_3` is each digit with three more before it, so a start can move 3 places onto it. Each
    // further step doubles that stride.
    let by_3 = digits & digits << 1 & digits << 2 & digits << 3;
    let by_6 = by_3 & by_3 << 3;
    let mut number_starts = firsts(digits);
    number_starts |= number_starts << 3 & by_3;
    number_starts |= number_starts << 6 & by_6;
    let by_12 = by_6 & by_6 << 6;
    number_starts |= number_starts << 12 & by_12;
    let known = before_first(hard);

    // A word takes a blank or a lone symbol before it. The addition carries a bit past the rest of a wide symbol.
    let after_lone_symbol = (symbol_starts << 1).wrapping_add(continuations) & !continuations;
    let mut word_starts = firsts(letters) & !(blanks << 1 | after_lone_symbol);
    if o200k {
        // Caseless letters after a small letter pass for small ones.
        let small = if caseless == 0 { lower } else { fill(lower, lower | caseless) };
        word_starts |= upper & small << 1;
        // Capitals after a caseless letter start a word only if no other letter follows them.
        word_starts |= runs_not_before(upper & (caseless & !small) << 1, upper, letters, known);
    }

    // White space splits after its last line end, and before a last blank that something else follows.
    let free_newlines = newlines & !tails;
    let after_last_newline = runs_not_before(blanks & free_newlines << 1, blanks, newlines, known);
    let last_blanks = blanks & (known & !white) >> 1;
    let white_starts = firsts(white & !tails) | after_last_newline | last_blanks;

    // The strides above reach 24 digits.
    let known = known & before_first(by_12 & by_12 << 12);
    let starts = (word_starts | number_starts | symbol_starts | white_starts) & known | 1;

    // `",` and `":` and ` "` are tokens, and so are the first two with a quote or a line feed after them.
    let quotes = backend.within(bytes, b'"', b'"');
    let closers = quotes & (backend.within(bytes, b',', b',') | backend.within(bytes, b':', b':')) >> 1;
    let two_bytes = (closers | spaces & quotes >> 1) & starts >> 2;
    let three_bytes = closers & (quotes | line_feeds) >> 2 & starts >> 3;
    // So is a run of spaces, if no other white space follows a space in this window.
    let only_spaces = select_unpredictable(white & !spaces & spaces << 1 == 0, spaces & spaces >> 1, 0);
    Pieces { starts, single: starts >> 1 | digits, common: two_bytes | three_bytes | only_spaces }
}

/// The class of each character beyond ASCII, at its first byte. Every other byte is a symbol.
#[inline(always)]
fn classify(backend: impl Backend, window: &Window) -> [u8; WIDTH] {
    let bytes = window.first_chunk().expect("a window is wider than its masks");
    let mut classes = [Class::Symbol as u8; WIDTH];
    classify_leads::<2>(window, backend.within(bytes, 0xC0, 0xDF), &mut classes);
    classify_leads::<3>(window, backend.within(bytes, 0xE0, 0xEF), &mut classes);
    classify_leads::<4>(window, backend.within(bytes, 0xF0, 0xFF), &mut classes);
    classes
}

/// Decodes the characters of `LEN` bytes that start at `leads`.
#[inline(always)]
fn classify_leads<const LEN: usize>(window: &Window, mut leads: u64, classes: &mut [u8; WIDTH]) {
    while leads != 0 {
        let at = pop(&mut leads);
        let mut code = u32::from(window[at] & 0x7F >> LEN);
        for &byte in &window[at + 1..at + LEN] {
            code = code << 6 | u32::from(byte & 0x3F);
        }
        classes[at] = class::number(code);
    }
}

/// Every byte of the characters in a class.
#[inline(always)]
fn whole(backend: impl Backend, classes: &[u8; WIDTH], class: Class, continuations: u64) -> u64 {
    let leads = backend.within(classes, class as u8, class as u8);
    fill(leads, leads | continuations)
}

/// Clears the lowest bit and returns its index, which is 64 if there is none.
#[inline(always)]
pub(super) fn pop(mask: &mut u64) -> usize {
    let at = mask.trailing_zeros() as usize;
    *mask &= mask.wrapping_sub(1);
    at
}

/// The bits below the lowest, or all if there is none.
#[inline(always)]
fn before_first(mask: u64) -> u64 {
    !mask & mask.wrapping_sub(1)
}

/// The first bit of each run.
#[inline(always)]
fn firsts(runs: u64) -> u64 {
    runs & !(runs << 1)
}

/// Extends each seed, which lies inside a run, to the end of that run. Adding the seed sends a carry through the run,
/// which flips just those bits.
#[inline(always)]
fn fill(seeds: u64, runs: u64) -> u64 {
    (runs.wrapping_add(seeds) ^ runs) & runs | seeds
}

/// Those of `starts`, each the first bit of a run, whose run is known to end before none of `followers`.
#[inline(always)]
fn runs_not_before(mut starts: u64, runs: u64, followers: u64, known: u64) -> u64 {
    let runs = runs & known;
    starts &= runs;
    // The carry from each start lands on the byte after its run.
    let mut refused = runs.wrapping_add(starts) & !runs & (followers | !known);
    while refused != 0 {
        // The last start before a refused byte is that of the run which it follows.
        let before = starts & (refused ^ (refused - 1));
        starts ^= 1 << before.ilog2();
        refused &= refused - 1;
    }
    starts
}
