//! The sentences of a notice.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::template;

/// One sentence of a notice. Each is shown with its built-in wording, which [`Config::wording`](crate::Config::wording)
/// or the `[wording]` table replaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Phrase {
    /// `Showing {extent}.`
    Showing,
    /// `Concise: {omitted}.`
    Concise,
    /// `The last {unit} continues on the next page.`
    Continues,
    /// `Next: {call}.`
    Next,
    /// `This is the last page.`
    Last,
    /// `For what is left out, call {call}.`
    Detail,
    /// `For the full text, call {call}.`
    FullText,
    /// `The rest was not stored.`
    NotStored,
    /// `The next error is at line {line}.`
    NextError,
    /// `The header is {header}.`
    Header,
    /// `The server has more: call {call}.`
    Upstream,
    /// `The server may hold more than it sent: {field}.`
    UpstreamField,
    /// `The server may hold more than this query saw: {field}.`
    PartialQuery,
    /// `Some ids lack names, as the lookup failed.`
    NamesFailed,
    /// `To spend less, add {arguments}.`
    Query,
    /// `To get less, call {tool} with {arguments}.`
    Narrow,
    /// `For an answer, call {call} with your own jq.`
    AskData,
    /// ``For an answer, call {call} with your own lines, or with `search`.``
    AskText,
    /// `To page through all of it, send the cursor alone, or with "response_format":"concise".`
    ReadAll,
}

impl Phrase {
    fn built_in(self) -> &'static str {
        match self {
            Self::Showing => "Showing {extent}.",
            Self::Concise => "Concise: {omitted}.",
            Self::Continues => "The last {unit} continues on the next page.",
            Self::Next => "Next: {call}.",
            Self::Last => "This is the last page.",
            Self::Detail => "For what is left out, call {call}.",
            Self::FullText => "For the full text, call {call}.",
            Self::NotStored => "The rest was not stored.",
            Self::NextError => "The next error is at line {line}.",
            Self::Header => "The header is {header}.",
            Self::Upstream => "The server has more: call {call}.",
            Self::UpstreamField => "The server may hold more than it sent: {field}.",
            Self::PartialQuery => "The server may hold more than this query saw: {field}.",
            Self::NamesFailed => "Some ids lack names, as the lookup failed.",
            Self::Query => "To spend less, add {arguments}.",
            Self::Narrow => "To get less, call {tool} with {arguments}.",
            Self::AskData => "For an answer, call {call} with your own jq.",
            Self::AskText => "For an answer, call {call} with your own lines, or with `search`.",
            Self::ReadAll => {
                r#"To page through all of it, send the cursor alone, or with "response_format":"concise"."#
            }
        }
    }
}

/// The sentences that a user has replaced.
#[derive(Clone, Debug, Default)]
pub(crate) struct Wording(BTreeMap<Phrase, String>);

impl Wording {
    pub(super) fn with(mut self, phrase: Phrase, wording: String) -> Result<Self, String> {
        let known: Vec<_> = template::placeholders(phrase.built_in()).collect();
        // Without its call, a cursor would be out of the model's reach.
        let required: Vec<_> = known.iter().copied().filter(|name| *name == "call").collect();
        template::check(&wording, &known, &required)?;
        self.0.insert(phrase, wording);
        Ok(self)
    }

    pub(crate) fn say(&self, phrase: Phrase, values: &[(&str, &str)]) -> String {
        template::fill(self.0.get(&phrase).map_or(phrase.built_in(), String::as_str), values)
    }
}
