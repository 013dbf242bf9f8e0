//! The files in which MCP clients list their servers.

mod entry;
pub(crate) mod places;
mod target;
mod tree;

use std::path::Path;

use anyhow::Context;

pub(crate) use self::{
    entry::{Dialect, Launch, Proxied, RemoteServer, ServerEntry, is_toolshape},
    tree::{Member, Syntax, Value},
};
use crate::server::Target;

/// A client's file, parsed.
pub(crate) struct File<'a> {
    pub(crate) text: &'a str,
    pub(crate) syntax: Syntax,
    root: Value,
}

impl<'a> File<'a> {
    pub(crate) fn parse(text: &'a str, syntax: Syntax) -> anyhow::Result<Self> {
        Ok(Self { text, syntax, root: syntax.parse(text)? })
    }

    /// Every server, in the order of the file.
    pub(crate) fn entries(&self) -> Vec<ServerEntry<'_>> {
        let root = &self.root;
        let in_mcp = root.get("mcp").map(|mcp| match mcp.get("servers") {
            // VS Code's settings nest them, while opencode may have a server of that name.
            Some(servers) if servers.get("type").and_then(Value::text).is_none() => servers,
            _ => mcp,
        });
        // Claude Code keeps the servers of each project in the user's file.
        let projects = root.get("projects").map_or(&[][..], Value::members);
        let in_projects = projects.iter().map(|project| project.value.get("mcpServers"));
        let lists = ["mcpServers", "servers", "mcp_servers"].map(|key| root.get(key));
        let servers = lists.into_iter().chain([in_mcp]).chain(in_projects).flatten().flat_map(Value::members);
        let mut entries: Vec<_> = servers.filter_map(|server| ServerEntry::new(self, server)).collect();
        entries.sort_by_key(|entry| entry.table.span.start);
        entries
    }
}

/// The name of each server that the file enables, and how to reach it without the proxy, or why we cannot.
pub(crate) fn servers(path: &Path, text: &str) -> anyhow::Result<Vec<(String, anyhow::Result<Target>)>> {
    let file = File::parse(text, Syntax::of(path)).with_context(|| path.display().to_string())?;
    let enabled = file.entries().into_iter().filter(ServerEntry::is_enabled);
    Ok(enabled.map(|entry| (entry.name.to_owned(), target::of(&entry, path))).collect())
}
