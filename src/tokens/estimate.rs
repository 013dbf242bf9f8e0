//! An estimate of what a piece costs in Claude's tokens.
//!
//! Claude's vocabulary is small, so a piece is merged with only the commonest `o200k` tokens. That count, and the
//! piece's characters by kind and place, go through a linear model. Each piece is rounded by itself, so that estimates
//! add up across cuts as exact counts do. `scripts/fit_claude_estimate.py` mirrors this file and prints its weights.

use super::layout::LONGEST_TOKEN;

pub(super) const VOCABULARY_SIZE: u32 = 16384;

/// Weights are in these parts of a token.
const UNIT: i64 = 64;

const PER_TOKEN: i64 = 73;

/// For each `kind`: at the start of a piece, after the same byte, and elsewhere.
#[rustfmt::skip]
const WEIGHTS: [[i16; 3]; 16] = [
    [34, 7, 6], // small letter
    [39, 142, 30], // capital
    [-3, 3, -128], // space
    [192, 0, 28], // line end
    [-28, 52, 6], // quote
    [17, 0, -40], // joiner
    [17, 0, 23], // other ASCII
    [-28, 0, -45], // Latin
    [104, 0, -10], // Greek, Cyrillic
    [-128, 0, 14], // Armenian, Hebrew, Arabic
    [96, 0, 9], // South and Southeast Asian
    [-128, 0, -76], // symbols
    [36, 0, -41], // kana
    [-102, 0, -21], // Han
    [10, 0, -8], // Hangul
    [192, 0, 192], // four bytes
];

/// The kind of character that starts with `byte`, if any does.
fn kind(byte: u8) -> Option<usize> {
    Some(match byte {
        b'a'..=b'z' => 0,
        b'A'..=b'Z' => 1,
        b' ' => 2,
        b'\r' | b'\n' => 3,
        b'"' => 4,
        b'-' | b'.' | b'/' | b'_' => 5,
        0..0x80 => 6,
        0x80..0xC0 => return None,
        0xC0..0xCE => 7,
        0xCE..0xD4 => 8,
        0xD4..0xE0 => 9,
        0xE0 | 0xE1 => 10,
        0xE2 | 0xEE | 0xEF => 11,
        0xE3 => 12,
        0xE4..0xEA => 13,
        0xEA..0xEE => 14,
        0xF0.. => 15,
    })
}

/// What the characters of a piece, so far, add to its estimate.
#[derive(Clone, Default)]
pub(super) struct Weight {
    sum: i64,
    bytes: usize,
    digits: usize,
    last: Option<u8>,
}

impl Weight {
    pub(super) fn of(piece: &[u8]) -> Self {
        let mut weight = Self::default();
        weight.add(piece);
        weight
    }

    pub(super) fn add(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let place = self.last.replace(byte).map_or(0, |last| if last == byte { 1 } else { 2 });
            self.sum += kind(byte).map_or(0, |kind| WEIGHTS[kind][place].into());
            self.digits += usize::from(byte.is_ascii_digit());
        }
        self.bytes += bytes.len();
    }

    /// The estimate for a piece that merges into `tokens`.
    ///
    /// Callers rely on its bounds: one byte, or a group of digits, is one token, as in the exact vocabularies; any
    /// other piece is at most one more than its bytes; and no token stands for more than `LONGEST_TOKEN` bytes.
    pub(super) fn price(&self, tokens: usize) -> usize {
        if self.bytes == 1 || self.digits == self.bytes {
            return 1;
        }
        let rounded = (PER_TOKEN * tokens as i64 + self.sum + UNIT / 2).max(0) / UNIT;
        (rounded as usize).clamp(tokens.div_ceil(2).max(self.bytes.div_ceil(LONGEST_TOKEN)), self.bytes + 1)
    }
}
