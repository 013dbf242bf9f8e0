//! What an error gains, and where in it that goes.

#[cfg(feature = "schema-checks")]
use super::repair::check;
use super::words;
use crate::{Block, Config, ToolCall, ToolResult, nearest::nearest, view::TokenBudget};

/// At most this many faults are spelled out. The corrected call mends the others too.
const FAULTS_SHOWN: usize = 5;

/// The share of a page's data that a lesson may take from the server's own message.
const SHARE_OF_PAGE: f64 = 0.75;

/// What the tool's schema has against a call's arguments.
#[derive(Default)]
pub(super) struct Findings {
    /// A sentence for each fault.
    pub(super) faults: Vec<String>,
    /// The line that offers the corrected call.
    pub(super) retry: Option<String>,
}

#[cfg(not(feature = "schema-checks"))]
fn check(_: &crate::Tool, _: Option<&str>, _: &serde_json::Value) -> Findings {
    Findings::default()
}

pub(super) fn add(call: &ToolCall, config: &Config, result: ToolResult) -> ToolResult {
    let budget = TokenBudget::new(Some(config), call.name());
    let findings = call.tool().map(|tool| check(&tool, config.shown_name(call.name()).as_deref(), call.arguments()));
    let Findings { faults, retry } = findings.unwrap_or_default();
    let advice = advice(call, config, &result);
    let write = |shown: usize, retry: Option<&String>| {
        let others = (faults.len() > shown).then(|| "There are more faults.".to_owned());
        let lines = faults.iter().take(shown).chain(&others).chain(&advice).chain(retry);
        lines.map(String::as_str).collect::<Vec<_>>().join("\n")
    };
    let fits = |lesson: &String| budget.room().scaled(SHARE_OF_PAGE).holds_text(lesson, &budget.tokenizer);
    let lesson = (1..=FAULTS_SHOWN).rev().map(|shown| write(shown, retry.as_ref())).find(fits);
    let lesson = lesson.unwrap_or_else(|| write(1, None));
    if lesson.is_empty() {
        return result;
    }
    // After a long message the lesson would fall on a later page.
    let fits_after = budget.room().holds_all(result.texts().chain([&*lesson]), &budget.tokenizer);
    let mut taught = result.clone();
    taught.content.insert(if fits_after { taught.content.len() } else { 0 }, Block::text(lesson));
    result.replaced_by(taught)
}

/// The tool that was probably meant, and the configured hints that match.
fn advice(call: &ToolCall, config: &Config, result: &ToolResult) -> Vec<String> {
    let texts = result.texts().chain(result.structured.as_deref());
    let hints = config.find(call.name(), |tool| tool.error_hints.as_ref()).into_iter().flatten();
    let hints = hints.filter(|hint| texts.clone().any(|text| hint.pattern.is_match(text)));
    near_miss(call, config).into_iter().chain(hints.map(|hint| hint.hint.clone())).collect()
}

fn near_miss(call: &ToolCall, config: &Config) -> Option<String> {
    let tools = call.catalog().filter(|_| call.tool().is_none())?.tools();
    // Compared without the prefix, which would make any two names look alike.
    let visible = tools.iter().map(|tool| tool.name()).filter(|name| config.shown_name(name).is_some());
    let meant = config.shown_name(nearest(call.name(), visible)?)?;
    Some(format!("No listed tool has that name; did you mean `{}`?", words::name(&meant)))
}
