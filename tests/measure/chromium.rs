//! Headless Chromium, for the tests of the pages that the command writes.

use std::{path::Path, process::Command};

use serde_json::Value;

pub(crate) fn run(folder: &Path, is_dark: bool, arguments: &[&str]) -> String {
    let mut command = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    command.current_dir(folder).args(["--headless", "--disable-gpu", "--hide-scrollbars", "--no-first-run"]);
    command.args(["--disable-background-networking", "--disable-component-update", "--disable-sync"]);
    // It cannot start its sandbox as root.
    #[cfg(unix)]
    command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    command.arg(format!("--user-data-dir={}", folder.join("profile").display()));
    command.arg(format!("--blink-settings=preferredColorScheme={}", u8::from(!is_dark)));
    let output = command.args(arguments).output().expect("Chromium starts");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The JSON that `inspector` puts in its body. It looks into a page from outside, since the page may run no script.
pub(crate) fn inspect(folder: &Path, is_dark: bool, inspector: &str) -> Value {
    std::fs::write(folder.join("inspector.html"), inspector).unwrap();
    let dom = run(folder, is_dark, &["--allow-file-access-from-files", "--dump-dom", "inspector.html"]);
    let json = dom.split(['<', '>']).find(|text| text.starts_with('{')).expect(&dom);
    serde_json::from_str(&json.replace("&lt;", "<").replace("&gt;", ">")).unwrap()
}
