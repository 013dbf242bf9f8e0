mod audit;
mod html;
#[cfg(unix)]
mod live;
mod report;
mod tune;

use std::{fs, path::PathBuf};

use assert_cmd::Command;
use serde_json::Value;
use toolshape::{ShapeLayer, measure::Recorder};

use crate::traffic;

/// A temporary working directory for the command.
struct Desk(tempfile::TempDir);

struct Output {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Desk {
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

    /// Records calls of the tracker, each with its number of rows. The second page of every third is read.
    #[tokio::main(flavor = "current_thread")]
    async fn record(&self, name: &str, calls: &[(&str, usize)]) -> &Self {
        let recorder = Recorder::append(self.path(name)).unwrap();
        let layer = ShapeLayer::default().usage(|usage| usage.record(&recorder));
        layer.advertise(calls.iter().map(|(tool, _)| traffic::tool(tool)));
        for (index, (tool, rows)) in calls.iter().enumerate() {
            let page = traffic::call(&layer, tool, *rows).await;
            if index % 3 == 0 {
                traffic::next_page(&layer, "read_result", &page).await;
            }
        }
        self
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_toolshape"));
        command.current_dir(&self.0).env_remove("TOOLSHAPE_LOG").args(words.split(' '));
        command
    }

    fn run(&self, words: &str) -> Output {
        Output::of(&mut self.command(words))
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

impl Output {
    fn of(command: &mut Command) -> Self {
        let (output, text) = (command.output().unwrap(), |bytes| String::from_utf8(bytes).unwrap());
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
