use std::process::Stdio;

use serde_json::json;
use toolshape::{Config, ShapeLayer, Tokenizer, ToolCall, ToolResult, layer::Cost, measure::replay};

use super::{Folder, Habit, Output, number, tool};
use crate::{
    recorder::{VERSION_1, VERSION_2},
    traffic::{self, response},
};

#[test]
fn saved_responses_cost_what_count_says() {
    let folder = Folder::new();
    folder.write("saved/log.txt", response("get_build_log", 900)).write("saved/.DS_Store", [0xff]);
    folder
        .write("saved/issues/a.json", response("list_issues", 3))
        .write("saved/issues/b.json", response("list_issues", 9));
    let count =
        |files| folder.stdout(&format!("count {files}")).split_whitespace().rev().nth(1).unwrap().parse().unwrap();

    let report = folder.json("report saved --price 2.5");
    assert_eq!(number(&tool(&report, "log")["before"]["max"]), count("saved/log.txt"));
    assert_eq!(number(&tool(&report, "issues")["before"]["median"]), count("saved/issues/a.json"));
    let total: usize = count("saved/log.txt saved/issues/a.json saved/issues/b.json");
    assert_eq!((number(&report["totals"]["before"]), number(&report["totals"]["calls"])), (total, 3));
    assert!((report["totals"]["cost"]["before"].as_f64().unwrap() - total as f64 * 2.5e-6).abs() < 1e-9);
    assert_eq!(report["comparison"]["tokenizers"][0]["before"], total);
}

#[tokio::test]
async fn the_replay_gives_what_the_layers_give() {
    let toml = "prefix = 'list_'\n[tools.list_issues]\nmax_tokens = 700\nshort_ids = true";
    let layer = ShapeLayer::new(Config::from_toml(toml).unwrap());
    let mut pages = vec![traffic::call(&layer, "list_list_issues", 40).await];
    while let Some(page) = traffic::next_page(&layer, "list_read_result", pages.last().unwrap()).await {
        pages.push(page);
    }
    let tokens: Vec<_> = pages.iter().map(|page| Cost::of(page, &Tokenizer::o200k()).tokens).collect();

    let config = Config::from_toml(toml).unwrap();
    let call = ToolCall::new("list_issues", json!({"of": "id~0123456789"}));
    let mut replay = replay(&config, call, &ToolResult::text(response("list_list_issues", 40))).await;
    assert_eq!(replay.tokens(), tokens[0]);
    replay.read_to_end().await;
    assert_eq!([replay.tokens(), replay.calls()], [tokens.iter().sum(), pages.len()]);
    assert!(pages.len() > 2);
}

#[test]
fn under_the_same_settings_it_spends_what_the_model_did() {
    let calls = [("list_issues", 150), ("list_issues", 3), ("get_build_log", 3_000), ("list_issues", 100)];
    for (habit, name) in
        [(Habit::Query, "queried"), (Habit::ReadOnePage, "read_in_part"), (Habit::ReadToEnd, "read_to_end")]
    {
        let folder = Folder::new();
        let given = folder.record_with("calls", &calls, habit);
        let report = folder.json("report calls");
        let totals = &report["totals"];
        assert_eq!([&totals["spent"], &totals["overviews"], &totals["assumed"]], [given, 3, 0], "{name}");
        assert_eq!(totals["further_calls"], totals["reads"]);
        assert_eq!(tool(&report, "list_issues")["recorded"][name], 2);
        // Every table tells the same story.
        assert_eq!(report["comparison"]["formats"][0]["tokens"], given);
        assert_eq!(report["comparison"]["tokenizers"][0]["after"], totals["first_pages"]);
    }
}

#[test]
fn under_other_settings_it_needs_only_the_calls_that_are_left() {
    let folder = Folder::new();
    folder.record("calls", &[("list_issues", 90), ("list_issues", 30)]);
    let further_calls = |toml: &str| {
        let totals = folder.write("t.toml", toml).json("report calls --config t.toml")["totals"].clone();
        [&totals["further_calls"], &totals["assumed"]].map(number)
    };
    assert_eq!(further_calls("defaults = { max_tokens = 90000, max_bytes = 900000 }"), [0, 0]);
    assert_eq!(further_calls("defaults.format = 'detailed'"), [1, 0]);
    // The result that the model saw whole is taken to be queried, as the other was.
    assert_eq!(further_calls("defaults.max_tokens = 2000"), [2, 1]);
}

#[test]
fn the_recordings_client_lends_its_preset() {
    let folder = Folder::new();
    let report = folder.write("calls", VERSION_2).json("report calls");
    let list = tool(&report, "list");
    assert_eq!([&list["budget"], &list["recorded"]["queried"], &list["recorded"]["read_to_end"]], [20_000, 1, 1]);
    assert_eq!(folder.write("t.toml", "client = 'codex'").json("report calls --config t.toml")["tokenizer"], "o200k");

    let utf16: Vec<_> = format!("\u{feff}{VERSION_2}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let piped = assert_cmd::Command::from_std(folder.command("report - --json")).write_stdin(utf16).output().unwrap();
    assert_eq!(Output::from(piped).stdout, folder.stdout("report calls --json"));
}

#[test]
fn tools_that_were_never_called_take_one_line() {
    let folder = Folder::new();
    let unused = r#"{"toolshape":2,"tool":{"name":"unused"}}"#;
    let text = folder.write("calls", format!("{VERSION_1}{unused}")).stdout("report calls");
    assert!(text.contains("Never called: 1 tool, with ") && !text.contains("unused"), "{text}");
    assert!(folder.write("calls", unused).stdout("report calls").contains("Definitions add "));
}

#[test]
fn the_json_holds_nothing_of_the_results_unless_asked() {
    let folder = Folder::new();
    folder.write("saved/seen.json", json!({"lovelace": 3, "ada@example.com": 4, "total": 7}).to_string());
    assert!(!folder.stdout("report saved --json").contains("lovelace"));
    let with_fields = folder.stdout("report saved --json --fields");
    assert!(with_fields.contains("$.total") && !with_fields.contains("example.com"));
}

#[test]
fn a_recording_gives_errors_times_reads_and_gaps() {
    let folder = Folder::new();
    let report = folder.write("calls", format!("{VERSION_1}{{\"toolsh")).json("report calls");
    let greet = tool(&report, "greet");
    assert_eq!(
        [&greet["calls"], &greet["errors"], &greet["without_result"], &greet["reads"], &greet["micros"]["median"]]
            .map(number),
        [3, 1, 1, 1, 1_830]
    );
    // The result fits, so the replay has no page left to read.
    assert_eq!(greet["spent"], greet["after"]["total"]);
    assert!(number(&greet["minified"]) < number(&greet["before"]["total"]));
    assert!(number(&greet["definition"]["before"]) > 0);
    let gaps = "Left out: 1 torn or damaged line (the first is line 7), and 3 calls that the disk did not take.";
    assert!(folder.stdout("report calls").contains(gaps));
}

#[test]
fn recordings_in_a_folder_are_replayed() {
    let report =
        Folder::new().write("days/monday.jsonl", VERSION_1).write("days/tuesday.jsonl", VERSION_1).json("report days");
    assert_eq!([&tool(&report, "greet")["calls"], &report["totals"]["calls"]], [6, 6]);
}

#[test]
fn a_response_saved_on_windows_is_still_json() {
    let folder = Folder::new();
    let clean = response("list_issues", 80);
    folder
        .write("saved/clean.json", &clean)
        .write("saved/windows.JSON", format!("\u{feff}\r\n{}\r\n\r\n", clean.replace('\n', "\r\n")));
    let utf16: Vec<_> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let report = folder.write("saved/shell.json", utf16).json("report saved --fields");
    for figure in ["minified", "fields", "cut"] {
        assert_eq!(tool(&report, "shell")[figure], tool(&report, "clean")[figure]);
        assert_eq!(tool(&report, "windows")[figure], tool(&report, "clean")[figure]);
    }
}

#[test]
fn the_baseline_fails_on_growth_alone() {
    let folder = Folder::new();
    folder.record("old", &[("list_users", 10), ("search_code", 2)]);
    folder.record("longer", &[("list_users", 10), ("list_users", 10), ("search_code", 2)]);
    folder.record("grown", &[("list_users", 11), ("search_code", 2)]);
    folder.record("wider", &[("list_users", 10), ("search_code", 2), ("get_issue", 0)]);
    folder.write("base.json", format!("\u{feff}{}", folder.json("report old")));

    let check = |words: &str| folder.run(&format!("report {words} --baseline base.json"));
    assert_eq!(["old", "longer", "grown", "grown --tolerance 15"].map(|words| check(words).code), [0, 0, 1, 0]);
    assert!(check("grown").stderr.starts_with("toolshape: a call of list_users grew from "));
    assert!(check("wider").stderr.starts_with("toolshape: the list of tools grew from "));
    folder.write("t.toml", "tokenizer = 'cl100k'");
    assert!(check("old --config t.toml").stderr.contains("base.json counts o200k tokens"));

    let into_closed_pipe = |recording| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = folder.command(&format!("report {recording} --baseline base.json"));
        command.stdout(writer).stderr(Stdio::null()).status().unwrap().code()
    };
    assert_eq!(["old", "grown"].map(into_closed_pipe), [Some(0), Some(1)]);
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let text = Folder::new().record("calls", &[("a\u{1b}[2J\nb", 1)]).stdout("report calls");
    assert!(text.contains(r"a\u{1b}[2J\nb") && !text.contains('\u{1b}'));
}

#[test]
fn bad_input_names_its_cause() {
    let folder = Folder::new();
    folder.write("one.json", "[1]").write("empty", "").write("deep/a/b/c.json", "1").write("calls", VERSION_1);
    assert!(folder.error("report absent").starts_with("toolshape: absent: "));
    assert!(folder.error("report one.json").contains("line 1 is not from a toolshape recording (for saved responses"));
    assert!(folder.error("report empty").contains("empty holds no calls"));
    assert!(folder.error("report deep").contains("lies too deep"));
    assert!(folder.error("report calls --baseline one.json").contains("one.json is not the output of"));
    assert!(folder.error("report calls --price free").contains("use a number"));
}
