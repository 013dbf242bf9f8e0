//! The kinds of character that the splitting rules tell apart.

use super::layout::CLASS_BLOCK;

/// In the order of the patterns in the build script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    /// Punctuation, symbols, controls and everything else.
    Symbol,
    Upper,
    Lower,
    /// A letter without case, such as a Chinese or Arabic one.
    Caseless,
    /// A combining mark.
    Mark,
    Number,
    /// White space other than a `Newline`.
    Blank,
    /// `\r` or `\n`.
    Newline,
}

static INDEX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/classes.index"));
static BLOCKS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/classes.blocks"));

impl Class {
    #[inline(always)]
    pub(super) fn of(character: impl Into<u32>) -> Self {
        let code = character.into() as usize;
        match BLOCKS[usize::from(INDEX[code / CLASS_BLOCK]) * CLASS_BLOCK + code % CLASS_BLOCK] % 8 {
            0 => Self::Symbol,
            1 => Self::Upper,
            2 => Self::Lower,
            3 => Self::Caseless,
            4 => Self::Mark,
            5 => Self::Number,
            6 => Self::Blank,
            _ => Self::Newline,
        }
    }
}
