//! Splits text into pieces a character at a time. No token spans two pieces.
//!
//! This is the whole of each vocabulary's regular expression; `window` is a faster route to most of the same answers.

use super::class::Class::{self, *};

/// The most digits in a piece.
const GROUP_DIGITS: usize = 3;

/// Bytes of a run that are tested at once for being a repeat. Every width of character divides it.
const BLOCK_BYTES: usize = 96;

/// Which vocabulary's rules split the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Grammar {
    O200k,
    Cl100k,
}

impl Grammar {
    /// The length of the first piece of `text`, which is 0 only if `text` is empty.
    pub(super) fn piece_len(self, text: &str) -> usize {
        let Some(first) = text.chars().next() else { return 0 };
        // A word may begin with one blank or symbol.
        let letters = match Class::of(first) {
            Number => {
                return text
                    .chars()
                    .take(GROUP_DIGITS)
                    .take_while(|&c| Class::of(c) == Number)
                    .map(char::len_utf8)
                    .sum();
            }
            Newline => return self.white_space(text),
            Upper | Lower | Caseless => 0,
            Symbol | Blank | Mark => first.len_utf8(),
        };
        let word = match self {
            Self::O200k => cased_word(text, letters, Class::of(first) == Mark),
            Self::Cl100k => plain_word(text, letters),
        };
        word.or_else(|| self.symbols(text)).unwrap_or_else(|| self.white_space(text))
    }

    /// An optional space, symbols, and the line ends (for o200k, also the slashes) after them.
    fn symbols(self, text: &str) -> Option<usize> {
        let start = usize::from(text.starts_with(' '));
        let end = run_end(text, start, |class| matches!(class, Symbol | Mark));
        let tail = |c| c == '\r' || c == '\n' || c == '/' && self == Self::O200k;
        (end > start).then(|| text.len() - text[end..].trim_start_matches(tail).len())
    }

    /// White space through its last line end, or else all but the character that may begin the next piece.
    fn white_space(self, text: &str) -> usize {
        let end = run_end(text, 0, |class| matches!(class, Blank | Newline));
        let ends_text = end == text.len();
        match memchr::memrchr2(b'\r', b'\n', &text.as_bytes()[..end]) {
            Some(newline) if self == Self::O200k || !ends_text => newline + 1,
            _ if ends_text => end,
            _ => text.floor_char_boundary(end - 1).max(text.ceil_char_boundary(1)),
        }
    }
}

/// An o200k word: capitals, small letters, then a contraction. Caseless letters and marks pass for either case.
fn cased_word(text: &str, letters: usize, starts_with_mark: bool) -> Option<usize> {
    // The pattern prefers to end on something that passes for a small letter, so the last of those is noted on the way.
    let mut last_caseless_end = letters;
    let mut capitals_end = run_end(text, letters, |class| class == Upper);
    loop {
        let caseless_end = run_end(text, capitals_end, |class| matches!(class, Caseless | Mark));
        if caseless_end == capitals_end {
            break;
        }
        last_caseless_end = caseless_end;
        capitals_end = run_end(text, caseless_end, |class| class == Upper);
    }
    let mut end = run_end(text, capitals_end, |class| matches!(class, Lower | Caseless | Mark));
    if end == capitals_end && (last_caseless_end > letters || starts_with_mark) {
        end = last_caseless_end;
    }
    (end > letters || starts_with_mark).then(|| end + contraction_len(&text.as_bytes()[end..]))
}

/// A cl100k word: a contraction, or letters.
fn plain_word(text: &str, letters: usize) -> Option<usize> {
    match contraction_len(text.as_bytes()) {
        0 => {
            Some(run_end(text, letters, |class| matches!(class, Upper | Lower | Caseless))).filter(|&end| end > letters)
        }
        len => Some(len),
    }
}

/// The length of the `'s`, `'t`, `'m`, `'d`, `'re`, `'ve` or `'ll` that starts `text`, or 0.
#[inline]
pub(super) fn contraction_len(text: &[u8]) -> usize {
    match text {
        [b'\'', b's' | b't' | b'm' | b'd' | b'S' | b'T' | b'M' | b'D', ..] => 2,
        [b'\'', b'r' | b'v' | b'R' | b'V', b'e' | b'E', ..] | [b'\'', b'l' | b'L', b'l' | b'L', ..] => 3,
        // The long s, which case folding makes an `s`.
        [b'\'', 0xC5, 0xBF, ..] => 3,
        _ => 0,
    }
}

/// Where the characters from `start` on stop belonging.
///
/// ```text
/// for each block of text:
///     if one of its characters does not belong: return its place
///     skip the blocks that repeat this one, as those in a run of one character do
/// ```
#[inline]
fn run_end(text: &str, mut start: usize, belongs: impl Fn(Class) -> bool) -> usize {
    while start < text.len() {
        let block = &text[start..text.ceil_char_boundary(start + BLOCK_BYTES)];
        if let Some(len) = block.find(|c| !belongs(Class::of(c))) {
            return start + len;
        }
        start += block.len();
        while text.as_bytes()[start..].starts_with(block.as_bytes()) {
            start += block.len();
        }
    }
    start
}

/// The last offset in `text`, or 0, at which both grammars may split the two sides apart, whatever follows `text`.
pub(super) fn last_cut(text: &str) -> usize {
    let mut characters = text.char_indices().rev().peekable();
    while let Some((at, character)) = characters.next() {
        let Some(&(_, before)) = characters.peek() else { break };
        let is_cut = match (Class::of(before), Class::of(character)) {
            // Where white space ends a piece depends on what follows it.
            (Blank, _) | (Newline, Blank | Newline) | (Number, Number) => false,
            (Newline, _) => character != '/',
            (Number, _) | (_, Number | Blank) => true,
            (Upper | Lower | Caseless, Symbol | Newline) => character != '\'',
            _ => false,
        };
        if is_cut {
            return at;
        }
    }
    0
}
