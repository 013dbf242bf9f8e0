//! Where a set of values stands in a document.

use super::links::Linked;

#[derive(Clone, Copy, Default)]
pub(super) struct Scope<'a> {
    /// The number of records in the listing that the values are in.
    pub(super) records: Option<usize>,
    /// The size of all those records, or of the document if the values are in no listing.
    pub(super) record_bytes: usize,
    /// How many objects lie between the record and the values, not counting those that only wrap others.
    pub(super) depth: usize,
    /// Whether every record has one of the values, so that what they share is true of all.
    pub(super) is_universal: bool,
    /// Whether this place occurs more than once.
    pub(super) repeats: bool,
    pub(super) linked: Linked<'a>,
}

impl Scope<'_> {
    /// Whether the values are the records, or the one thing that the call asked for, rather than details of them.
    pub(super) fn is_record(self) -> bool {
        self.depth == 0
    }

    /// Whether the values are details of the details of details, in records too large to show them all.
    pub(super) fn is_remote(self) -> bool {
        const LARGE_RECORD: usize = 1_500;
        self.depth >= 3 && self.records.is_some_and(|records| self.record_bytes > records * LARGE_RECORD)
    }

    /// Whether so many bytes are most of what the call asked for.
    pub(super) fn is_subject(self, bytes: impl FnOnce() -> usize) -> bool {
        self.records.is_none() && bytes() * 2 >= self.record_bytes
    }

    /// Few records leave room for more of each, and details get less than the record's own texts.
    pub(super) fn clip(self) -> Option<usize> {
        self.records.map(|records| match records {
            ..=2 => 400,
            3..=6 => 160,
            _ if self.is_record() => 100,
            _ => 64,
        })
    }
}
