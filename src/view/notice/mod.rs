//! The last block of a page: what it shows, what it leaves out, and the call that gets more.

mod advice;
mod extent;
mod quoting;

pub(crate) use advice::Advice;
use extent::Extent;
pub(super) use extent::table_header;
pub(crate) use quoting::{counted, quote};
pub(super) use quoting::{kilobytes, literal, printable};

use super::{Omitted, Overview, Position, View, envelope::LONGEST_CURSOR};
use crate::{Phrase, config::Wording, json::quoted};

/// How many hidden fields the fullest and the middle wording of a concise view name.
const NAMED_FIELDS: [usize; 2] = [6, 2];
/// When room is short, a remark is clipped to this length.
const REMARK_CHARS: usize = 100;
/// A longer jq program would crowd the cursor out of a small notice.
const EXAMPLE_BYTES: usize = 80;

/// How the model can get at a stored result.
#[derive(Clone, Debug)]
pub(crate) struct Cursors {
    /// The name of `read_result`.
    pub(crate) reader: String,
    pub(crate) cursor: String,
    pub(crate) next_cursor: Option<String>,
}

pub(crate) struct Notice<'a> {
    pub(crate) view: &'a View,
    pub(crate) from: Position,
    pub(crate) end: Position,
    pub(crate) is_last: bool,
    pub(crate) is_query: bool,
    /// `None` if the result was not stored.
    pub(crate) cursors: Option<&'a Cursors>,
    pub(crate) advice: &'a Advice,
    pub(crate) names_failed: bool,
    pub(crate) wording: &'a Wording,
}

/// When room is short, sentences give way in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Nicety,
    Narrowing,
    Querying,
    Hint,
    Detail,
    Orientation,
    Truth,
    Essential,
}

/// The wordings of one sentence, from the fullest to the shortest, each with what it takes to keep it.
type Sentence = Vec<(Need, String)>;

impl Notice<'_> {
    /// The fullest notice for which `fits` holds.
    pub(crate) fn write(&self, fits: impl Fn(&str) -> bool) -> String {
        let mut sentences = match self.view.overview.as_ref().zip(self.cursors) {
            Some((overview, cursors)) => self.for_overview(overview, cursors),
            None => self.for_data(),
        };
        loop {
            let wordings: Vec<_> =
                sentences.iter().filter_map(|sentence| sentence.first()).map(|(_, text)| text.as_str()).collect();
            let notice = wordings.join(" ");
            if fits(&notice) {
                return notice;
            }
            let weakest =
                sentences.iter_mut().filter(|sentence| !sentence.is_empty()).min_by_key(|sentence| sentence[0].0);
            match weakest {
                Some(sentence) if sentence[0].0 < Need::Essential => drop(sentence.remove(0)),
                // Only wording of the user's own can be this long.
                _ => return self.call_of_last_resort(),
            }
        }
    }

    fn call_of_last_resort(&self) -> String {
        match self.cursors {
            Some(cursors) => cursors.call(cursors.next_cursor.as_ref().unwrap_or(&cursors.cursor), ""),
            None => Wording::default().say(Phrase::NotStored, &[]),
        }
    }

    fn say(&self, need: Need, phrase: Phrase, values: &[(&str, &str)]) -> (Need, String) {
        (need, self.wording.say(phrase, values))
    }

    /// It leads with a query, which is nearly always the cheapest way to an answer.
    fn for_overview(&self, overview: &Overview, cursors: &Cursors) -> Vec<Sentence> {
        let cursor = cursors.next_cursor.as_ref().unwrap_or(&cursors.cursor);
        let ask = |need, phrase, argument: &str, example: &str| {
            self.say(need, phrase, &[("call", &cursors.call(cursor, &format!(r#","{argument}":{}"#, quoted(example))))])
        };
        let query = match overview {
            Overview::OfData(example) => {
                let fitted = (example.len() <= EXAMPLE_BYTES).then(|| ask(Need::Truth, Phrase::AskData, "jq", example));
                fitted.into_iter().chain([ask(Need::Essential, Phrase::AskData, "jq", "keys")]).collect()
            }
            Overview::OfText => vec![ask(Need::Essential, Phrase::AskText, "lines", "1-80")],
        };
        let read_all = vec![self.say(Need::Querying, Phrase::ReadAll, &[])];
        [query, read_all, self.upstream()].into_iter().chain(self.narrowing()).collect()
    }

    /// The call that gets the server's next page, or else the sign that there is one.
    fn upstream(&self) -> Sentence {
        let call = |call: &String| self.say(Need::Orientation, Phrase::Upstream, &[("call", call)]);
        let sign = |sign: &String| self.say(Need::Orientation, Phrase::UpstreamField, &[("field", sign)]);
        self.advice.upstream_calls.iter().map(call).chain(self.advice.upstream_field.iter().map(sign)).collect()
    }

    /// How to ask the tool itself for less.
    fn narrowing(&self) -> [Sentence; 2] {
        let narrow = |arguments: &String| {
            self.say(Need::Narrowing, Phrase::Narrow, &[("tool", &self.advice.tool), ("arguments", arguments)])
        };
        let arguments = self.advice.narrowing.iter().filter(|_| !self.is_query);
        [arguments.map(narrow).collect(), self.advice.hint.iter().map(|hint| (Need::Hint, hint.clone())).collect()]
    }

    fn for_data(&self) -> Vec<Sentence> {
        let extent = Extent::new(self.view, self.from, self.end, self.is_query);
        let showing = |need, extent: &str| self.say(need, Phrase::Showing, &[("extent", extent)]);
        let plain = |need, phrase, is_due: bool| Vec::from_iter(is_due.then(|| self.say(need, phrase, &[])));
        let with = |need, phrase, name, value: Option<&str>| {
            Vec::from_iter(value.map(|value| self.say(need, phrase, &[(name, value)])))
        };
        let remarks =
            self.view.remark.iter().flat_map(|remark| {
                [(Need::Orientation, remark.clone()), (Need::Truth, printable(remark, REMARK_CHARS))]
            });
        let omitted = self.view.omitted.iter().flat_map(|omitted| {
            let wordings =
                [(Need::Detail, NAMED_FIELDS[0]), (Need::Orientation, NAMED_FIELDS[1]), (Need::Truth, 0)].into_iter();
            wordings.filter_map(|(need, named)| {
                Some(self.say(need, Phrase::Concise, &[("omitted", &omitted.describe(named)?)]))
            })
        });
        let is_whole = self.is_last && self.from == Position::default();
        let is_digest = self.view.omitted.as_ref().is_some_and(|omitted| omitted.digested);
        let mut sentences = vec![
            // The remark of a whole answer says what it is.
            if is_whole && (is_digest || self.is_query) || extent.full.is_empty() && self.view.omitted.is_some() {
                Vec::new()
            } else if extent.full.is_empty() {
                vec![showing(Need::Truth, "the whole result")]
            } else {
                vec![showing(Need::Orientation, &extent.full), showing(Need::Truth, &extent.brief)]
            },
            remarks.collect(),
            with(
                Need::Truth,
                Phrase::PartialQuery,
                "field",
                self.advice.upstream_field.as_deref().filter(|_| self.is_query),
            ),
            omitted.collect(),
            with(Need::Truth, Phrase::Continues, "unit", extent.continues),
            with(Need::Detail, Phrase::Header, "header", extent.header.as_deref()),
            with(
                Need::Orientation,
                Phrase::NextError,
                "line",
                extent.next_error.map(|line| line.to_string()).as_deref(),
            ),
            plain(Need::Truth, Phrase::NamesFailed, self.names_failed),
            plain(Need::Nicety, Phrase::Last, self.is_last && !is_whole && !self.advice.server_has_more()),
        ];
        sentences.extend(self.ways_on());
        if !self.is_last {
            sentences.extend(self.narrowing());
        } else if !self.is_query {
            sentences.push(self.upstream());
        }
        sentences
    }

    /// The calls that reach what the page lacks.
    fn ways_on(&self) -> Vec<Sentence> {
        const DETAILED: &str = r#""response_format":"detailed""#;
        let call = |need, phrase, call: &str| vec![self.say(need, phrase, &[("call", call)])];
        let detail = self
            .view
            .omitted
            .as_ref()
            .filter(|omitted| omitted.is_lossy())
            .map(|omitted| if omitted.digested { Phrase::FullText } else { Phrase::Detail });
        let Some(cursors) = self.cursors else {
            let again = detail
                .filter(|_| self.advice.may_repeat)
                .map(|phrase| call(Need::Detail, phrase, &format!("{} with {DETAILED}", self.advice.tool)));
            let not_stored =
                (!self.is_last || detail.is_some()).then(|| vec![self.say(Need::Essential, Phrase::NotStored, &[])]);
            return not_stored.into_iter().chain(again).collect();
        };
        let Some(next) = &cursors.next_cursor else {
            let detailed = cursors.call(&cursors.cursor, &format!(",{DETAILED}"));
            return detail.map(|phrase| call(Need::Essential, phrase, &detailed)).into_iter().collect();
        };
        let is_json = self.view.parts.get(self.end.part).is_some_and(|part| part.document.is_some());
        let arguments = match (is_json, &self.view.omitted) {
            // A program that was written for a concise table would find nothing.
            (true, Some(_)) => "jq (on the original JSON) or search",
            (true, None) => "jq or search",
            (false, _) => "search or lines",
        };
        vec![
            call(Need::Essential, Phrase::Next, &cursors.call(next, "")),
            if self.is_query {
                Vec::new()
            } else {
                vec![self.say(Need::Querying, Phrase::Query, &[("arguments", arguments)])]
            },
            detail.map_or(Vec::new(), |phrase| call(Need::Querying, phrase, &format!("it with {DETAILED}"))),
        ]
    }
}

impl Cursors {
    fn call(&self, cursor: &str, more: &str) -> String {
        format!(r#"{} {{"cursor":"{cursor}"{more}}}"#, self.reader)
    }
}

/// About what a concise page's notice says beyond a detailed page's, which has one only if it `is_paged`.
pub(super) fn extra_for(omitted: &Omitted, is_paged: bool) -> String {
    let wording = Wording::default();
    let cursor = if is_paged { "" } else { LONGEST_CURSOR };
    let call = format!(r#"read_result {{"cursor":"{cursor}","response_format":"detailed"}}"#);
    [
        wording.say(Phrase::Showing, &[("extent", if is_paged { "" } else { "all 100 records of $.data.items" })]),
        wording.say(Phrase::Concise, &[("omitted", &omitted.describe(NAMED_FIELDS[0]).unwrap_or_default())]),
        wording.say(Phrase::Detail, &[("call", &call)]),
    ]
    .join(" ")
}
