//! `toolshape proxy`

mod cores;
mod gate;
mod listen;
mod pipes;
mod record;
mod refusal;
mod stdio;
mod upstream;

use std::{ffi::OsString, process::ExitCode};

use tokio::runtime::Builder;
use toolshape::ShapeLayer;

use crate::settings;

const EXAMPLES: &str = "\
Examples:
  toolshape proxy -- npx -y @modelcontextprotocol/server-filesystem .
  toolshape proxy --config toolshape.toml -- uvx mcp-server-git
  toolshape proxy --listen 8080 --upstream https://mcp.example.com/mcp";

const USAGE: &str = "\
toolshape proxy [OPTIONS] -- <SERVER>...
       toolshape proxy [OPTIONS] --listen <ADDR> --upstream <URL>";

/// Stands in front of an MCP server, and fits its results to a budget
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = USAGE)]
pub(crate) struct Args {
    #[command(flatten)]
    settings: settings::Args,

    #[command(flatten)]
    record: record::Args,

    /// The command that starts a stdio server, and its arguments
    #[arg(value_name = "SERVER", trailing_var_arg = true, required_unless_present = "http", conflicts_with = "http")]
    server: Vec<OsString>,

    #[command(flatten)]
    http: Option<listen::Args>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let config = args.settings.load()?;
    // Evicted results go back to the system at once, which keeps a busy proxy near the bound of its store.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    // A stdio client needs one thread, and handing a message to another would take longer than shaping it.
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        let (layer, _recording) = args.record.attach(ShapeLayer::new(config))?;
        match args.http {
            Some(http) => listen::serve(layer, http).await.map(|()| ExitCode::SUCCESS),
            None => stdio::relay(layer, &args.server).await,
        }
    });
    // A thread that is reading a terminal cannot be stopped.
    runtime.shutdown_background();
    outcome
}
