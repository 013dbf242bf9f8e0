//! `toolshape tune`

mod hiding;
mod search;
mod write;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::ensure;

use self::{search::Goal, write::Tuning};
use crate::{input, replay, settings};

const EXAMPLES: &str = "\
Examples:
  toolshape tune calls.jsonl > toolshape.toml
  toolshape tune calls.jsonl --call-price 3000 --share 80
  toolshape tune responses/ --config toolshape.toml > tuned.toml";

/// Prints a configuration with the budget and format at which each tool costs least
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    source: replay::Args,

    /// The tokens that each further call counts for, besides its answer
    #[arg(long, value_name = "TOKENS", default_value_t = 1_000)]
    call_price: usize,

    /// The least share of each tool's calls that must take one page: 95, 95% or 0.95
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    share: Option<f64>,

    /// The largest budget to give a tool [default: its present one, or the default if that is more]
    #[arg(long, value_name = "N", value_parser = settings::budget)]
    ceiling: Option<usize>,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok().filter(|number| 0.0 < *number && *number <= 100.0);
    let is_fraction = |number| number <= 1.0 && !text.ends_with('%');
    let percent = number.map(|number: f64| if is_fraction(number) { (number * 1e8).round() / 1e6 } else { number });
    percent.ok_or("use a percentage over 0 and up to 100, such as 95")
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let config_path = args.source.settings.config.as_deref();
    // It is read once for its settings and once for its text, and a pipe would be empty the second time.
    let is_pipe = config_path.is_some_and(|path| path.exists() && !path.is_file());
    ensure!(!is_pipe, "--config must be a file, since the tuned configuration is made from its text");
    let source = args.source.open()?;
    let given = config_path.map(input::read).transpose()?.unwrap_or_default();
    let goal = Goal { call_price: args.call_price, percent: args.share, ceiling: args.ceiling };
    let advice = search::tune(&source, goal)?;
    let tuning = Tuning { config: &source.config, goal, advice, gaps: source.gaps.sentence() };
    let toml = tuning.configuration(&given, &args.source.settings)?;
    io::stdout().write_all(toml.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
