//! What recorded calls would cost under other settings.

mod history;
mod source;

use std::{io, ops::AddAssign, path::PathBuf};

use serde::Serialize;
use tokio::runtime::{Builder, Runtime};
use toolshape::{
    Config, Format, StoreConfig, ToolCall, ToolConfig, ToolResult,
    measure::{PageSummary, Replay, replay},
};

use self::history::{Queries, Reading, Step};
pub(crate) use self::{
    history::Habits,
    source::{Call, Sampler, Source, sniff},
};
use crate::settings;

/// One short answer with its notice, for a tool whose results were never queried in the recording.
const USUAL_QUERY: Queries = Queries { calls: 1, tokens: 200 };

/// A page holds a little more or less data when its notice changes, which must not count as one more page to read.
const SLACK_BYTES: usize = 500;

#[derive(clap::Args)]
#[group(id = "source")]
pub(crate) struct Args {
    /// A file from `proxy --record` or `eval`, - for standard input, or a folder of saved responses
    recording: PathBuf,

    #[command(flatten)]
    pub(crate) settings: settings::Args,
}

impl Args {
    pub(crate) fn open(&self) -> anyhow::Result<Source> {
        Source::open(&self.recording, self.settings.load()?)
    }
}

pub(crate) struct Replayer(Runtime);

/// What some calls cost, with all that the model reads of their results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Spending {
    pub(crate) calls: usize,
    /// The calls whose result takes more than one page. Those that open with an overview are among them.
    pub(crate) cut: usize,
    pub(crate) overviews: usize,
    /// The calls of `read_result`.
    pub(crate) further_calls: usize,
    pub(crate) first_pages: usize,
    pub(crate) tokens: usize,
    /// The cut results of which the recording does not tell what the model would do.
    pub(crate) assumed: usize,
}

impl AddAssign for Spending {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.cut += other.cut;
        self.overviews += other.overviews;
        self.further_calls += other.further_calls;
        self.first_pages += other.first_pages;
        self.tokens += other.tokens;
        self.assumed += other.assumed;
    }
}

/// `config`, with `change` winning over whatever else it says about `tool`.
pub(crate) fn changed(config: &Config, tool: &str, change: ToolConfig) -> Config {
    config.clone().tool(&globset::escape(tool), change)
}

/// `config` with its store in memory, for a command that stores one result at most and so needs no bound.
pub(crate) fn offline(config: &Config) -> Config {
    let mut store = StoreConfig::default();
    store.max_bytes = usize::MAX;
    config.clone().store(store)
}

impl Replayer {
    pub(crate) fn new() -> io::Result<Self> {
        Builder::new_current_thread().enable_time().build().map(Self)
    }

    /// What the model would spend on `call` under `config`, and its first page.
    pub(crate) fn run(&self, config: &Config, call: &Call, result: &ToolResult) -> (Spending, ToolResult) {
        self.0.block_on(async {
            let mut replay = replay(config, request(call), result).await;
            let first_page = replay.page().clone();
            let first_tokens = replay.tokens();
            let summary = PageSummary::of(&first_page).unwrap_or_default();

            let mut queries = Queries::default();
            match &call.reading {
                Reading::Recorded(steps) => repeat(&mut replay, steps).await,
                _ if !summary.is_cut => {}
                Reading::Queries(usual) => queries = *usual,
                Reading::Unknown if has_overview_by_default(call, result).await => queries = USUAL_QUERY,
                Reading::Unknown | Reading::ToTheEnd => replay.read_to_end().await,
            }
            let spending = Spending {
                calls: 1,
                cut: summary.is_cut.into(),
                overviews: summary.is_overview.into(),
                further_calls: replay.calls() - 1 + queries.calls,
                first_pages: first_tokens,
                tokens: replay.tokens() + queries.tokens,
                assumed: (summary.is_cut && !matches!(call.reading, Reading::Recorded(_))).into(),
            };
            (spending, first_page)
        })
    }
}

fn request(call: &Call) -> ToolCall {
    let request = ToolCall::new(&*call.tool, call.arguments.clone()).with_catalog(call.catalog.clone());
    if call.is_for_program { request.for_program() } else { request }
}

async fn has_overview_by_default(call: &Call, result: &ToolResult) -> bool {
    if let Some(known) = call.has_overview_by_default.get() {
        return *known;
    }
    let replay = replay(&Config::default(), request(call), result).await;
    *call.has_overview_by_default.get_or_init(|| PageSummary::of(replay.page()).is_some_and(|page| page.is_overview))
}

/// Reads as much as the model did, and asks what it asked, unless the first page is all of the result.
async fn repeat(replay: &mut Replay, steps: &[Step]) {
    let Some(summary) = PageSummary::of(replay.page()) else { return };
    let shown = replay.page().page().map(|page| page.format).filter(|_| !summary.is_overview);
    if !summary.is_cut && shown == Some(Format::Detailed) {
        return;
    }
    // To ask for the view that the first page already shows is to read on.
    let is_shown = |step: &&Step| {
        let asked = step.arguments.get("response_format");
        !step.is_query() && asked.is_none_or(|asked| shown.is_some_and(|shown| *asked == shown.to_string()))
    };
    let (first_view, others): (Vec<_>, Vec<_>) = steps.iter().partition(is_shown);
    if let Some(furthest) = first_view.into_iter().max_by_key(|step| (step.reached_end, step.data_bytes)) {
        read_on(replay, furthest).await;
    }
    for step in others {
        if replay.query(step.arguments.clone().into()).await.is_some() {
            read_on(replay, step).await;
        }
    }
}

async fn read_on(replay: &mut Replay, step: &Step) {
    let data_bytes = |page: &ToolResult| PageSummary::of(page).map_or(0, |page| page.data_bytes);
    let mut read = data_bytes(replay.page());
    while step.reached_end || read + SLACK_BYTES < step.data_bytes {
        let Some(page) = replay.next_page().await else { return };
        read += data_bytes(page);
    }
}
