//! A finished call, as it happened and as it is counted.

use std::{
    fmt,
    sync::Arc,
    time::{Duration, SystemTime},
};

use super::Cost;
use crate::{Block, Catalog, Client, Config, Format, Tokenizer, Tool, ToolCall, ToolResult, layer::reader_name};

/// What one call cost.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CallUsage {
    /// The server's own name for the tool. For a read, this is the tool whose result was read, if the cursor was good.
    pub tool: String,
    /// Whether the server has listed that tool.
    pub is_listed: bool,
    /// Whether this was a call of `read_result`.
    pub is_read: bool,
    /// How it ended.
    pub outcome: Outcome,
    /// The time that the handler and the layers took.
    pub elapsed: Duration,
    /// The arguments, as JSON.
    pub arguments: Cost,
    /// The handler's answer. A read has none, so sums over calls and reads count each result once.
    pub before: Cost,
    /// What the model got.
    pub after: Cost,
    /// The view that the model got: concise or detailed.
    pub format: Format,
    /// Whether that view goes on after this page.
    pub is_cut: bool,
}

impl CallUsage {
    pub(super) fn kind(&self) -> &'static str {
        if self.is_read { "read" } else { "call" }
    }
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// With a result.
    Success,
    /// With an error result, which the model reads.
    Error,
    /// With the service's own error. Over MCP, that is a protocol error, a task or a request for input.
    NoResult,
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Success => "success",
            Self::Error => "error",
            Self::NoResult => "no_result",
        })
    }
}

/// Gets each call uncounted, and each listed tool. It runs on the request's own task, and must not block.
pub(crate) trait Tap: Send + Sync + 'static {
    fn called(&self, exchange: &Arc<Exchange>);
    fn listed(&self, tool: &Tool);
}

/// A call and its result, without the caller and the request's context.
pub(crate) struct Exchange {
    pub(crate) tool: String,
    pub(crate) is_read: bool,
    /// As JSON.
    pub(crate) arguments: String,
    pub(crate) catalog: Option<Catalog>,
    pub(crate) client: Option<Client>,
    pub(crate) is_for_program: bool,
    pub(crate) started: SystemTime,
    pub(crate) elapsed: Duration,
    /// What the model got, unless the service failed.
    pub(crate) shown: Option<ToolResult>,
}

impl Exchange {
    pub(super) fn begin(call: &ToolCall, config: &Config) -> Self {
        let tool = config.own_name(call.name()).to_owned();
        Self {
            is_read: reader_name::is_called(config, call),
            tool,
            arguments: call.arguments().to_string(),
            catalog: call.catalog().cloned(),
            client: call.client(),
            is_for_program: call.is_for_program(),
            started: SystemTime::now(),
            elapsed: Duration::ZERO,
            shown: None,
        }
    }

    pub(super) fn end(self, shown: Option<&ToolResult>, elapsed: Duration) -> Self {
        let tool = shown.and_then(ToolResult::page).map_or(self.tool, |page| page.tool.clone());
        Self { tool, elapsed, shown: shown.cloned(), ..self }
    }

    /// What the handler answered, or for a read the page.
    pub(crate) fn answer(&self) -> Option<&ToolResult> {
        self.shown.as_ref().map(|shown| shown.original().unwrap_or(shown))
    }

    /// About how much memory this keeps alive.
    pub(crate) fn bytes(&self) -> usize {
        let block = |block: &Block| match block {
            Block::Text { text, frame } => text.len() + frame.as_deref().map_or(0, str::len),
            Block::Resource { text, frame } => text.len() + frame.len(),
            Block::Other { frame } => frame.len(),
        };
        let result = |result: &ToolResult| {
            let blocks: usize = result.content.iter().map(|each| size_of::<Block>() + block(each)).sum();
            blocks + result.structured.as_deref().map_or(0, str::len)
        };
        let results = self.shown.iter().chain(self.shown.as_ref().and_then(ToolResult::original));
        size_of::<Self>() + self.tool.len() + self.arguments.len() + results.map(result).sum::<usize>()
    }

    pub(super) fn count(&self, tokenizer: &Tokenizer) -> CallUsage {
        let shown = self.shown.as_ref();
        let cost = |result| Cost::of(result, tokenizer);
        let after = shown.map(cost).unwrap_or_default();
        let page = shown.and_then(ToolResult::page);
        let outcome = |result: &ToolResult| if result.is_error { Outcome::Error } else { Outcome::Success };
        CallUsage {
            tool: self.tool.clone(),
            is_listed: self.catalog.as_ref().is_some_and(|catalog| catalog.get(&self.tool).is_some()),
            is_read: self.is_read,
            outcome: shown.map_or(Outcome::NoResult, outcome),
            elapsed: self.elapsed,
            arguments: Cost::of_texts([&*self.arguments], tokenizer),
            before: if self.is_read {
                Cost::default()
            } else {
                shown.and_then(ToolResult::original).map_or(after, cost)
            },
            after,
            format: page.map_or(Format::Detailed, |page| page.format),
            is_cut: page.is_some_and(|page| page.is_cut),
        }
    }
}
