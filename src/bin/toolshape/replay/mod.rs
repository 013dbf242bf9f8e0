//! Sends recorded results through the real layers.

mod source;

use std::{convert::Infallible, future::ready, io};

use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};
use toolshape::{
    Config, ShapeLayer, StoreConfig, Tool, ToolCall, ToolConfig, ToolResult,
    layer::{Cost, OverrideLayer, PaginationLayer},
};
use tower::{ServiceBuilder, ServiceExt};

pub(crate) use self::source::{Call, Sampler, Source, sniff};

pub(crate) struct Replay(Runtime);

/// The settings for one tool's calls.
pub(crate) struct Setup {
    config: Config,
    /// As the model knows the tool.
    name: String,
}

/// How much of a result the model is taken to read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reading {
    FirstPage,
    AllPages,
}

pub(crate) struct Replayed {
    pub(crate) first_page: ToolResult,
    pub(crate) is_cut: bool,
    /// The tokens of the pages after the first, with [`Reading::AllPages`].
    pub(crate) later_tokens: usize,
    pub(crate) pages: usize,
}

impl Setup {
    pub(crate) fn new(config: &Config, tool: &str) -> Self {
        Self { config: offline(config), name: shown_name(config, tool) }
    }

    /// `config`, with `change` winning over whatever else it says about `tool`.
    pub(crate) fn with(config: &Config, tool: &str, change: ToolConfig) -> Self {
        Self::new(&config.clone().tool(&globset::escape(tool), change), tool)
    }
}

/// `config` with its store in memory. It serves one result, so it needs no bound.
pub(crate) fn offline(config: &Config) -> Config {
    let mut store = StoreConfig::default();
    store.max_bytes = usize::MAX;
    config.clone().store(store)
}

fn shown_name(config: &Config, tool: &str) -> String {
    let named = Tool::try_from(json!({"name": tool})).ok();
    let shown = named.and_then(|named| OverrideLayer::new(config.clone()).advertise(named));
    shown.as_ref().map_or(tool, Tool::name).to_owned()
}

impl Replay {
    pub(crate) fn new() -> io::Result<Self> {
        Builder::new_current_thread().enable_time().build().map(Self)
    }

    /// What the model would get if `call`, with these `arguments`, were answered with `result`.
    pub(crate) fn run(
        &self,
        Setup { config, name }: &Setup,
        call: &Call,
        arguments: &Value,
        result: &ToolResult,
        reading: Reading,
    ) -> Replayed {
        let result = result.clone();
        // Lookups are not recorded, so ids whose names come from another tool stay as they are.
        let handler = move |call: ToolCall| {
            ready(Ok::<_, Infallible>(if call.is_lookup() { ToolResult::text("{}") } else { result.clone() }))
        };
        let service = ServiceBuilder::new().layer(ShapeLayer::new(config.clone())).service_fn(handler);
        let ask = |name: &str, arguments| {
            let call = ToolCall::new(name, arguments).with_catalog(call.catalog.clone());
            let Ok(page) = self.0.block_on(service.clone().oneshot(call));
            page
        };
        let next_cursor = |page: &ToolResult| page.page()?.next_cursor.clone();

        let first_page = ask(name, without_short_ids(arguments));
        let (mut later_tokens, mut pages) = (0, 1);
        let mut next = next_cursor(&first_page).filter(|_| reading == Reading::AllPages);
        if next.is_some() {
            let reader = shown_name(config, PaginationLayer::new(config.clone()).read_tool(&call.catalog).name());
            while let Some(cursor) = next {
                let page = ask(&reader, json!({"cursor": cursor}));
                later_tokens += Cost::of(&page, &config.active_tokenizer()).tokens;
                (pages, next) = (pages + 1, next_cursor(&page));
            }
        }
        Replayed { is_cut: first_page.page().is_some_and(|page| page.is_cut), first_page, later_tokens, pages }
    }
}

/// A replay has issued no short ids, and would refuse a call that holds one.
fn without_short_ids(arguments: &Value) -> Value {
    match arguments {
        Value::String(text) => text.replace('~', "-").into(),
        Value::Array(items) => items.iter().map(without_short_ids).collect(),
        Value::Object(members) => {
            members.iter().map(|(key, value)| (key.replace('~', "-"), without_short_ids(value))).collect()
        }
        other => other.clone(),
    }
}
