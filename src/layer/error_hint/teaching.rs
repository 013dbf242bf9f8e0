//! Errors that a handler writes itself.

use std::fmt;

use serde_json::Value;

use super::words;
use crate::ToolResult;

/// Writes an error that teaches, for faults that only the handler can see.
///
/// It becomes a [`ToolResult`] with `into`, and plain text, as for an rmcp tool's `Err`, with `to_string`.
///
/// ```
/// use serde_json::json;
/// use toolshape::{ToolResult, layer::Teaching};
///
/// let error = Teaching::new("No such project.")
///     .one_of("project", "web-ap", ["api", "web-app"])
///     .next_call("list_projects", json!({"archived": true}));
/// assert_eq!(
///     error.to_string(),
///     r#"No such project.
/// `project` must be "api" or "web-app", not "web-ap". Did you mean "web-app"?
/// Try: list_projects {"archived":true}"#
/// );
/// assert!(ToolResult::from(error).is_error);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Teaching {
    lines: Vec<String>,
}

impl Teaching {
    /// Starts with what went wrong.
    pub fn new(cause: impl Into<String>) -> Self {
        Self { lines: vec![cause.into()] }
    }

    /// Says what `argument` must be, such as `"a date in the past"`. What was `sent` is quoted and clipped, or left out if it may be secret.
    pub fn expected(self, argument: &str, sent: impl Into<Value>, expected: &str) -> Self {
        self.hint(words::must(&words::name(argument), &format!("be {expected}"), Some(&sent.into())))
    }

    /// Lists the valid values of `argument`, or a dozen of them, and names the one nearest to what was `sent`.
    pub fn one_of(self, argument: &str, sent: impl Into<Value>, choices: impl IntoIterator<Item: Into<Value>>) -> Self {
        let sent = sent.into();
        let choices: Vec<_> = choices.into_iter().map(Into::into).collect();
        let meant = words::meant(&sent, &choices);
        let guess = meant.map_or(String::new(), |meant| format!(" Did you mean {}?", words::value(meant)));
        let rule = format!("be {}", words::choices(&choices, meant));
        self.hint(words::must(&words::name(argument), &rule, Some(&sent)) + &guess)
    }

    /// Adds a line of advice.
    pub fn hint(mut self, advice: impl Into<String>) -> Self {
        self.lines.push(advice.into());
        self
    }

    /// Gives the call to make next.
    pub fn next_call(self, tool: &str, arguments: Value) -> Self {
        self.hint(format!("Try: {tool} {arguments}"))
    }
}

impl fmt::Display for Teaching {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.lines.join("\n"))
    }
}

impl std::error::Error for Teaching {}

impl From<Teaching> for ToolResult {
    fn from(teaching: Teaching) -> Self {
        Self::error(teaching.to_string())
    }
}
