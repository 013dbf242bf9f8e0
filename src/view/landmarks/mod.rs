//! The lines by which a reader finds their way in a long text: a log's failures, a diff's files, a document's headings,
//! a source file's definitions, and a page snapshot's headings and regions.

pub(super) mod failures;
pub(super) mod files;
mod genre;
mod structure;

use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr};

pub(super) use self::genre::Genre;

/// No more landmarks of one kind than this could ever be shown.
const MOST_KEPT: usize = 400;

pub(super) struct Landmark {
    /// From 1.
    pub(super) line: usize,
    pub(super) text: String,
}

/// The landmarks of one kind.
pub(super) struct Group {
    pub(super) title: &'static str,
    pub(super) count: usize,
    pub(super) by_importance: Vec<Landmark>,
}

pub(super) struct Landmarks {
    pub(super) groups: Vec<Group>,
}

impl Landmarks {
    pub(super) fn of(text: &str) -> Self {
        let genre = Genre::of(text);
        let files = files::group(text);
        let inside = match genre {
            Genre::Log => failures::group(text),
            Genre::Diff => None,
            Genre::Snapshot => structure::of_snapshot(text),
            Genre::Html => structure::of_html(text),
            Genre::Document => structure::of_markdown(text),
            Genre::Source => structure::of_source(text),
        };
        Self { groups: files.into_iter().chain(inside).collect() }
    }
}

impl Group {
    /// `found` has the level and the place of each landmark, in the order of the text. Lower levels come first. Within
    /// one, any number of the first landmarks are spread over the whole text. `None` if there are none.
    fn new(
        title: &'static str,
        text: &str,
        found: Vec<Candidate>,
        word: impl Fn(&Candidate) -> String,
    ) -> Option<Self> {
        let mut order: Vec<_> = (0..found.len()).collect();
        order.sort_by_key(|&position| (found[position].level, position.reverse_bits()));
        order.truncate(MOST_KEPT);
        let mut in_text_order = order.clone();
        in_text_order.sort_unstable();
        let mut counter = LineCounter::new(text);
        let lines: Vec<_> = in_text_order.iter().map(|position| counter.line_of(found[*position].span.start)).collect();
        let landmark = |position: &usize| Landmark {
            line: lines[in_text_order.partition_point(|earlier| earlier < position)],
            text: word(&found[*position]),
        };
        (!found.is_empty()).then(|| Self {
            title,
            count: found.len(),
            by_importance: order.iter().map(landmark).collect(),
        })
    }
}

/// A landmark that has not been put into words.
struct Candidate {
    level: usize,
    span: Range<usize>,
}

/// Numbers the lines at offsets that only rise.
struct LineCounter<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    fn new(text: &'a str) -> Self {
        Self { text: text.as_bytes(), offset: 0, line: 1 }
    }

    fn line_of(&mut self, offset: usize) -> usize {
        self.line += memchr_iter(b'\n', &self.text[self.offset..offset]).count();
        self.offset = offset;
        self.line
    }
}

/// The line that holds `offset`, with its end.
pub(super) fn line_at(text: &[u8], offset: usize) -> Range<usize> {
    let (before, after) = text.split_at(offset);
    memrchr(b'\n', before).map_or(0, |end| end + 1)..memchr(b'\n', after).map_or(text.len(), |end| offset + end + 1)
}

/// Each line without its end, after its offset.
fn lines_with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut offset = 0;
    text.split_inclusive('\n').map(move |line| {
        offset += line.len();
        (offset - line.len(), line.trim_end_matches(['\r', '\n']))
    })
}
