use serde_json::{Value, json};
use toolshape::Config;

use super::{Folder, Habit, number, tool};

/// Results of about 4,000 to 8,000 tokens, which fit the default budget, and two that do not.
const ISSUES: [(&str, usize); 6] = [
    ("list_issues", 17),
    ("list_issues", 20),
    ("list_issues", 90),
    ("list_issues", 25),
    ("list_issues", 28),
    ("list_issues", 100),
];

fn recorded(habit: Habit) -> Folder {
    let folder = Folder::new();
    folder.record_with("calls", &[&ISSUES[..], &[("list_users", 1); 3]].concat(), habit);
    folder
}

fn replayed(folder: &Folder, toml: &str) -> Value {
    folder.write("tuned.toml", toml).json("report calls --config tuned.toml")
}

/// The figures after the arrow on the lines with this label.
fn predictions(toml: &str, label: &str) -> Vec<usize> {
    let after_arrow = toml.lines().filter(|line| line.contains(label)).map(|line| line.split_once("-> ").unwrap().1);
    after_arrow.map(|rest| rest.split([' ', '%']).next().unwrap().replace(',', "").parse().unwrap()).collect()
}

fn entry(toml: &str) -> Value {
    json!(toml.parse::<toml::Table>().unwrap())["tools"]["list_issues"].clone()
}

#[test]
fn a_tool_whose_results_are_queried_gets_a_smaller_budget_as_predicted() {
    let folder = recorded(Habit::Query);
    let toml = folder.stdout("tune calls");
    assert!(number(&entry(&toml)["max_tokens"]) <= 3_000 && entry(&toml)["format"].is_null(), "{toml}");
    assert!(toml.contains("cut in the recording: 2 queried.") && !toml.contains("list_users"));

    let totals = &replayed(&folder, &toml)["totals"];
    let figures = [&totals["first_pages"], &totals["spent"], &totals["further_calls"]].map(number);
    assert_eq!(["first pages:", "spent:", "further calls:"].map(|label| predictions(&toml, label)[0]), figures);
    assert_eq!(predictions(&toml, "total cost:")[0], figures[1] + 1_000 * figures[2]);
}

#[test]
fn a_tool_whose_results_are_read_to_the_end_keeps_its_budget_and_skips_the_overview() {
    let toml = recorded(Habit::ReadToEnd).stdout("tune calls");
    assert_eq!(entry(&toml), json!({"format": "concise"}), "{toml}");
    assert!(toml.contains("2 read to the end") && toml.contains("It leaves fields out."));
}

#[test]
fn the_price_of_a_call_the_share_and_the_ceiling_bound_the_choice() {
    let folder = recorded(Habit::Query);
    let cut = |flags: &str| number(&replayed(&folder, &folder.stdout(&format!("tune calls {flags}")))["totals"]["cut"]);
    assert_eq!(cut("--call-price 0"), 6);
    assert!(cut("--call-price 100000") <= 2 && cut("--share 0.6") <= 2);

    let toml = folder.stdout("tune calls --share 100 --ceiling 777");
    assert_eq!(Config::from_toml(&toml).unwrap().max_tokens_of("list_issues"), 777);
    assert!(toml.contains("Short of the goal"));
}

#[test]
fn an_offered_rule_does_what_was_predicted_once_uncommented() {
    let folder = Folder::new();
    let words = |id: usize, count| Vec::from_iter((0..count).map(|word| format!("w{}", id * 7 + word))).join(" ");
    let record = |id| json!({"id": id, "title": words(id, 8), "body": words(id + 1, 9), "note": words(id + 2, 7)});
    folder.write("saved/search[1].json", Value::from_iter((0..40).map(record)).to_string());
    let toml = folder.stdout("tune saved --max-tokens 9000");
    assert!(toml.contains("\"$[*].body\"") && !toml.contains(".title"), "{toml}");
    folder.write("tuned.toml", toml.replace("# concise.hide", "concise.hide"));
    let report = folder.json("report saved --config tuned.toml");
    assert_eq!(predictions(&toml, "spent:").last(), Some(&number(&report["totals"]["spent"])));
    assert_eq!(Config::from_toml(&toml).unwrap().max_tokens_of("search1"), 9_000);
}

#[test]
fn what_a_tool_is_called_for_is_never_offered_for_hiding() {
    let rows = |count| Value::from_iter((0..count).map(|row| json!([row, "some words", 1.5])));
    let folder = Folder::new();
    folder
        .write("saved/sql.json", json!({"columns": ["a", "b", "c"], "rows": rows(200)}).to_string())
        .write("saved/batch.json", json!([{"statement": 1, "rows": rows(200)}]).to_string())
        .write(
            "saved/three.json",
            json!({"added": rows(90), "kept": rows(100), "meta": {"gone": rows(80)}}).to_string(),
        )
        .write("saved/file.json", json!({"path": "a.txt", "content": "some words ".repeat(900)}).to_string());
    let toml = folder.stdout("tune saved");
    assert!(toml.contains("Tuned on 4 calls") && !toml.contains("concise.hide"), "{toml}");
}

#[test]
fn the_given_configuration_stays_and_old_notes_go() {
    let folder = recorded(Habit::Query);
    let given = "\u{feff}# Ours.\r\nprefix = 't_'\r\ntools.list_issues = { hint = 'Filter.', max_tokens = 9000 }\r\n";
    let utf16: Vec<_> = given.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let once = folder.write("given.toml", utf16).stdout("tune calls --config given.toml");
    assert!(["# Ours.", "prefix = 't_'", "hint = 'Filter.'"].iter().all(|kept| once.contains(kept)), "{once}");
    assert_eq!(predictions(&once, "spent:")[0], number(&replayed(&folder, &once)["totals"]["spent"]));

    let twice = folder.stdout("tune calls --config tuned.toml");
    assert_eq!(twice.matches("Tuned on").count(), 1);
    assert!(twice.contains("New settings for 0 of 2 tools") && !twice.contains("instead of"), "{twice}");
    assert_eq!(once.parse::<toml::Table>().unwrap(), twice.parse().unwrap());
}

#[test]
fn a_named_server_is_tuned_in_its_own_table() {
    let folder = recorded(Habit::Query);
    let toml = folder
        .write("all.toml", "[servers.tracker]\nprefix = 't_'")
        .stdout("tune calls --config all.toml --server tracker");
    assert!(toml.contains("[servers.tracker.tools.list_issues]") && !toml.contains("[tools"), "{toml}");
    let report = folder.write("all.toml", toml).json("report calls --config all.toml --server tracker");
    assert!(number(&tool(&report, "list_issues")["budget"]) <= 3_000);
}

#[cfg(unix)]
#[test]
fn a_configuration_from_a_pipe_is_refused_rather_than_dropped() {
    let folder = Folder::new();
    let command = folder.write("saved/list.json", "[1]").command("tune saved --config /dev/stdin");
    let output = assert_cmd::Command::from_std(command).write_stdin("prefix = 't_'").output().unwrap();
    assert!(super::Output::from(output).stderr.contains("--config must be a file"));
}
