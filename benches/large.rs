//! The time and memory of a first page, on large inputs of awkward shapes. Each case is a process of its own.
//!
//! ```sh
//! cargo bench --bench large            # or only some shapes: -- rows
//! ```

use std::{convert::Infallible, env, fs, future::ready, process::Command, time::Instant};

use serde_json::json;
use toolshape::{ShapeLayer, Text, ToolCall, ToolResult};
use tower::{ServiceBuilder, ServiceExt};

const RUNS: usize = 3;

/// A name, then what starts the text, what repeats in it, and what ends it.
type Shape = (&'static str, String, fn(usize) -> String, String);

fn shapes() -> Vec<Shape> {
    let shape = |name, start: &str, piece, end: &str| (name, start.to_owned(), piece, end.to_owned());
    let row: fn(usize) -> String = |n| {
        format!(r#"{{"id":{n},"title":"Ticket about part {}","user":{{"login":"u{}"}},"due":null}},"#, n % 101, n % 89)
    };
    vec![
        shape("many rows", "[", row, "{}]"),
        shape("short rows", "[", |n| format!(r#"{{"id":{n},"ok":true,"to":"a{}"}},"#, n % 97), "{}]"),
        shape("rows of one digit", "[", |n| format!(r#"{{"a":{}}},"#, n % 10), "{}]"),
        shape("pairs of digits", "[", |n| format!("[{},{}],", n % 10, n % 7), "[]]"),
        shape("many keys", "{", |n| format!(r#""key {n}":"value {n}","#), r#""end":0}"#),
        shape("120 levels around zeros", &"[".repeat(120), |_| "0,".into(), &format!("0{}", "]".repeat(120))),
        shape("one endless word", "", |n| char::from(b'a' + (n * n % 23) as u8).into(), ""),
        shape("only spaces", "", |_| " ".into(), ""),
        shape("a log", "", |n| format!("12:00:{:02} INFO worker {} took job {n}\n", n % 60, n % 8), ""),
    ]
}

/// The most memory that this process has had, on Linux.
fn peak_bytes() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().strip_suffix(" kB")?;
    Some(kilobytes.parse::<f64>().ok()? * 1024.0)
}

fn input((_, start, piece, end): &Shape, bytes: usize) -> Text {
    let mut text = start.clone();
    let mut pieces = (0..).map(piece);
    while text.len() < bytes {
        text.extend(pieces.next());
    }
    (text + end).into()
}

/// Prints the milliseconds, and the growth of the peak over the input's size.
#[tokio::main(flavor = "current_thread")]
async fn one_case(shape: &Shape, bytes: usize, format: &str) {
    let layer = ShapeLayer::default();
    let first_page = |text: Text| {
        let handler = move |_| ready(Ok::<_, Infallible>(ToolResult::text(text.clone())));
        let service = ServiceBuilder::new().layer(&layer).service_fn(handler);
        service.oneshot(ToolCall::new("get", json!({"response_format": format})))
    };
    // The tables and patterns that any first call loads are no cost of this input.
    let Ok(_) = first_page(input(shape, 50_000)).await;
    let before = peak_bytes();
    let (text, start) = (input(shape, bytes), Instant::now());
    let Ok(page) = first_page(text).await;
    let memory = peak_bytes().zip(before).map_or(f64::NAN, |(after, before)| (after - before) / bytes as f64);
    println!("{} {memory}", start.elapsed().as_secs_f64() * 1e3);
    assert!(page.page().is_some_and(|page| page.cursor.is_some()));
}

fn medians(shape: usize, megabytes: usize, format: &str) -> [f64; 2] {
    let run = |_| -> Vec<f64> {
        let arguments = ["case", &shape.to_string(), &(megabytes * 1_000_000).to_string(), format];
        let output = Command::new(env::current_exe().unwrap()).args(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).split_whitespace().map(|figure| figure.parse().unwrap()).collect()
    };
    let mut runs: Vec<_> = (0..RUNS).map(run).collect();
    [0, 1].map(|figure| runs.select_nth_unstable_by(RUNS / 2, |a, b| a[figure].total_cmp(&b[figure])).1[figure])
}

fn main() {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let only = match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["case", shape, bytes, format] => {
            return one_case(&shapes()[shape.parse::<usize>().unwrap()], bytes.parse().unwrap(), format);
        }
        // `cargo test --benches` gives no arguments, and wants no load.
        [] => return,
        [first, ..] => first.trim_start_matches("--bench").to_owned(),
    };
    println!("| input, detailed / concise | 10 MB, ms | 100 MB, ms | memory at 10 MB | at 100 MB |");
    for (shape, (name, ..)) in shapes().iter().enumerate().filter(|(_, (name, ..))| name.contains(&only)) {
        let [small, large] = [10, 100].map(|size| ["detailed", "concise"].map(|format| medians(shape, size, format)));
        let time = |[detailed, concise]: [[f64; 2]; 2]| format!("{:.0} / {:.0}", detailed[0], concise[0]);
        let memory = |[detailed, concise]: [[f64; 2]; 2]| format!("{:.1}x / {:.1}x", detailed[1], concise[1]);
        println!("| {name} | {} | {} | {} | {} |", time(small), time(large), memory(small), memory(large));
    }
}
