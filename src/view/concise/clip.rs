//! Shortens a long string, or a long list of numbers or codes.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::{
    json::{Kind, Node, spelled_chars},
    view::graphemes::floor_spelled,
};

/// Fewer characters say too little in any script.
const FEWEST_CHARS: usize = 48;

/// A cut must save more than its marker costs.
const LEAST_SAVED: usize = 72;

/// An address or an id is useless in part, so a string without spaces stays whole up to this length.
const LONGEST_WORD: usize = 500;

/// A cut moves back by at most this many bytes to fall between two words.
const LONGEST_STEP_BACK: usize = 24;

/// A list of up to this many items stays whole.
const LONGEST_WHOLE_LIST: usize = 64;

/// So many items of a longer one stay.
const KEPT_ITEMS: usize = 4;

/// A string that is spelled in more bytes, quotes included, is a name or a word and not a code.
const LONGEST_CODE: usize = 5;

/// How many items of a list stay, if it is a long run of numbers or codes, such as an outline or a set of countries.
#[inline]
pub(super) fn capped_length(list: Node<'_>) -> Option<usize> {
    let is_tiny = |item: Node<'_>| match item.kind() {
        Kind::Number => true,
        Kind::String => item.span().len() <= LONGEST_CODE,
        Kind::Array => item.values().all(|part| part.kind() == Kind::Number),
        Kind::Null | Kind::Bool | Kind::Object => false,
    };
    let is_long = list.kind() == Kind::Array && list.inner_slots().len() > LONGEST_WHOLE_LIST;
    (is_long && list.len() > LONGEST_WHOLE_LIST && list.values().all(is_tiny)).then_some(KEPT_ITEMS)
}

/// The start of a JSON string's inside, in about `bytes`, and the number of characters left out.
#[inline]
pub(super) fn clip(inside: &str, bytes: usize) -> Option<(&str, usize)> {
    if inside.len() <= bytes + LEAST_SAVED {
        return None;
    }
    let is_word = inside.len() <= LONGEST_WORD && inside.is_ascii() && !inside.contains(' ');
    let least = spelled_chars(inside).nth(FEWEST_CHARS).filter(|_| !is_word)?.0;
    let most = bytes.max(least);
    // A space is no part of an escape or, when it follows the cut, of a cluster.
    let space = inside.as_bytes()[least..most]
        .iter()
        .rposition(|byte| *byte == b' ')
        .filter(|at| least + at + LONGEST_STEP_BACK >= most);
    let end = space.map_or_else(|| floor_spelled(inside, most).cluster, |at| least + at);
    (inside.len() - end >= LEAST_SAVED).then(|| (&inside[..end], count_chars(&inside[end..])))
}

fn count_chars(inside: &str) -> usize {
    static RARE: LazyLock<[Finder; 2]> = LazyLock::new(|| [r"\\", r"\u"].map(Finder::new));
    let mut count = inside.chars().count();
    let mut after_escape = 0;
    // Mostly, each backslash and the letter after it are one character.
    if RARE.iter().all(|escape| escape.find(inside.as_bytes()).is_none()) {
        return count - memchr::memchr_iter(b'\\', inside.as_bytes()).count();
    }
    for at in memchr::memchr_iter(b'\\', inside.as_bytes()) {
        if at >= after_escape {
            let (width, chars) = match inside.as_bytes()[at + 1..] {
                [b'u', b'd' | b'D', b'c'..=b'f' | b'C'..=b'F', ..] => (6, 0),
                [b'u', ..] => (6, 1),
                _ => (2, 1),
            };
            count -= width - chars;
            after_escape = at + width;
        }
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_stays_and_what_is_counted_add_up() {
        for piece in ["plain words ", r"a\n\tb ", r"\ud83d\ude00\\\n\u00e9", "漢字"] {
            let inside = piece.repeat(200);
            let (kept, left_out) = clip(&inside, 100).unwrap();
            assert!(spelled_chars(kept).count() >= FEWEST_CHARS - 1);
            assert_eq!(spelled_chars(kept).count() + left_out, spelled_chars(&inside).count());
        }
    }
}
