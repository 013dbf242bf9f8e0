//! `toolshape proxy`

pub(crate) mod child;
mod pipes;
pub(crate) mod signals;

use std::{ffi::OsString, process::ExitCode};

use toolshape::ShapeLayer;

use crate::{record, settings};

const EXAMPLES: &str = "\
Examples:
  toolshape proxy -- npx -y @modelcontextprotocol/server-filesystem .
  toolshape proxy --config toolshape.toml -- uvx mcp-server-git";

/// Stands in front of an MCP server, and fits its results to a budget
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    settings: settings::Args,

    #[command(flatten)]
    record: record::Args,

    /// The command that starts a stdio server, and its arguments
    #[arg(value_name = "SERVER", trailing_var_arg = true, required = true)]
    server: Vec<OsString>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let config = args.settings.load()?;
    // One client needs one thread, and handing a message to another would take longer than shaping it.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        let (layer, _recording) = args.record.attach(ShapeLayer::new(config))?;
        child::relay(layer, &args.server).await
    });
    // A thread that is reading a terminal cannot be stopped.
    runtime.shutdown_background();
    outcome
}
