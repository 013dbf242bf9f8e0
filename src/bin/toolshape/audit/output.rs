//! An audit as text, as JSON, and as configuration.

use std::{cmp::Reverse, collections::BTreeMap, fmt};

use serde::Serialize;
use toml_edit::Key;

use super::{
    definition::{Server, qualified},
    finding::{Finding, Setting},
    list::LeftOut,
};
use crate::show::{self, count, counted};

const LINE_CHARACTERS: usize = 1_000;

#[derive(Serialize)]
pub(super) struct Audit<'a> {
    tokenizer: &'a str,
    tokens: usize,
    /// The part of `tokens` that the layers prune from the input schemas.
    prunable_tokens: usize,
    /// The whole list through the layers, with what they add.
    shaped_tokens: usize,
    servers: Vec<ServerCost<'a>>,
    left_out: &'a [LeftOut],
    /// The costliest first.
    tools: Vec<ToolCost<'a>>,
    findings: &'a [Finding],
    pub(super) toml: String,
}

#[derive(Serialize)]
struct ServerCost<'a> {
    name: &'a str,
    tools: usize,
    tokens: usize,
    prunable_tokens: usize,
    shaped_tokens: usize,
}

#[derive(Serialize)]
struct ToolCost<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    server: Option<&'a str>,
    name: &'a str,
    tokens: usize,
    prunable_tokens: usize,
}

impl<'a> Audit<'a> {
    pub(super) fn new(
        servers: &'a [Server],
        left_out: &'a [LeftOut],
        findings: &'a [Finding],
        tokenizer: &'a str,
    ) -> Self {
        let tools = servers.iter().flat_map(|server| &server.tools).map(|tool| ToolCost {
            server: tool.server.as_deref(),
            name: &tool.name,
            tokens: tool.tokens,
            prunable_tokens: tool.prunable_tokens,
        });
        let mut tools: Vec<_> = tools.collect();
        tools.sort_by_key(|tool| Reverse(tool.tokens));
        let cost = |server: &'a Server| {
            Some(ServerCost {
                name: server.name.as_deref()?,
                tools: server.tools.len(),
                tokens: server.tools.iter().map(|tool| tool.tokens).sum(),
                prunable_tokens: server.tools.iter().map(|tool| tool.prunable_tokens).sum(),
                shaped_tokens: server.shaped_tokens,
            })
        };
        Self {
            tokenizer,
            tokens: tools.iter().map(|tool| tool.tokens).sum(),
            prunable_tokens: tools.iter().map(|tool| tool.prunable_tokens).sum(),
            shaped_tokens: servers.iter().map(|server| server.shaped_tokens).sum(),
            servers: servers.iter().filter_map(cost).collect(),
            left_out,
            tools,
            findings,
            toml: toml(findings),
        }
    }
}

/// One table for each server and tool, and one line for each key, however many findings ask for it.
fn toml(findings: &[Finding]) -> String {
    let mut tables = BTreeMap::<_, BTreeMap<_, _>>::new();
    for setting in findings.iter().flat_map(|finding| &finding.settings) {
        let server = setting.server.as_ref().map(|server| format!("servers.{}", Key::new(server)));
        let tool = setting.tool.as_ref().map(|tool| format!("tools.{}", Key::new(globset::escape(tool))));
        let path = Vec::from_iter(server.into_iter().chain(tool)).join(".");
        tables.entry(path).or_default().entry(&setting.key).or_insert(setting);
    }
    let line = |Setting { key, value, proviso, .. }: &Setting| match proviso {
        Some(proviso) => format!("# {key} = {value}  # {proviso}\n"),
        None => format!("{key} = {value}\n"),
    };
    let tables = tables.into_iter().map(|(path, settings)| {
        let header = (!path.is_empty()).then(|| format!("[{path}]\n"));
        header.into_iter().chain(settings.into_values().map(line)).collect::<String>()
    });
    tables.collect::<Vec<_>>().join("\n")
}

impl Audit<'_> {
    fn write_costs(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tools = counted(self.tools.len(), "tool");
        writeln!(
            out,
            "The definitions of {tools} add {} {} tokens to each request.",
            count(self.tokens),
            self.tokenizer
        )?;
        writeln!(
            out,
            "Through toolshape they add {}: it prunes {} from their schemas, and adds its own tool and argument.\n",
            count(self.shaped_tokens),
            count(self.prunable_tokens)
        )?;
        if self.servers.len() > 1 {
            let row = |server: &ServerCost| {
                let figures = [server.tools, server.tokens, server.prunable_tokens, server.shaped_tokens];
                [show::name(server.name)].into_iter().chain(figures.map(count))
            };
            let header = ["server", "tools", "tokens", "prunable", "through toolshape"];
            writeln!(out, "{}\n", show::table(&header, 1, self.servers.iter().map(row)))?;
        }
        let row = |tool: &ToolCost| {
            let name = show::name(&qualified(tool.server, tool.name));
            [name, count(tool.tokens), show::share(tool.tokens, self.tokens), count(tool.prunable_tokens)]
        };
        writeln!(out, "{}\n", show::table(&["tool", "tokens", "share", "prunable"], 1, self.tools.iter().map(row)))
    }

    fn write_findings(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for findings in self.findings.chunk_by(|a, b| a.rule == b.rule) {
            let rule = findings[0].rule;
            writeln!(out, "{}{}", rule.name, if rule.is_heuristic { " (a heuristic)" } else { "" })?;
            // Tools with the same message share a line, in the order of the first of them.
            let mut lines = indexmap::IndexMap::<_, Vec<_>>::new();
            for finding in findings {
                let tool = finding.tool.as_ref().map(|tool| show::name(&qualified(finding.server.as_deref(), tool)));
                lines.entry(&finding.message).or_default().extend(tool);
            }
            for (message, tools) in lines {
                let colon = if tools.is_empty() { "" } else { ": " };
                writeln!(out, "  {}{colon}{}", tools.join(", "), show::printable(message, LINE_CHARACTERS))?;
            }
            writeln!(out, "  Fix: {}\n", rule.fix)?;
        }
        writeln!(out, "{}.", counted(self.findings.len(), "finding"))
    }
}

impl fmt::Display for Audit<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_costs(out)?;
        self.write_findings(out)?;
        for LeftOut { server, reason } in self.left_out {
            writeln!(out, "Left out {}: {}", show::name(server), show::printable(reason, LINE_CHARACTERS))?;
        }
        if !self.toml.is_empty() {
            writeln!(out, "With `proxy --config`, these settings apply fixes without touching the server:\n")?;
            self.toml.lines().try_for_each(|line| writeln!(out, "{}", show::printable(line, LINE_CHARACTERS)))?;
        }
        Ok(())
    }
}
