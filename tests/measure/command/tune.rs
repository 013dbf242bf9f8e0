use serde_json::Value;
use toolshape::Config;

use super::{Desk, number, tool};

/// Ten calls each of a tool with a long tail, one with small results, and one whose results never fit.
fn recorded() -> Desk {
    let issues = [2, 3, 3, 4, 5, 6, 8, 9, 12, 50].map(|rows| ("list_issues", rows));
    let desk = Desk::new();
    desk.record("calls", &[&issues[..], &[("list_users", 1); 10], &[("get_build_log", 800); 2]].concat());
    desk
}

fn replayed(desk: &Desk, toml: &str) -> Value {
    desk.write("tuned.toml", toml).json("report calls --config tuned.toml")
}

/// The figures after the arrow on the lines with this label.
fn predictions(toml: &str, label: &str) -> Vec<usize> {
    let after_arrow = toml.lines().filter(|line| line.contains(label)).map(|line| line.split_once("-> ").unwrap().1);
    after_arrow.map(|rest| rest.split([' ', '%']).next().unwrap().replace(',', "").parse().unwrap()).collect()
}

fn first_pages(report: &Value) -> usize {
    report["tools"].as_array().unwrap().iter().map(|tool| number(&tool["after"]["total"])).sum()
}

#[test]
fn the_budget_is_the_smallest_and_does_what_was_predicted() {
    let desk = recorded();
    let toml = desk.stdout("tune calls --share 90");
    let report = replayed(&desk, &toml);
    let issues = tool(&report, "list_issues");
    assert_eq!(issues["cut"], 1);
    assert_eq!(predictions(&toml, "on one page:")[1], 90);
    assert_eq!(predictions(&toml, "first pages:")[..2], [first_pages(&report), number(&issues["after"]["total"])]);
    assert_eq!(report["comparison"]["formats"][0]["tokens"], predictions(&toml, "every page:")[0]);

    let budget = number(&issues["budget"]);
    let lower = format!("tools.list_issues.max_tokens = {}", budget - 10_usize.pow((budget - 1).ilog10() - 1));
    assert!(number(&tool(&replayed(&desk, &lower), "list_issues")["cut"]) > 1);
    assert!(!toml.contains("list_users") && toml.contains("[tools.get_build_log]\n#> Short of the goal"));
    assert_eq!(desk.stdout("tune calls --share 0.9"), toml);
}

#[test]
fn no_budget_passes_the_ceiling() {
    let config = Config::from_toml(&recorded().stdout("tune calls --share 100 --ceiling 777")).unwrap();
    assert_eq!(["list_issues", "get_build_log"].map(|tool| config.max_tokens_of(tool)), [777, 777]);
}

#[test]
fn an_offered_rule_does_what_was_predicted_once_uncommented() {
    let desk = Desk::new();
    let toml = desk.record("calls", &[("search*", 20), ("search*", 20)]).stdout("tune calls --max-tokens 9000");
    assert!(toml.contains("\"$.items[*].body\"") && !toml.contains(".title"));
    let report = replayed(&desk, &toml.replace("# concise.hide", "concise.hide"));
    assert_eq!(predictions(&toml, "first pages:").last(), Some(&first_pages(&report)));
    assert_eq!(Config::from_toml(&toml).unwrap().max_tokens_of("search_other"), 9_000);
}

#[test]
fn the_given_configuration_stays_and_old_notes_go() {
    let desk = recorded();
    let given = "\u{feff}# Ours.\r\nprefix = 't_'\r\ntools.list_issues = { hint = 'Filter.', max_tokens = 9000 }\r\n";
    let once = desk.write("given.toml", given).stdout("tune calls --share 90 --config given.toml");
    assert!(["# Ours.", "prefix = 't_'", "hint = 'Filter.'"].iter().all(|kept| once.contains(kept)), "{once}");
    assert_eq!(predictions(&once, "first pages:")[0], first_pages(&replayed(&desk, &once)));

    let twice = desk.stdout("tune calls --share 90 --config tuned.toml");
    assert_eq!(twice.matches("Tuned on").count(), 1);
    assert!(twice.contains("New budgets for 0 of 3 tools") && !twice.contains("instead of"), "{twice}");
    assert_eq!(once.parse::<toml::Table>().unwrap(), twice.parse().unwrap());
}
