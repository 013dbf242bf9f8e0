//! The names of entries, and of places in them.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::view::Position;

/// Names an entry with 128 random bits. It is shown as 32 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct EntryId(u128);

fn digest(parts: &[&[u8]]) -> u128 {
    let digest = parts.iter().fold(Sha256::new(), Sha256::chain_update).finalize();
    digest[..16].iter().fold(0, |bits, byte| bits << 8 | u128::from(*byte))
}

impl EntryId {
    /// What the disk store leaves of an id in a note. No entry may be stored under it.
    pub(crate) const ERASED: Self = Self(0);

    /// `None` if the system has no randomness to give.
    pub(crate) fn random() -> Option<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).ok()?;
        Some(Self(u128::from_le_bytes(bytes)))
    }

    /// The id of one view of this entry. Asking for the same view again finds it, and stores nothing new.
    pub(crate) fn of_view(self, view: &str) -> Self {
        Self(digest(&[&self.0.to_le_bytes(), view.as_bytes()]))
    }
}

impl fmt::Display for EntryId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:032x}", self.0)
    }
}

/// One page of one entry, spelled `c<39 digits>-<place>`.
///
/// Digits come in tokens of three whichever they are, so a cursor is cheap and always costs the same. The id is masked
/// with a digest of the place: a miscopied or invented place makes an unknown cursor, never a wrong page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cursor {
    pub(crate) id: EntryId,
    pub(crate) position: Position,
    /// The model asked for `detailed`, which the same entry serves without names.
    pub(crate) is_exact: bool,
}

/// A place holds `is_exact` in its lowest bit, the offset in the next 32, and the part above those.
const PART_SHIFT: u32 = 1 + u32::BITS;

fn mask(place: u64) -> u128 {
    digest(&[&place.to_le_bytes()])
}

impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place =
            (self.position.part as u64) << PART_SHIFT | (self.position.offset as u64) << 1 | u64::from(self.is_exact);
        write!(formatter, "c{:039}-{place}", self.id.0 ^ mask(place))
    }
}

impl FromStr for Cursor {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (masked, place) = text.trim().strip_prefix('c').and_then(|digits| digits.split_once('-')).ok_or(())?;
        let masked: u128 = masked.parse().map_err(drop)?;
        let place: u64 = place.parse().map_err(drop)?;
        let position = Position { part: (place >> PART_SHIFT) as usize, offset: (place >> 1) as u32 as usize };
        Ok(Self { id: EntryId(masked ^ mask(place)), position, is_exact: place & 1 == 1 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_altered_place_names_another_entry() {
        let cursor =
            Cursor { id: EntryId::random().unwrap(), position: Position { part: 2, offset: 500 }, is_exact: true };
        assert_eq!(cursor.to_string().parse(), Ok(cursor));
        assert_ne!(format!("{cursor}0").parse::<Cursor>().unwrap().id, cursor.id);
    }
}
