//! Where a set of values stands in a document, as far as that bears on what is noise.

use super::meaning::Meaning;

#[derive(Clone, Copy, Default)]
pub(super) struct Surroundings<'a> {
    /// The number of records in the listing that the values are in.
    pub(super) records: Option<usize>,
    /// The size of all those records, or of the document if the values are in no listing.
    pub(super) record_bytes: usize,
    pub(super) standing: Standing,
    /// Whether the record has an id further out, so that no link is needed to name it.
    pub(super) has_id: bool,
    /// The host of the link that the record keeps further out.
    pub(super) host: Option<&'a str>,
    /// Whether the values lie under a key such as `thumbnails`.
    pub(super) is_in_picture: bool,
    /// Whether the call asked for these very values, so that none is noise.
    pub(super) is_requested: bool,
}

/// What the values are to their record.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    /// They are the record, or the one thing that the call asked for.
    #[default]
    Record,
    /// They are a part of it, such as a container of a pod.
    Detail,
    /// They are, or lie in, something else that the record only mentions, such as its author.
    Mention,
}

impl Surroundings<'_> {
    /// The surroundings of the `count` records of a listing, which take so many `bytes`.
    pub(super) fn of_records(self, count: usize, bytes: usize) -> Self {
        let records = Some(count.max(self.records.unwrap_or(0)));
        Self { records, record_bytes: bytes, is_requested: self.is_requested, ..Self::default() }
    }

    /// The surroundings of the containers under a key, which take so many `bytes`.
    pub(super) fn under(self, key: &Meaning, bytes: usize) -> Self {
        // Some objects only wrap a record's own fields, and are known by their name or by their size.
        let is_wrapper = matches!(
            key.words.as_str(),
            "fields" | "attributes" | "properties" | "data" | "node" | "nodes" | "edges" | "source" | "metadata"
        );
        let least = if is_wrapper || self.is_most_of_records(bytes) { Standing::Record } else { Standing::Detail };
        Self { standing: self.standing.max(least), is_in_picture: self.is_in_picture || key.is_picture, ..self }
    }

    pub(super) fn is_record(self) -> bool {
        self.standing == Standing::Record
    }

    pub(super) fn is_mention(self) -> bool {
        self.standing == Standing::Mention
    }

    pub(super) fn is_most_of_records(self, bytes: usize) -> bool {
        bytes * 2 >= self.record_bytes
    }

    /// Whether so many bytes are most of the one thing that the call asked for.
    pub(super) fn is_subject(self, bytes: impl FnOnce() -> usize) -> bool {
        self.records.is_none() && self.is_most_of_records(bytes())
    }

    /// About how many bytes of a long string stay. Few records leave room for more, and details get less.
    pub(super) fn clip(self) -> Option<usize> {
        self.records.filter(|_| !self.is_requested).map(|records| match records {
            ..=2 => LONGEST_CLIP,
            3..=6 => 160,
            _ if self.is_record() => 80,
            _ => 64,
        })
    }
}

/// At least this many bytes stay of a title, a state or a reason.
pub(super) const SALIENT_CLIP: usize = 120;

/// The most bytes that stay of a string that is clipped.
pub(super) const LONGEST_CLIP: usize = 400;
