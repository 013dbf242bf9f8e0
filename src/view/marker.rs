//! What stands where the concise view cut a value short.

use std::{fmt, hash::BuildHasher};

use crate::{
    json::{Kind, Node},
    lazy_regex::regex,
};

/// The checksum has two halves of three digits.
const HALF: u32 = 1_000;

/// Shown as `…[+812 chars, checksum 493021]`.
///
/// The first half of the checksum tells one value from another. The second follows from the rest of the marker, so that
/// any process can tell a marker from text that looks like one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Marker {
    /// Where the whole value starts in the original part.
    pub(crate) source: u32,
    pub(crate) left_out: u32,
    pub(crate) tag: u32,
    pub(crate) is_list: bool,
}

impl Marker {
    /// The marker for a string that lost so many characters, or an array that lost so many items.
    pub(super) fn new(whole: Node<'_>, left_out: usize) -> Self {
        let left_out = left_out as u32;
        let is_list = whole.kind() == Kind::Array;
        let first_half = foldhash::quality::FixedState::default().hash_one(whole.raw()) as u32 % HALF;
        Self { source: whole.start() as u32, left_out, tag: checksum(first_half, left_out, is_list), is_list }
    }

    /// The markers in `text`, as [`Display`](fmt::Display) spells them.
    pub(crate) fn find_all(text: &str) -> impl Iterator<Item = &str> {
        // Most processes never see these words, and so never compile the pattern.
        let pattern =
            text.contains(", checksum ").then(|| regex!(r"\[\+([0-9]{1,10}) (chars|items), checksum ([0-9]{6})\]"));
        pattern.into_iter().flat_map(move |pattern| pattern.captures_iter(text)).filter_map(|found| {
            let (marker, [left_out, unit, tag]) = found.extract();
            let tag: u32 = tag.parse().ok()?;
            (checksum(tag / HALF, left_out.parse().ok()?, unit == "items") == tag).then_some(marker)
        })
    }
}

/// Markers outlive the process that wrote them, so this must never change.
fn checksum(first_half: u32, left_out: u32, is_list: bool) -> u32 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let bits = u64::from(left_out) << 32 | u64::from(first_half) << 1 | u64::from(is_list);
    let mixed = (bits.wrapping_mul(GOLDEN_RATIO) >> 32) as u32;
    first_half * HALF + mixed % HALF
}

/// Without the ellipsis, which a model may respell.
impl fmt::Display for Marker {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = if self.is_list { "items" } else { "chars" };
        write!(formatter, "[+{} {unit}, checksum {:06}]", self.left_out, self.tag)
    }
}
