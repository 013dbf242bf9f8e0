//! A server in this process, on shaped streams.

use std::{
    env,
    io::{BufRead, BufReader, Write},
    process::{Command, Stdio},
};

use serde_json::{Value, json};
use toolshape::ShapeLayer;

use crate::messages::*;

const SERVER_VARIABLE: &str = "TOOLSHAPE_TEST_IS_SERVER";

/// A server without an SDK, which blocks on its streams inside an async `main`. It exits as soon as it is told to.
#[tokio::main(flavor = "current_thread")]
async fn serve() {
    let (stdin, mut stdout) = ShapeLayer::default().stdio().unwrap();
    for line in BufReader::new(stdin).lines() {
        let request: Value = line.unwrap().parse().unwrap();
        let result = match request["method"].as_str().unwrap() {
            "tools/list" => json!({"tools": [tool("get")]}),
            // It is longer than the pipes on its way, and yet shaped in a small part of the time that a last reply has.
            _ => text(&log("a").repeat(2)),
        };
        writeln!(stdout, "\n{}", reply(&request, result)).unwrap();
        if request["params"]["arguments"]["is_last"] == true {
            break;
        }
    }
}

/// The test runs again in a child process, where it is the server.
#[test]
fn every_reply_is_shaped_and_sent_whichever_side_ends_first() {
    if env::var_os(SERVER_VARIABLE).is_some() {
        serve();
        std::process::exit(0);
    }
    for server_ends_first in [false, true] {
        let mut command = Command::new(env::current_exe().unwrap());
        command.arg("every_reply_is_shaped_and_sent_whichever_side_ends_first").env(SERVER_VARIABLE, "1");
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut input = server.stdin.take().unwrap();
        writeln!(input, "{}", request(1, "tools/list", json!({}))).unwrap();
        writeln!(input, "{}", call(2, "get", json!({"is_last": server_ends_first}))).unwrap();
        let _open_input = server_ends_first.then_some(input);

        let output = server.wait_with_output().unwrap();
        let replies: Vec<Value> = output.stdout.lines().filter_map(|line| line.unwrap().parse().ok()).collect();
        assert!(output.status.success() && replies.len() == 2, "{output:?}");
        assert_eq!(names(&replies[0]["result"]), ["get", "read_result"]);
        assert!(next_cursor(&replies[1]["result"]).is_some());
    }
}
