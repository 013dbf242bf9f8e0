//! A user with a home of their own, who runs the command in it.

use std::{fs, path::PathBuf, process::Stdio, time::Duration};

use serde_json::Value;
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
    time::timeout,
};

pub(crate) const TOOLSHAPE: &str = env!("CARGO_BIN_EXE_toolshape");

/// What has not happened by then never will.
pub(crate) const HANG: Duration = Duration::from_secs(120);

pub(crate) struct User(TempDir);

pub(crate) struct Outcome {
    pub(crate) code: Option<i32>,
    /// Standard output, then standard error.
    pub(crate) printed: String,
}

impl User {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(TOOLSHAPE);
        command.args(arguments).current_dir(&self.0).kill_on_drop(true);
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.envs(["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"].map(|name| (name, self.path(""))));
        command
    }

    pub(crate) fn answer(&self, arguments: &[&str], input: &str) -> Outcome {
        let output =
            assert_cmd::Command::from_std(self.command(arguments).into_std()).write_stdin(input).output().unwrap();
        Outcome {
            code: output.status.code(),
            printed: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        }
    }

    /// What a command that succeeds prints.
    #[track_caller]
    pub(crate) fn run(&self, arguments: &[&str]) -> String {
        let Outcome { code, printed } = self.answer(arguments, "");
        assert_eq!(code, Some(0), "{printed}");
        printed
    }

    /// What a command that fails prints.
    #[track_caller]
    pub(crate) fn fail(&self, arguments: &[&str]) -> String {
        let Outcome { code, printed } = self.answer(arguments, "");
        assert_eq!(code, Some(2), "{printed}");
        printed
    }
}

/// A client that has launched a proxy.
pub(crate) struct Launched {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Launched {
    pub(crate) fn new(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    pub(crate) async fn send(&mut self, message: &Value) {
        self.child.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).await.unwrap();
    }

    pub(crate) async fn next(&mut self) -> Value {
        let line = timeout(HANG, self.lines.next_line()).await.expect("the proxy hangs");
        serde_json::from_str(&line.unwrap().expect("the proxy has ended")).unwrap()
    }

    pub(crate) async fn ask(&mut self, request: &Value) -> Value {
        self.send(request).await;
        let reply = self.next().await;
        assert_eq!(reply["id"], request["id"], "{reply}");
        reply
    }

    pub(crate) async fn leave(mut self) {
        assert!(self.child.wait().await.unwrap().success());
    }
}
