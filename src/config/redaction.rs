//! What must not leave a tool.

use std::{ops::Range, sync::Arc};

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
    /// They are shared, since a clone of a `Regex` would start with empty caches.
    #[serde(deserialize_with = "patterns")]
    pub(super) patterns: Vec<Arc<Regex>>,
    pub(super) paths: Vec<JsonPath>,
}

fn patterns<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Arc<Regex>>, D::Error> {
    let patterns = Vec::<String>::deserialize(deserializer)?;
    patterns.iter().map(|pattern| Regex::new(pattern).map(Arc::new).map_err(D::Error::custom)).collect()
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
    /// Those of all entries that apply to the tool.
    pub(super) rules: RedactRules,
}

impl Redaction {
    /// Where the patterns match in `text`, in no order.
    pub fn in_text(&self, text: &str) -> Vec<Range<usize>> {
        secrets(self.rules.patterns.iter(), text)
    }

    /// Where those patterns that have a quote in them, such as `"pin":"(?<secret>[0-9]+)"`, match in `json`.
    ///
    /// The others are meant for the text of its strings, and could run on across its syntax.
    pub fn in_spelling(&self, json: &str) -> Vec<Range<usize>> {
        secrets(self.rules.patterns.iter().filter(|pattern| pattern.as_str().contains('"')), json)
    }

    /// Whether there are any paths. Without them, [`at_paths`](Self::at_paths) finds nothing in any text.
    pub fn has_paths(&self) -> bool {
        !self.rules.paths.is_empty()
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
        for path in &self.rules.paths {
            let found_before = spans.len();
            let values = path.find(document.root()).into_iter().map(|value| value.span());
            spans.extend(values.map(|span| span.start + skipped..span.end + skipped));
            self.config.note_path(&self.tool, path, || spans.len() > found_before);
        }
        spans
    }
}

fn secrets<'a>(patterns: impl Iterator<Item = &'a Arc<Regex>>, text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    // Most texts have no match, and `is_match` tells that without allocating.
    for pattern in patterns.filter(|pattern| pattern.is_match(text)) {
        let secrets = pattern.captures_iter(text).filter_map(|found| found.name(SECRET_GROUP).or(found.get(0)));
        spans.extend(secrets.map(|secret| secret.range()).filter(|span| !span.is_empty()));
    }
    spans
}
