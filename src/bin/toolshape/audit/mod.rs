//! `toolshape audit`

mod client;
mod definition;
mod finding;
mod list;
mod output;
mod rules;

use std::{
    ffi::OsString,
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
    time::Duration,
};

use toolshape::{Config, layer::OverrideLayer};

use self::{definition::Definition, output::Audit};

const EXAMPLES: &str = "\
Examples:
  toolshape audit -- npx -y @modelcontextprotocol/server-memory
  toolshape audit tools.json --json
  toolshape audit --toml -- ./my-server > toolshape.toml
  toolshape audit --config toolshape.toml --strict -- ./my-server";

/// Reports what a server's tool definitions cost, and what makes them hard to use. Calls no tool
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A saved result of tools/list, a recording, or - for standard input
    #[arg(required_unless_present = "server", conflicts_with = "server")]
    file: Option<PathBuf>,

    /// The server's command line
    #[arg(last = true)]
    server: Vec<OsString>,

    /// Audit the tools as this configuration changes them
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Print only the configuration that applies the fixes
    #[arg(long, conflicts_with = "json")]
    toml: bool,

    /// Exit with 1 if there is a finding
    #[arg(long)]
    strict: bool,

    /// How long the server may take to start and list its tools
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    timeout: u32,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let config = args.config.map(Config::from_file).transpose()?.unwrap_or_default();
    let list = match &args.file {
        Some(path) => list::read(path)?,
        None => client::list(&args.server, Duration::from_secs(args.timeout.into()))?,
    };
    let (tokenizer, overrides) = (config.active_tokenizer(), OverrideLayer::new(config));
    let shown = list.tools.iter().filter_map(|own| Some((own.name(), overrides.advertise(own.clone())?)));
    let tools = shown.map(|(name, tool)| Definition::new(name, &tool, &tokenizer)).collect::<Result<Vec<_>, _>>()?;
    let findings = rules::check(&tools, &list.server);

    let audit = Audit::new(&tools, &findings, &tokenizer);
    let text = match (args.json, args.toml) {
        (true, _) => serde_json::to_string_pretty(&audit)?,
        (_, true) => audit.toml,
        _ => audit.to_string(),
    };
    let printed = writeln!(io::stdout(), "{}", text.trim_end());
    if args.strict && !findings.is_empty() { Ok(ExitCode::FAILURE) } else { Ok(printed.map(|()| ExitCode::SUCCESS)?) }
}
