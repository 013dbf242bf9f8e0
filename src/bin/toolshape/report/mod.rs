//! `toolshape report`

mod baseline;
mod compare;
mod figures;
mod html;
mod spread;
mod table;
mod tally;

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::Context;

use self::baseline::Baseline;
use crate::{replay, show::amount};

const EXAMPLES: &str = "\
Examples:
  toolshape report calls.jsonl
  toolshape report responses/ --config toolshape.toml --price 3
  toolshape report calls.jsonl --html report.html
  toolshape report calls.jsonl --json > baseline.json
  toolshape report calls.jsonl --baseline baseline.json --tolerance 5";

/// Replays recorded calls through the layers, and shows what each tool costs before and after
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    source: replay::Args,

    /// What a million input tokens cost, in any currency
    #[arg(long, value_name = "AMOUNT", value_parser = amount)]
    price: Option<f64>,

    /// Print JSON instead of tables
    #[arg(long)]
    json: bool,

    /// Put the paths of the costliest fields in the JSON. They come from the results, and may hold keys that are data
    #[arg(long, requires = "json")]
    fields: bool,

    /// Also write a page with plots
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Exit with 1 if a call or a definition costs more than in this output of --json
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// The growth that --baseline allows
    #[arg(long, value_name = "PERCENT", default_value = "0", value_parser = amount, requires = "baseline")]
    tolerance: f64,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let source = args.source.open()?;
    let baseline = args.baseline.map(|path| Baseline::read(&path, &source.config.active_tokenizer())).transpose()?;
    let mut report = tally::report(&source, args.price)?;
    if let Some(path) = &args.html {
        fs::write(path, html::page(&report)?).with_context(|| path.display().to_string())?;
    }
    // No rule can tell every key that is data from the name of a field, and this output gets committed.
    if args.json && !args.fields {
        report.tools.iter_mut().for_each(|tool| tool.fields.clear());
    }
    let text = if args.json { serde_json::to_string_pretty(&report)? } else { table::tables(&report) };
    let printed = writeln!(io::stdout(), "{text}");

    // A closed pipe must not turn a failed check into a success.
    let growth = baseline.map(|baseline| baseline.growth(&report, args.tolerance)).unwrap_or_default();
    growth.iter().for_each(|line| _ = writeln!(io::stderr(), "toolshape: {line}"));
    if growth.is_empty() { Ok(printed.map(|()| ExitCode::SUCCESS)?) } else { Ok(ExitCode::FAILURE) }
}
