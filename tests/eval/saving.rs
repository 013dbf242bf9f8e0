//! Runs are saved, resumed, and read by `report` and `tune`.

use std::fs;

use serde_json::json;

use crate::{
    model::{Reply, answer, diligent},
    setup::{Output, Setup},
};

#[test]
fn only_what_has_changed_or_failed_is_run_again() {
    let setup =
        Setup::new(|request| if request.number == 1 { Reply::Refuse(400, json!({}), None) } else { answer("1000") });
    setup.run("").assert_error("1 run failed; the same command with `--runs toolshape-runs");
    let new_requests = |flags: &str| {
        let before = setup.requests().len();
        setup.json(&format!("--runs toolshape-runs/1 {flags}"));
        setup.requests().len() - before
    };
    assert_eq!(["", "", "--repeat 2", "--model other", "--allow delete_ticket"].map(new_requests), [1, 0, 4, 4, 4]);
    for (budget, requests) in [(3_000, 2), (3_000, 0), (4_000, 2)] {
        setup.write("small.toml", format!("defaults.max_tokens = {budget}"));
        assert_eq!(new_requests("--config small.toml"), requests);
    }

    // A mended answer is graded again for nothing, and a torn line costs only its own run.
    let transcripts = setup.read("toolshape-runs/1/transcripts.ndjson");
    setup.write("toolshape-runs/1/transcripts.ndjson", &transcripts[..transcripts.len() - 20]);
    setup.write("tasks.toml", setup.read("tasks.toml").replace("1500", "1000"));
    assert_eq!(["--config small.toml"; 2].map(new_requests), [1, 0]);
    assert_eq!(setup.json("--runs toolshape-runs/1")["arms"][0]["right"], 2);
}

#[test]
fn version_1_of_the_transcripts_opens_and_a_later_one_is_refused() {
    let setup = Setup::new(diligent);
    setup.json("--arm direct --runs runs");
    let keys = regex::Regex::new(r#""key":"\w+""#).unwrap();
    let saved = setup.read("runs/transcripts.ndjson");
    let keyed = include_str!("transcripts-1.ndjson").lines().zip(keys.find_iter(&saved));
    let lines: Vec<_> = keyed.map(|(line, key)| keys.replace(line, key.as_str())).collect();
    let arm = &setup.write("runs/transcripts.ndjson", lines.join("\r\n")).json("--arm direct --runs runs")["arms"][0];
    assert_eq!(
        [&arm["right"], &arm["input_tokens"], &arm["tool_errors"], &arm["endings"]["too_long"]],
        [1, 1_300, 1, 1]
    );

    setup
        .write("runs/transcripts.ndjson", r#"{"toolshape_eval":2}"#)
        .run("--runs runs")
        .assert_error("it has version 2");
}

#[test]
fn each_arm_leaves_a_private_recording_for_report_and_tune() {
    let setup = Setup::new(diligent);
    setup.json("");
    let read = |words| Output::from(setup.toolshape(words).output().unwrap());
    let shaped = read("report toolshape-runs/1/shaped.jsonl --json").json();
    assert_eq!([&shaped["totals"]["calls"], &shaped["tools"][0]["recorded"]["queried"]], [2, 2]);
    assert!(read("tune toolshape-runs/1/direct.jsonl").stdout.starts_with("#> Tuned on 2 calls"));

    assert_eq!(setup.read("toolshape-runs/.gitignore"), "*\n");
    #[cfg(unix)]
    for entry in fs::read_dir(setup.path("toolshape-runs/1")).unwrap() {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&entry.unwrap().metadata().unwrap()) & 0o077, 0);
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_keeps_and_prints_the_finished_runs() {
    use std::process::Stdio;

    use rustix::process::{Pid, Signal, kill_process};

    let (stalled, has_stalled) = std::sync::mpsc::channel();
    let setup = Setup::new(move |request| match request.number {
        3 => stalled.send(()).map(|()| Reply::Never).unwrap(),
        _ => answer("1000"),
    });
    let child = setup.eval("--json --runs runs").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    has_stalled.recv_timeout(std::time::Duration::from_secs(300)).unwrap();
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let output = Output::from(child.wait_with_output().unwrap());
    assert!(output.code == Some(130) && output.stderr.contains("interrupted; the same command with `--runs runs`"));
    assert_eq!(output.json()["missing_runs"], 1);

    assert_eq!(setup.json("--runs runs")["missing_runs"], 0);
    assert_eq!(setup.requests().len(), 5);
}
