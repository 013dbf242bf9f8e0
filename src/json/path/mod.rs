//! JSONPath (RFC 9535) over a document.
//!
//! `jsonpath-rust` parses a path. [`compile`] checks its types and builds its patterns, and [`walk`] runs it over the
//! document's index, counting its steps.

mod compile;
mod pattern;
mod syntax;
#[cfg(test)]
mod tests;
mod value;
mod walk;

use std::{fmt, ops::ControlFlow, str::FromStr, sync::Arc};

use self::{compile::Segment, walk::Walk};
use super::Node;

const LONGEST_PATH: usize = 2_000;
/// How deep brackets and parentheses may nest.
const NESTING: usize = 12;
/// How deep function calls may nest. The parser takes up to four times as long for each level.
const CALL_NESTING: usize = 3;
/// The memory that one regular expression may take, and how many of them a path may have.
const PATTERN_BYTES: usize = 1 << 20;
const PATTERNS: usize = 16;
/// A bounded walk may take this many steps, and some more for each byte of the document. A step visits one value.
const STEPS: usize = 2_000_000;
const STEPS_A_BYTE: usize = 4;

/// A parsed JSONPath query (RFC 9535), such as `$.items[*].title`.
#[derive(Clone, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct JsonPath(Arc<Parsed>);

struct Parsed {
    text: String,
    segments: Vec<Segment>,
}

/// Why a JSONPath cannot be parsed or evaluated. The message says how to mend it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct PathError(String);

impl JsonPath {
    /// The matches in the order of RFC 9535, for a path that the configuration gave: its work is not limited.
    pub(crate) fn find<'a>(&self, root: Node<'a>) -> Vec<Node<'a>> {
        let mut matches = Vec::new();
        let _ = Walk::new(root, usize::MAX).segments(&self.0.segments, root, &mut |node| {
            matches.push(node);
            ControlFlow::Continue(())
        });
        matches
    }

    /// Visits the matches until `visit` breaks, for a path that a model wrote: its work is in proportion to `root`.
    pub(crate) fn visit_bounded<'a>(
        &self,
        root: Node<'a>,
        mut visit: impl FnMut(Node<'a>) -> ControlFlow<()>,
    ) -> Result<(), PathError> {
        let walk = Walk::new(root, root.span().len().saturating_mul(STEPS_A_BYTE).saturating_add(STEPS));
        let _ = walk.segments(&self.0.segments, root, &mut visit);
        if walk.is_exhausted() {
            return Err(PathError(
                "it takes too much work on this result. Narrow it: name the keys that lead to the values, as in \
                 $.items[*].id, use `..` at most once, and keep filters and patterns simple"
                    .into(),
            ));
        }
        Ok(())
    }
}

impl FromStr for JsonPath {
    type Err = PathError;

    fn from_str(text: &str) -> Result<Self, PathError> {
        let segments = syntax::parse(text).and_then(compile::path).map_err(PathError)?;
        Ok(Self(Arc::new(Parsed { text: text.into(), segments })))
    }
}

impl TryFrom<String> for JsonPath {
    type Error = PathError;

    fn try_from(text: String) -> Result<Self, PathError> {
        text.parse()
    }
}

impl fmt::Display for JsonPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.text)
    }
}

impl fmt::Debug for JsonPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("JsonPath").field(&self.0.text).finish()
    }
}
