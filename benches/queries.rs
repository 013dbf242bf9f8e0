//! What queries save in tokens and cost in time, and what renderings and log folding cost in time.
//!
//! `cargo bench --bench queries --features toon -- [tokens|time|renderings] [MEGABYTES]`

#[path = "../tests/queries/stored.rs"]
mod stored;

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use fastrand::Rng;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use stored::{Stored, data};
use toolshape::{Config, Rendering, StoreConfig, Tokenizer, ToolConfig, ToolResult};

const NEEDLE: &str = "Zanzibar outage";

/// The same tickets in three forms. The one in the middle has the needle.
struct Inputs {
    json: String,
    json_lines: String,
    log: String,
    count: usize,
}

impl Inputs {
    fn new(bytes: usize) -> Self {
        let mut random = Rng::with_seed(1);
        let words = ["pump", "stalls", "when", "the", "cache", "is", "cold", "after", "a", "restart", "of", "worker"];
        let mut text = |length| Vec::from_iter((0..length).map(|_| words[random.usize(..words.len())])).join(" ");
        let count = bytes / 380;
        let tickets = Vec::from_iter((0..count).map(|n| {
            json!({
                "id": n,
                "title": if n == count / 2 { NEEDLE.to_owned() } else { text(5) },
                "state": if n % 3 == 0 { "closed" } else { "open" },
                "user": {"id": n % 50, "login": format!("user{}", n % 50)},
                "labels": [{"name": text(1)}, {"name": text(1)}],
                "comments": n % 7,
                "body": format!("{}\n\n{}", text(20), text(22)),
            })
            .to_string()
        }));
        let log = (0..count * 5).map(|n| {
            let message = if n == count * 5 / 2 { NEEDLE.to_owned() } else { text(10) };
            format!("2026-01-02T{:02}:{:02}:{:02}Z INFO {message}\n", n / 3_600 % 24, n / 60 % 60, n % 60)
        });
        let json = format!(r#"{{"total":{count},"items":[{}]}}"#, tickets.join(","));
        Self { json, json_lines: tickets.join("\n"), log: log.collect(), count }
    }
}

fn stored(tool: ToolConfig, text: &toolshape::Text) -> Stored {
    let mut store = StoreConfig::default();
    store.max_bytes = usize::MAX;
    Stored::new(Config::default().defaults(tool).store(store), ToolResult::text(text.clone()))
}

/// The median time of `run`, and one of its results.
fn median<S, T>(runs: usize, mut set_up: impl FnMut() -> S, mut run: impl FnMut(&S) -> T) -> (Duration, T) {
    let mut last = None;
    let mut times = Vec::from_iter((0..runs).map(|_| {
        last = None;
        let (state, start) = (set_up(), Instant::now());
        last = Some(black_box(run(&state)));
        start.elapsed()
    }));
    times.sort();
    (times[runs / 2], last.expect("there was a run"))
}

/// The tokens after the first page: those of the query and its answer, against those of the pages up to the answer.
fn tokens(inputs: &Inputs) {
    let cost = |page: &ToolResult| page.texts().map(|text| Tokenizer::o200k().count(text)).sum::<usize>();
    let closed = format!(r#""closed":{}"#, inputs.count.div_ceil(3));
    println!("{:<28}{:>10}{:>10}{:>10}", "tokens", "paging", "query", "ratio");
    for (task, text, query, expected) in [
        ("find one record", &inputs.json, json!({"search": NEEDLE}), NEEDLE),
        ("find one log line", &inputs.log, json!({"search": NEEDLE}), NEEDLE),
        ("count by state", &inputs.json, json!({"count_by": "state"}), &closed),
    ] {
        let stored = stored(ToolConfig::new(), &text.as_str().into());
        let pages = Vec::from_iter(stored.pages(stored.call("get", json!({}))));
        // A count is on no page, and takes them all.
        let last = pages.iter().position(|page| data(page).concat().contains(expected)).unwrap_or(pages.len() - 1);
        let paging: usize = pages[1..=last].iter().map(cost).sum();
        let answer = stored.read(&stored.cursor(), query.clone());
        assert!(data(&answer).concat().contains(expected), "{task}");
        let asking = cost(&answer) + Tokenizer::o200k().count(&query.to_string());
        println!("{task:<28}{paging:>10}{asking:>10}{:>9}x", paging / asking);
    }
}

/// From the call of `read_result` to the first page of its answer, on a result that has not been queried before.
fn time(inputs: &Inputs, runs: usize) {
    let (parsing, _) = median(runs, || (), |()| serde_json::from_str::<Value>(&inputs.json).expect("valid"));
    let (skipping, _) = median(runs, || (), |()| serde_json::from_str::<IgnoredAny>(&inputs.json).expect("valid"));
    let row = |task: &str, time: Duration| {
        println!("{task:<28}{:>10.1}{:>10.2}", time.as_secs_f64() * 1e3, time.div_duration_f64(parsing));
    };
    println!("{:<28}{:>10}{:>10}", format!("time on {:.1} MB", inputs.json.len() as f64 / 1e6), "ms", "ratio");
    row("serde_json, to a Value", parsing);
    row("serde_json, only checking", skipping);

    let [json, json_lines, log] = [&inputs.json, &inputs.json_lines, &inputs.log].map(|text| text.as_str().into());
    let (middle, line) = (inputs.count / 2, inputs.count * 5 / 2 + 1);
    for (task, text, query, expected) in [
        ("select a range", &json, json!({"select": format!("$.items[{middle}:{}]", middle + 9)}), NEEDLE),
        ("select by a filter", &json, json!({"select": format!("$.items[?@.id=={middle}]")}), NEEDLE),
        ("select by a pattern", &json, json!({"select": "$.items[?search(@.title,'Z.*e')]"}), NEEDLE),
        ("select descendants", &json, json!({"select": "$..login"}), "user49"),
        ("select every record", &json, json!({"select": "$.items[*]"}), "closed"),
        ("select with no match", &json, json!({"select": "$..nothing"}), "No match"),
        ("refuse $..*..*..*", &json, json!({"select": "$..*..*..*"}), "Narrow"),
        ("refuse runaway work", &json, json!({"select": "$..[?count($..*)==0]"}), "Narrow"),
        ("fields", &json, json!({"fields": ["id", "title", "user.login"]}), "user49"),
        ("count_by", &json, json!({"count_by": "labels.name"}), "pump"),
        ("count_by, all distinct", &json, json!({"count_by": "body"}), "pump"),
        ("search records", &json, json!({"search": NEEDLE}), NEEDLE),
        ("search, most match", &json, json!({"search": "restart"}), "restart"),
        ("search, only keys match", &json, json!({"search": "login"}), "login"),
        ("search with no match", &json, json!({"search": "nothing"}), "No match"),
        (
            "all three combined",
            &json,
            json!({"select": "$.items[?@.comments>2]", "search": "cold", "count_by": "state"}),
            "open",
        ),
        ("JSON Lines, count_by", &json_lines, json!({"count_by": "state"}), "closed"),
        ("JSON Lines, search", &json_lines, json!({"search": NEEDLE}), NEEDLE),
        ("text, search", &log, json!({"search": NEEDLE}), NEEDLE),
        ("text, search, most match", &log, json!({"search": "restart"}), "restart"),
        ("text, lines", &log, json!({"lines": format!("{line}-{}", line + 60)}), NEEDLE),
    ] {
        let set_up = || {
            let stored = stored(ToolConfig::new(), text);
            (stored.cursor(), stored)
        };
        let (time, page) = median(runs, set_up, |(cursor, stored)| stored.read(cursor, query.clone()));
        assert!(page.texts().any(|text| text.contains(expected)), "{task}: {:?}", page.content.last());
        row(task, time);
    }
    let coloured = inputs.log.replace("INFO", "\x1b[32mINFO\x1b[0m").into();
    let repeated = Vec::from_iter(
        inputs
            .log
            .lines()
            .map(|line| format!("{} still waiting for the lock on the cache of the worker\n", &line[..25])),
    );
    for (task, text) in
        [("fold, nothing to do", &log), ("fold colours", &coloured), ("fold repeats", &repeated.concat().into())]
    {
        let concise = |stored: &Stored| stored.call("get", json!({"response_format": "concise"}));
        let (time, page) = median(runs, || stored(ToolConfig::new(), text), concise);
        assert_eq!(page.notice().is_some_and(|notice| notice.contains("folded")), *text != log, "{task}");
        row(task, time);
    }
}

/// Every page of a result, in each rendering.
fn renderings(inputs: &Inputs) {
    let text = inputs.json.as_str().into();
    let renderings = ["json", "markdown", "xml", "toon"].map(str::parse::<Rendering>);
    for format in ["detailed", "concise"] {
        println!("{:<28}{:>10}{:>10}{:>10}{:>10}", format!("all pages, {format}"), "ms", "ratio", "pages", "tokens");
        let mut plain = None;
        for &rendering in renderings.iter().flatten() {
            let read =
                |stored: &Stored| Vec::from_iter(stored.pages(stored.call("get", json!({"response_format": format}))));
            let (time, pages) = median(15, || stored(ToolConfig::new().rendering(rendering), &text), read);
            assert!(pages.iter().all(|page| data(page)[0].starts_with('{') == (rendering == Rendering::Json)));
            let tokens: usize =
                pages.iter().flat_map(ToolResult::texts).map(|text| Tokenizer::o200k().count(text)).sum();
            let (name, ratio) = (format!("{rendering:?}"), time.div_duration_f64(*plain.get_or_insert(time)));
            println!("{name:<28}{:>10.1}{ratio:>10.2}{:>10}{tokens:>10}", time.as_secs_f64() * 1e3, pages.len());
        }
    }
}

fn main() {
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|argument| argument != "--bench"));
    let is_wanted = |name| arguments.first().is_none_or(|first| first == name);
    let megabytes = |default| arguments.get(1).map_or(default, |size| size.parse().expect("a number of megabytes"));
    if is_wanted("tokens") {
        tokens(&Inputs::new(megabytes(1) * 1_000_000));
    }
    if is_wanted("time") {
        time(&Inputs::new(megabytes(10) * 1_000_000), if megabytes(10) > 20 { 1 } else { 7 });
    }
    if is_wanted("renderings") {
        renderings(&Inputs::new(megabytes(1) * 1_000_000));
    }
}
