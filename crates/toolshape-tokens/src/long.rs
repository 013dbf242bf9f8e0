//! Counts a piece of any length, a part at a time, in linear time and bounded memory.
//!
//! A row of tokens is the encoding of its bytes exactly when each two neighbours, encoded alone, stay those two tokens.
//! So new bytes are encoded together with the last few tokens. If the first of those comes out as it was, the join is
//! sound and all before it stands; if not, twice as many are tried.

use std::{cell::Cell, cmp::Reverse, collections::BinaryHeap};

use super::{
    estimate::Weight,
    layout::{Pair, VOCABULARY_BYTES},
    model::Model,
    vocabulary::Vocabulary,
};

/// Bytes added at once. Every short period divides it, so that the steps through a repeating run are alike.
const STEP: usize = 960;

/// How far back new bytes can change tokens. Merges go in order of rank, and left to right within one, so a change
/// spreads left by at most one token of each rank.
const CHANGEABLE_BYTES: usize = VOCABULARY_BYTES + STEP;

/// Older bytes are dropped about this many at a time, since the rest must then be moved.
const DROPPED_BYTES: usize = CHANGEABLE_BYTES / 4;

/// How many old tokens a step is first tried with. New bytes often change the last, and seldom the one before.
const FIRST_REDONE: usize = 2;

/// A piece that is merged as its bytes arrive.
#[derive(Clone, Default)]
pub(super) struct LongPiece {
    /// The last bytes of the piece, and the lengths of their tokens.
    bytes: Vec<u8>,
    lens: Vec<u8>,
    /// Tokens before those, which can no longer change.
    settled: usize,
    weight: Weight,
}

impl LongPiece {
    pub(super) fn extend(&mut self, model: &Model, bytes: &[u8]) {
        if model.is_estimate {
            self.weight.add(bytes);
        }
        // A thread that is ending has no memo, and does without.
        let mut memo = MEMO.try_with(Cell::take).unwrap_or_default();
        for step in bytes.chunks(STEP) {
            let end = self.bytes.len();
            self.bytes.extend_from_slice(step);
            let mut redone = FIRST_REDONE;
            while !self.encode_from(model, &mut memo, self.lens.len().saturating_sub(redone), end) {
                redone *= 2;
            }
            self.forget();
        }
        let _ = MEMO.try_with(|slot| slot.set(memo));
    }

    pub(super) fn count(&self, model: &Model) -> usize {
        let tokens = self.settled + self.lens.len();
        if model.is_estimate { self.weight.price(tokens) } else { tokens }
    }

    /// Encodes again from token `first` on, if that joins up with the tokens before. The old tokens end at `end`.
    fn encode_from(&mut self, model: &Model, memo: &mut Memo, first: usize, end: usize) -> bool {
        let start = end - self.lens[first..].iter().map(|&len| usize::from(len)).sum::<usize>();
        let lens = memo.encode(model, &self.bytes[start..]);
        let joins = first == 0 || lens[0] == self.lens[first];
        if joins {
            self.lens.truncate(first);
            self.lens.extend_from_slice(lens);
        }
        joins
    }

    /// Drops the tokens that can no longer change.
    fn forget(&mut self) {
        if self.bytes.len() > CHANGEABLE_BYTES + DROPPED_BYTES {
            let mut tokens = 0;
            let mut bytes = 0;
            while self.bytes.len() - bytes > CHANGEABLE_BYTES {
                bytes += usize::from(self.lens[tokens]);
                tokens += 1;
            }
            self.bytes.drain(..bytes);
            self.lens.drain(..tokens);
            self.settled += tokens;
        }
    }
}

thread_local!(static MEMO: Cell<Memo> = Cell::default());

/// Recent steps. A run of one character repeats a few of them, and lines of dashes and deep indentation recur.
#[derive(Default)]
struct Memo {
    /// That of the model whose steps these are.
    tag: u8,
    /// From the bytes of a step to the lengths of their tokens.
    steps: foldhash::HashMap<Box<[u8]>, Box<[u8]>>,
    bytes: usize,
}

impl Memo {
    /// Past this many bytes of steps, it starts again. A run needs up to five steps, so a dozen kinds of run fit.
    const MOST_BYTES: usize = 64 << 10;

    fn encode(&mut self, model: &Model, bytes: &[u8]) -> &[u8] {
        if self.tag != model.tag || self.bytes > Self::MOST_BYTES {
            *self = Self { tag: model.tag, ..Self::default() };
        }
        if !self.steps.contains_key(bytes) {
            self.bytes += bytes.len();
            self.steps.insert(bytes.into(), token_lens(&model.vocabulary, bytes));
        }
        &self.steps[bytes]
    }
}

/// The lengths of the tokens in `bytes`.
///
/// ```text
/// start with a token for each byte, and a heap of the pairs that merge
/// while the heap has a pair: take the leftmost of lowest rank
///     skip it if one of its tokens has changed since
///     merge it, and add the pairs that the new token is in
/// ```
fn token_lens(vocabulary: &Vocabulary, bytes: &[u8]) -> Box<[u8]> {
    #[derive(Clone, Copy)]
    struct Token {
        id: u32,
        /// Of this token with the next.
        rank: u32,
        len: u8,
        previous_len: u8,
    }
    let candidate =
        |rank: u32, at: usize| (rank < vocabulary.size).then_some(Reverse(u64::from(rank) << 32 | at as u64));
    let token = |(at, &byte): (usize, &u8)| {
        let rank = bytes.get(at + 1).map_or(u32::MAX, |&next| vocabulary.byte_rank(byte, next));
        Token { id: byte.into(), rank, len: 1, previous_len: 1 }
    };
    let mut tokens: Vec<Token> = bytes.iter().enumerate().map(token).collect();
    let mut heap: BinaryHeap<_> =
        tokens.iter().enumerate().filter_map(|(at, token)| candidate(token.rank, at)).collect();
    while let Some(Reverse(best)) = heap.pop() {
        let id = (best >> 32) as u32;
        let at = best as u32 as usize;
        if tokens[at].rank != id {
            continue;
        }
        let gone = at + usize::from(tokens[at].len);
        let len = tokens[at].len + std::mem::take(&mut tokens[gone].len);
        tokens[gone].rank = u32::MAX;
        tokens[at] = Token { id, rank: u32::MAX, len, ..tokens[at] };
        let before = at.checked_sub(tokens[at].previous_len.into()).map(|before| (before, at));
        let after = Some((at, at + usize::from(len))).filter(|&(_, after)| after < bytes.len());
        for (left, right) in before.into_iter().chain(after) {
            tokens[right].previous_len = tokens[left].len;
            let pair = Pair::new(tokens[left].id, tokens[right].id);
            tokens[left].rank = Vocabulary::rank(pair, vocabulary.entry(vocabulary.slot(pair)));
            heap.extend(candidate(tokens[left].rank, left));
        }
    }
    tokens.iter().map(|token| token.len).filter(|&len| len > 0).collect()
}
