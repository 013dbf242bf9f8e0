//! `lines`: a range of a text, or of a long string in JSON.

use std::borrow::Cow;

use memchr::memchr_iter;
use serde_json::Value;

use super::{Answer, AnswerLimit, grep::Grep, needle::Needle, records, remark};
use crate::{
    JsonPath,
    lazy_regex::regex,
    view::{
        Part, Slot, counted,
        notice::printable,
        source::{Source, Sources, main_string},
    },
};

/// Lines count from 1. Without `first`, `last` is how many lines to take from the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LineRange {
    pub(crate) part: Option<usize>,
    pub(crate) first: Option<usize>,
    pub(crate) last: Option<usize>,
}

impl TryFrom<&Value> for LineRange {
    type Error = String;

    fn try_from(value: &Value) -> Result<Self, String> {
        let text = value.as_str().map_or_else(|| value.to_string(), String::from);
        let range = regex!(r"^ *\[?(?:[Pp]art *([0-9]+)[ :,]+)?L?([0-9]+)? *(-|–|:|,|\.\.)? *L?([0-9]+)?\]? *$")
            .captures(&text)
            .and_then(|found| {
                let number = |group| found.get(group).map(|digits| digits.as_str().parse().unwrap_or(usize::MAX));
                let (first, last) = match (number(2), found.get(3), number(4)) {
                    (Some(only), None, None) => (Some(only), Some(only)),
                    (_, None, _) | (None, _, None) | (_, _, Some(0)) => return None,
                    (first, Some(_), last) => (first, last),
                };
                Some(Self { part: number(1), first: first.map(|first| first.max(1)), last })
            });
        range.filter(|range| range.last.is_none_or(|last| range.first <= Some(last))).ok_or_else(|| {
            r#"`lines` must be one range, such as "120-180", "120-" to the end, or "-50" for the last 50."#.into()
        })
    }
}

/// What a range counts the lines of.
pub(super) struct Subject<'a> {
    text: Cow<'a, str>,
    /// Such as ` in $.log`, unless it is the whole result.
    place: String,
    /// What else could have been meant.
    advice: &'static str,
    is_file: bool,
    /// Whether `select` picked it, and so has done its work.
    pub(super) is_selected: bool,
}

pub(super) struct Excerpt<'a> {
    of: &'a Subject<'a>,
    text: &'a str,
    first: usize,
    /// Such as `120-180 of 3000`.
    extent: String,
}

impl LineRange {
    /// The string that `path` leads to, or else the part that the range names, or else the longest.
    pub(super) fn text<'a>(self, parts: &'a [Part], path: Option<&JsonPath>) -> Result<Subject<'a>, String> {
        let longest = || (0..parts.len()).rev().max_by_key(|&position| parts[position].text.len());
        let position = self.part.map_or_else(longest, |number| number.checked_sub(1));
        let Some((position, part)) = position.and_then(|position| Some((position, parts.get(position)?))) else {
            return Err(format!(
                "`lines` names a part that is not there: the result has {}.",
                counted(parts.len(), "part")
            ));
        };
        if let Some(path) = path.filter(|_| part.document.is_some()) {
            return selected(parts, path);
        }
        let (place, advice) = match (parts.len(), &part.document) {
            (2.., _) => (format!(" in part {}", position + 1), r#" For another part, write "part 1: 120-180"."#),
            (_, Some(_)) if !part.is_file => (String::new(), " For a range of records, use `select`, as in $[10:20]."),
            _ => (String::new(), ""),
        };
        let whole =
            Subject { text: Cow::Borrowed(&part.text), place, advice, is_file: part.is_file, is_selected: false };
        let root = part.document.as_ref().filter(|_| !part.is_file).map(|document| document.root());
        Ok(match root.and_then(|root| Some((root, main_string(root)?))) {
            Some((root, string)) => Subject {
                text: string.as_str().unwrap_or_default(),
                place: format!(" in {}", printable(&root.path_to(string.start()), remark::PATH_CHARS)),
                advice: "",
                ..whole
            },
            None => whole,
        })
    }

    pub(super) fn cut<'a>(self, of: &'a Subject<'a>) -> Result<Excerpt<'a>, String> {
        let text = &*of.text;
        let count =
            memchr_iter(b'\n', text.as_bytes()).count() + usize::from(!text.is_empty() && !text.ends_with('\n'));
        let (first, last) = match (self.first, self.last.unwrap_or(count)) {
            (Some(first), last) => (first, last.min(count)),
            (None, taken) => (count.saturating_sub(taken) + 1, count),
        };
        if first > count {
            let count = counted(count, "line");
            return Err(format!("`lines` starts past the end: the text{} has {count}.{}", of.place, of.advice));
        }
        let mut starts = [0].into_iter().chain(memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1));
        let start = starts.nth(first - 1).unwrap_or(text.len());
        let end = starts.nth(last - first).unwrap_or(text.len());
        Ok(Excerpt { of, text: &text[start..end], first, extent: format!("{first}-{last} of {count}{}", of.place) })
    }
}

fn selected(parts: &[Part], path: &JsonPath) -> Result<Subject<'static>, String> {
    const NOT_ONE: &str = "With `lines`, `select` must lead to one string, as $.items[3].body does. For a range of \
                           records, use `select` alone, as in $.items[10:20].";
    let sources = Sources::of(parts).all;
    let mut found = None;
    records::select(&sources, path, |source, node| {
        let text = node.as_str().filter(|_| found.is_none()).ok_or(NOT_ONE)?.into_owned().into();
        let place = format!(" in {}", source.place(node));
        found = Some(Subject { text, place, advice: "", is_file: false, is_selected: true });
        Ok(())
    })?;
    found.ok_or_else(|| format!("{NOT_ONE} {}", remark::no_match(&sources, path)))
}

impl Excerpt<'_> {
    pub(super) fn verbatim(&self) -> Answer {
        let part = Part { is_file: self.of.is_file, ..Part::text(self.text, Slot::PLAIN) };
        Answer { parts: vec![part], remark: format!("Lines {}.{}", self.extent, self.of.advice), is_found: true }
    }

    pub(super) fn search(&self, needle: &Needle, limit: AnswerLimit) -> Result<Answer, String> {
        let mut grep = Grep::new(needle, limit);
        grep.search(self.text, self.first, None, self.of.is_file)?;
        Ok(grep.answer().after(vec![self.coverage()]))
    }

    pub(super) fn coverage(&self) -> String {
        format!("Read only lines {}.", self.extent)
    }

    pub(super) fn records(&self) -> Result<Source, String> {
        Source::json_lines(self.text).ok_or_else(|| {
            "These lines are not JSON Lines, so `lines` combines only with `search`. For a range of records in JSON, \
             use `select`, as in $.items[10:20]."
                .into()
        })
    }
}
