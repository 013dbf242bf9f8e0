//! `toolshape eval`

mod agent;
mod arm;
mod baseline;
mod figures;
mod findings;
mod folder;
mod grade;
mod html;
mod keys;
mod model;
mod offer;
mod run;
mod schedule;
mod statistics;
mod table;
mod tasks;

use std::{
    cell::Cell,
    fs,
    io::{self, Write},
    num::NonZero,
    path::PathBuf,
    pin::pin,
    process::ExitCode,
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use reqwest::Url;
use tokio::{runtime::Builder, time::timeout};

use self::{
    agent::Agent,
    arm::{Arm, ArmSettings},
    baseline::Baseline,
    figures::Evaluation,
    folder::Folder,
    keys::Keys,
    model::Model,
    run::Limits,
    schedule::{Interruption, Slot},
    tasks::Task,
};
use crate::{
    server::{self, Session},
    show, signals,
};

/// `npx` and `uvx` may have to download the server first.
const START_DEADLINE: Duration = Duration::from_secs(300);

const EXAMPLES: &str = "\
Examples:
  toolshape eval tasks.toml --model claude-sonnet-4-5 -- ./my-server
  toolshape eval tasks.toml --model gpt-5-mini --config tuned.toml --repeat 5 --html eval.html -- ./my-server
  toolshape eval tasks.xml --model qwen3 --base-url http://localhost:8080/v1 --upstream https://mcp.example.com/mcp

It calls real tools, and a hosted model costs money. The key is read from the provider's usual variable, such as
ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY.";

/// Gives a model tasks for a server's tools, with and without the layers, and compares its answers and their cost
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A TOML file of [[task]] with `prompt` and `answer`, or the XML of Anthropic's tool evaluations
    tasks: PathBuf,

    #[command(flatten)]
    server: server::Args,

    /// The model, with anthropic::, openai::, gemini:: or ollama:: before it if its name does not tell
    #[arg(long, value_name = "NAME")]
    model: String,

    /// Where the model and the judge are served, if not by their provider
    #[arg(long, value_name = "URL", value_parser = web_address)]
    base_url: Option<Url>,

    /// The model for tasks with `judge = true` [default: --model]
    #[arg(long, value_name = "NAME")]
    judge: Option<String>,

    /// Add an arm with this configuration, under the file's name
    #[arg(long, value_name = "FILE")]
    config: Vec<PathBuf>,

    /// Apply this table of [servers] in each --config
    #[arg(long = "server", value_name = "NAME", requires = "config")]
    server_name: Option<String>,

    /// Run only these arms [default: direct, shaped and each --config]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    arm: Vec<String>,

    /// Also offer these tools, which are not annotated read-only. `*` stands for any text
    #[arg(long, value_name = "TOOL", value_delimiter = ',')]
    allow: Vec<String>,

    /// How often each task is run in each arm
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1_000))]
    repeat: u32,

    /// How many runs go side by side. They share one server
    #[arg(long, value_name = "N", default_value = "1")]
    jobs: NonZero<usize>,

    /// Save the runs here, and resume from those that it has [default: a new folder in toolshape-runs]
    #[arg(long, value_name = "FOLDER")]
    runs: Option<PathBuf>,

    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,

    /// Also write a page with plots and every transcript
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Exit with 1 if an arm does worse than in this output of --json
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// The points of accuracy that --baseline lets an arm lose, and the percent that it lets its tokens grow
    #[arg(long, value_name = "PERCENT", default_value = "10", value_parser = show::amount, requires = "baseline")]
    tolerance: f64,

    #[command(flatten)]
    limits: Limits,

    /// The tokens of all runs together, after which no further request is sent
    #[arg(long, value_name = "N", default_value_t = 5_000_000, help_heading = "Limits")]
    max_total_tokens: u64,
}

fn web_address(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    url.ok_or("use an address such as http://localhost:8080/v1")
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(evaluate(&args));
    // A name that is still being resolved must not hold up Ctrl-C.
    runtime.shutdown_background();
    outcome
}

/// Whatever can be found wrong without the model is, before anything is spent.
async fn evaluate(args: &Args) -> anyhow::Result<ExitCode> {
    let tasks = tasks::read(&args.tasks)?;
    let mut settings = ArmSettings::all(&args.config, args.server_name.as_deref())?;
    let names: Vec<_> = settings.iter().map(|arm| &*arm.name).collect();
    if let Some(unknown) = args.arm.iter().find(|name| !names.contains(&name.as_str())) {
        bail!("there is no arm `{unknown}`, only {}", names.join(", "));
    }
    let is_chosen = |arm: &ArmSettings| args.arm.is_empty() || args.arm.contains(&arm.name);
    let chosen: Vec<_> = settings.iter().filter(|arm| is_chosen(arm)).collect();
    let baseline =
        args.baseline.as_deref().map(|path| Baseline::read(path, &args.model, &chosen, &tasks)).transpose()?;
    let target = args.server.target()?.context("name the server's command after `--`, or give --upstream")?;
    let judge = args.judge.as_deref().unwrap_or(&args.model);
    let agent = Agent {
        model: Model::new(&args.model, args.base_url.as_ref(), args.limits.max_reply_tokens).await?,
        judge: Model::new(judge, args.base_url.as_ref(), args.limits.max_reply_tokens).await?,
        limits: args.limits,
        spent: Cell::new(0),
        max_total_tokens: args.max_total_tokens,
    };

    let mut signal = pin!(signals::stop()?);
    let session = Session::open(&target)?;
    let outcome = async {
        let listing = timeout(START_DEADLINE, async {
            let client = session.greet().await?;
            anyhow::Ok((client.tools().await?, client))
        });
        let (listed, client) = tokio::select! {
            listed = listing => listed.context("no answer in five minutes").flatten().context("cannot list the server's tools")?,
            status = &mut signal => return Ok(ExitCode::from(status)),
        };
        let tools = offer::choose(listed, &args.allow, &tasks)?;
        let keys = Keys::new(agent.model.key().into_iter().chain(agent.judge.key()));
        let server = arm::server_tools(client, keys, &settings);
        let mut folder = Folder::open(args.runs.as_deref())?;
        settings.retain(is_chosen);
        let start = |arm: ArmSettings| {
            let recording = folder.recording(&arm.name);
            Arm::new(arm, server.clone(), &tools, &recording)
        };
        let arms = settings.into_iter().map(start).collect::<anyhow::Result<Vec<_>>>()?;

        let mut slots = schedule::slots(&tasks, &arms, args.repeat, &args.model, judge);
        let interruption = schedule::fill(&mut slots, &agent, &mut folder, args.jobs.get(), signal).await?;
        let evaluation = Evaluation::of(&args.model, &arms, &slots);
        let printed = print(args, &evaluation, &tasks, &slots);

        // A closed pipe must not turn a failed check into a success.
        let resume = format!("the same command with `--runs {}` makes the missing runs", folder.path.display());
        match interruption {
            Some(Interruption::Signal(status)) => {
                _ = writeln!(io::stderr(), "toolshape: interrupted; {resume}");
                return Ok(ExitCode::from(status));
            }
            Some(Interruption::Error(problem)) => bail!("{}\n{resume}", show::printable(&problem, 1_000)),
            None => ensure!(evaluation.missing_runs == 0, "{} failed; {resume}", show::counted(evaluation.missing_runs, "run")),
        }
        let worse = baseline.map(|baseline| baseline.regressions(&evaluation, args.tolerance)).unwrap_or_default();
        worse.iter().for_each(|sentence| _ = writeln!(io::stderr(), "toolshape: {sentence}"));
        if worse.is_empty() { printed.map(|()| ExitCode::SUCCESS) } else { Ok(ExitCode::FAILURE) }
    }
    .await;
    session.close().await;
    outcome
}

fn print(args: &Args, evaluation: &Evaluation, tasks: &[Task], slots: &[Slot]) -> anyhow::Result<()> {
    let text = if args.json { serde_json::to_string_pretty(evaluation)? } else { table::text(evaluation, slots)? };
    let printed = writeln!(io::stdout(), "{}", text.trim_end());
    if let Some(path) = &args.html {
        fs::write(path, html::page(evaluation, tasks, slots)?).with_context(|| path.display().to_string())?;
    }
    Ok(printed?)
}
