//! Counts the tokens of a text while it is being written.

use crate::{Tokenizer, view::Size};

/// Each call takes the whole text so far, which may only grow, except through [`Meter::rewind`].
///
/// Text is counted once, up to cuts that nothing written later can move, and only when it might no longer fit.
pub(super) struct Meter<'a> {
    tokenizer: &'a Tokenizer,
    readings: Vec<Reading>,
}

#[derive(Clone, Copy, Default)]
struct Reading {
    /// The text's length and tokens when the reading was taken.
    whole: Size,
    /// The same up to its last cut.
    settled: Size,
}

impl<'a> Meter<'a> {
    pub(super) fn new(tokenizer: &'a Tokenizer) -> Self {
        Self { tokenizer, readings: Vec::new() }
    }

    fn last(&self) -> Reading {
        self.readings.last().copied().unwrap_or_default()
    }

    pub(super) fn rewind(&mut self, length: usize) {
        while self.readings.pop_if(|reading| reading.whole.bytes > length).is_some() {}
    }

    /// The exact size, or `None` if it has more than `limit` tokens.
    pub(super) fn measure(&mut self, text: &str, limit: usize) -> Option<Size> {
        let mut settled = self.last().settled;
        let rest = &text[settled.bytes..];
        let (closed, open) = rest.split_at(self.tokenizer.last_cut(rest));
        let count = |text: &str, spent: Size| {
            let tokens = self.tokenizer.count_up_to(text, limit.checked_sub(spent.tokens)?)?;
            Some(spent + Size { tokens, bytes: text.len() })
        };
        settled = count(closed, settled)?;
        let whole = count(open, settled)?;
        self.readings.push(Reading { whole, settled });
        Some(whole)
    }

    /// Whether the text fits. It takes a byte to be at most a token, so whoever ends a page must still measure it.
    #[inline]
    pub(super) fn fits(&mut self, text: &str, room: Size) -> bool {
        let known = self.last().whole;
        text.len() <= room.bytes
            && (known.tokens + (text.len() - known.bytes) <= room.tokens || self.measure(text, room.tokens).is_some())
    }

    /// The length of a long prefix that has at most `limit` tokens, to which the meter is then rewound.
    pub(super) fn longest_fit(&mut self, text: &str, limit: usize) -> usize {
        const SMALLEST_STEP: usize = 256;
        // Steps that cannot overshoot leave readings behind, so that measuring the prefix later costs little.
        loop {
            let before = self.last();
            let step = limit.saturating_sub(before.whole.tokens);
            let end = text.floor_char_boundary(before.whole.bytes.saturating_add(step));
            let settles = |meter: &Self| meter.last().settled.bytes > before.settled.bytes;
            if step < SMALLEST_STEP
                || end == text.len()
                || self.measure(&text[..end], limit).is_none()
                || !settles(self)
            {
                break;
            }
        }
        let settled = self.last().settled;
        let length =
            settled.bytes + self.tokenizer.truncate(&text[settled.bytes..], limit.saturating_sub(settled.tokens)).len();
        self.rewind(length);
        length
    }
}
