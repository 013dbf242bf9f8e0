//! JSONPath (RFC 9535) over a document.

use std::{fmt, str::FromStr, sync::Arc};

use super::Node;

/// A parsed JSONPath query (RFC 9535), such as `$.items[*].title`.
#[derive(Clone, Debug, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct JsonPath(Arc<str>);

/// Why a JSONPath cannot be parsed or evaluated. The message says how to mend it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct PathError(String);

impl JsonPath {
    /// The matches in the order of RFC 9535, for a path that the configuration gave: its work is not limited.
    pub(crate) fn find<'a>(&self, _root: Node<'a>) -> Vec<Node<'a>> {
        unimplemented!()
    }
}

impl FromStr for JsonPath {
    type Err = PathError;

    fn from_str(text: &str) -> Result<Self, PathError> {
        Ok(Self(text.into()))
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
        formatter.write_str(&self.0)
    }
}
