//! `ShapeLayer` on small and large results: the first page, later pages, and each feature beside plain paging.

mod inputs;

use std::{convert::Infallible, hint::black_box, time::Duration};

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use fastrand::Rng;
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};
use toolshape::{Caller, Config, ShapeLayer, StoreConfig, ToolCall, ToolResult};
use tower::{ServiceBuilder, ServiceExt};

struct Stack {
    runtime: Runtime,
    layer: ShapeLayer,
    caller: Caller,
}

impl Stack {
    fn new(toml: &str) -> Self {
        // A small store is soon full, as a busy server's is, so that evictions are part of the cost.
        let mut store = StoreConfig::default();
        store.max_bytes = 64 << 20;
        let layer = ShapeLayer::new(Config::from_toml(toml).unwrap().store(store));
        Self {
            runtime: Builder::new_current_thread().enable_time().build().unwrap(),
            layer,
            caller: Caller::new("bench"),
        }
    }

    fn call(&self, tool: &str, arguments: Value, reply: &ToolResult) -> ToolResult {
        let reply = reply.clone();
        let handler = move |_| std::future::ready(Ok::<_, Infallible>(reply.clone()));
        let service = ServiceBuilder::new().layer(&self.layer).service_fn(handler);
        let Ok(result) =
            self.runtime.block_on(service.oneshot(ToolCall::new(tool, arguments).with_caller(self.caller.clone())));
        result
    }

    fn get(&self, format: &str, reply: &ToolResult) -> ToolResult {
        self.call("get", json!({"response_format": format}), reply)
    }
}

fn issues(bytes: usize) -> String {
    inputs::issues(&mut Rng::with_seed(2), bytes).to_string()
}

fn small_result(criterion: &mut Criterion) {
    let stack = Stack::new("");
    let text = issues(2_000);
    let text = &text[..text.floor_char_boundary(500)];
    let reply = ToolResult::text(text);
    let reference = tiktoken_rs::o200k_base().unwrap();
    assert!(stack.call("get", json!({}), &reply).original().is_none());
    let mut group = criterion.benchmark_group("500 bytes");
    group.bench_function("ShapeLayer", |bencher| bencher.iter(|| stack.call("get", json!({}), &reply)));
    group.bench_function("tiktoken-rs counting", |bencher| bencher.iter(|| reference.count_ordinary(black_box(text))));
}

fn first_page(criterion: &mut Criterion) {
    let stack = Stack::new("");
    let is_large_json = |input: &inputs::Input| input.text.len() > 100_000 && input.name.ends_with(".json");
    for input in inputs::all().into_iter().filter(is_large_json) {
        let reply = ToolResult::text(input.text.clone());
        let mut group = criterion.benchmark_group(format!("first page/{}", input.name));
        group.throughput(Throughput::Bytes(input.text.len() as u64));
        group.bench_function("serde_json parsing", |bencher| {
            bencher.iter(|| serde_json::from_str::<Value>(&input.text))
        });
        for format in ["detailed", "concise"] {
            assert!(stack.get(format, &reply).original().is_some());
            group.bench_function(format, |bencher| bencher.iter(|| stack.get(format, &reply)));
        }
    }
}

fn later_page(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("later page");
    for megabytes in [1, 30] {
        let stack = Stack::new("");
        let unused = ToolResult::default();
        let read = |cursor: &String| stack.call("read_result", json!({"cursor": cursor}), &unused);
        let next = |page: ToolResult| page.page()?.next_cursor.clone();
        let first = stack.get("detailed", &ToolResult::text(issues(megabytes << 20)));
        let cursors: Vec<_> = std::iter::successors(next(first), |cursor| next(read(cursor))).collect();
        for (depth, cursor) in [("second", 0), ("middle", cursors.len() / 2), ("last but one", cursors.len() - 2)] {
            group.bench_function(format!("{megabytes} MB/{depth}"), |bencher| bencher.iter(|| read(&cursors[cursor])));
        }
    }
}

fn features(criterion: &mut Criterion) {
    let settings = [
        ("plain paging", "[defaults]\nformat = 'detailed'"),
        ("overview", ""),
        ("built-in concise", "[defaults]\nformat = 'concise'"),
        ("keep rules", "[defaults]\nconcise.keep = ['$.items[*].title', '$.items[*].user.login']"),
        ("hide rules", "[defaults]\nconcise.hide = ['$..url']"),
        (
            "names at a path",
            "[defaults]\nformat = 'detailed'\n[names.n]\nat = ['$.items[*].state']\nfrom.map.open = 'Open'",
        ),
        (
            "names in text",
            "[defaults]\nformat = 'detailed'\n[names.n]\nin_text = '\\bthe\\b'\nfrom.map.the = 'An article'",
        ),
        ("short ids", "[defaults]\nformat = 'detailed'\nshort_ids = true"),
        ("markdown", "[defaults]\nformat = 'detailed'\nrendering = 'markdown'"),
        ("xml", "[defaults]\nformat = 'detailed'\nrendering = 'xml'"),
        #[cfg(feature = "toon")]
        ("toon", "[defaults]\nformat = 'detailed'\nrendering = 'toon'"),
        ("as text", "[defaults]\ntreat_as = 'text'"),
        ("structured", "[defaults]\nformat = 'detailed'"),
    ];
    for kilobytes in [60, 5_000] {
        let text = issues(kilobytes << 10);
        let mut random = Rng::with_seed(3);
        let mut uuid =
            || format!(r#"{{"uuid":"{:08x}-0000-4000-8000-{:012x}","#, random.u32(..), random.u64(..1 << 48));
        let text: String = text
            .split_inclusive("},{")
            .map(|record| record.strip_suffix('{').map_or(record.to_owned(), |open| open.to_owned() + &uuid()))
            .collect();
        let mut group = criterion.benchmark_group(format!("features/{kilobytes} KB"));
        for (name, toml) in settings {
            let stack = Stack::new(toml);
            let mut reply = ToolResult::text(text.clone());
            reply.structured = (name == "structured").then(|| text.clone().into());
            assert!(stack.get("", &reply).original().is_some());
            group.bench_function(name, |bencher| bencher.iter(|| stack.get("", &reply)));
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
    targets = small_result, first_page, later_page, features
}
criterion_main!(benches);
