use toolshape::Tokenizer;

use super::*;

fn steps(count: usize) -> String {
    (1..=count).map(|n| format!("step {n} built the pump and the valve\n")).collect()
}

fn repeated(count: usize, section: impl Fn(usize) -> String) -> String {
    (0..count).map(section).collect()
}

#[test]
fn text_of_three_pages_starts_at_once_and_longer_text_loses_nothing() {
    let stored = Stored::new(Config::default(), ToolResult::text(steps(2_500)));
    assert!(data(&stored.call("get", json!({})))[0].starts_with("step 1 "));

    let stored = Stored::new(Config::default(), ToolResult::text(steps(5_000)));
    let pages: Vec<_> = stored.pages(stored.call("get", json!({}))).collect();
    assert_has(data(&pages[0])[0], &["in 5000 lines", "\n1: step 1 ", "\n5000: step 5000 "]);
    assert_eq!(pages[1..].iter().flat_map(data).collect::<String>(), steps(5_000));
}

#[test]
fn a_log_is_mapped_by_its_failures() {
    let lines = [
        "Compiling quick-error v1",
        "\x1b[31mERROR\x1b[0m disk 1 full",
        "40 passed; 0 failed",
        "ERROR disk 2 full",
        "exit code 3",
    ];
    let shown = overview(&lines.map(|line| format!("{}{line}\n", steps(999))).concat().replace('\n', "\r\n"));
    assert_has(&shown, &["Failures (all 2):\n2000: ERROR disk 1 full (and 1 later like it)\n5000: exit code 3\n"]);
}

#[test]
fn among_too_many_failures_the_first_the_last_and_the_verdicts_stay() {
    let word = |n: usize| n.to_string().bytes().map(|digit| char::from(digit + 49)).collect::<String>();
    let line = |n| if n == 777 { "7 failed\n".to_owned() } else { format!("ERROR in {} of the long build\n", word(n)) };
    let shown = overview(&(steps(50) + &repeated(1_500, line) + &steps(4_000)));
    assert_has(&shown, &["of 1500):\n51: ERROR in a ", "828: 7 failed", "1550: ERROR in bejj"]);
    assert!(Tokenizer::o200k().count(&shown) <= 1_850);
}

#[test]
fn source_code_is_mapped_by_its_definitions_and_has_no_failures() {
    let function = |n| {
        format!(
            "def read_{n}(path):\n{}    raise ValueError: fail('error: busy')\n\n",
            "    x = load(path)\n".repeat(200)
        )
    };
    let original = repeated(40, function);
    let shown = overview(&original);
    assert_has(&shown, &["Definitions (all 40):\n1: def read_0\n204: def read_1\n"]);
    assert!(!shown.contains("Failures"));
    let page =
        Stored::new(Config::default(), ToolResult::text(original)).call("get", json!({"response_format": "detailed"}));
    assert!(!page.notice().unwrap().contains("error"));
}

#[test]
fn a_diff_is_mapped_by_its_files() {
    let file = |n| {
        format!(
            "diff --git a/p{n}.c b/p{n}.c\n--- a/p{n}.c\n+++ b/p{n}.c\n@@ -1,0 +1,300 @@\n{}",
            "+  log(ERROR, x);\n".repeat(300)
        )
    };
    let shown = overview(&repeated(45, file));
    assert_has(&shown, &["Files (all 45):\n1: p0.c\n305: p1.c\n", "p44.c"]);
    assert!(!shown.contains("Failures"));
}

#[test]
fn a_document_is_mapped_by_its_headings_outside_code() {
    let paragraph = "The pump says ERROR when the valve is cold, and the manual tells you what to do about that.\n\n";
    let shown =
        overview(&repeated(40, |n| format!("## Topic {n}\n\n```sh\n# a comment\n```\n{}", paragraph.repeat(40))));
    assert_has(&shown, &["Headings (all 40):\n1: ## Topic 0\n86: ## Topic 1\n"]);
    let html = repeated(40, |n| format!("<h2 id=a><b>Topic</b> {n}</h2>\n{}", paragraph.repeat(40)));
    assert_has(&overview(&format!("<!DOCTYPE html>\n{html}")), &["Headings (all 40):\n2: ## Topic 0\n"]);
}

#[test]
fn a_snapshot_is_mapped_by_its_headings_and_regions() {
    let links = "    - link \"Error: read more\" [ref=e7] [cursor=pointer]\n".repeat(400);
    let shown =
        overview(&repeated(9, |n| format!("- main [ref=e1]:\n  - heading \"Part {n}\" [level=2] [ref=e{n}]\n{links}")));
    assert_has(&shown, &["(all 18):\n1: main [ref=e1]\n2: heading \"Part 0\" [level=2] [ref=e0]\n"]);
}

#[test]
fn one_long_line_shows_both_ends() {
    assert_has(&overview(&format!("start {}finish", "é word ".repeat(40_000))), &["1: start é", "word finish"]);
}

#[test]
fn a_log_that_is_wordy_or_full_of_code_is_still_a_log() {
    let wordy = repeated(2_000, |n| {
        format!("the pump number {n} was started and it has been running well since this morning\n")
    });
    assert_has(&overview(&format!("{wordy}Segmentation fault\n{wordy}")), &["2001: Segmentation fault"]);
    let case = |n| format!("def test_{n}():\n{}KeyError: 'x'\n", "    x = load(path)\n".repeat(200));
    assert_has(&overview(&(repeated(40, case) + "== 40 failed in 2s ==\n")), &["202: KeyError"]);
}
