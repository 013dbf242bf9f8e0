//! An estimate of what a piece costs in Claude's tokens.
//!
//! Claude's vocabulary is small, so a piece is merged with only the commonest `o200k` tokens. That count, and the
//! piece's characters by kind and place, go through a linear model. Each piece is rounded by itself, so that estimates
//! add up across cuts as exact counts do. `scripts/fit_claude_estimate.py` mirrors this file and prints its weights.

/// The `o200k` tokens that a piece is merged with.
pub(super) const VOCABULARY_SIZE: u32 = 16384;

/// Weights are in these parts of a token.
const UNIT: i64 = 64;

/// The weight of each token that a piece merges into.
const PER_TOKEN: i64 = 70;

/// No estimated token stands for more bytes than this.
const MOST_BYTES_A_TOKEN: usize = 16;

/// For each `kind`: at the start of a piece, after the same first byte, after the same kind, and elsewhere.
#[rustfmt::skip]
const WEIGHTS: [[i16; 4]; 17] = [
    [19, 33, 1, 27], // small letter
    [11, 175, 16, 21], // capital
    [-3, -1, 0, -128], // space
    [153, -64, 192, 40], // line end
    [-16, -42, 0, 7], // quote
    [17, 8, 150, -75], // joiner
    [36, -11, 13, 89], // rule
    [22, 43, 14, 42], // other ASCII
    [-78, -36, -64, -41], // Latin
    [185, -58, 48, -14], // Greek, Cyrillic
    [14, 18, 31, -46], // Armenian, Hebrew, Arabic
    [192, 8, 0, 8], // South and Southeast Asian
    [83, -61, 2, -125], // symbols
    [-35, -42, 0, 30], // kana
    [-7, -6, -28, -14], // Han
    [7, -16, 5, 26], // Hangul
    [153, 33, 0, 113], // four bytes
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
        b'#' | b'*' | b'=' => 6,
        0..0x80 => 7,
        0x80..0xC0 => return None,
        0xC0..0xCE => 8,
        0xCE..0xD4 => 9,
        0xD4..0xE0 => 10,
        0xE0 | 0xE1 => 11,
        0xE2 | 0xEE | 0xEF => 12,
        0xE3 => 13,
        0xE4..0xEA => 14,
        0xEA..0xEE => 15,
        0xF0.. => 16,
    })
}

/// What the characters of a piece, so far, add to its estimate.
#[derive(Clone, Default)]
pub(super) struct Weight {
    sum: i64,
    bytes: usize,
    digits: usize,
    /// The first byte and the kind of the last character.
    last: Option<(u8, usize)>,
}

impl Weight {
    pub(super) fn of(piece: &[u8]) -> Self {
        let mut weight = Self::default();
        weight.add(piece);
        weight
    }

    pub(super) fn add(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let Some(kind) = kind(byte) else { continue };
            let place = match self.last.replace((byte, kind)) {
                None => 0,
                Some((last, _)) if last == byte => 1,
                Some((_, last)) if last == kind => 2,
                Some(_) => 3,
            };
            self.sum += i64::from(WEIGHTS[kind][place]);
            self.digits += usize::from(byte.is_ascii_digit());
        }
        self.bytes += bytes.len();
    }

    /// The estimate for a piece that merges into `tokens`.
    ///
    /// Callers rely on its bounds: one byte, or a group of digits, is one token, as in the exact vocabularies; any
    /// other piece is at most one more than its bytes; and no token stands for more than `MOST_BYTES_A_TOKEN` bytes.
    pub(super) fn price(&self, tokens: usize) -> usize {
        if self.bytes == 1 || self.digits == self.bytes {
            return 1;
        }
        let rounded = (PER_TOKEN * tokens as i64 + self.sum + UNIT / 2).max(0) / UNIT;
        (rounded as usize).clamp(tokens.div_ceil(2).max(self.bytes.div_ceil(MOST_BYTES_A_TOKEN)), self.bytes + 1)
    }
}
