//! What went wrong in the model's calls, added up over the runs.

use std::{cmp::Reverse, collections::BTreeMap};

use serde::Serialize;

use super::{
    run::{Fault, Run},
    tasks::Task,
};
use crate::show;

const EXAMPLE_CHARACTERS: usize = 160;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    UnknownTool,
    WrongTool,
    MissedTool,
    BadArguments,
    ToolError,
    RepeatedCall,
}

#[derive(Serialize)]
pub(super) struct Finding {
    pub(super) kind: Kind,
    pub(super) tool: String,
    pub(super) times: usize,
    /// Of the first time. It may quote a result, so it stays out of the JSON, which gets committed.
    #[serde(skip)]
    pub(super) example: String,
}

impl Kind {
    pub(super) fn words(self) -> &'static str {
        match self {
            Self::UnknownTool => "no such tool",
            Self::WrongTool => "wrong tool",
            Self::MissedTool => "expected, not called",
            Self::BadArguments => "bad arguments",
            Self::ToolError => "tool error",
            Self::RepeatedCall => "repeated call",
        }
    }
}

/// The most frequent first.
pub(super) fn of<'a>(runs: impl IntoIterator<Item = (&'a Task, &'a Run)>) -> Vec<Finding> {
    let mut findings = BTreeMap::new();
    let mut add = |kind, tool: &str, example: &str| {
        let first =
            || Finding { kind, tool: tool.to_owned(), times: 0, example: show::printable(example, EXAMPLE_CHARACTERS) };
        findings.entry((kind, tool.to_owned())).or_insert_with(first).times += 1;
    };
    for (task, run) in runs {
        for (index, call) in run.calls().enumerate() {
            let tool = call.own_name.as_ref().unwrap_or(&call.tool);
            match &call.fault {
                Some(Fault::UnknownTool) => add(Kind::UnknownTool, tool, &task.name),
                Some(Fault::BadArguments(problem)) => add(Kind::BadArguments, tool, problem),
                None if call.is_error => add(Kind::ToolError, tool, &call.result),
                None => {}
            }
            if call.own_name.is_some() && !task.tools.is_empty() && !task.tools.contains(tool) {
                add(Kind::WrongTool, tool, &task.name);
            }
            if run.calls().take(index).any(|earlier| earlier.tool == call.tool && earlier.arguments == call.arguments) {
                add(Kind::RepeatedCall, tool, &call.arguments.to_string());
            }
        }
        for tool in task.tools.iter().filter(|tool| run.calls().all(|call| call.own_name.as_ref() != Some(tool))) {
            add(Kind::MissedTool, tool, &task.name);
        }
    }
    let mut findings: Vec<_> = findings.into_values().collect();
    findings.sort_by_key(|finding| Reverse(finding.times));
    findings
}
