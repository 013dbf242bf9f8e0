//! The example's tasks, against the example's server.

use std::{path::Path, process::Command};

use serde_json::{Value, json};

use crate::{
    model::{Reply, answer},
    setup::{Output, Setup},
};

/// A jq program for each task, by a word of its prompt.
const SOLUTIONS: [(&str, &str); 6] = [
    ("How many", r#"map(select(.state == "open")) | length"#),
    ("title of", ".[] | select(.number == 318).title"),
    ("Who is", r#"map(select(.state == "open")) | group_by(.assignee) | max_by(length)[0].assignee"#),
    ("closed", r#"map(select(.state == "closed" and .title == "Leak in billing").number) | reverse"#),
    ("percentage", r#"100 * (map(select(.assignee == "U2")) | length) / length | round"#),
    ("build", r#".[] | select(.body | contains("build 1234")).number"#),
];

fn evaluate(setup: &Setup, model: &str) -> Value {
    let root = env!("CARGO_MANIFEST_DIR");
    let build = "build --quiet --all-features --package toolshape --example issue_tracker";
    assert!(Command::new(env!("CARGO")).current_dir(root).args(build.split(' ')).status().unwrap().success());
    let server = Path::new(env!("CARGO_BIN_EXE_toolshape")).with_file_name("examples").join("issue_tracker");

    let mut command = setup.toolshape(&format!("eval --json {model}"));
    command.arg(format!("{root}/examples/issue_tracker_tasks.toml")).arg("--").arg(server).arg("serve");
    let output = Output::from(command.output().unwrap());
    assert_eq!(output.code, Some(0), "{}", output.stderr);
    output.json()
}

#[test]
#[ignore = "builds the example"]
fn the_examples_answers_are_what_its_server_gives() {
    let setup = Setup::new(|request| match &request.results()[..] {
        [] => Reply::Call("list_issues", json!({})),
        [overview] => {
            let cursor = &regex::Regex::new(r#""cursor":\s*"([\w-]+)""#).unwrap().captures(overview).unwrap()[1];
            let (_, program) = SOLUTIONS.iter().find(|(word, _)| request.prompt().contains(word)).unwrap();
            Reply::Call("read_result", json!({"cursor": cursor, "jq": program}))
        }
        [_, _] => Reply::Call("list_users", json!({})),
        [.., found, users] => {
            let found = found.lines().next().unwrap();
            let users: Vec<Value> = serde_json::from_str(users).unwrap();
            let user = users.iter().find(|user| user["id"] == found.trim_matches('"'));
            answer(user.and_then(|user| user["name"].as_str()).unwrap_or(found))
        }
    });
    let arm = &evaluate(&setup, &format!("--arm shaped --model scripted --base-url {}/v1", setup.url))["arms"][0];
    assert_eq!([&arm["runs"], &arm["right"]], [6, 6], "{arm}");
}
