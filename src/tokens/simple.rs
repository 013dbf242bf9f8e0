//! Splits text into pieces and merges each one.

use std::{cmp::Reverse, collections::BinaryHeap, sync::LazyLock};

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Other,
    Upper,
    Lower,
    Caseless,
    Mark,
    Number,
    Space,
    Newline,
}
use Class::*;

fn class(c: char) -> Class {
    static CLASSES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/classes"));
    [Other, Upper, Lower, Caseless, Mark, Number, Space, Newline][CLASSES[c as usize] as usize]
}

pub(super) fn is_cut(before: char, after: char) -> bool {
    match (class(before), class(after)) {
        (Newline, Space | Newline) | (Space, _) | (Number, Number) => false,
        (Newline, _) => after != '/',
        (Number, _) | (_, Number | Space) => true,
        (Upper | Lower | Caseless, Other | Newline) => after != '\'',
        _ => false,
    }
}

fn run(text: &str, from: usize, test: impl Fn(Class) -> bool) -> usize {
    text[from..].find(|c| !test(class(c))).map_or(text.len(), |at| from + at)
}

fn contraction(text: &str) -> usize {
    let all = ["'s", "'ſ", "'t", "'m", "'d", "'re", "'ve", "'ll"];
    all.into_iter().find(|s| text.get(..s.len()).is_some_and(|t| t.eq_ignore_ascii_case(s))).map_or(0, str::len)
}

fn piece(text: &str, o200k: bool) -> usize {
    let first = text.chars().next().unwrap_or_default();
    let (kind, second) = (class(first), first.len_utf8());
    let starts: &[usize] = match kind {
        Other | Space => &[second],
        Mark => &[second, 0],
        Number | Newline => &[],
        _ => &[0],
    };
    if o200k {
        let upper = |from| run(text, from, |c| matches!(c, Upper | Caseless | Mark));
        for &from in starts {
            let end = run(text, upper(from), |c| matches!(c, Lower | Caseless | Mark));
            let word = text[from..end].trim_end_matches(|c| class(c) == Upper);
            if !word.is_empty() {
                return from + word.len() + contraction(&text[from + word.len()..]);
            }
        }
        if let Some(&from) = starts.iter().find(|&&from| upper(from) > from) {
            return upper(from) + contraction(&text[upper(from)..]);
        }
    } else if contraction(text) > 0 {
        return contraction(text);
    } else if let Some(&from) = starts.first() {
        let end = run(text, from, |c| matches!(c, Upper | Lower | Caseless));
        if end > from {
            return end;
        }
    }
    if kind == Number {
        return text.chars().take(3).take_while(|&c| class(c) == Number).map(char::len_utf8).sum();
    }
    let from = usize::from(first == ' ');
    let end = run(text, from, |c| matches!(c, Other | Mark));
    if end > from {
        return text.len() - text[end..].trim_start_matches(|c| c == '\r' || c == '\n' || o200k && c == '/').len();
    }
    let end = run(text, 0, |c| matches!(c, Space | Newline));
    match text[..end].rfind(['\r', '\n']) {
        Some(at) if o200k || end < text.len() => at + 1,
        _ if end == text.len() => end,
        _ => text.floor_char_boundary(end - 1).max(second),
    }
}

type Ranks = foldhash::HashMap<&'static [u8], u32>;

fn ranks(mut tokens: &'static [u8]) -> Ranks {
    let next = || tokens.split_off_first().and_then(|&len| tokens.split_off(..len as usize));
    std::iter::from_fn(next).zip(0..).collect()
}

fn merge(piece: &[u8], ranks: &Ranks) -> usize {
    if ranks.contains_key(piece) {
        return 1;
    }
    let len = piece.len();
    let (mut ends, mut starts): (Vec<_>, Vec<_>) =
        ((1..=len).collect(), (0..=len).map(|at| at.wrapping_sub(1)).collect());
    let pair = |from: usize, to: usize| ranks.get(&piece[from..to]).map(|&rank| Reverse((rank, from, to)));
    let mut heap: BinaryHeap<_> = (2..=len).filter_map(|to| pair(to - 2, to)).collect();
    let mut count = len;
    while let Some(Reverse((_, from, to))) = heap.pop() {
        let middle = ends[from];
        if middle < len && ends[middle] == to {
            (ends[from], ends[middle], starts[to]) = (to, usize::MAX, from);
            heap.extend((from > 0).then(|| pair(starts[from], to)).flatten());
            heap.extend((to < len).then(|| pair(from, ends[to])).flatten());
            count -= 1;
        }
    }
    count
}

pub(super) fn count(mut text: &str, o200k: bool) -> usize {
    static O200K: LazyLock<Ranks> = LazyLock::new(|| ranks(include_bytes!(concat!(env!("OUT_DIR"), "/o200k"))));
    static CL100K: LazyLock<Ranks> = LazyLock::new(|| ranks(include_bytes!(concat!(env!("OUT_DIR"), "/cl100k"))));
    let mut total = 0;
    while !text.is_empty() {
        let (head, rest) = text.split_at(piece(text, o200k));
        total += merge(head.as_bytes(), if o200k { &O200K } else { &CL100K });
        text = rest;
    }
    total
}
