//! The tools that the model may call. The calls are real, so by default it gets none that could change anything.

use std::io::{self, Write};

use anyhow::{bail, ensure};
use globset::Glob;
use serde_json::Value;
use toolshape::Tool;

use super::tasks::Task;
use crate::show;

/// So many tools are named in a message.
const NAMED: usize = 12;

pub(super) fn choose(listed: Vec<Tool>, allow: &[String], tasks: &[Task]) -> anyhow::Result<Vec<Tool>> {
    ensure!(!listed.is_empty(), "the server lists no tools");
    let mut allowed = Vec::new();
    for pattern in allow {
        let glob = Glob::new(pattern)?.compile_matcher();
        let matches = listed.iter().any(|tool| glob.is_match(tool.name()));
        ensure!(matches, "--allow `{pattern}` names none of the server's tools: {}", names(&listed));
        allowed.push(glob);
    }
    let is_offered = |tool: &Tool| is_read_only(tool) || allowed.iter().any(|glob| glob.is_match(tool.name()));
    let (offered, withheld): (Vec<_>, Vec<_>) = listed.into_iter().partition(is_offered);
    ensure!(
        !offered.is_empty(),
        "no tool is annotated read-only; name those that may be called with --allow: {}",
        names(&withheld)
    );

    let has = |tools: &[Tool], name: &str| tools.iter().any(|tool| tool.name() == name);
    for (number, task) in (1..).zip(tasks) {
        match task.tools.iter().find(|name| !has(&offered, name)) {
            Some(name) if has(&withheld, name) => {
                bail!("task {number} expects `{name}`, which is not read-only; --allow offers it")
            }
            Some(name) => bail!(
                "task {number} expects `{name}`, and the server has only {}",
                names(&[offered, withheld].concat())
            ),
            None => {}
        }
    }
    if !withheld.is_empty() {
        _ = writeln!(io::stderr(), "Not offered without --allow, since they may change things: {}", names(&withheld));
    }
    Ok(offered)
}

fn is_read_only(tool: &Tool) -> bool {
    serde_json::from_str::<Value>(tool.json()).is_ok_and(|tool| tool["annotations"]["readOnlyHint"] == true)
}

fn names(tools: &[Tool]) -> String {
    let names: Vec<_> = tools.iter().take(NAMED).map(|tool| show::name(tool.name())).collect();
    let more = tools.len() - names.len();
    names.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}
