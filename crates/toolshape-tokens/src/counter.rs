//! Counts a stream, in bounded memory.

use std::{borrow::Cow, fmt, mem, ops::Range};

use super::{Kind, Tokenizer, class::Class, long::LongPiece, model::Model, split};

/// Bytes gathered before any are counted.
const BATCH: usize = 32 << 10;

/// Pieces that end this close to the end of what has arrived may still change: `'` can become `'ll`.
const UNSETTLED: usize = 16;

/// The most bytes of a character that can have arrived without the rest.
const PARTIAL_CHARACTER: usize = 3;

/// Characters that stand in for each end of a piece: as many as a contraction or a group of digits has.
const END_CHARACTERS: usize = 3;

/// Counts the tokens in a stream of bytes. Made by [`Tokenizer::counter`].
///
/// The total does not depend on where the chunks end, even inside a character. Invalid UTF-8 counts as
/// [`String::from_utf8_lossy`] would have it. Memory stays bounded, except that a [custom](Tokenizer::custom) tokenizer
/// is given the whole text at the end.
///
/// ```
/// use toolshape_tokens::Tokenizer;
///
/// let text = "Grüße aus Zürich";
/// let mut counter = Tokenizer::o200k().counter();
/// for chunk in text.as_bytes().chunks(3) {
///     counter.push(chunk);
/// }
/// assert_eq!(counter.finish(), Tokenizer::o200k().count(text));
/// ```
#[derive(Clone)]
pub struct Counter {
    tokenizer: Tokenizer,
    total: usize,
    /// What is not yet in the total. It starts where a piece does.
    pending: Vec<u8>,
    open: OpenPieces,
    /// `BATCH`, or less in tests.
    batch: usize,
}

impl Counter {
    pub(super) fn new(tokenizer: Tokenizer) -> Self {
        Self::with_batch(tokenizer, BATCH)
    }

    pub(super) fn with_batch(tokenizer: Tokenizer, batch: usize) -> Self {
        Self { tokenizer, total: 0, pending: Vec::new(), open: OpenPieces::default(), batch }
    }

    /// Adds the next chunk.
    pub fn push(&mut self, chunk: impl AsRef<[u8]>) {
        let Kind::BuiltIn(model) = self.tokenizer.0 else {
            return self.pending.extend_from_slice(chunk.as_ref());
        };
        for part in chunk.as_ref().chunks(self.batch) {
            self.pending.extend_from_slice(part);
            if self.pending.len() >= self.batch + self.open.end() + 2 * UNSETTLED {
                self.settle(model);
            }
        }
    }

    /// The number of tokens in all the chunks.
    #[must_use]
    pub fn finish(mut self) -> usize {
        let text = decode(&self.pending);
        match self.tokenizer.0 {
            Kind::BuiltIn(model) => self.total + self.open.close(model, &text),
            Kind::Custom(counter) => counter.count(&text),
        }
    }

    /// Counts what later chunks cannot change, and keeps the rest.
    fn settle(&mut self, model: &Model) {
        let last_lead = self.pending.iter().rev().take(PARTIAL_CHARACTER).position(|&byte| byte >= 0xC0);
        let whole_characters = self.pending.len() - last_lead.map_or(0, |back| back + 1);
        let text = decode(&self.pending[..whole_characters]);
        let cut = split::last_cut(&text);
        // A cut is of use only if it frees at least half a batch.
        let kept = if cut > self.open.end() && text.len() - cut < self.batch / 2 {
            self.total += self.open.close(model, &text[..cut]);
            text[cut..].to_owned()
        } else {
            let mut text = text.into_owned();
            self.total += self.open.hold(model, &mut text);
            text
        };
        self.pending.splice(..whole_characters, kept.into_bytes());
    }
}

impl fmt::Debug for Counter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Counter").field("tokenizer", &self.tokenizer).finish_non_exhaustive()
    }
}

fn decode(bytes: &[u8]) -> Cow<'_, str> {
    // The lossy conversion is many times slower at finding that nothing is wrong.
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// The last two pieces of a stream that has had no cut for a while. They are merged so far, and their text is dropped.
///
/// In the pending text, a few of each piece's characters stand in for it. Two are needed because later text can join
/// them: a line end and a million spaces are one piece if another line end follows, and two if not. So the first, the
/// second and the two together are each kept, with the range of the pending text that stands for them.
#[derive(Clone, Default)]
struct OpenPieces(Vec<OpenPiece>);

#[derive(Clone)]
struct OpenPiece {
    /// What stands for it in the pending text.
    range: Range<usize>,
    merged: LongPiece,
}

impl OpenPieces {
    /// Where the stand-ins end and the real text starts.
    fn end(&self) -> usize {
        self.0.last().map_or(0, |open| open.range.end)
    }

    /// Counts all of `text`, which ends at a cut or ends the stream.
    fn close(&mut self, model: &Model, text: &str) -> usize {
        let mut at = 0;
        let mut total = 0;
        let stand_ins = self.end();
        while at < stand_ins {
            let end = at + model.grammar.piece_len(&text[at..]);
            total += self.take_extended(model, text, at..end).count(model);
            at = end;
        }
        self.0.clear();
        total + model.count(&text[at..])
    }

    /// Counts all but the last two pieces of `text`, and leaves a short text in its place.
    fn hold(&mut self, model: &Model, text: &mut String) -> usize {
        let len = text.len();
        let stand_ins = self.end();
        let settled = text.floor_char_boundary(len - UNSETTLED);
        // White space splits differently at the end of a text, and this is not the end.
        text.push('0');
        let mut total = 0;
        let mut first = 0..0;
        let mut second = 0..model.grammar.piece_len(text);
        while second.end < settled {
            total += if first.start < stand_ins && !first.is_empty() {
                self.take_extended(model, text, first).count(model)
            } else {
                model.count(&text[first])
            };
            let next = second.end..second.end + model.grammar.piece_len(&text[second.end..]);
            first = mem::replace(&mut second, next);
        }
        second.end = settled;

        let mut kept = stand_in(&text[first.clone()]);
        let middle = kept.len();
        kept += &stand_in(&text[second.clone()]);
        let mut open = Vec::new();
        if !first.is_empty() {
            let alone = self.take_extended(model, text, first.clone());
            self.0.insert(0, OpenPiece { range: first.clone(), merged: alone.clone() });
            open.push(OpenPiece { range: 0..middle, merged: alone });
            open.push(OpenPiece {
                range: 0..kept.len(),
                merged: self.take_extended(model, text, first.start..settled),
            });
        }
        open.push(OpenPiece { range: middle..kept.len(), merged: self.take_extended(model, text, second) });
        self.0 = open;
        *text = kept + &text[settled..len];
        total
    }

    /// The piece at `range` of the pending text. The longest open piece that begins it is removed, and extended to its end.
    fn take_extended(&mut self, model: &Model, text: &str, range: Range<usize>) -> LongPiece {
        let begins = |open: &Range<usize>| open.start == range.start && open.end <= range.end;
        let longest =
            self.0.iter().enumerate().filter(|(_, open)| begins(&open.range)).max_by_key(|(_, open)| open.range.end);
        let mut open = match longest {
            Some((index, _)) => self.0.remove(index),
            None => OpenPiece { range: range.start..range.start, merged: LongPiece::default() },
        };
        open.merged.extend(model, &text.as_bytes()[open.range.end..range.end]);
        open.merged
    }
}

/// A few characters after which text splits as it does after `piece`: both its ends, and the first small letter and line
/// end, since each of those limits what may follow.
fn stand_in(piece: &str) -> String {
    let first = |class| piece.find(|c| Class::of(c) == class);
    let small = first(Class::Lower);
    let newline = first(Class::Newline);
    let offsets = || piece.char_indices().map(|(at, _)| at);
    let ends = offsets().take(END_CHARACTERS).chain(offsets().rev().take(END_CHARACTERS));
    let mut kept: Vec<usize> = ends.chain(small).chain(newline).collect();
    kept.sort_unstable();
    kept.dedup();
    kept.into_iter().filter_map(|at| piece[at..].chars().next()).collect()
}
