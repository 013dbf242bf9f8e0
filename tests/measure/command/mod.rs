mod audit;
mod html;
#[cfg(unix)]
mod live;
mod report;
mod tune;

use std::{fs, path::PathBuf, process::Command};

use serde_json::{Value, json};
use toolshape::{ShapeLayer, Tokenizer, ToolCall, layer::Cost, measure::Recorder};

use crate::traffic;

/// A temporary working directory for the command.
struct Folder(tempfile::TempDir);

/// What the model does with a result that is cut.
#[derive(Clone, Copy, PartialEq)]
enum Habit {
    Query,
    ReadOnePage,
    ReadToEnd,
}

struct Output {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    fn record(&self, name: &str, calls: &[(&str, usize)]) -> &Self {
        self.record_with(name, calls, Habit::Query);
        self
    }

    /// Records calls of the tracker, each with its number of rows. Returns the tokens that the model was given.
    #[tokio::main(flavor = "current_thread")]
    async fn record_with(&self, name: &str, calls: &[(&str, usize)], habit: Habit) -> usize {
        let recorder = Recorder::append(self.path(name)).unwrap();
        let layer = ShapeLayer::default().usage(|usage| usage.record(&recorder));
        layer.advertise(calls.iter().map(|(tool, _)| traffic::tool(tool)));
        let mut first_pages = Vec::new();
        for (tool, rows) in calls {
            first_pages.push(traffic::call(&layer, tool, *rows).await);
        }
        // The reads come after all calls, so that only their cursors tell whose they are.
        let mut given = first_pages.clone();
        for mut page in first_pages.into_iter().filter(|page| page.page().is_some_and(|page| page.is_cut)) {
            if habit == Habit::Query {
                let query = json!({"cursor": page.page().unwrap().cursor, "search": "no such words", "jq": null});
                given.push(traffic::send(&layer, ToolCall::new("read_result", query)).await.unwrap());
                continue;
            }
            while let Some(next) = traffic::next_page(&layer, "read_result", &page).await {
                given.push(next.clone());
                page = next;
                if habit == Habit::ReadOnePage {
                    break;
                }
            }
        }
        given.iter().map(|page| Cost::of(page, &Tokenizer::o200k()).tokens).sum()
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_toolshape"));
        command.current_dir(&self.0).env_remove("TOOLSHAPE_LOG").args(words.split(' '));
        // The proxy keeps its results there.
        command.envs(["XDG_CACHE_HOME", "LOCALAPPDATA"].map(|name| (name, self.path("cache"))));
        command
    }

    fn run(&self, words: &str) -> Output {
        self.command(words).output().unwrap().into()
    }

    #[track_caller]
    fn stdout(&self, words: &str) -> String {
        let output = self.run(words);
        assert_eq!((output.code, &*output.stderr), (0, ""));
        output.stdout
    }

    #[track_caller]
    fn json(&self, words: &str) -> Value {
        serde_json::from_str(&self.stdout(&format!("{words} --json"))).unwrap()
    }

    #[track_caller]
    fn error(&self, words: &str) -> String {
        let output = self.run(words);
        assert_eq!((output.code, &*output.stdout), (2, ""));
        output.stderr
    }
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

/// A tool's part of `report --json`.
fn tool<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap()
}

fn number(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}
