//! The command in a temporary folder, with a model and a server to talk to.

use std::{fs, path::PathBuf, process::Command};

use serde_json::Value;
use tokio::{net::TcpListener, runtime::Runtime};

use crate::{
    model::{self, Reply, Request, Requests},
    server::{self, Calls},
};

pub(crate) const KEY: &str = "made-up-key-0123456789";

/// A diligent model gets the first right and the second wrong.
const TASKS: &str = "\
[[task]]
prompt = 'How many tickets are open?'
answer = '1,000'

[[task]]
prompt = 'How many tickets are there?'
answer = 1500
";

pub(crate) struct Setup {
    pub(crate) url: String,
    folder: tempfile::TempDir,
    requests: Requests,
    calls: Calls,
    _runtime: Runtime,
}

pub(crate) struct Output {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Setup {
    pub(crate) fn new(script: impl Fn(&Request) -> Reply + Clone + Send + Sync + 'static) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Requests::default();
        let calls = Calls::default();
        runtime.spawn(
            axum::serve(listener, server::router(calls.clone()).merge(model::router(requests.clone(), script)))
                .into_future(),
        );
        let setup = Self { url, folder: tempfile::tempdir().unwrap(), requests, calls, _runtime: runtime };
        setup.write("tasks.toml", TASKS);
        setup
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub(crate) fn calls(&self) -> Vec<String> {
        self.calls.lock().unwrap().clone()
    }

    /// No key of the person who runs the tests gets through, and no proxy of theirs is used.
    pub(crate) fn toolshape(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_toolshape"));
        command.current_dir(&self.folder).env_remove("TOOLSHAPE_LOG").env("NO_PROXY", "127.0.0.1");
        command.envs(["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"].map(|variable| (variable, KEY)));
        command.args(words.split_whitespace());
        command
    }

    /// `eval` with these flags, and this setup's model and server unless they name others.
    pub(crate) fn eval(&self, flags: &str) -> Command {
        let model = if flags.contains("--model") { "" } else { "--model scripted" };
        let server = if flags.contains("-- ") { String::new() } else { format!("--upstream {}/mcp", self.url) };
        self.toolshape(&format!("eval tasks.toml --base-url {}/v1 {model} {server} {flags}", self.url))
    }

    pub(crate) fn run(&self, flags: &str) -> Output {
        self.eval(flags).output().unwrap().into()
    }

    #[track_caller]
    pub(crate) fn json(&self, flags: &str) -> Value {
        let output = self.run(&format!("--json {flags}"));
        assert_eq!(output.code, Some(0), "{}", output.stderr);
        output.json()
    }
}

impl Output {
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).expect(&self.stderr)
    }

    #[track_caller]
    pub(crate) fn assert_error(&self, words: &str) {
        assert!(self.code == Some(2) && self.stderr.contains(words), "{:?} {}", self.code, self.stderr);
    }
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}
