//! `toolshape audit`

mod definition;
mod finding;
mod list;
mod output;
mod rules;
mod words;

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
    time::Duration,
};

use anyhow::bail;

use self::{definition::Server, list::List, output::Audit};
use crate::{server, settings};

const EXAMPLES: &str = "\
Examples:
  toolshape audit -- npx -y @modelcontextprotocol/server-memory
  toolshape audit tools.json --json
  toolshape audit .mcp.json
  toolshape audit --toml -- ./my-server > toolshape.toml
  toolshape audit --config toolshape.toml --strict -- ./my-server";

/// Reports what tool definitions cost, and what makes them hard to use. Calls no tool
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A client's configuration, whose servers are started; a saved result of tools/list; a recording; or -
    #[arg(conflicts_with_all = ["server", "upstream"])]
    file: Option<PathBuf>,

    #[command(flatten)]
    server: server::Args,

    /// Audit the tools as this configuration changes them
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// The server's table of [servers] in the configuration, if FILE does not name it
    #[arg(long = "server", value_name = "NAME")]
    server_name: Option<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Print only the configuration that applies the fixes
    #[arg(long, conflicts_with = "json")]
    toml: bool,

    /// Exit with 1 if there is a finding, or a server gave no list
    #[arg(long)]
    strict: bool,

    /// How long a server may take to start and list its tools
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    timeout: u32,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let deadline = Duration::from_secs(args.timeout.into());
    let load = |server: Option<&str>| settings::read(args.config.as_deref(), server);
    let mut lists = match (&args.file, args.server.target()?) {
        (Some(path), _) => list::of_file(path, deadline)?,
        (None, Some(target)) => list::of_server(target, deadline)?,
        (None, None) => bail!("name a file, a server's command after `--`, or --upstream"),
    };
    for list in &mut lists.lists {
        list.server = list.server.take().or(args.server_name.clone());
    }
    // The first server's tokenizer counts for all, so that they add up.
    let tokenizer = load(lists.lists[0].server.as_deref())?.active_tokenizer();
    let configured = |list: List| Server::new(&load(list.server.as_deref())?, list, &tokenizer);
    let servers = lists.lists.into_iter().map(configured).collect::<anyhow::Result<Vec<_>>>()?;
    let findings = rules::check(&servers);

    let audit = Audit::new(&servers, &lists.left_out, &findings, tokenizer.name());
    let text = match (args.json, args.toml) {
        (true, _) => serde_json::to_string_pretty(&audit)?,
        (_, true) => audit.toml,
        _ => audit.to_string(),
    };
    let printed = writeln!(io::stdout(), "{}", text.trim_end());
    let is_clean = findings.is_empty() && lists.left_out.is_empty();
    if args.strict && !is_clean { Ok(ExitCode::FAILURE) } else { Ok(printed.map(|()| ExitCode::SUCCESS)?) }
}
