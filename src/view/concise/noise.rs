//! Finds the fields that serve programs and not readers, in every record.
//!
//! Whatever its name, a field is no noise if a few records differ in it from all the others.

use std::collections::HashSet;

use smallvec::{SmallVec, smallvec};

use super::{
    columns::Column,
    links,
    meaning::{Hint, is_markup_word},
    mentions::Mentions,
    surroundings::Surroundings,
};
use crate::json::{Kind, Node};

/// The server chose the fields of so small a record with care.
const FEW_FIELDS: usize = 3;

/// A shorter string may be a word or a code that people use.
const SHORTEST_TOKEN: usize = 12;
const SHORTEST_UUID: usize = 20;
const SHORTEST_HASH: usize = 32;
/// Longer than the ids that calls take, a commit's among them.
const SHORTEST_DIGEST: usize = 60;
const SHORTEST_BLOB: usize = 200;

/// A longer value is a text, and not a flag, a state or a name.
const LONGEST_SHORT_VALUE: usize = 100;

/// Why a field is hidden, from what a reader might want most to what they might want least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Noise {
    /// The description or the dates of something that is only mentioned.
    Background,
    /// Encoded bytes.
    Blob,
    /// A second id, or a hash.
    Id,
    /// A further link for people.
    Link,
    /// Checksums, colours, the sizes of pictures, and a text again in another markup.
    Bookkeeping,
    /// A link to an API or a picture.
    MachineLink,
}

/// The objects at one path of a document, sorted into columns.
pub(super) struct Objects<'c, 'a> {
    pub(super) columns: &'c [Column<'a>],
    pub(super) count: usize,
    pub(super) mentions: Option<Mentions>,
    pub(super) surroundings: Surroundings<'a>,
}

impl<'a> Objects<'_, 'a> {
    /// For each column, why it is noise. It also tells the surroundings what the objects further in can rely on.
    pub(super) fn find_noise(&mut self) -> SmallVec<[Option<Noise>; 32]> {
        let mut noise = smallvec![None; self.columns.len()];
        if self.surroundings.is_requested {
            return noise;
        }
        let host = links::find_noise(self.columns, self.count, self.surroundings, &mut noise);
        let has_hidden_link = noise.iter().any(Option::is_some);
        let is_small_record = self.is_small_record();
        for (position, column) in self.columns.iter().enumerate().filter(|(_, column)| column.len() > 0) {
            let found = noise[position].or_else(|| self.noise_of(position, has_hidden_link));
            noise[position] = found.filter(|found| {
                (!is_small_record || *found == Noise::Blob || column.meaning.hint == Hint::Bookkeeping)
                    && !self.surroundings.is_subject(|| column.values.bytes())
            });
        }
        self.hide_link_details(has_hidden_link, &mut noise);
        self.surroundings.host = self.surroundings.host.or(host);
        self.surroundings.has_id |= self.columns.iter().any(Column::is_own_id);
        noise
    }

    fn is_small_record(&self) -> bool {
        self.surroundings.is_record()
            && self.surroundings.records.is_some()
            && !self.surroundings.has_id
            && self.columns.len() <= FEW_FIELDS
            && !self.columns.iter().any(Column::has_containers)
    }

    fn noise_of(&self, position: usize, has_hidden_link: bool) -> Option<Noise> {
        let column = &self.columns[position];
        let is_mention = self.surroundings.is_mention();
        let is_background = || is_mention && self.mentions.as_ref().is_none_or(|mentions| !mentions.varies[position]);
        let noise = match column.meaning.hint {
            Hint::Bookkeeping if is_bookkeeping(column) => Noise::Bookkeeping,
            Hint::Checksum if column.all_text(is_token) => Noise::Bookkeeping,
            Hint::Markup if self.has_plain_twin(column) => Noise::Bookkeeping,
            Hint::Digest if self.has_string_twin(column) => return Some(Noise::Bookkeeping),
            Hint::Colour if is_background() && column.all_text(is_colour) => Noise::Bookkeeping,
            Hint::LinkDetail if column.meaning.is_picture && has_hidden_link && column.is_scalar() => {
                Noise::Bookkeeping
            }
            Hint::Digest if self.is_picture_hash(column) => Noise::Id,
            Hint::InternalId | Hint::Uuid | Hint::Digest if self.is_second_id(column) => Noise::Id,
            Hint::Description | Hint::Stamp if is_background() && column.is_scalar() => Noise::Background,
            _ if column.all_text(is_blob) => Noise::Blob,
            _ => return None,
        };
        (!self.sets_some_apart(column)).then_some(noise)
    }

    /// Where a few mentions are of someone else, their names say so already.
    fn sets_some_apart(&self, column: &Column<'_>) -> bool {
        let is_short = || column.values.iter().all(|value| value.span().len() <= LONGEST_SHORT_VALUE);
        let is_told_by_name = || {
            self.surroundings.is_mention()
                && self.columns.iter().any(|name| name.is_name() && name.sets_some_apart(self.count))
        };
        column.sets_some_apart(self.count) && is_short() && !is_told_by_name()
    }

    /// Whether another column that is at least as full passes `test`.
    fn is_beside(&self, column: &Column<'_>, test: impl Fn(&Column<'a>) -> bool) -> bool {
        let is_other = |other: &&Column<'_>| other.key.slot() != column.key.slot() && other.len() >= column.len();
        self.columns.iter().filter(is_other).any(test)
    }

    /// An id beside the one that calls use, or an internal one of a detail that has a name.
    fn is_second_id(&self, column: &Column<'_>) -> bool {
        let is_record = self.surroundings.is_record();
        match column.meaning.hint {
            // A value that repeats refers to something else, such as the node that a job ran on.
            Hint::InternalId => {
                column.all_text(|text| is_token(text) && !text.contains('.'))
                    && self.is_beside(column, Column::is_own_id)
                    && (self.surroundings.is_mention() || !has_repeats(column))
            }
            Hint::Uuid => {
                let is_plain_id = |other: &Column<'_>| other.is_scalar() && other.meaning.words.as_str() == "id";
                (self.is_beside(column, is_plain_id) || !is_record && self.is_beside(column, Column::is_name))
                    && column.all_text(|text| is_opaque(text.trim_matches(['{', '}']), SHORTEST_UUID))
            }
            _ => {
                !is_record
                    && column.all_text(|text| text.len() >= SHORTEST_DIGEST && has_hash(text))
                    && self.is_beside(column, Column::is_name)
            }
        }
    }

    /// The id or the hash beside the link to a picture. Without one, `image.id` may be a machine's image.
    fn is_picture_hash(&self, column: &Column<'_>) -> bool {
        let has_link = |other: &Column<'_>| other.values.first().is_some_and(|value| value.raw().contains("\"http"));
        self.surroundings.is_in_picture
            && column.all_text(|text| is_opaque(text, SHORTEST_HASH))
            && self.is_beside(column, has_link)
    }

    /// Whether the column is `body_html` beside `body`, or `html` beside `raw`.
    fn has_plain_twin(&self, column: &Column<'_>) -> bool {
        let stem = || column.meaning.words.iter().filter(|word| !is_markup_word(word));
        let is_twin = |other: &Column<'_>| match other.meaning.words.as_str() {
            "raw" if stem().next().is_none() => other.is_scalar(),
            _ => other.is_scalar() && other.meaning.words.iter().eq(stem()),
        };
        column.all_text(|text| !links::is_link(text)) && self.is_beside(column, is_twin)
    }

    /// Whether the column is `id` beside `id_str`. Large ids come twice, because the number loses digits in JavaScript.
    fn has_string_twin(&self, column: &Column<'_>) -> bool {
        let words = column.meaning.words.as_str();
        column.all_are(Kind::Number)
            && self.is_beside(column, |other| other.meaning.words.as_str().strip_prefix(words) == Some(" str"))
    }

    /// The size of a picture, or the hash of a link's target, says nothing once the link is hidden.
    fn hide_link_details(&self, has_hidden_link: bool, noise: &mut [Option<Noise>]) {
        let surroundings = self.surroundings;
        let is_aside = || {
            !surroundings.is_record() || surroundings.is_in_picture || links::are_controls(self.columns, surroundings)
        };
        if !has_hidden_link || !is_aside() {
            return;
        }
        let is_hash = |column: &Column<'_>| {
            let is_in_listing = surroundings.has_id && surroundings.records.is_some() && !surroundings.is_mention();
            is_in_listing && column.is_own_id() && column.all_text(|text| is_opaque(text, SHORTEST_HASH))
        };
        let is_detail = |column: &Column<'_>| column.meaning.hint == Hint::LinkDetail && column.is_scalar();
        let left: Vec<_> = (0..noise.len()).filter(|&at| noise[at].is_none() && self.columns[at].len() > 0).collect();
        let are_all_details = left.iter().all(|&at| is_detail(&self.columns[at]));
        for &at in &left {
            let column = &self.columns[at];
            let describes_link = (are_all_details || surroundings.is_in_picture) && is_detail(column);
            if describes_link && !self.sets_some_apart(column) {
                noise[at] = Some(Noise::Bookkeeping);
            } else if left.len() == 1 && is_hash(column) && !has_repeats(column) {
                noise[at] = Some(Noise::Id);
            }
        }
    }
}

fn is_bookkeeping(column: &Column<'_>) -> bool {
    let is_range = |list: Node<'_>| list.len() == 2 && list.values().all(|end| end.kind() == Kind::Number);
    match column.meaning.words.as_str() {
        // Where it varies, it is all that tells one kind of record from another.
        "typename" => column.constant().is_some(),
        "indices" => column.values.iter().all(is_range),
        "expand" | "expandable" => !column.all_are(Kind::Bool),
        _ => true,
    }
}

fn has_repeats(column: &Column<'_>) -> bool {
    /// Among this many values, one may repeat by chance.
    const ONE_IN: usize = 8;
    let mut seen = HashSet::with_capacity_and_hasher(column.len(), foldhash::fast::RandomState::default());
    column.texts().filter(|text| !seen.insert(*text)).nth(column.len() / ONE_IN).is_some()
}

fn is_token(text: &str) -> bool {
    text.len() >= SHORTEST_TOKEN && !text.contains([' ', '('])
}

fn is_colour(text: &str) -> bool {
    let digits = text.trim_start_matches('#');
    matches!(digits.len(), 3 | 6 | 8) && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_blob(text: &str) -> bool {
    text.len() >= SHORTEST_BLOB
        && (is_opaque(text, SHORTEST_BLOB) || text.starts_with("-----BEGIN") || text.starts_with("data:"))
}

/// Whether the text ends in a hash, as `docker://3f9a…` does.
fn has_hash(text: &str) -> bool {
    text.bytes().rev().take_while(u8::is_ascii_hexdigit).count() >= SHORTEST_HASH
}

/// A long run of letters and digits that means nothing to a reader: a hash, a UUID, base64.
fn is_opaque(text: &str, shortest: usize) -> bool {
    /// The start of a string tells enough.
    const LOOKED_AT: usize = 128;
    /// Words change between letters and digits less often than once in this many bytes.
    const LONGEST_MEAN_RUN: usize = 16;
    let head = &text.as_bytes()[..text.len().min(LOOKED_AT)];
    let is_coded = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=-_\\:".contains(byte);
    let changes = || head.windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
    text.len() >= shortest && head.iter().all(is_coded) && changes() * LONGEST_MEAN_RUN >= head.len()
}
