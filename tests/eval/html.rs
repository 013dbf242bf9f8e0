//! The page shows whatever a task, a tool or a model says as text.

use std::path::Path;

use serde_json::json;

use crate::{
    chromium,
    model::{Reply, diligent},
    setup::Setup,
};

const MARKUP: &str = "</pre></q><script>1</script><img src=x>";

const INSPECTOR: &str = r#"<iframe src="page.html" style="width: WIDTHpx; height: 900px" onload="
  const page = this.contentDocument, all = (selector) => [...page.querySelectorAll(selector)];
  const visible = () => all('pre').filter((text) => text.checkVisibility()).length;
  const width = (element) => element.getBoundingClientRect().width;
  const closed = visible();
  all('summary').forEach((summary) => summary.click());
  document.body.textContent = JSON.stringify({
    injected: all('script, img, b').length,
    closed,
    opened: visible(),
    texts: all('h2, q, .call').map((text) => text.textContent),
    accuracy: Math.round(100 * width(all('.bar rect')[1]) / width(all('.bar rect')[0])),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    card: getComputedStyle(page.querySelector('section')).backgroundColor,
  })"></iframe>"#;

fn page_with_markup() -> Setup {
    let setup = Setup::new(|request| match (request.prompt(), request.results().len()) {
        (MARKUP, 0) => Reply::Call(MARKUP, json!({"id": MARKUP})),
        (MARKUP, _) => Reply::Say(format!("<feedback>{MARKUP}</feedback><response>{MARKUP}</response>")),
        _ => diligent(request),
    });
    let tasks = format!(
        "[[task]]\nprompt = 'How many are open?'\nanswer = 1000\n[[task]]\nprompt = '{MARKUP}'\nanswer = '<img src=y>'"
    );
    setup.write("tasks.toml", tasks).json("--html page.html");
    setup
}

#[test]
fn the_page_has_every_transcript_and_no_markup_from_them() {
    let page = page_with_markup().read("page.html");
    assert_eq!(page.matches("<details>").count(), 4);
    assert!(page.contains("Fault&#60;/b&#62; 1499") && page.contains("&#60;script&#62;"));
    assert!(["<script", "<img", "<b>", "<link", "href=", "url(", "NaN"].iter().all(|markup| !page.contains(markup)));
}

/// Leaves pictures in `target/tmp`.
#[test]
#[ignore = "needs Chromium; .ci/browser runs it"]
fn a_browser_opens_transcripts_and_shows_them_as_text() {
    let setup = page_with_markup();
    for (theme, width, card) in [("light", "1240", "rgb(255, 255, 255)"), ("dark", "400", "rgb(24, 28, 37)")] {
        let seen = chromium::inspect(&setup.path(""), theme == "dark", &INSPECTOR.replace("WIDTH", width));
        let figures = ["injected", "closed", "opened", "accuracy", "overflow"].map(|name| &seen[name]);
        assert_eq!(figures, [0, 0, 14, 50, 0], "{theme}");
        assert_eq!(seen["card"], card);
        // The prompt, and each arm's feedback.
        assert_eq!(seen["texts"].as_array().unwrap().iter().filter(|text| *text == MARKUP).count(), 3);

        let picture = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("eval-{theme}.png"));
        let screenshot = format!("--screenshot={}", picture.display());
        chromium::run(&setup.path(""), theme == "dark", &["--window-size=1240,1100", &screenshot, "page.html"]);
    }
}
