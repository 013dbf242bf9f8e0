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

use self::{
    compile::{Segment, Selector},
    walk::Walk,
};
use super::{Node, Nodes};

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
/// With a second `..`, a value matches once for each of its ancestors. More matches than this were not meant.
const MATCHES_OF_TWO_DESCENTS: usize = 100_000;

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

pub(crate) struct DeadEnd<'a, 'p> {
    /// The first of the values that the path gets furthest to.
    pub(crate) node: Node<'a>,
    /// The name that it asks for there, or the names that its filter follows first.
    pub(crate) names: Vec<&'p str>,
    pub(crate) is_filter: bool,
}

impl JsonPath {
    /// The matches in the order of RFC 9535, for a path that the configuration gave: its work is not limited.
    pub(crate) fn find<'a>(&self, root: Node<'a>) -> Nodes<'a> {
        let mut matches = Nodes::default();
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
        let walk = Walk::bounded(root);
        let descents = self.0.segments.iter().filter(|segment| segment.descends).count();
        let mut matches = 0;
        let most = if descents > 1 { MATCHES_OF_TWO_DESCENTS } else { usize::MAX };
        let _ = walk.segments(&self.0.segments, root, &mut |node| {
            matches += 1;
            if matches > most { ControlFlow::Break(()) } else { visit(node) }
        });
        if walk.is_exhausted() || matches > most {
            return Err(PathError(
                "it takes too much work on this result. Narrow it: name the keys that lead to the values, as in \
                 $.items[*].id, use `..` at most once, and keep filters and patterns simple"
                    .into(),
            ));
        }
        Ok(())
    }

    /// Whether both come from the same place in a configuration, and do not merely read alike.
    pub(crate) fn is_clone_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Whether the path has only names and indices, and so leads to one value.
    pub(crate) fn is_singular(&self) -> bool {
        self.0.segments.iter().all(Segment::is_singular)
    }

    /// Where a path without a match goes astray.
    pub(crate) fn dead_end<'a>(&self, root: Node<'a>) -> DeadEnd<'a, '_> {
        let walk = Walk::bounded(root);
        let segments = &self.0.segments;
        let first_match = |length| {
            let mut first = None;
            let _ = walk.segments(&segments[..length], root, &mut |node| {
                first = Some(node);
                ControlFlow::Break(())
            });
            first.map(|node| (length, node))
        };
        let (length, node) = (1..segments.len()).map_while(first_match).last().unwrap_or((0, root));
        let next = segments.get(length..=length).unwrap_or_default();
        let tested = next.iter().flat_map(|segment| &segment.selectors).find_map(|selector| match selector {
            Selector::Filter(test) => test.first_path(),
            _ => None,
        });
        let names = tested.unwrap_or(next).iter().map_while(|segment| match &segment.selectors[..] {
            [Selector::Name(name), ..] => Some(name.as_str()),
            _ => None,
        });
        DeadEnd { node, names: names.collect(), is_filter: tested.is_some() }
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
