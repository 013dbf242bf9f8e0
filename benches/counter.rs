//! The counter beside `tiktoken-rs` and `fastokens`:
//! `cargo bench --manifest-path crates/toolshape-benches/Cargo.toml --bench counter [FILTER]`.
//!
//! Every count is checked against `tiktoken-rs` outside the timer.

mod inputs;

use std::{
    env,
    hint::black_box,
    io::Write,
    process::Command,
    sync::{Barrier, LazyLock},
    thread,
    time::Instant,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use criterion::{BatchSize, BenchmarkId, Criterion, Throughput};
use fastokens::tiktoken::TiktokenConfig;
use fastrand::Rng;
use inputs::Input;
use tiktoken_rs::{cl100k_base_singleton, o200k_base_singleton};
use toolshape::Tokenizer;

type Count = fn(&str) -> usize;

const O200K: Count = |text| Tokenizer::o200k().count(text);
const REFERENCE: Count = |text| o200k_base_singleton().count_ordinary(text);

/// The counters of `o200k_base`.
const PEERS: [(&str, Count); 3] = [
    ("toolshape", O200K),
    ("fastokens", |text| FASTOKENS.encode_ordinary(text).expect("any text encodes").len()),
    ("tiktoken-rs", REFERENCE),
];

static FASTOKENS: LazyLock<fastokens::Tokenizer> = LazyLock::new(|| {
    let tokens = (0..).map_while(|rank| o200k_base_singleton().decode_bytes(&[rank]).ok()).enumerate();
    let ranks: String = tokens.map(|(rank, token)| format!("{} {rank}\n", BASE64_STANDARD.encode(token))).collect();
    let mut file = tempfile::NamedTempFile::new().expect("a temporary file");
    file.write_all(ranks.as_bytes()).expect("the ranks are written");
    fastokens::Tokenizer::from_tiktoken_file(file.path(), TiktokenConfig::o200k_base()).expect("the ranks load")
});

/// Set to a counter's name, this makes the benchmark count one text and exit.
const START_UP: &str = "TOOLSHAPE_BENCH_START_UP";

fn streamed(text: &str) -> usize {
    let mut counter = Tokenizer::o200k().counter();
    text.as_bytes().chunks(4096).for_each(|chunk| counter.push(chunk));
    counter.finish()
}

/// The same text again and again, so that every cache is warm.
fn seen_before(criterion: &mut Criterion, inputs: &[Input]) {
    let cl100k: (Count, Count) =
        (|text| Tokenizer::cl100k().count(text), |text| cl100k_base_singleton().count_ordinary(text));
    let others = [
        ("toolshape, 4 KB chunks", (streamed as Count, REFERENCE)),
        ("toolshape, cl100k", cl100k),
        ("tiktoken-rs, cl100k", (cl100k.1, cl100k.1)),
    ];
    let mut group = criterion.benchmark_group("seen before");
    for Input { name, text } in inputs {
        group.throughput(Throughput::Bytes(text.len() as u64));
        for (counter, (count, reference)) in
            PEERS.map(|(name, count)| (name, (count, REFERENCE))).into_iter().chain(others)
        {
            group.bench_function(BenchmarkId::new(counter, name), |bencher| {
                assert_eq!(count(text), reference(text));
                bencher.iter(|| count(black_box(text)));
            });
        }
        group.bench_function(BenchmarkId::new("toolshape, claude-estimate", name), |bencher| {
            bencher.iter(|| Tokenizer::claude_estimate().count(black_box(text)));
        });
    }
}

/// A freshly generated text for each call: the common words are warm, and the ids, names and clauses are not.
fn new_text(criterion: &mut Criterion) {
    const BYTES: usize = 64 << 10;
    let mut group = criterion.benchmark_group("new text");
    for (name, generate) in inputs::GENERATORS {
        for (counter, count) in PEERS {
            let mut rng = Rng::with_seed(2);
            let sample = generate(&mut rng, BYTES);
            group.throughput(Throughput::Bytes(sample.len() as u64));
            group.bench_function(BenchmarkId::new(counter, name), |bencher| {
                assert_eq!(count(&sample), REFERENCE(&sample));
                bencher.iter_batched_ref(|| generate(&mut rng, BYTES), |text| count(text), BatchSize::PerIteration);
            });
        }
    }
}

/// The fixed cost of a call, and single pieces far longer than any token.
fn extremes(criterion: &mut Criterion) {
    let mut rng = Rng::with_seed(3);
    let listing = inputs::issues(&mut rng, 1000).to_string();
    let short = [20, 100, 500].map(|bytes| (format!("{bytes} bytes"), listing[..bytes].to_owned()));
    let runs = ["a", " ", "7", "中"].map(|unit| (format!("run of {unit:?}"), unit.repeat(100_000)));
    let word = ("one random word".to_owned(), (0..100_000).map(|_| rng.lowercase()).collect());
    let mut group = criterion.benchmark_group("extremes");
    for (name, text) in short.into_iter().chain(runs).chain([word]) {
        group.throughput(Throughput::Bytes(text.len() as u64));
        for (counter, count) in PEERS {
            group.bench_function(BenchmarkId::new(counter, &name), |bencher| {
                assert_eq!(count(&text), REFERENCE(&text));
                bencher.iter(|| count(black_box(&text)));
            });
        }
    }
}

/// A whole process, from its start to its first count. `nothing` is the cost of the process alone.
fn start_up(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("start-up");
    group.sample_size(20);
    for counter in ["nothing", "toolshape", "tiktoken-rs"] {
        let mut command = Command::new(env::current_exe().expect("the benchmark has a path"));
        command.env(START_UP, counter);
        group.bench_function(counter, |bencher| bencher.iter(|| assert!(command.status().is_ok_and(|s| s.success()))));
    }
}

/// Each thread counts every input.
fn threads(criterion: &mut Criterion, inputs: &[Input]) {
    let pass = || inputs.iter().map(|input| O200K(black_box(&input.text))).sum::<usize>();
    let mut group = criterion.benchmark_group("threads");
    for threads in [1, 2] {
        let ready = Barrier::new(threads);
        let timed = |passes| {
            pass();
            ready.wait();
            let start = Instant::now();
            for _ in 0..passes {
                black_box(pass());
            }
            start.elapsed()
        };
        group.throughput(Throughput::Bytes(inputs.iter().map(|input| (threads * input.text.len()) as u64).sum()));
        group.bench_function(BenchmarkId::from_parameter(threads), |bencher| {
            bencher.iter_custom(|passes| {
                thread::scope(|scope| {
                    let running: Vec<_> = (0..threads).map(|_| scope.spawn(move || timed(passes))).collect();
                    running
                        .into_iter()
                        .map(|thread| thread.join().expect("counting succeeds"))
                        .max()
                        .unwrap_or_default()
                })
            });
        });
    }
}

fn main() {
    if let Ok(counter) = env::var(START_UP) {
        if let Some((_, count)) = PEERS.into_iter().find(|&(name, _)| name == counter) {
            assert_eq!(count("Hello, world!"), 4);
        }
        return;
    }
    let mut criterion = Criterion::default().configure_from_args();
    let inputs = inputs::all();
    seen_before(&mut criterion, &inputs);
    new_text(&mut criterion);
    extremes(&mut criterion);
    start_up(&mut criterion);
    threads(&mut criterion, &inputs);
    criterion.final_summary();
}
