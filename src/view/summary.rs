//! What is true of all the values of one field: their kinds, their range, and how often each occurs.

use std::{borrow::Cow, cmp::Reverse, collections::HashMap, fmt::Write as _};

use smallvec::SmallVec;

use super::notice::literal;
use crate::json::{Kind, Node, quoted, spelled_chars, unescaped};

/// Values are counted one by one up to this many different ones, and while each is at most this long.
const COUNTED_VALUES: usize = 200;
const COUNTED_BYTES: usize = 120;
const COMPARED_VALUES: usize = 4;
/// An example is clipped to this many characters.
const EXAMPLE_CHARS: usize = 36;
const DAY: &str = "2020-01-31";

/// The values that differ, each with its count, the commonest first.
type Counts<'a> = Vec<(Node<'a>, usize)>;

#[derive(Clone, Default)]
pub(super) struct Summary<'a> {
    /// All values, of any kind.
    pub(super) total: usize,
    pub(super) nulls: usize,
    pub(super) objects: usize,
    pub(super) arrays: usize,
    pub(super) strings: usize,
    pub(super) numbers: usize,
    /// Of the strings, numbers and booleans. `None` if they are too many or too long to count.
    pub(super) counts: Option<Counts<'a>>,
    /// The least and the greatest number.
    number_range: Option<[(Magnitude, Node<'a>); 2]>,
    /// The least and the greatest string, if all of them start with a date.
    date_range: Option<[&'a str; 2]>,
    /// The last string that is not empty, if there is one. The first records are shown anyway.
    example: Option<Node<'a>>,
}

/// A number for comparing. The integer tells long ids apart that are the same as floats.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Magnitude(f64, i128);

impl Magnitude {
    fn of(spelling: &str) -> Self {
        match spelling.parse::<i64>() {
            Ok(integer) => Self(integer as f64, integer.into()),
            Err(_) => {
                let float = spelling.parse().unwrap_or_default();
                Self(float, spelling.parse().unwrap_or(float as i128))
            }
        }
    }
}

fn starts_with_date(text: &str) -> bool {
    let is_alike = |(byte, model): (u8, u8)| if model == b'-' { byte == b'-' } else { byte.is_ascii_digit() };
    text.len() >= DAY.len() && text.len() <= EXAMPLE_CHARS && text.bytes().zip(DAY.bytes()).all(is_alike)
}

impl<'a> Summary<'a> {
    pub(super) fn of(values: impl Iterator<Item = Node<'a>>) -> Self {
        let mut summary = Self::default();
        let mut counter = Some(ValueCounter::default());
        for value in values {
            summary.total += 1;
            match value.kind() {
                Kind::Null => summary.nulls += 1,
                Kind::Object => summary.objects += 1,
                Kind::Array => summary.arrays += 1,
                kind => {
                    let spelling = value.raw();
                    match kind {
                        Kind::String => summary.add_string(value, spelling),
                        Kind::Number => summary.add_number(value, spelling),
                        _ => {}
                    }
                    counter.take_if(|counter| !counter.add(value, spelling));
                }
            }
        }
        summary.counts = counter.map(ValueCounter::into_counts);
        summary
    }

    fn add_string(&mut self, value: Node<'a>, spelling: &'a str) {
        let text = &spelling[1..spelling.len() - 1];
        if self.strings == 0 || self.date_range.is_some() {
            let [least, greatest] = self.date_range.unwrap_or([text; 2]);
            self.date_range = starts_with_date(text).then(|| [least.min(text), greatest.max(text)]);
        }
        self.strings += 1;
        if !text.is_empty() || self.example.is_none() {
            self.example = Some(value);
        }
    }

    fn add_number(&mut self, value: Node<'a>, spelling: &str) {
        let number = (Magnitude::of(spelling), value);
        let [least, greatest] = self.number_range.get_or_insert([number; 2]);
        if number.0 < least.0 {
            *least = number;
        } else if number.0 > greatest.0 {
            *greatest = number;
        }
        self.numbers += 1;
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
        let mut list = String::new();
        for (value, count) in self.counts.as_ref()? {
            let bar = if list.is_empty() { "" } else { "|" };
            let _ = write!(list, "{bar}{}×{count}", spelled(*value, COUNTED_BYTES));
        }
        Some(list)
    }

    /// The range of the numbers and of the dates, and an example of the other strings.
    pub(super) fn in_brief(&self) -> String {
        let numbers =
            self.number_range.map(|range| range.map(|(_, number)| spelled(number, EXAMPLE_CHARS).into_owned()));
        let dates = self.date_range.map(|[least, greatest]| {
            // One end shows how the times are written. Of the other, the day is enough.
            let chars = if least[..DAY.len()] == greatest[..DAY.len()] { EXAMPLE_CHARS } else { DAY.len() };
            [literal(least, EXAMPLE_CHARS), literal(greatest, chars)]
        });
        let ranges = numbers.into_iter().chain(dates);
        let ranges =
            ranges.map(|[least, greatest]| if least == greatest { least } else { format!("{least}..{greatest}") });
        let booleans = (self.scalars() > self.strings + self.numbers).then(|| "boolean".to_owned());
        ranges.chain(self.example_of_text()).chain(booleans).collect::<Vec<_>>().join("|")
    }

    fn example_of_text(&self) -> Option<String> {
        let last = self.example.filter(|_| !self.are_dates())?;
        let Some(counts) = self.counts.as_ref().filter(|counts| counts.len() < self.scalars()) else {
            return Some(format!("e.g. {}", spelled(last, EXAMPLE_CHARS)));
        };
        let commonest = counts.iter().map(|(value, _)| *value).find(|it| it.kind() == Kind::String && !it.is_blank());
        let distinct = if counts.len() > 1 { format!(" ({} values)", counts.len()) } else { String::new() };
        Some(format!("e.g. {}{distinct}", spelled(commonest.unwrap_or(last), EXAMPLE_CHARS)))
    }
}

/// A scalar as JSON, clipped to `most` characters and an ellipsis.
pub(super) fn spelled(value: Node<'_>, most: usize) -> Cow<'_, str> {
    let spelling = value.raw();
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~') && byte != b'\\';
    if spelling.len() <= most && spelling.bytes().all(is_plain) {
        return spelling.into();
    }
    if value.kind() != Kind::String {
        return format!("{}…", &spelling[..most]).into();
    }
    // Only the start of a long string is decoded.
    let start: String = spelled_chars(value.unquoted()).map(|(_, character)| character).take(most + 1).collect();
    literal(&start, most).into()
}

/// Counts equal values, however their strings are escaped.
#[derive(Default)]
struct ValueCounter<'a> {
    counts: Counts<'a>,
    /// Most fields have few values, which are found sooner by comparing than by hashing.
    first: SmallVec<[Cow<'a, str>; COMPARED_VALUES]>,
    later: HashMap<Cow<'a, str>, usize, foldhash::fast::RandomState>,
}

impl<'a> ValueCounter<'a> {
    /// False once the values are too many or too long.
    fn add(&mut self, value: Node<'a>, spelling: &'a str) -> bool {
        let position = match self.first.iter().position(|known| known == spelling) {
            Some(position) => position,
            None if spelling.len() > COUNTED_BYTES => return false,
            None if spelling.contains('\\') => self.position(quoted(&unescaped(spelling)).into()),
            None => self.position(spelling.into()),
        };
        if position == self.counts.len() {
            self.counts.push((value, 0));
        }
        self.counts[position].1 += 1;
        self.counts.len() <= COUNTED_VALUES
    }

    /// Where the value with this plainest `spelling` is counted. A new one gets the next position.
    fn position(&mut self, spelling: Cow<'a, str>) -> usize {
        if let Some(position) = self.first.iter().position(|known| *known == spelling) {
            return position;
        }
        if self.first.len() < COMPARED_VALUES {
            self.first.push(spelling);
            return self.counts.len();
        }
        if self.later.is_empty() {
            self.later.reserve(COUNTED_VALUES / 2);
        }
        *self.later.entry(spelling).or_insert(self.counts.len())
    }

    fn into_counts(mut self) -> Counts<'a> {
        self.counts.sort_by_key(|(_, count)| Reverse(*count));
        self.counts
    }
}
