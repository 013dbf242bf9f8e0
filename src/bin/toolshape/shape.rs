//! `toolshape shape`

use std::{
    convert::Infallible,
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::bail;
use serde::Serialize;
use serde_json::{Value, json};
use toolshape::{Caller, Format, Rendering, ShapeLayer, Text, ToolCall, ToolConfig, ToolResult};
use tower::{ServiceBuilder, ServiceExt};

use crate::{input, replay::offline, settings};

const EXAMPLES: &str = "\
Examples:
  toolshape shape issues.json --max-tokens 2000
  gh api repos/rust-lang/rust/issues | toolshape shape --format concise
  toolshape shape issues.json --jq 'max_by(.comments).title'
  toolshape shape issues.json --select '$[?@.comments > 5]' --fields number,title
  toolshape shape build.log --search 'no space'";

/// Prints a saved result as the model would get it: the page, then the notice
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The result, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,

    #[command(flatten)]
    settings: settings::Args,

    /// auto, concise or detailed
    #[arg(long)]
    format: Option<Format>,

    /// json, markdown, xml or toon
    #[arg(long)]
    rendering: Option<Rendering>,

    /// The tool whose settings apply
    #[arg(long, value_name = "NAME", default_value = "tool")]
    tool: String,

    /// Follow the cursor to the last page
    #[arg(long)]
    all_pages: bool,

    #[command(flatten)]
    query: Query,
}

#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Queries, as read_result takes them")]
struct Query {
    /// What a jq program prints
    #[arg(long, value_name = "PROGRAM", allow_hyphen_values = true)]
    jq: Option<String>,

    /// The matches of a JSONPath
    #[arg(long, value_name = "JSONPATH")]
    select: Option<String>,

    /// Only these dotted names of each record
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    fields: Option<Vec<String>>,

    /// How many records have each value of this dotted name
    #[arg(long, value_name = "NAME")]
    count_by: Option<String>,

    /// The records or lines with this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    search: Option<String>,

    /// These lines, such as 120-180, or -50 for the last 50
    #[arg(long, value_name = "RANGE", allow_hyphen_values = true)]
    lines: Option<String>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(shape(args))
}

async fn shape(args: Args) -> anyhow::Result<ExitCode> {
    let overrides = args.rendering.into_iter().fold(ToolConfig::new(), ToolConfig::rendering);
    let config = args.settings.load()?.defaults(overrides);
    let tokenizer = config.active_tokenizer();
    let original = Text::from(input::read(&args.file)?);

    // Whatever the configuration says about stores, a preview keeps its one result here.
    let layer = ShapeLayer::new(offline(&config));
    let reader = layer.advertise([]).remove(0);
    let saved = original.clone();
    // The file is the only tool here, so names that come from another tool are reported as missing.
    let service = ServiceBuilder::new().layer(layer.clone()).service_fn(move |call: ToolCall| {
        let result = if call.is_lookup() { ToolResult::error("no server") } else { ToolResult::text(saved.clone()) };
        std::future::ready(Ok::<_, Infallible>(result))
    });
    let caller = Caller::new("shape");
    let call =
        |name: &str, arguments| service.clone().oneshot(ToolCall::new(name, arguments).with_caller(caller.clone()));

    let format = args.format.filter(|format| *format != Format::Auto);
    let mut query = json!(args.query);
    let Ok(mut page) = if query.as_object().into_iter().flatten().all(|(_, value)| value.is_null()) {
        call(&args.tool, json!({"response_format": format})).await
    } else {
        let saved = ToolCall::new(&*args.tool, Value::Null).with_caller(caller.clone());
        let cursor = layer.keep(&saved, &ToolResult::text(original.clone())).await;
        query["cursor"] = cursor.into();
        query["response_format"] = json!(format);
        call(reader.name(), query).await
    };

    let mut out = io::stdout().lock();
    let mut pages = 0;
    let mut tokens = 0;
    loop {
        if page.is_error {
            bail!("{}", page.texts().collect::<String>());
        }
        for text in page.texts() {
            write!(out, "{text}{}", if text.ends_with('\n') { "" } else { "\n" })?;
            tokens += tokenizer.count(text);
        }
        pages += 1;
        let Some(cursor) = page.page().and_then(|page| page.next_cursor.clone()).filter(|_| args.all_pages) else {
            break;
        };
        Ok(page) = call(reader.name(), json!({"cursor": cursor})).await;
    }
    out.flush()?;
    let shown = match pages {
        1 if page.page().is_some_and(|page| page.is_cut) => "on the first page".to_owned(),
        1 => "on one page".to_owned(),
        _ => format!("on {pages} pages"),
    };
    writeln!(
        io::stderr(),
        "before: {} tokens; after: {tokens} {shown} ({})",
        tokenizer.count(&original),
        tokenizer.name()
    )?;
    Ok(ExitCode::SUCCESS)
}
