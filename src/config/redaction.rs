//! What must not leave a tool.

use std::ops::Range;

use regex::Regex;
use serde::{Deserialize, Deserializer, de::Error as _};

use super::Config;
use crate::{JsonPath, json::Document};

/// A pattern's group of this name is the secret. The rest of the match only finds it.
const SECRET_GROUP: &str = "secret";

/// The `redact` table of a tool's settings.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RedactRules {
    #[serde(deserialize_with = "patterns")]
    pub(super) patterns: Vec<Regex>,
    pub(super) paths: Vec<JsonPath>,
}

fn patterns<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Regex>, D::Error> {
    let patterns = Vec::<String>::deserialize(deserializer)?;
    patterns.iter().map(|pattern| Regex::new(pattern).map_err(D::Error::custom)).collect()
}

impl RedactRules {
    /// Rules add up, so that a tool's own entry cannot switch off the defaults by accident.
    pub(super) fn and(mut self, other: &Self) -> Self {
        self.patterns.extend_from_slice(&other.patterns);
        self.paths.extend_from_slice(&other.paths);
        self
    }

    pub(super) fn is_empty(&self) -> bool {
        self.patterns.is_empty() && self.paths.is_empty()
    }
}

/// Finds what the configuration redacts in one tool's results. [`Config::redaction_of`] gives it.
#[derive(Clone, Debug)]
pub struct Redaction {
    pub(super) config: Config,
    pub(super) tool: String,
}

impl Redaction {
    fn rules(&self) -> impl Iterator<Item = &RedactRules> {
        self.config.redact_rules(&self.tool)
    }

    /// Where the patterns match in `text`, in no order.
    pub fn in_text(&self, text: &str) -> Vec<Range<usize>> {
        self.rules().flat_map(|rules| &rules.patterns).flat_map(|pattern| secrets(pattern, text)).collect()
    }

    /// Where those patterns that have a quote in them, such as `"pin":"(?<secret>[0-9]+)"`, match in `json`.
    ///
    /// The others are meant for the text of its strings, and could run on across its syntax.
    pub fn in_spelling(&self, json: &str) -> Vec<Range<usize>> {
        let patterns = self.rules().flat_map(|rules| &rules.patterns);
        patterns.filter(|pattern| pattern.as_str().contains('"')).flat_map(|pattern| secrets(pattern, json)).collect()
    }

    /// Whether there are any paths. Without them, [`at_paths`](Self::at_paths) finds nothing in any text.
    pub fn has_paths(&self) -> bool {
        self.rules().any(|rules| !rules.paths.is_empty())
    }

    /// Where the values are that the paths lead to, in no order. There are none if `json` is not JSON.
    pub fn at_paths(&self, json: &str) -> Vec<Range<usize>> {
        let Some(document) = self.has_paths().then(|| Document::parse(json)).flatten() else { return Vec::new() };
        // No path reaches the bottom of such a document, so all of it is suspect.
        if document.is_too_deep() {
            return vec![Range { start: 0, end: json.len() }];
        }
        // The document does not count a byte order mark.
        let skipped = json.len() - document.text().len();
        let mut spans = Vec::new();
        for path in self.rules().flat_map(|rules| &rules.paths) {
            let found_before = spans.len();
            let values = path.find(document.root()).into_iter().map(|value| value.span());
            spans.extend(values.map(|span| span.start + skipped..span.end + skipped));
            self.config.note_path(&self.tool, path, || spans.len() > found_before);
        }
        spans
    }
}

fn secrets<'a>(pattern: &'a Regex, text: &'a str) -> impl Iterator<Item = Range<usize>> {
    // Most texts have no match, and `is_match` tells that without allocating.
    let matches = pattern.is_match(text).then(|| pattern.captures_iter(text)).into_iter().flatten();
    let spans = matches.filter_map(|found| Some(found.name(SECRET_GROUP).or(found.get(0))?.range()));
    spans.filter(|span| !span.is_empty())
}
