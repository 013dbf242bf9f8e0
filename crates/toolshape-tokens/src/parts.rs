//! Cuts a text into parts that are counted side by side.
//!
//! A window begins where the last one's pieces end, so one part is a long chain of dependent steps. The windows of
//! different parts do not depend on each other, and are split together.

use std::ops::Range;

use super::{masks::WINDOWS, split};

/// A text is not cut into parts of fewer bytes than this, which would cost more to find and finish than they save.
const SHORTEST_PART: usize = 256;

/// How far back from an even share of the text a cut is looked for. Nearly all text has one this near.
const CUT_SEARCH_BYTES: usize = 128;

/// What is left to count of a text. The first `len` parts are in use; each is not empty, and ends at a cut or ends the text.
pub(super) struct Parts {
    pub(super) starts: [usize; WINDOWS],
    pub(super) ends: [usize; WINDOWS],
    pub(super) len: usize,
}

impl Parts {
    #[inline(always)]
    pub(super) fn of(text: &str) -> Self {
        let mut parts = Self { starts: [0; WINDOWS], ends: [0; WINDOWS], len: 0 };
        let wanted = (text.len() / SHORTEST_PART).min(WINDOWS);
        let mut start = 0;
        for index in 1..wanted {
            let near = text.floor_char_boundary(text.len() / wanted * index);
            let from = text.ceil_char_boundary(near - CUT_SEARCH_BYTES);
            // With no cut nearby, this part and the next are one.
            if let cut @ 1.. = split::last_cut(&text[from..near]) {
                parts.push(start..from + cut);
                start = from + cut;
            }
        }
        if start < text.len() {
            parts.push(start..text.len());
        }
        parts
    }

    #[inline(always)]
    fn push(&mut self, range: Range<usize>) {
        self.starts[self.len] = range.start;
        self.ends[self.len] = range.end;
        self.len += 1;
    }

    /// Ends a part. The last one takes its index.
    #[inline(always)]
    pub(super) fn remove(&mut self, index: usize) {
        self.len -= 1;
        self.starts[index] = self.starts[self.len];
        self.ends[index] = self.ends[self.len];
    }
}
