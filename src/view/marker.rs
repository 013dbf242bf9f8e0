//! What stands where the concise view cut a value short.

use std::{fmt, hash::BuildHasher};

use serde::{Deserialize, Serialize};

use crate::{
    json::{Kind, Node},
    lazy_regex::regex,
};

/// Shown as `…[+812 chars #493021]`. The tag tells our markers from text that looks like one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Marker {
    /// Where the whole value starts in the original part.
    pub(crate) source: u32,
    left_out: u32,
    tag: u32,
    is_list: bool,
}

impl Marker {
    /// The marker for a string that lost so many characters, or an array that lost so many items.
    pub(super) fn new(whole: Node<'_>, left_out: usize) -> Self {
        let hash = foldhash::quality::FixedState::default().hash_one(whole.raw());
        let tag = 100_000 + (hash % 900_000) as u32;
        Self { source: whole.start() as u32, left_out: left_out as u32, tag, is_list: whole.kind() == Kind::Array }
    }

    /// Everything in `text` that has the form of a marker, spelled as [`Display`](fmt::Display) spells it.
    pub(crate) fn lookalikes(text: &str) -> impl Iterator<Item = &str> {
        // Most text has no `#`, and most processes then never compile the pattern.
        text.contains(" #")
            .then(|| regex!(r"\[\+[0-9]{1,10} (?:chars|items) #[0-9]{6}\]").find_iter(text))
            .into_iter()
            .flatten()
            .map(|found| found.as_str())
    }
}

/// Without the ellipsis, which a model may respell.
impl fmt::Display for Marker {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "[+{} {} #{}]", self.left_out, if self.is_list { "items" } else { "chars" }, self.tag)
    }
}
