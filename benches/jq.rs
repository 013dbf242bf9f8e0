//! jq programs on a stored result, against jaq-json parsing the same JSON and running them in process.
//!
//! `cargo bench --bench jq -- [FOLDER]`
//!
//! The folder holds `responses/` and `tasks.json`, a list of `{"response": file, "jq": program, "answer": [outputs]}`.
//! Without one, a few programs run on generated tickets. Our time is the whole call of `read_result`, compiling and
//! paging included. jaq's program is compiled outside the timer, and CSV and JSON Lines reach it as one JSON array.

#[path = "../tests/queries/stored.rs"]
mod stored;

use std::{
    fs,
    hint::black_box,
    path::Path,
    time::{Duration, Instant},
};

use jaq_core::{
    Compiler, Ctx, Filter, Vars,
    data::JustLut,
    load::{Arena, File, Loader},
};
use jaq_json::Val;
use serde::Deserialize;
use serde_json::{Value, json};
use stored::{Stored, data};
use toolshape::{Config, Text, ToolResult};

const RUNS: usize = 21;
const TICKETS: usize = 5_000;

/// The builtins of jq that jaq lacks.
const SUPPLEMENT: &str = r#"
    def IN(candidates): . as $value | any(candidates; . == $value);
    def INDEX(rows; key): reduce rows as $row ({}; .[$row | key | tostring] = $row);
    def INDEX(key): INDEX(.[]; key);
    def @csv: map(tojson) | join(",");
"#;

#[derive(Deserialize)]
struct Task {
    response: String,
    jq: String,
    answer: Vec<Value>,
}

fn corpus(folder: &Path) -> Vec<(Task, Text)> {
    let read = |path: &Path| fs::read_to_string(folder.join(path)).expect("the folder has the file");
    let tasks: Vec<Task> = serde_json::from_str(&read("tasks.json".as_ref())).expect("a list of tasks");
    let with_text = |task: Task| {
        let text = read(&Path::new("responses").join(&task.response)).into();
        (task, text)
    };
    tasks.into_iter().map(with_text).collect()
}

fn generated() -> Vec<(Task, Text)> {
    let ticket = |id: usize| {
        let user = json!({"id": id % 50, "login": format!("user{}", id % 50)});
        json!({"id": id, "title": format!("Pump {id} stalls"), "user": user, "body": "It is cold. ".repeat(20)})
    };
    let text = Text::from(Value::from_iter((0..TICKETS).map(ticket)).to_string());
    let programs = [
        (".[] | select(.id == 7) | .title", json!("Pump 7 stalls")),
        (r#"map(select(.title | test("p 12. "))) | length"#, json!(10)),
        ("group_by(.user.login) | map(length) | max", json!(TICKETS / 50)),
        ("[.. | numbers] | length", json!(2 * TICKETS)),
    ];
    let task =
        |(jq, answer): (&str, Value)| Task { response: "tickets.json".into(), jq: jq.into(), answer: vec![answer] };
    programs.into_iter().map(|program| (task(program), text.clone())).collect()
}

/// A result of which the model has seen the first page, and its cursor.
fn store(text: &Text) -> (Stored, String) {
    let stored = Stored::new(Config::default(), ToolResult::text(text.clone()));
    let cursor = stored.call("get", json!({})).page().and_then(|page| page.cursor.clone());
    let cursor = cursor.unwrap_or_else(|| stored.cursor());
    (stored, cursor)
}

fn outputs(text: &Text, program: &str) -> Vec<Value> {
    let (stored, cursor) = store(text);
    let pages = stored.pages(stored.read(&cursor, json!({"jq": program})));
    let printed: String = pages.map(|page| data(&page).concat() + "\n").collect();
    serde_json::Deserializer::from_str(&printed).into_iter().collect::<Result<_, _>>().expect("the outputs are JSON")
}

fn compile_for_jaq(program: &str) -> Filter<JustLut<Val>> {
    let arena = Arena::default();
    let code = format!("{SUPPLEMENT} {program}");
    let loader = Loader::new(jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs()));
    let modules = loader.load(&arena, File { code: code.as_str(), path: () }).expect("jaq parses the program");
    let natives = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs());
    Compiler::default().with_funs(natives).compile(modules).expect("jaq compiles the program")
}

fn run_on_jaq(filter: &Filter<JustLut<Val>>, json: &str) -> Vec<String> {
    let input = jaq_json::read::parse_single(json.as_bytes()).expect("the input is JSON");
    let values = filter.id.run::<JustLut<Val>>((Ctx::new(&filter.lut, Vars::default()), input));
    values.map(|value| value.expect("jaq runs the program").to_string()).collect()
}

fn median<S, T>(set_up: impl Fn() -> S, run: impl Fn(&S) -> T) -> Duration {
    let mut times = Vec::from_iter((0..RUNS).map(|_| {
        let state = set_up();
        let start = Instant::now();
        black_box(run(&state));
        start.elapsed()
    }));
    times.sort();
    times[RUNS / 2]
}

fn main() {
    let folder = std::env::args().skip(1).find(|argument| argument != "--bench");
    let tasks = folder.map_or_else(generated, |folder| corpus(folder.as_ref()));
    println!("{:<34}{:>10}{:>10}{:>8}  program", "response", "ours, µs", "jaq, µs", "ratio");
    let mut ratios = Vec::new();
    for (task, text) in &tasks {
        let is_json = task.response.ends_with(".json");
        let json = if is_json { text.to_string() } else { Value::from(outputs(text, ".[]")).to_string() };
        let filter = compile_for_jaq(&task.jq);
        assert_eq!(outputs(text, &task.jq), task.answer, "{}", task.jq);
        assert_eq!(run_on_jaq(&filter, &json).len(), task.answer.len(), "{}", task.jq);

        let ours = median(|| store(text), |(stored, cursor)| stored.read(cursor, json!({"jq": task.jq})));
        let theirs = median(|| (), |()| run_on_jaq(&filter, &json));
        let ratio = theirs.div_duration_f64(ours);
        println!(
            "{:<34}{:>10}{:>10}{ratio:>8.2}  {:.50}",
            task.response,
            ours.as_micros(),
            theirs.as_micros(),
            task.jq
        );
        ratios.push(ratio);
    }
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    let least = ratios.iter().copied().fold(f64::INFINITY, f64::min);
    println!("geometric mean {mean:.2}x, least {least:.2}x, over {} programs", ratios.len());
}
