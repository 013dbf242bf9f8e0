//! The official clients. Each validates every result, and exits if one is invalid.

use std::{env, path::PathBuf, process::Stdio};

use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
};

use crate::messages::{first_text, names, next_cursor};

/// A file that `.ci/real-parts` has installed.
pub(crate) fn part(name: &str) -> String {
    let cache = env::var_os("XDG_CACHE_HOME").map_or_else(|| env::home_dir().unwrap().join(".cache"), PathBuf::from);
    let path = cache.join("toolshape-ci/real").join(name);
    assert!(path.exists(), "{} is missing; run .ci/real-parts", path.display());
    path.display().to_string()
}

pub(crate) fn script(name: &str) -> String {
    format!("{}/tests/real/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub(crate) fn python(name: &str) -> Vec<String> {
    vec![part("venv/bin/python"), script(name)]
}

/// The command of each: TypeScript 1 and 2, and Python.
pub(crate) fn all() -> [Vec<String>; 3] {
    let typescript = |major: &str| vec!["node".into(), part("client.mjs"), major.into()];
    [typescript("1"), typescript("2"), python("client.py")]
}

pub(crate) struct Official {
    child: Child,
    output: Lines<BufReader<ChildStdout>>,
    reader: String,
}

impl Official {
    /// Connects `client` to a URL or a command, and lists the tools.
    pub(crate) async fn connect(client: &[String], target: &[&str]) -> Self {
        let mut command = Command::new(&client[0]);
        command.args(&client[1..]).args(target).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let mut child = command.spawn().unwrap();
        let mut client =
            Self { output: BufReader::new(child.stdout.take().unwrap()).lines(), child, reader: String::new() };
        client.reader = names(&client.next().await).pop().unwrap().to_owned();
        assert!(client.reader.starts_with("read_result_"), "{}", client.reader);
        client
    }

    async fn next(&mut self) -> Value {
        self.output.next_line().await.unwrap().expect("the client failed").parse().unwrap()
    }

    pub(crate) async fn call(&mut self, name: &str, arguments: Value) -> Value {
        let line = format!("{}\n", json!({"name": name, "arguments": arguments}));
        self.child.stdin.as_mut().unwrap().write_all(line.as_bytes()).await.unwrap();
        self.next().await
    }

    /// The data of `page` and of all that follow it, of which there must be some.
    pub(crate) async fn pages(&mut self, mut page: Value) -> Vec<String> {
        let mut pages = vec![first_text(&page).to_owned()];
        while let Some(cursor) = next_cursor(&page) {
            page = self.call(&self.reader.clone(), json!({"cursor": cursor})).await;
            pages.push(first_text(&page).to_owned());
        }
        assert!(pages.len() > 1, "{page}");
        pages
    }

    /// The data that a query of the result behind `page` gives.
    pub(crate) async fn query(&mut self, page: &Value, argument: &str, value: &str) -> String {
        first_text(&self.call(&self.reader.clone(), json!({"cursor": next_cursor(page), argument: value})).await)
            .to_owned()
    }

    pub(crate) async fn close(mut self) {
        assert!(self.child.wait().await.unwrap().success());
    }
}
