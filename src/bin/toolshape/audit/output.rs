//! An audit as text, as JSON, and as configuration.

use std::{cmp::Reverse, collections::BTreeMap, fmt};

use serde::Serialize;
use toml_edit::Key;
use toolshape::Tokenizer;

use super::{
    definition::Definition,
    finding::{Finding, Setting},
};
use crate::show::{self, count, counted};

#[derive(Serialize)]
pub(super) struct Audit<'a> {
    tokenizer: &'a str,
    tokens: usize,
    /// The costliest first.
    tools: Vec<ToolCost<'a>>,
    findings: &'a [Finding],
    pub(super) toml: String,
}

#[derive(Serialize)]
struct ToolCost<'a> {
    name: &'a str,
    tokens: usize,
}

impl<'a> Audit<'a> {
    pub(super) fn new(tools: &'a [Definition], findings: &'a [Finding], tokenizer: &'a Tokenizer) -> Self {
        let mut tools: Vec<_> = tools.iter().map(|tool| ToolCost { name: &tool.name, tokens: tool.tokens }).collect();
        tools.sort_by_key(|tool| Reverse(tool.tokens));
        let tokens = tools.iter().map(|tool| tool.tokens).sum();
        Self { tokenizer: tokenizer.name(), tokens, tools, findings, toml: toml(findings) }
    }
}

/// One table for each tool, and one line for each key, however many findings ask for it.
fn toml(findings: &[Finding]) -> String {
    let mut tables = BTreeMap::<_, BTreeMap<_, _>>::new();
    for setting in findings.iter().flat_map(|finding| &finding.settings) {
        tables.entry(setting.tool.as_deref()).or_default().entry(&setting.key).or_insert(setting);
    }
    let line = |Setting { key, value, proviso, .. }: &Setting| match proviso {
        Some(proviso) => format!("# {key} = {value}  # {proviso}\n"),
        None => format!("{key} = {value}\n"),
    };
    let tables = tables.into_iter().map(|(tool, settings)| {
        let header = tool.map(|tool| format!("[tools.{}]\n", Key::new(globset::escape(tool))));
        header.into_iter().chain(settings.into_values().map(line)).collect::<String>()
    });
    tables.collect::<Vec<_>>().join("\n")
}

impl fmt::Display for Audit<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (tools, tokens) = (counted(self.tools.len(), "tool"), count(self.tokens));
        writeln!(out, "The definitions of {tools} add {tokens} {} tokens to each request.\n", self.tokenizer)?;
        let row = |tool: &ToolCost| [show::name(tool.name), count(tool.tokens), show::share(tool.tokens, self.tokens)];
        writeln!(out, "{}\n", show::table(&["tool", "tokens", "share"], 1, self.tools.iter().map(row)))?;
        for findings in self.findings.chunk_by(|a, b| a.rule == b.rule) {
            let rule = findings[0].rule;
            writeln!(out, "{}{}", rule.name, if rule.is_heuristic { " (a heuristic)" } else { "" })?;
            for alike in findings.chunk_by(|a, b| a.message == b.message) {
                let tools: Vec<_> =
                    alike.iter().filter_map(|finding| finding.tool.as_deref()).map(show::name).collect();
                let colon = if tools.is_empty() { "" } else { ": " };
                writeln!(out, "  {}{colon}{}", tools.join(", "), show::printable(&alike[0].message, 1_000))?;
            }
            writeln!(out, "  Fix: {}\n", rule.fix)?;
        }
        writeln!(out, "{}.", counted(self.findings.len(), "finding"))?;
        if !self.toml.is_empty() {
            writeln!(out, "With `proxy --config`, these settings apply fixes without touching the server:\n")?;
            self.toml.lines().try_for_each(|line| writeln!(out, "{}", show::printable(line, 1_000)))?;
        }
        Ok(())
    }
}
