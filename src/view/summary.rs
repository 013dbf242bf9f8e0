//! What is true of all the values of one field: their kinds, their range, and how often each occurs.

use std::{borrow::Cow, cmp::Reverse, collections::HashMap, fmt::Write as _, hash::BuildHasher};

use arrayvec::ArrayVec;

use super::notice::literal;
use crate::json::{Kind, Node, same_bytes, spelled_chars};

/// Values are counted one by one up to this many different ones, and while each is at most this long.
const COUNTED_VALUES: usize = 200;
const COUNTED_BYTES: usize = 120;
/// More values than this are never listed.
const KEPT_VALUES: usize = 40;
/// An example is clipped to this many characters.
const EXAMPLE_CHARS: usize = 36;
/// Most wordings are shorter, and so never have to move.
const USUAL_BYTES: usize = 64;
const DAY: &str = "2020-01-31";

#[derive(Clone)]
pub(super) struct Summary<'a> {
    /// All values, of any kind.
    pub(super) total: usize,
    pub(super) nulls: usize,
    pub(super) objects: usize,
    pub(super) arrays: usize,
    pub(super) strings: usize,
    pub(super) numbers: usize,
    /// How many different strings, numbers and booleans there are. `None` if they are too many or too long to count.
    pub(super) distinct: Option<usize>,
    /// The commonest of those, each with its count.
    pub(super) commonest: Vec<(Node<'a>, usize)>,
    /// The least and the greatest number.
    number_range: Option<[Number<'a>; 2]>,
    /// The least and the greatest string, if all of them start with a date.
    date_range: Option<[&'a str; 2]>,
    /// The last string that is not empty, if there is one. The first records are shown anyway.
    example: Option<Node<'a>>,
}

#[derive(Clone, Copy)]
struct Number<'a> {
    node: Node<'a>,
    magnitude: f64,
}

impl<'a> Number<'a> {
    #[inline(always)]
    fn new(node: Node<'a>) -> Self {
        let spelling = node.raw();
        // Most are small integers, which are read much faster as such.
        let magnitude = spelling.parse::<u32>().map_or_else(|_| spelling.parse().unwrap_or_default(), f64::from);
        Self { node, magnitude }
    }

    #[inline(always)]
    fn is_less_than(self, other: Self) -> bool {
        /// From here on, integers that differ may be the same as floats.
        const INEXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
        let integer = |number: Self| number.node.raw().parse().unwrap_or(number.magnitude as i128);
        let is_tie = self.magnitude == other.magnitude && self.magnitude.abs() >= INEXACT;
        if is_tie { integer(self) < integer(other) } else { self.magnitude < other.magnitude }
    }
}

fn starts_with_date(text: &str) -> bool {
    let is_alike = |(byte, model): (&u8, u8)| if model == b'-' { *byte == b'-' } else { byte.is_ascii_digit() };
    let start = text.as_bytes().first_chunk::<{ DAY.len() }>().filter(|_| text.len() <= EXAMPLE_CHARS);
    start.is_some_and(|start| start.iter().zip(DAY.bytes()).all(is_alike))
}

impl Summary<'static> {
    pub(super) const EMPTY: &'static Self = &Self {
        total: 0,
        nulls: 0,
        objects: 0,
        arrays: 0,
        strings: 0,
        numbers: 0,
        distinct: None,
        commonest: Vec::new(),
        number_range: None,
        date_range: None,
        example: None,
    };
}

impl<'a> Summary<'a> {
    pub(super) fn of(values: impl Iterator<Item = Node<'a>>) -> Self {
        let mut summary: Self = Summary::EMPTY.clone();
        let mut counter = ValueCounter::new();
        for value in values {
            summary.total += 1;
            match value.kind() {
                Kind::Null => summary.nulls += 1,
                Kind::Object => summary.objects += 1,
                Kind::Array => summary.arrays += 1,
                Kind::Bool => _ = counter.add(value),
                // A value that has come before widens no range.
                Kind::Number => {
                    if counter.add(value) != Seen::Before {
                        summary.widen_numbers(value);
                    }
                    summary.numbers += 1;
                }
                Kind::String => {
                    if counter.add(value) != Seen::Before && (summary.strings == 0 || summary.are_dates()) {
                        summary.widen_dates(value.unquoted());
                    }
                    if !value.is_blank() || summary.example.is_none() {
                        summary.example = Some(value);
                    }
                    summary.strings += 1;
                }
            }
        }
        if let Some(counted) = counter.finish() {
            summary.distinct = Some(counted.len());
            summary.commonest =
                counted.iter().take(KEPT_VALUES).map(|counted| (counted.value, counted.count)).collect();
        }
        summary
    }

    /// The summary of `count` values that are all spelled as `value` is.
    pub(super) fn of_copies(value: Node<'a>, count: usize) -> Self {
        let mut summary = Self::of([value].into_iter());
        let Self { total, nulls, objects, arrays, strings, numbers, commonest, .. } = &mut summary;
        let counted = commonest.iter_mut().map(|(_, count)| count);
        [total, nulls, objects, arrays, strings, numbers].into_iter().chain(counted).for_each(|one| *one *= count);
        summary
    }

    fn widen_dates(&mut self, text: &'a str) {
        let [least, greatest] = self.date_range.unwrap_or([text; 2]);
        self.date_range = starts_with_date(text).then(|| [least.min(text), greatest.max(text)]);
    }

    #[inline]
    fn widen_numbers(&mut self, node: Node<'a>) {
        let number = Number::new(node);
        match &mut self.number_range {
            None => self.number_range = Some([number; 2]),
            Some([least, _]) if number.is_less_than(*least) => *least = number,
            Some([_, greatest]) if greatest.is_less_than(number) => *greatest = number,
            Some(_) => {}
        }
    }

    /// How many strings, numbers and booleans there are.
    pub(super) fn scalars(&self) -> usize {
        self.total - self.nulls - self.objects - self.arrays
    }

    pub(super) fn are_dates(&self) -> bool {
        self.date_range.is_some()
    }

    /// Every value with its count, as in `"open"×60|"closed"×40`. The values are whole, so that a filter can match them.
    pub(super) fn listed(&self) -> Option<String> {
        let mut list = String::with_capacity(USUAL_BYTES);
        for (value, count) in (self.distinct? <= KEPT_VALUES).then_some(&self.commonest)? {
            list.extend([bar(&list), &spelled(*value, COUNTED_BYTES), "×"]);
            let _ = write!(list, "{count}");
        }
        Some(list)
    }

    /// The range of the numbers and of the dates, and an example of the other strings.
    pub(super) fn in_brief(&self) -> String {
        let mut brief = String::with_capacity(USUAL_BYTES);
        let mut add_range = |least: &str, greatest: &str| {
            brief.extend([bar(&brief), least]);
            if least != greatest {
                brief.extend(["..", greatest]);
            }
        };
        if let Some([least, greatest]) = self.number_range {
            add_range(&spelled(least.node, EXAMPLE_CHARS), &spelled(greatest.node, EXAMPLE_CHARS));
        }
        if let Some([least, greatest]) = self.date_range {
            // One end shows how the times are written. Of the other, the day is enough.
            let chars = if least[..DAY.len()] == greatest[..DAY.len()] { EXAMPLE_CHARS } else { DAY.len() };
            add_range(&literal(least, EXAMPLE_CHARS), &literal(greatest, chars));
        }
        self.add_example_of_text(&mut brief);
        if self.scalars() > self.strings + self.numbers {
            brief.extend([bar(&brief), "boolean"]);
        }
        brief
    }

    fn add_example_of_text(&self, brief: &mut String) {
        let Some(last) = self.example.filter(|_| !self.are_dates()) else { return };
        let distinct = self.distinct.filter(|distinct| *distinct < self.scalars());
        let mut repeating = self.commonest.iter().filter(|_| distinct.is_some()).map(|(value, _)| *value);
        let commonest = repeating.find(|value| value.kind() == Kind::String && !value.is_blank());
        brief.extend([bar(brief), "e.g. ", &spelled(commonest.unwrap_or(last), EXAMPLE_CHARS)]);
        if let Some(distinct @ 2..) = distinct {
            let _ = write!(brief, " ({distinct} values)");
        }
    }
}

/// What parts the next alternative from those that are `written`.
fn bar(written: &str) -> &'static str {
    if written.is_empty() { "" } else { "|" }
}

/// A scalar as JSON, clipped to `most` characters and an ellipsis.
pub(super) fn spelled(value: Node<'_>, most: usize) -> Cow<'_, str> {
    /// The one control character that JSON need not escape.
    const DELETE: u8 = 0x7f;
    let spelling = value.raw();
    let is_plain = |bytes: &[u8]| bytes.is_ascii() && memchr::memchr2(b'\\', DELETE, bytes).is_none();
    if spelling.len() <= most && is_plain(spelling.as_bytes()) {
        return spelling.into();
    }
    if value.kind() != Kind::String {
        return format!("{}…", &spelling[..most]).into();
    }
    let inside = value.unquoted();
    if inside.len() > most && is_plain(&inside.as_bytes()[..most]) {
        return ["\"", &inside[..most], "…\""].concat().into();
    }
    // Only the start of a long string is decoded.
    let start: String = spelled_chars(inside).map(|(_, character)| character).take(most + 1).collect();
    literal(&start, most).into()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Seen {
    Before,
    /// It is new, or the counting has stopped.
    PerhapsNot,
}

/// Counts equal values, until they are too many or too long.
///
/// Every field of an overview needs one. So it has a hash table of its own, which takes no allocation.
struct ValueCounter<'a> {
    /// The different spellings, in their order.
    counted: ArrayVec<Counted<'a>, COUNTED_VALUES>,
    /// A spelling's position in `counted`, from 1, stands at its hash or at the next place that was free.
    table: [u8; TABLE_PLACES],
    hasher: foldhash::fast::RandomState,
    has_stopped: bool,
}

const TABLE_PLACES: usize = (COUNTED_VALUES * 2).next_power_of_two();

struct Counted<'a> {
    spelling: &'a [u8],
    value: Node<'a>,
    count: usize,
}

impl<'a> ValueCounter<'a> {
    #[inline(always)]
    fn new() -> Self {
        Self { counted: ArrayVec::new(), table: [0; _], hasher: Default::default(), has_stopped: false }
    }

    #[inline(always)]
    fn add(&mut self, value: Node<'a>) -> Seen {
        if self.has_stopped {
            return Seen::PerhapsNot;
        }
        let spelling = value.spelling();
        if spelling.len() > COUNTED_BYTES {
            self.has_stopped = true;
            return Seen::PerhapsNot;
        }
        let mut place = self.hasher.hash_one(spelling) as usize % TABLE_PLACES;
        while let Some(position) = self.table[place].checked_sub(1) {
            let known = &mut self.counted[usize::from(position)];
            if same_bytes(known.spelling, spelling) {
                known.count += 1;
                return Seen::Before;
            }
            place = (place + 1) % TABLE_PLACES;
        }
        self.has_stopped = self.counted.is_full();
        if !self.has_stopped {
            self.counted.push(Counted { spelling, value, count: 1 });
            self.table[place] = self.counted.len() as u8;
        }
        Seen::PerhapsNot
    }

    /// The different values, the commonest first, unless the counting has stopped.
    fn finish(&mut self) -> Option<&[Counted<'a>]> {
        if self.has_stopped {
            return None;
        }
        if self.counted.len() > 1 && self.counted.iter().any(|counted| counted.value.has_escapes()) {
            self.merge_spellings();
        }
        self.counted.sort_unstable_by_key(|counted| (Reverse(counted.count), counted.value.start()));
        Some(&self.counted)
    }

    /// Counts strings as one that differ only in their escapes.
    fn merge_spellings(&mut self) {
        let mut firsts = HashMap::with_capacity_and_hasher(self.counted.len(), self.hasher.clone());
        for position in 0..self.counted.len() {
            let value = self.counted[position].value;
            let first = *firsts.entry(value.as_str().ok_or(value.raw())).or_insert(position);
            let count = std::mem::take(&mut self.counted[position].count);
            self.counted[first].count += count;
        }
        self.counted.retain(|counted| counted.count > 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Document;

    fn in_words(values: &str) -> (Option<String>, String) {
        let document = Document::parse(format!("[{values}]")).unwrap();
        let summary = Summary::of(document.root().values());
        (summary.listed(), summary.in_brief())
    }

    #[test]
    fn strings_are_counted_as_they_read() {
        let (listed, brief) = in_words(r#""1","a/b",1,"a\/b",null"#);
        assert_eq!(listed.unwrap(), r#""a/b"×2|"1"×1|1×1"#);
        assert_eq!(brief, r#"1|e.g. "a/b" (3 values)"#);
    }

    #[test]
    fn a_range_is_exact_beyond_what_is_counted_and_what_a_float_holds() {
        let numbers: String = (0..2 * COUNTED_VALUES).map(|number| format!("{number},")).collect();
        let (listed, brief) = in_words(&format!("{numbers}9007199254740992,9007199254740993,-0.5"));
        assert_eq!((listed, &*brief), (None, "-0.5..9007199254740993"));
    }
}
