//! The kinds of character that the splitting rules tell apart.

/// The build script numbers the classes in this order.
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

/// The class of a code point, as its number. The table ends at the last code point that is not a `Symbol`.
#[inline(always)]
pub(super) fn number(code: u32) -> u8 {
    const CLASSES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/classes"));
    static TABLE: [u8; CLASSES.len()] = *CLASSES.first_chunk().unwrap();
    TABLE.get(code as usize).copied().unwrap_or(Class::Symbol as u8)
}

impl Class {
    #[inline(always)]
    pub(super) fn of(character: char) -> Self {
        match number(character.into()) % 8 {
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
