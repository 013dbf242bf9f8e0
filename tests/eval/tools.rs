//! What the model may call, and what it is given.

use serde_json::json;

use crate::{
    bench::{Bench, KEY},
    model::{Reply, answer},
};

fn calling(tool: &'static str) -> Bench {
    Bench::new(move |request| if request.results().is_empty() { Reply::Call(tool, json!({})) } else { answer("1000") })
}

#[test]
fn a_tool_that_may_write_is_neither_offered_nor_called_unless_allowed() {
    let bench = calling("delete_ticket");
    assert!(bench.run("").stderr.contains("Not offered without --allow, since they may change things: delete_ticket"));
    assert!(bench.calls().is_empty());
    assert!(bench.requests().iter().all(|request| !request.tools().contains(&"delete_ticket")));

    bench.json("--allow delete_*");
    assert_eq!(bench.calls(), ["delete_ticket"; 4]);
}

#[test]
fn a_mistake_in_the_setup_costs_nothing() {
    let bench = calling("list_tickets");
    bench.run("--allow remove_ticket").assert_error("--allow `remove_ticket` names none of the server's tools");
    bench.run("--arm tuned").assert_error("there is no arm `tuned`, only direct, shaped");
    bench.write("Shaped.toml", "").run("--config Shaped.toml").assert_error("`Shaped` is taken");
    bench.run("-- ./absent").assert_error("absent");
    for (tool, problem) in
        [("delete_ticket", "which is not read-only"), ("list", "and the server has only list_tickets")]
    {
        bench
            .write("tasks.toml", format!("[[task]]\nprompt = 'Q'\nanswer = 1\ntools = ['{tool}']"))
            .run("")
            .assert_error(problem);
    }
    assert!(bench.requests().is_empty() && !bench.path("toolshape-runs").exists());
}

#[test]
fn keys_and_redacted_text_reach_neither_the_model_nor_the_disk_in_any_arm() {
    // Providers take no dot in a name.
    let bench = calling("system_environment");
    bench
        .write("safe.toml", "defaults.redact.patterns = ['4711-[0-9]+']")
        .json("--config safe.toml --runs runs --html page.html");
    assert_eq!(bench.calls(), ["system.environment"; 6]);

    let files = ["runs/direct.jsonl", "runs/shaped.jsonl", "runs/safe.jsonl", "runs/transcripts.ndjson", "page.html"];
    let sent = bench.requests().into_iter().flat_map(|request| request.results());
    for text in files.map(|file| bench.read(file)).into_iter().chain(sent) {
        assert!(text.contains("OPENAI_API_KEY=[key]") && !text.contains(KEY) && !text.contains("4711-0815"), "{text}");
    }
}

/// Lists one tool. Its first call gives an image and a note for the user, and its second never returns.
#[cfg(unix)]
const STDIO_SERVER: &str = r#"
reply() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$1" "$2"; }
read -r _; reply 1 '{}'
read -r _; read -r _; reply 2 '{"tools":[{"name":"draw","annotations":{"readOnlyHint":true}}]}'
read -r _; reply 3 '{"content":[{"type":"image","data":"AA=="},{"type":"text","text":"hi","annotations":{"audience":["user"]}}]}'
read -r _
"#;

#[cfg(unix)]
#[test]
fn a_stdio_server_that_exits_ends_the_evaluation_with_its_results_so_far() {
    let bench = calling("draw");
    let output = bench.write("server.sh", STDIO_SERVER).run("--json -- sh server.sh");
    output.assert_error("the server failed: it exited before it answered tools/call");
    assert_eq!([&output.json()["arms"][0]["right"], &output.json()["missing_runs"]], [1, 3]);
    assert_eq!(bench.requests()[1].results(), ["[image left out]"]);
}
