//! The queries of `read_result`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Part;

/// What `select`, `fields`, `count_by`, `search` and `lines` ask for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Query {}

pub(super) struct Answer {
    pub(super) parts: Vec<Part>,
    /// A sentence or two for the notice: how much matched, or what does exist if nothing did.
    pub(super) remark: Option<String>,
}

impl Query {
    /// The schema of each argument, as the members of a JSON object.
    pub(crate) const ARGUMENTS: &str = r#""select":{"type":"string"}"#;

    /// `None` if the arguments of `read_result` hold no query. An error is for the model, and says what to do.
    pub(crate) fn from_arguments(_arguments: &Value) -> Result<Option<Self>, String> {
        Ok(None)
    }

    /// Whether the query names the values that it wants, which the concise view must then leave whole.
    pub(super) fn names_values(&self) -> bool {
        true
    }

    /// Runs over the original parts, where each that is JSON has its document.
    pub(super) fn run(&self, parts: &[Part]) -> Result<Answer, String> {
        Ok(Answer { parts: parts.to_vec(), remark: None })
    }
}
