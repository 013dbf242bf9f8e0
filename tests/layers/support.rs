//! A scripted server behind a `ShapeLayer`, which holds every answer to its budget.

use std::{
    collections::HashMap,
    convert::Infallible,
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};
use toolshape::{Caller, Config, ShapeLayer, Tool, ToolCall, ToolConfig, ToolResult};
use tower::{ServiceBuilder, ServiceExt};

pub(crate) fn budget(tokens: usize) -> Config {
    Config::default().defaults(ToolConfig::new().max_tokens(tokens))
}

pub(crate) fn toml(text: &str) -> Config {
    Config::from_toml(text).unwrap()
}

pub(crate) fn tickets(count: usize) -> Vec<Value> {
    let state = |n| if n % 3 == 0 { "closed" } else { "open" };
    (0..count)
        .map(|n| json!({"id": n, "state": state(n), "title": format!("Ticket {n} for bay {}", n * 29 % 97)}))
        .collect()
}

type Reply = Arc<dyn Fn(&Value) -> ToolResult + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Server {
    pub(crate) layer: ShapeLayer,
    pub(crate) caller: Caller,
    replies: HashMap<String, Reply>,
    calls: Arc<Mutex<Vec<(String, Value)>>>,
}

impl Server {
    /// The tool `get` answers with `reply`.
    pub(crate) fn new(config: Config, reply: ToolResult) -> Self {
        let layer = ShapeLayer::new(config);
        let caller = Caller::new("ada");
        Self { layer, caller, replies: HashMap::new(), calls: Arc::default() }.with("get", move |_| reply.clone())
    }

    pub(crate) fn text(config: Config, reply: impl ToString) -> Self {
        Self::new(config, ToolResult::text(reply.to_string()))
    }

    pub(crate) fn with(mut self, tool: &str, reply: impl Fn(&Value) -> ToolResult + Send + Sync + 'static) -> Self {
        self.replies.insert(tool.to_owned(), Arc::new(reply));
        self
    }

    pub(crate) fn defining(self, definitions: impl IntoIterator<Item = Value>) -> Self {
        self.layer.advertise(definitions.into_iter().map(|definition| Tool::try_from(definition).unwrap()));
        self
    }

    /// What reached the handler.
    pub(crate) fn calls(&self) -> Vec<(String, Value)> {
        self.calls.lock().unwrap().clone()
    }

    pub(crate) async fn call(&self, tool: &str, arguments: Value) -> ToolResult {
        let server = self.clone();
        let service = ServiceBuilder::new().layer(&self.layer).service_fn(move |call: ToolCall| {
            server.calls.lock().unwrap().push((call.name().to_owned(), call.arguments().clone()));
            let reply = server
                .replies
                .get(call.name())
                .map_or(ToolResult::error("unknown tool"), |reply| reply(call.arguments()));
            std::future::ready(Ok::<_, Infallible>(reply))
        });
        let Ok(result) = service.oneshot(ToolCall::new(tool, arguments).with_caller(self.caller.clone())).await;
        self.assert_fits(&result, result.page().map_or(tool, |page| &page.tool));
        result
    }

    pub(crate) async fn get(&self, format: &str) -> ToolResult {
        self.call("get", json!({"response_format": format})).await
    }

    /// `first` and every page after it.
    pub(crate) async fn follow(&self, first: ToolResult) -> Vec<ToolResult> {
        let mut pages = vec![first];
        while let Some(cursor) = pages.last().and_then(|last| last.page()?.next_cursor.clone()) {
            let page = self.call("read_result", json!({"cursor": cursor})).await;
            assert!(!page.is_error && page.page().unwrap().next_cursor != Some(cursor), "the cursor does not advance");
            pages.push(page);
        }
        pages
    }

    pub(crate) async fn pages(&self, format: &str) -> Vec<ToolResult> {
        self.follow(self.get(format).await).await
    }

    fn assert_fits(&self, result: &ToolResult, tool: &str) {
        let config = self.layer.config();
        let tokenizer = config.active_tokenizer();
        let tokens = config.max_tokens_of(tool);
        let bytes = config.max_bytes_of(tool);
        for copy in [result.texts().collect(), Vec::from_iter(result.structured.as_deref())] {
            assert!(
                copy.iter().map(|text| tokenizer.count(text)).sum::<usize>() <= tokens,
                "over {tokens} tokens: {copy:?}"
            );
            assert!(copy.iter().map(|text| text.len()).sum::<usize>() <= bytes, "over {bytes} bytes: {copy:?}");
        }
        if let Some((page, notice)) = result.page().zip(result.notice()) {
            assert!(tokenizer.count(notice) <= 150.min(tokens * 2 / 5), "{notice}");
            assert!(page.next_cursor.as_ref().is_none_or(|cursor| notice.contains(cursor)), "{notice}");
        }
    }
}

/// The texts of a result, without its notice.
pub(crate) fn data(result: &ToolResult) -> Vec<&str> {
    let mut texts: Vec<_> = result.texts().collect();
    texts.truncate(texts.len() - usize::from(result.page().is_some()));
    texts
}

pub(crate) fn all_data(pages: &[ToolResult]) -> Vec<&str> {
    pages.iter().flat_map(data).collect()
}

pub(crate) fn value(result: &ToolResult) -> Value {
    serde_json::from_str(data(result)[0]).unwrap()
}

pub(crate) fn cursor(result: &ToolResult) -> &str {
    result.page().unwrap().cursor.as_deref().unwrap()
}

pub(crate) fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(future)
}
