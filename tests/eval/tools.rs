//! What the model may call, and what it is given.

use serde_json::json;

use crate::{
    model::{Reply, answer},
    setup::{KEY, Setup},
};

fn calling(tool: &'static str) -> Setup {
    Setup::new(move |request| if request.results().is_empty() { Reply::Call(tool, json!({})) } else { answer("1000") })
}

#[test]
fn a_tool_that_may_write_is_neither_offered_nor_called_unless_allowed() {
    let setup = calling("delete_ticket");
    assert!(setup.run("").stderr.contains("Not offered without --allow, since they may change things: delete_ticket"));
    assert!(setup.calls().is_empty());
    assert!(setup.requests().iter().all(|request| !request.tools().contains(&"delete_ticket")));

    setup.json("--allow delete_*");
    assert_eq!(setup.calls(), ["delete_ticket"; 4]);
}

#[test]
fn a_mistake_in_the_setup_costs_nothing() {
    let setup = calling("list_tickets");
    setup.run("--allow remove_ticket").assert_error("--allow `remove_ticket` names none of the server's tools");
    setup.run("--arm tuned").assert_error("there is no arm `tuned`, only direct, shaped");
    setup.write("Shaped.toml", "").run("--config Shaped.toml").assert_error("`Shaped` is taken");
    setup.run("-- ./absent").assert_error("absent");
    for (tool, problem) in
        [("delete_ticket", "which is not read-only"), ("list", "and the server has only list_tickets")]
    {
        setup
            .write("tasks.toml", format!("[[task]]\nprompt = 'Q'\nanswer = 1\ntools = ['{tool}']"))
            .run("")
            .assert_error(problem);
    }
    assert!(setup.requests().is_empty() && !setup.path("toolshape-runs").exists());
}

#[test]
fn keys_and_redacted_text_reach_neither_the_model_nor_the_disk_in_any_arm() {
    // Providers take no dot in a name.
    let setup = calling("system_environment");
    setup
        .write("safe.toml", "defaults.redact.patterns = ['4711-[0-9]+']")
        .json("--config safe.toml --runs runs --html page.html");
    assert_eq!(setup.calls(), ["system.environment"; 6]);

    let files = ["runs/direct.jsonl", "runs/shaped.jsonl", "runs/safe.jsonl", "runs/transcripts.ndjson", "page.html"];
    let sent = setup.requests().into_iter().flat_map(|request| request.results());
    for text in files.map(|file| setup.read(file)).into_iter().chain(sent) {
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
    let setup = calling("draw");
    let output = setup.write("server.sh", STDIO_SERVER).run("--json -- sh server.sh");
    output.assert_error("the server failed: it exited before it answered tools/call");
    assert_eq!([&output.json()["arms"][0]["right"], &output.json()["missing_runs"]], [1, 3]);
    assert_eq!(setup.requests()[1].results(), ["[image left out]"]);
}
