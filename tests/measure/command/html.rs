use std::{fs, path::Path};

use serde_json::json;

use super::Folder;
use crate::chromium;

const SCRIPT: &str = "<script>";
const FIELD: &str = "\"><img src=x>";

const INSPECTOR: &str = r#"<iframe src="report.html" style="width: 1240px; height: 900px" onload="
  const page = this.contentDocument, all = (selector) => [...page.querySelectorAll(selector)];
  const colours = (selector, property) => getComputedStyle(page.querySelector(selector))[property];
  const isOutside = (text) => {
    const [inner, outer] = [text, text.ownerSVGElement].map((each) => each.getBoundingClientRect());
    return inner.left < outer.left || inner.right > outer.right;
  };
  document.body.textContent = JSON.stringify({
    injected: all('script, img').length,
    labels: all('svg text, td').map((label) => label.textContent.trim()),
    clipped: all('div > svg text').filter(isOutside).length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    card: colours('section', 'backgroundColor'),
    ink: colours('svg text', 'fill'),
  })"></iframe>"#;

fn hostile_page() -> Folder {
    let folder = Folder::new();
    let result = json!({"content": [{"type": "text", "text": json!([{FIELD: "word ".repeat(900)}]).to_string()}]});
    let call = json!({"tool": SCRIPT, "unix_ms": 0, "micros": 0, "arguments": {}, "result": result});
    folder.write("calls", format!("{{\"toolshape\":1,\"call\":{call}}}\n")).record("calls", &[("list_users", 20)]);
    folder.stdout("report calls --html report.html");
    folder
}

#[test]
fn the_page_has_no_markup_from_tools_and_fetches_nothing() {
    let page = fs::read_to_string(hostile_page().path("report.html")).unwrap();
    assert!(page.contains("&lt;script&gt;") && page.contains("&#60;script&#62;"));
    assert!(!page.contains("img src"), "such a key is data, and no path holds it");
    assert!(["<script", "<img", "<link", "href=", "url(", "NaN"].iter().all(|markup| !page.contains(markup)));
}

#[test]
fn a_page_can_be_made_of_nothing() {
    let folder = Folder::new();
    folder.write("saved/empty.txt", "").stdout("report saved --html report.html");
    assert!(!fs::read_to_string(folder.path("report.html")).unwrap().contains("NaN"));
}

#[test]
#[ignore = "needs Chromium; .ci/browser runs it"]
fn a_browser_shows_names_as_text_in_both_themes() {
    let folder = hostile_page();
    for (is_dark, card, ink) in
        [(false, "rgb(255, 255, 255)", "rgb(27, 33, 48)"), (true, "rgb(24, 28, 37)", "rgb(230, 233, 239)")]
    {
        let seen = chromium::inspect(folder.0.path(), is_dark, INSPECTOR);
        let labels = seen["labels"].as_array().unwrap();
        // In three plots and two tables.
        assert_eq!(labels.iter().filter(|label| *label == SCRIPT).count(), 5);
        assert_eq!([&seen["injected"], &seen["clipped"], &seen["overflow"]], [0, 0, 0]);
        assert_eq!([&seen["card"], &seen["ink"]], [card, ink]);
    }
}

/// Leaves the tuning guide's recording and pictures in `target/tmp`.
#[test]
#[ignore = "needs Chromium; .ci/browser runs it"]
fn a_browser_draws_the_two_themes_differently() {
    let random = &mut fastrand::Rng::with_seed(7);
    // Each tool's calls, its fewest rows, and how many times that its most are.
    let tools = [
        ("list_issues", 40, 4.0, 50.0),
        ("get_build_log", 12, 60.0, 60.0),
        ("search_code", 45, 3.0, 60.0),
        ("get_issue", 70, 1.0, 30.0),
        ("list_users", 15, 10.0, 20.0),
    ];
    let calls = tools.into_iter().flat_map(|(tool, calls, least, range)| vec![(tool, least, range); calls]);
    let calls: Vec<_> =
        calls.map(|(tool, least, range)| (tool, (least * f64::powf(range, random.f64())) as usize)).collect();
    let folder = Folder::new();
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR"));
    folder.write("toolshape.toml", folder.record("calls.jsonl", &calls).stdout("tune calls.jsonl"));
    folder.stdout("report calls.jsonl --config toolshape.toml --price 3 --html report.html");
    fs::copy(folder.path("calls.jsonl"), kept.join("calls.jsonl")).unwrap();

    let [light, dark] = [("light", false), ("dark", true)].map(|(theme, is_dark)| {
        let picture = kept.join(format!("report-{theme}.png"));
        chromium::run(
            folder.0.path(),
            is_dark,
            &["--window-size=1240,1010", &format!("--screenshot={}", picture.display()), "report.html"],
        );
        fs::read(picture).unwrap()
    });
    assert!(light != dark);
}
